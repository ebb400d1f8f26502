import { textOf } from "../../log/content.ts";
import type { CaseEvent } from "../../log/events.ts";
import type { CaseState } from "../../log/state.ts";
import { ModelFailure } from "../../model/client.ts";
import { nextChunk, summaryInstructions } from "../../window/summary.ts";
import { estimateTokens } from "../../window/tokens.ts";
import type { Engine } from "../engine.ts";
import { rulesEverSeen } from "../replies/provenance.ts";
import { compactionFailed, SUMMARY_MAX_TOKENS, soundPartOf, summarise } from "./summarising.ts";

/** Under the 100,000 at which the helper model's price rises fivefold, with room for the estimate's error. */
const CHUNK_TOKENS = 70_000;
const MIN_CHUNK_TOKENS = 500;

/** Has the helper model fold the next chunk of the history into the summary so far. */
export async function summariseNextChunk(
  engine: Engine,
  state: CaseState,
  throughSeq: number,
): Promise<CaseEvent> {
  const partial = state.compaction.partial ?? {
    throughSeq,
    doneSeq: 0,
    chunkTokens: CHUNK_TOKENS,
    text: state.brief?.summary,
  };
  const { helperModel, window } = engine.platform.agent();
  const span = state.window.filter(
    ({ seq, kind }) => seq > partial.doneSeq && seq <= partial.throughSeq && kind !== "announcement",
  );
  const { transcript, doneSeq } = nextChunk(span, partial.chunkTokens);
  const rules = await engine.rules.known();
  const system = summaryInstructions(rules, window.compact?.instructions);
  const source = [
    partial.text && `Summary so far: ${JSON.stringify(partial.text)}`,
    `Transcript:\n${transcript}`,
    // A message that ended on the customer's question would invite an answer to it.
    "The transcript ends here. Write the summary.",
  ]
    .filter(Boolean)
    .join("\n\n");
  const reply = await summarise(engine, {
    model: helperModel,
    max_tokens: SUMMARY_MAX_TOKENS,
    system,
    messages: [{ role: "user", content: source }],
  });

  if (
    reply instanceof ModelFailure
      ? reply.kind === "too_long"
      : reply.stopReason === "model_context_window_exceeded"
  ) {
    const chunkTokens = Math.floor(Math.min(partial.chunkTokens, estimateTokens(transcript)) / 2);
    if (chunkTokens >= MIN_CHUNK_TOKENS)
      return { type: "summary.drafted", partial: { ...partial, chunkTokens } };
  }
  if (reply instanceof ModelFailure) return compactionFailed(state, reply.message);
  if (reply.stopReason !== "end_turn")
    return compactionFailed(state, `The summary stopped at ${reply.stopReason}.`);
  const written = textOf(reply.content).toWellFormed();
  const sound = soundPartOf(written, `${system}\n${source}`, rulesEverSeen(state, rules));
  if ("flaw" in sound) return compactionFailed(state, sound.flaw);
  const { text } = sound;
  if (doneSeq < (span.at(-1)?.seq ?? 0))
    return { type: "summary.drafted", partial: { ...partial, doneSeq, text } };
  return { type: "summary.ready", summary: { throughSeq: partial.throughSeq, text } };
}
