// How a case waits for a model that is failing: which model to try and when, what the customer is told, and when
// people are called in.

import { DAY_MS, MINUTE_MS } from "../../core/limits.ts";
import { report, traceOf } from "../../core/report.ts";
import type { ToolEnv } from "../../define/tool.ts";
import type { CaseEvent } from "../../log/events.ts";
import { isTurnDue, owes } from "../../log/owed.ts";
import { agentHasCase, type FailingModel } from "../../log/state.ts";
import type { ModelFailure } from "../../model/client.ts";
import type { Engine } from "../engine.ts";
import { lineFor } from "../messages/lines.ts";
import { handOff, tellCustomer } from "../people/handoff.ts";

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 30_000;
/** Once people have the case, the wait grows with the outage up to this. */
const LONGEST_HANDED_OFF_WAIT_MS = 5 * MINUTE_MS;
const TRYING_MS = 3 * DAY_MS;
/** A change of model costs the prompt cache, so the first model has this long to get over a single error. */
const FALLBACK_AFTER_MS = 2_000;
/** How long a chat customer waits on a failing or silent model, or on a store, before they are told. */
export const DELAY_MS = 20_000;

/** The model reads this only if it answers, and its answer is what takes the case back. */
const TAKE_OVER_AGAIN = `You could not be reached for a while, so this case was offered to staff. You have it again, \
and no colleague is going to reply. Carry on, and say sorry if the customer was kept waiting.`;

function failureOf({ journal }: Engine, model: string): FailingModel | undefined {
  return journal.state.failing.find((each) => each.model === model);
}

/** The model for the next step, and when it may be asked. It is undefined if no model is worth another try. */
export function nextTry(engine: Engine): { model: string; at: number } | undefined {
  const { platform, journal } = engine;
  const { outage, turnSteps } = journal.state;
  const { model, fallbackModel = model } = platform.agent();
  const failure = failureOf(engine, model);
  if (!failure) return { model, at: 0 };
  if (!outage) {
    // The fallback has answered. It finishes the turn, and the next turn tries the first model again.
    const isAway = turnSteps > 0 || (failure.retryAt ?? 0) > platform.clock.now();
    return { model: isAway ? fallbackModel : model, at: 0 };
  }
  const untried = { model: fallbackModel, retryAt: failure.retryAt ? outage.since + FALLBACK_AFTER_MS : 0 };
  return [failure, failureOf(engine, fallbackModel) ?? untried]
    .flatMap(({ model, retryAt }) => (retryAt === null ? [] : [{ model, at: retryAt }]))
    .sort((a, b) => a.at - b.at)[0];
}

export function currentModel(engine: Engine): string {
  return nextTry(engine)?.model ?? engine.platform.agent().model;
}

function nextRetryAt(engine: Engine, model: string, sentAt: number, failure: ModelFailure): number | null {
  const { platform, journal } = engine;
  const { outage, handoff } = journal.state;
  const now = platform.clock.now();
  const lastedMs = now - (outage?.since ?? now);
  if (failure.kind !== "passing" || (handoff && lastedMs > TRYING_MS)) return null;
  const longestMs = Math.max(
    LONGEST_WAIT_MS,
    handoff ? Math.min(lastedMs / 30, LONGEST_HANDED_OFF_WAIT_MS) : 0,
  );
  const waitMs = Math.min(FIRST_WAIT_MS * 2.5 ** (failureOf(engine, model)?.failures ?? 0), longestMs);
  // The wait is partly random, because cases that fail together would otherwise all come back together.
  const own = sentAt + waitMs * (1 - platform.random() / 4);
  return Math.ceil(Math.max(own, now + Math.min(failure.retryAfterMs ?? 0, DAY_MS)));
}

/** Records a failed request and when to try again. */
export function waitOut(
  engine: Engine,
  model: string,
  sentAt: number,
  failure: ModelFailure,
  kind?: "check",
): void {
  const { why, message: detail } = failure;
  const retryAt = nextRetryAt(engine, model, sentAt, failure);
  const isWaitAsked = (retryAt !== null && Boolean(failure.retryAfterMs)) || undefined;
  engine.journal.commit([{ type: "model.failed", kind, model, why, detail, sentAt, retryAt, isWaitAsked }]);
}

/** The handoff leaves the outage standing, so the case goes on trying until a person touches it. */
export function callInPeople(engine: Engine): void {
  const { platform, journal } = engine;
  const { since = 0, detail } = journal.state.outage ?? {};
  const what = nextTry(engine)
    ? `has been failing for ${Math.ceil((platform.clock.now() - since) / MINUTE_MS)} min. If it returns before anyone takes this case, the agent takes it back`
    : "failed in a way that will not clear by itself";
  handOff(engine, "model_unavailable", `The model ${what}. ${detail}`);
  journal.commit([{ type: "notice.queued", text: TAKE_OVER_AGAIN }]);
}

/**
 * The model has answered. If people were called in and have not touched the case, the agent takes it back. The try
 * was the turn's real request, so a case never comes back to a model that takes only smaller ones.
 */
export function recover(engine: Engine, model: string): void {
  const { journal } = engine;
  const { outage, handoff } = journal.state;
  if (!outage && !failureOf(engine, model)) return;
  const resumed: CaseEvent[] = handoff
    ? [{ type: "case.resumed", by: { via: "runtime", name: "recovery" } }]
    : [];
  journal.commit([{ type: "model.recovered", model }, ...resumed]);
}

function isChat({ platform, journal }: Engine): boolean {
  const { channel } = journal.state;
  if (!channel) return true;
  try {
    const channels = platform.agent().channels?.(platform.env as ToolEnv) ?? [];
    return channels.some(({ name, isChat }) => isChat && name === channel.name);
  } catch {
    // `/health` reports the bad setting.
    return false;
  }
}

/** Whether a customer is sitting in a chat with no answer, and has not been told why. */
export function owesDelayMessage(engine: Engine): boolean {
  const { state } = engine.journal;
  const isWaiting = agentHasCase(state) && isTurnDue(state) && owes(state, "message");
  const mayTell = state.mode !== "draft" && engine.platform.agent().delayMessage !== false;
  return isWaiting && mayTell && !state.isDelayTold && isChat(engine);
}

/** Says whether it sent the message. */
export function tellOfDelay(engine: Engine): boolean {
  const { journal, stream } = engine;
  if (!owesDelayMessage(engine)) return false;
  stream.drop();
  journal.commit(tellCustomer(journal.state, lineFor(engine, "delayMessage"), "delay"));
  return true;
}

/** A timer calls this, so nothing else could catch a failure of storage. The step goes on without the message. */
export function triesToTellOfDelay(engine: Engine): boolean {
  try {
    return tellOfDelay(engine);
  } catch (error) {
    report("warn", "delay.untold", traceOf(error));
    return false;
  }
}

/** Tells the customer of a delay once it has lasted, unless the function that it returns is called first. */
export function watchForDelay(engine: Engine): () => void {
  const signal = engine.journal.agentSignal;
  return engine.platform.clock.after(DELAY_MS, () => signal.aborted || triesToTellOfDelay(engine));
}
