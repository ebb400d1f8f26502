import type { CaseEvent } from "../../log/events.ts";
import type { CaseState } from "../../log/state.ts";
import type { ModelReply } from "../../model/client.ts";
import { ModelFailure } from "../../model/client.ts";
import { render } from "../../window/render.ts";
import { flatten, summaryInstructions } from "../../window/summary.ts";
import type { Engine } from "../engine.ts";
import { loadMedia } from "../messages/attachments.ts";
import { rulesEverSeen } from "../replies/provenance.ts";
import { compactionFailed, SUMMARY_MAX_TOKENS, soundPartOf, summarise } from "./summarising.ts";
/** Asks the API for a summary, by sending the conversation's own request without its tail. */
export async function askTheApi(engine: Engine, state: CaseState, throughSeq: number): Promise<CaseEvent> {
  const { setup } = state;
  if (!setup) return compactionFailed(state, "There is nothing to compact yet.");
  const older = { ...state, setup, window: state.window.filter(({ seq }) => seq <= throughSeq) };
  const request = render(older, { maxTokens: SUMMARY_MAX_TOKENS }, await loadMedia(engine, older));
  const instructions = summaryInstructions(
    await engine.rules.known(),
    engine.platform.agent().window.compact?.instructions,
  );
  const reply = await summarise(engine, {
    ...request,
    betas: ["compact-2026-09-04"],
    compaction: { type: "summarize", instructions },
  });
  if (reply instanceof ModelFailure) return compactionFailed(state, reply.message);
  const outcome = nativeSummary(state, reply, throughSeq, instructions);
  // The API's block belongs to the model and settings that made it, and a deploy may have come meanwhile.
  const isStale =
    outcome.type === "summary.ready" && engine.journal.state.setup?.fingerprint !== setup.fingerprint;
  return isStale ? { ...outcome, summary: { ...outcome.summary, block: undefined } } : outcome;
}

/** The API's summary is held to the same check as ours. */
export function nativeSummary(
  state: CaseState,
  reply: ModelReply,
  throughSeq: number | undefined,
  instructions = "",
): CaseEvent {
  const block = reply.content.find((found) => found.type === "compaction");
  if (!block?.content)
    return compactionFailed(state, `The API gave no summary, and stopped at ${reply.stopReason}.`);
  if (throughSeq === undefined) return compactionFailed(state, "There is nothing to compact yet.");
  const seen = [
    instructions,
    state.setup?.system,
    state.brief?.text,
    ...state.announced.map(({ text }) => text),
    ...state.window.map(flatten),
  ];
  const sound = soundPartOf(block.content, seen.join("\n"), rulesEverSeen(state));
  if ("flaw" in sound) return compactionFailed(state, sound.flaw);
  // The API's block cannot be edited, so a summary that was mended goes in the brief as plain text.
  const isWhole = sound.text === block.content.trim();
  return {
    type: "summary.ready",
    summary: { throughSeq, text: sound.text, block: isWhole ? block : undefined },
  };
}
