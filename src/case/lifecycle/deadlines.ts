import { DAY_MS } from "../../core/limits.ts";
import { cacheExpiresAt } from "../../log/cache.ts";
import { awaited, hasDebtAt } from "../../log/owed.ts";
import { agentHasCase, type CaseState, cardsIn } from "../../log/state.ts";
import { wantsSummary } from "../../window/compacting.ts";
import type { Engine } from "../engine.ts";
import { cancelFollowUps, comingFollowUps, meetFollowUps } from "../messages/follow-ups.ts";
import type { Job } from "../scheduler.ts";
import { callInPeople, DELAY_MS, nextTry, owesDelayMessage, tellOfDelay } from "../turn/outage.ts";
import { strategyOf } from "../window/strategy.ts";
import { expireApprovals } from "../writes/decisions.ts";

/** Staff who give a case back may be about to place a rule or to write, so the agent waits this long before it speaks. */
const GIVEN_BACK_MS = 5_000;

interface Deadline {
  at: number;
  meet(): unknown;
}

/** Nobody is waiting for anything, whether the agent has the case or a person does. */
function isAtRest(state: CaseState): boolean {
  const { status, calls } = state;
  const isIdle = status === "waiting" || status === "handed_off";
  return isIdle && cardsIn(state).length + calls.length + awaited(state).length === 0;
}

/** Only while the agent has the case. */
function agentsDeadlines(engine: Engine): Deadline[] {
  const { platform, journal } = engine;
  const { outage, status, activeAt } = journal.state;
  const found: Deadline[] = [];
  if (status !== "working" && hasDebtAt(journal.state, "set_aside"))
    found.push({ at: activeAt + GIVEN_BACK_MS, meet: () => journal.commit([{ type: "turn.resumed" }]) });
  if (!outage) return found;
  if (owesDelayMessage(engine)) found.push({ at: outage.since + DELAY_MS, meet: () => tellOfDelay(engine) });
  // If no model is worth another try, there is nothing to wait for.
  const patienceMs = nextTry(engine) ? platform.agent().limits.outageMs : 0;
  return [...found, { at: outage.since + patienceMs, meet: () => callInPeople(engine) }];
}

function deadlines(engine: Engine): Deadline[] {
  const { platform, journal } = engine;
  const { state } = journal;
  const agent = platform.agent();
  const { caseId, status, closedAt, activeAt, followUps } = state;
  const cacheEndsAt = cacheExpiresAt(state);
  // The opening hours may have changed since the card was raised.
  const expire = (): Promise<void> => engine.rules.recent().then(() => expireApprovals(engine));
  const found: Deadline[] = state.approvals.flatMap(({ expiresAt }) =>
    expiresAt === null ? [] : [{ at: expiresAt, meet: expire }],
  );
  if (agentHasCase(state)) found.push(...agentsDeadlines(engine));
  const [followUp] = comingFollowUps(state);
  if (followUp) found.push({ at: followUp.dueAt, meet: () => meetFollowUps(engine) });
  else if (isAtRest(state)) {
    found.push({
      at: activeAt + agent.limits.idleCloseMs,
      meet: () =>
        journal.commit([
          ...cancelFollowUps(followUps, "the case was closed"),
          { type: "case.closed", by: { via: "runtime", name: "idle" }, withPerson: state.handoff && true },
        ]),
    });
  }
  // Once the cache has expired, a summary can be swapped in for nothing. Have one ready by then.
  if (
    (status === "waiting" || status === "needs_approval") &&
    cacheEndsAt !== undefined &&
    wantsSummary(state, strategyOf(agent, state.setup).policy, "idle")
  ) {
    found.push({
      at: cacheEndsAt,
      meet: () => journal.commit([{ type: "compaction.requested", reason: "idle" }]),
    });
  }
  // An unknown outcome is kept until a person has settled it.
  if (closedAt !== undefined && agent.retentionDays !== undefined && state.approvals.length === 0) {
    found.push({
      at: closedAt + agent.retentionDays * DAY_MS,
      meet: () => journal.markErased({ caseId, endedAt: closedAt, finished: false, staysInSums: true }),
    });
  }
  return found.sort((a, b) => a.at - b.at);
}

export const deadlinesJob: Job = {
  name: "deadlines",
  maxAttempts: Number.POSITIVE_INFINITY,
  dueAt: (engine) => deadlines(engine)[0]?.at,
  run: async (engine) => void (await deadlines(engine)[0]?.meet()),
  giveUp() {},
};
