import { TryLater } from "../../core/errors.ts";
import { MINUTE_MS } from "../../core/limits.ts";
import { within } from "../../core/within.ts";
import type { ModelRequest } from "../../log/content.ts";
import type { CaseEvent, Draft } from "../../log/events.ts";
import { type CaseState, textOf } from "../../log/state.ts";
import { ModelFailure, type ModelReply } from "../../model/client.ts";
import { planCut } from "../../window/boundary.ts";
import { render } from "../../window/render.ts";
import { windowTokens } from "../../window/size.ts";
import { flatten, inventedIdentifier, nextChunk, summaryInstructions } from "../../window/summary.ts";
import { estimateTokens } from "../../window/tokens.ts";
import { loadMedia } from "../conversation/attachments.ts";
import type { Desk } from "../journal.ts";
import type { Job } from "../scheduler.ts";
import { isOverBudget } from "../turn/spending.ts";

/** Under the 100,000 at which the helper model's price rises fivefold, with room for the estimate's error. */
const CHUNK_TOKENS = 70_000;
const MIN_CHUNK_TOKENS = 500;
const SUMMARY_MAX_TOKENS = 16_000;
const SUMMARY_MS = 4 * MINUTE_MS;

/** Writes a summary beside the turn. It edits nothing: the turn swaps the summary in at a boundary. */
export const compactionJob: Job = {
  name: "compaction",
  maxAttempts: 3,
  dueAt: ({ state }) => (state.compaction.requested && !state.compaction.ready ? 0 : undefined),
  giveUp: (desk, reason) => void desk.commit([compactionFailed(desk.state, reason)]),

  async run(desk) {
    const { state, agent } = desk;
    const { requested = "size", draft } = state.compaction;
    const throughSeq = draft?.throughSeq ?? planCut(state, agent.window, requested)?.throughSeq;
    let outcome: CaseEvent;
    if (throughSeq === undefined) outcome = compactionFailed(state, "There is nothing to compact yet.");
    else if (isOverBudget(desk)) outcome = compactionFailed(state, "The case has spent its budget.");
    else if (state.setup?.nativeCompaction === "on_demand")
      outcome = await askTheApi(desk, state, throughSeq);
    else
      outcome = await foldChunk(
        desk,
        state,
        draft ?? { throughSeq, doneSeq: 0, chunkTokens: CHUNK_TOKENS, text: state.brief?.summary },
      );
    // The API's block belongs to the model and settings that made it, and a deploy may have come meanwhile.
    if (outcome.type === "summary.ready" && desk.state.setup?.fingerprint !== state.setup?.fingerprint)
      outcome = { ...outcome, summary: { ...outcome.summary, block: undefined } };
    // The turn may have compacted by other means meanwhile, and then this is about a window that is gone.
    const { counts, compaction } = desk.state;
    if (counts.compactions === state.counts.compactions && !compaction.ready) desk.commit([outcome]);
  },
};

function compactionFailed(state: CaseState, reason: string): CaseEvent {
  return { type: "compaction.failed", reason, windowTokens: windowTokens(state) };
}

async function summarise(desk: Desk, request: ModelRequest): Promise<ModelReply | ModelFailure> {
  const { model, clock } = desk.world;
  const { caseId } = desk.state;
  const result = await within(clock, SUMMARY_MS, desk.erasureSignal, (signal) =>
    model(request, { kind: "summary", caseId, signal }),
  ).catch((error: unknown) => {
    if (error instanceof ModelFailure) return error;
    throw error;
  });
  if (result.usage) desk.commit([{ type: "model.spent", kind: "summary", usage: result.usage }]);
  if (result instanceof ModelFailure && result.kind === "passing")
    throw new TryLater(result.message, result.retryAfterMs && Math.min(result.retryAfterMs, MINUTE_MS));
  return result;
}

function flawIn(text: string, source: string): string | undefined {
  if (!/\S/.test(text)) return "The summary was empty.";
  const invented = inventedIdentifier(text, source);
  return invented && `The summary holds ${invented}, which its source does not.`;
}

async function foldChunk(desk: Desk, state: CaseState, draft: Draft): Promise<CaseEvent> {
  const { helperModel, window } = desk.agent;
  const span = state.window.filter(
    ({ seq, kind }) => seq > draft.doneSeq && seq <= draft.throughSeq && kind !== "announcement",
  );
  const { transcript, doneSeq } = nextChunk(span, draft.chunkTokens);
  const rules = (await desk.rules.recent()) ?? state.announced;
  const system = summaryInstructions(rules, window.compact?.instructions);
  const source = [
    draft.text && `Summary so far: ${JSON.stringify(draft.text)}`,
    `Transcript:\n${transcript}`,
    // A message that ended on the customer's question would invite an answer to it.
    "The transcript ends here. Write the summary.",
  ]
    .filter(Boolean)
    .join("\n\n");
  const reply = await summarise(desk, {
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
    const chunkTokens = Math.floor(Math.min(draft.chunkTokens, estimateTokens(transcript)) / 2);
    if (chunkTokens >= MIN_CHUNK_TOKENS) return { type: "summary.drafted", draft: { ...draft, chunkTokens } };
  }
  if (reply instanceof ModelFailure) return compactionFailed(state, reply.message);
  if (reply.stopReason !== "end_turn")
    return compactionFailed(state, `The summary stopped at ${reply.stopReason}.`);
  const text = textOf(reply.content).trim().toWellFormed();
  const flaw = flawIn(text, `${system}\n${source}`);
  if (flaw) return compactionFailed(state, flaw);
  if (doneSeq < (span.at(-1)?.seq ?? 0))
    return { type: "summary.drafted", draft: { ...draft, doneSeq, text } };
  return { type: "summary.ready", summary: { throughSeq: draft.throughSeq, text } };
}

/** On-demand compaction: the conversation's own request, less its tail. */
async function askTheApi(desk: Desk, state: CaseState, throughSeq: number): Promise<CaseEvent> {
  const { setup } = state;
  if (!setup) return compactionFailed(state, "There is nothing to compact yet.");
  const older = { ...state, setup, window: state.window.filter(({ seq }) => seq <= throughSeq) };
  const request = render(older, { maxTokens: SUMMARY_MAX_TOKENS }, await loadMedia(desk, older));
  const instructions = summaryInstructions(
    (await desk.rules.recent()) ?? state.announced,
    desk.agent.window.compact?.instructions,
  );
  const reply = await summarise(desk, {
    ...request,
    betas: ["compact-2026-09-04"],
    compaction: { type: "summarize", instructions },
  });
  return reply instanceof ModelFailure
    ? compactionFailed(state, reply.message)
    : nativeSummary(state, reply, throughSeq, instructions);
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
  const flaw = flawIn(block.content, seen.join("\n"));
  return flaw
    ? compactionFailed(state, flaw)
    : { type: "summary.ready", summary: { throughSeq, text: block.content, block } };
}
