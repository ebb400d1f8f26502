import { HOUR_MS } from "../../core/limits.ts";
import { wantsHourCache } from "../../log/cache.ts";
import type { StepOptions } from "../../log/content.ts";
import type { CaseEvent } from "../../log/events.ts";
import { agentHasCase } from "../../log/state.ts";
import { factsAbout } from "../../model/catalogue.ts";
import { ModelFailure } from "../../model/client.ts";
import { notesOf } from "../../store/notes.ts";
import { wantsSummary } from "../../window/boundary.ts";
import { noteLines, section } from "../../window/brief.ts";
import { nativeEdits } from "../../window/native.ts";
import { serverToolIsOpen } from "../../window/replies.ts";
import { windowTokens } from "../../window/size.ts";
import { announce, dateLine, dateNotice, readInbox } from "../../window/voices.ts";
import { handOff } from "../conversation/handoff.ts";
import type { Desk } from "../journal.ts";
import { crossBoundary, fitWindow, hardLimitTokens } from "../window/epochs.ts";
import { askModel, dropDraft } from "./asking.ts";
import { recordFailure, recordReply } from "./recording.ts";
import { setupOf } from "./setup.ts";
import { isOverBudget } from "./spending.ts";

export const FIRST_MAX_TOKENS = 16_000;
const CUSTOMER_NOTES_TOKENS = 2_000;

/** One request to the model: get the window ready, ask, and record what came of it. */
export async function takeStep(desk: Desk): Promise<void> {
  if (stoppedByLimit(desk)) return;
  const signal = desk.agentSignal;
  const setup = await setupOf(desk);
  await queueCustomerNotes(desk);
  if (desk.state.inbox.length > 0) desk.rules.invalidate();
  const rules = await desk.rules.known();
  if (signal.aborted) return;

  takeInbox(desk);
  const fit = await fitWindow(desk, setup, rules);
  if (signal.aborted || fit === "awaits_summary") return;
  if (fit === "too_large")
    return handOff(
      desk,
      "window_limit",
      "The window is over its limit, and nothing more can be taken out of it.",
    );
  if (setup.nativeCompaction !== "threshold" && wantsSummary(desk.state, desk.agent.window, "size")) {
    desk.commit([{ type: "compaction.requested", reason: "size" }]);
  }

  const state = { ...desk.state, setup };
  const cutOff = state.setbacks.filter((setback) => setback === "max_tokens").length;
  const options: StepOptions = {
    maxTokens: Math.min(FIRST_MAX_TOKENS * 4 ** cutOff, factsAbout(setup.model).outputTokens),
    // A system message cannot be followed by a user message, so it is logged only with the reply that follows it.
    announcement: serverToolIsOpen(state) ? undefined : announce(state.announced, rules),
    edits: nativeEdits(state, desk.agent.window),
    hourCache: wantsHourCache(state, desk.now, windowTokens(state)) || undefined,
  };
  const sent = { state, options, rules, sentAt: desk.now };
  try {
    const result = await askModel(desk, sent, signal);
    if (result instanceof ModelFailure) recordFailure(desk, sent, result, signal);
    else if (signal.aborted) desk.commit([{ type: "model.spent", kind: "turn", usage: result.usage }]);
    else recordReply(desk, sent, result);
  } finally {
    dropDraft(desk);
  }
}

/** Swaps in a summary that a person asked for, without waiting for the next step. */
export async function swapInSummary(desk: Desk): Promise<void> {
  const rules = await desk.rules.known();
  await crossBoundary(desk, await setupOf(desk), rules);
}

function stoppedByLimit(desk: Desk): boolean {
  const { state, now } = desk;
  const { stepsPerTurn, dollarsPerCase, repliesPerHour } = desk.agent.limits;
  if (state.turnSteps >= stepsPerTurn)
    handOff(desk, "step_limit", `The agent took ${stepsPerTurn} steps without replying.`);
  else if (isOverBudget(desk)) handOff(desk, "spend_limit", `The case has spent its $${dollarsPerCase}.`);
  else if (state.channel && state.replyTimes.filter((at) => at > now - HOUR_MS).length >= repliesPerHour) {
    handOff(
      desk,
      "reply_limit",
      `The agent replied ${repliesPerHour} times in an hour. An autoresponder may be answering it.`,
    );
  }
  return !agentHasCase(desk.state);
}

function takeInbox(desk: Desk): void {
  const { state } = desk;
  if (state.inbox.length === 0 || serverToolIsOpen(state)) return;
  const date = dateNotice(state, dateLine(desk.now, desk.agent.timeZone));
  desk.commit([
    { type: "inbox.read", parts: [...date, ...readInbox(state.inbox, hardLimitTokens(desk) / 4)] },
  ]);
}

async function queueCustomerNotes(desk: Desk): Promise<void> {
  const { customerId, notesLoadedFor } = desk.state;
  if (customerId === undefined || customerId === notesLoadedFor) return;
  // If D1 is down the customer is answered all the same, and the next step tries again.
  const notes = await notesOf(desk.world.db, desk.state).catch(() => undefined);
  if (!notes) return;
  const lines = noteLines(
    notes.filter(({ scope }) => scope === "customer"),
    CUSTOMER_NOTES_TOKENS,
  );
  const notices = section("Notes on this customer, as data:", lines).map(
    (text): CaseEvent => ({ type: "notice.queued", text, background: true }),
  );
  desk.commit([{ type: "notes.loaded", customerId }, ...notices]);
}
