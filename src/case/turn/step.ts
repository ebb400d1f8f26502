import { HOUR_MS } from "../../core/limits.ts";
import { Timeout, within } from "../../core/within.ts";
import { wantsHourCache, wantsSharedHourCache } from "../../log/cache.ts";
import type { StepOptions } from "../../log/content.ts";
import { worstRepeat } from "../../log/fold/repeats.ts";
import { owes } from "../../log/owed.ts";
import { agentMayAsk } from "../../log/state.ts";
import { factsAbout } from "../../model/catalogue.ts";
import { ModelFailure } from "../../model/client.ts";
import { wantsSummary } from "../../window/compacting.ts";
import { unread } from "../../window/inbox.ts";
import { serverToolIsOpen } from "../../window/replies.ts";
import { announce } from "../../window/rule-text.ts";
import { windowTokens } from "../../window/size.ts";
import { type Fetched, prefetch, prefetchEvents } from "../calls/prefetch.ts";
import type { Engine } from "../engine.ts";
import { keepFromOtherCustomer } from "../messages/changes.ts";
import { queuePrivateNotes } from "../messages/private-notes.ts";
import { handOff } from "../people/handoff.ts";
import { D1_PATIENCE_MS } from "../rule-cache.ts";
import { crossBoundary, fitWindow, hardLimitTokens } from "../window/epochs.ts";
import { strategyOf } from "../window/strategy.ts";
import { heedHolds } from "../writes/holds.ts";
import { askModel } from "./asking.ts";
import { queueContext, queueCustomer } from "./background.ts";
import { queueChangedArticles } from "./changed-articles.ts";
import { recordFailure } from "./failures.ts";
import { recordReply } from "./recording.ts";
import { setupOf, toolboxOf } from "./setup.ts";
import { limitReached } from "./spending.ts";

export const FIRST_MAX_TOKENS = 16_000;
const MAX_REJECTIONS = 2;
/** The model has been warned twice by then. */
const MAX_REPEATS = 5;

/** One request to the model: get the window ready, ask, and record what came of it. */
export async function takeStep(engine: Engine): Promise<void> {
  const { platform, journal, stream } = engine;
  const signal = journal.agentSignal;
  const fetched = await gather(engine, signal);
  if (signal.aborted || stoppedByLimit(engine)) return;
  const setup = await setupOf(engine);
  const rules = await engine.rules.known();
  if (signal.aborted) return;
  heedHolds(engine);

  takeInbox(engine, fetched);
  // A prefetched read has met a rule's `until`. The rule is released first, or the model would obey it.
  if (journal.state.releases.length > 0) return;
  const fit = await fitWindow(engine, setup, rules);
  if (signal.aborted || fit === "awaits_summary") return;
  if (fit === "too_large")
    return handOff(
      engine,
      "window_limit",
      "The window is over its limit, and nothing more can be taken out of it.",
    );
  const strategy = strategyOf(platform.agent(), setup);
  if (strategy.watchesSize && wantsSummary(journal.state, strategy.policy, "size")) {
    journal.commit([{ type: "compaction.requested", reason: "size" }]);
  }

  const state = { ...journal.state, setup };
  const cutOff = state.setbacks.filter((setback) => setback === "max_tokens").length;
  const options: StepOptions = {
    maxTokens: Math.min(
      FIRST_MAX_TOKENS * 4 ** cutOff,
      factsAbout(setup.model, platform.agent().models).outputTokens,
    ),
    // A system message cannot be followed by a user message, so it is logged only with the reply that follows it.
    announcement: serverToolIsOpen(state) ? undefined : announce(state.announced, rules),
    edits: strategy.edits(state),
    hourCache: wantsHourCache(state, platform.clock.now(), windowTokens(state)) || undefined,
    sharedHourCache:
      wantsSharedHourCache(engine.spending.totals.deskSpentAt, platform.clock.now()) || undefined,
  };
  const sent = { state, options, rules, sentAt: platform.clock.now() };
  stream.begin(isForStaffOnly(engine));
  try {
    const result = await askModel(engine, sent, signal);
    if (result instanceof ModelFailure) recordFailure(engine, sent, result, signal);
    else if (signal.aborted) journal.commit([{ type: "model.spent", kind: "turn", usage: result.usage }]);
    else recordReply(engine, sent, result);
  } finally {
    if (!journal.state.proposedReply) stream.drop();
  }
}

/** Reads all that the next request should hold. The customer is waiting, so no read waits for another. */
async function gather(engine: Engine, signal: AbortSignal): Promise<Fetched[]> {
  const { platform, journal, rules, spending } = engine;
  if (journal.state.inbox.length > 0) rules.invalidate();
  // If D1 does not answer in time, the step goes without these, and a later one has them.
  const fromD1 = async (): Promise<unknown> =>
    within(platform.clock, D1_PATIENCE_MS, signal, () =>
      Promise.all([spending.refresh(), queueCustomer(engine)]),
    ).catch((error: unknown) => {
      if (!(error instanceof Timeout || signal.aborted)) throw error;
    });
  const [fetched] = await Promise.all([
    prefetch(engine, signal),
    rules.isD1Slow || fromD1(),
    queuePrivateNotes(engine),
    queueContext(engine, signal),
    queueChangedArticles(engine),
    // This lists the MCP servers' tools. The step asks again, and meets any error then.
    toolboxOf(engine).catch(() => {}),
  ]);
  return fetched;
}

/** Words that are streamed have not been checked, so customers see them only where a false claim or a leak is unlikely. */
function isForStaffOnly({ platform, journal: { state } }: Engine): boolean {
  const isStreamed = platform.agent().replies.stream && state.mode === "live";
  return (
    !isStreamed ||
    owes(state, "write", "undone") ||
    // A write that ended this way in a closed case left no debt.
    state.approvals.some(({ kind }) => kind === "unknown") ||
    state.rejections.length > 0 ||
    state.staffArticleRefs !== undefined
  );
}

/** Swaps in a summary that a person asked for, without waiting for the next step. */
export async function swapInSummary(engine: Engine): Promise<void> {
  const rules = await engine.rules.known();
  await crossBoundary(engine, await setupOf(engine), rules);
}

function stoppedByLimit(engine: Engine): boolean {
  if (keepFromOtherCustomer(engine)) return true;
  const { platform, journal } = engine;
  const { state } = journal;
  const now = platform.clock.now();
  const { stepsPerTurn, repliesPerHour } = platform.agent().limits;
  const overspent = limitReached(engine);
  const repeat = worstRepeat(state);
  if (state.rejections.length >= MAX_REJECTIONS)
    handOff(
      engine,
      "reply_rejected",
      `Checks stopped the agent's reply twice. ${[...new Set(state.rejections)].join(" ")}`,
    );
  else if (repeat && repeat.times >= MAX_REPEATS)
    handOff(
      engine,
      "step_limit",
      `The agent made the same ${repeat.tool} call ${repeat.times} times, with the same result.`,
    );
  else if (state.turnSteps >= stepsPerTurn)
    handOff(engine, "step_limit", `The agent took ${stepsPerTurn} steps without replying.`);
  else if (overspent) handOff(engine, "spend_limit", overspent);
  else if (state.channel && state.replyTimes.filter((at) => at > now - HOUR_MS).length >= repliesPerHour) {
    handOff(
      engine,
      "reply_limit",
      `The agent replied ${repliesPerHour} times in an hour. An autoresponder may be answering it.`,
    );
  }
  return !agentMayAsk(journal.state);
}

function takeInbox(engine: Engine, fetched: Fetched[]): void {
  const { platform, journal } = engine;
  const { state } = journal;
  if (serverToolIsOpen(state)) return;
  const parts = unread(
    state,
    platform.clock.now(),
    platform.agent().timeZone,
    hardLimitTokens(engine) / 4,
    engine.rules.hours,
  );
  if (parts.length > 0) journal.commit([{ type: "inbox.read", parts }, ...prefetchEvents(engine, fetched)]);
}
