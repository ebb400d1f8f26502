import { DAY_MS } from "../../core/limits.ts";
import { cacheExpiresAt } from "../../log/cache.ts";
import { wantsSummary } from "../../window/boundary.ts";
import type { Desk } from "../journal.ts";
import type { Job } from "../scheduler.ts";
import { expireApprovals } from "../writes/approvals.ts";

interface Deadline {
  at: number;
  meet(): void;
}

/** A person had the last word, it reached the customer, and nothing is left to settle. */
function isAnsweredByPerson({ state, log }: Desk): boolean {
  const { status, lastMessage, approvals, calls } = state;
  if (status !== "handed_off" || lastMessage?.author !== "staff" || approvals.length + calls.length > 0)
    return false;
  const seq = log.find(lastMessage.ref)?.seq ?? 0;
  return !log
    .since(seq, ["delivery.failed"])
    .some((event) => event.type === "delivery.failed" && event.eventSeq === seq);
}

function deadlines(desk: Desk): Deadline[] {
  const { state, agent } = desk;
  const { caseId, status, closedAt, activeAt } = state;
  const cacheEndsAt = cacheExpiresAt(state);
  const found = state.approvals.flatMap(({ expiresAt }) =>
    expiresAt === null ? [] : [{ at: expiresAt, meet: () => expireApprovals(desk) }],
  );
  if (status === "waiting" || isAnsweredByPerson(desk)) {
    found.push({
      at: activeAt + agent.limits.idleCloseMs,
      meet: () => desk.commit([{ type: "case.closed", by: "idle", withPerson: state.handoff && true }]),
    });
  }
  // Once the cache has expired, a summary can be swapped in for nothing. Have one ready by then.
  if (
    (status === "waiting" || status === "needs_approval") &&
    cacheEndsAt !== undefined &&
    wantsSummary(state, agent.window, "idle")
  ) {
    found.push({
      at: cacheEndsAt,
      meet: () => desk.commit([{ type: "compaction.requested", reason: "idle" }]),
    });
  }
  // An unknown outcome is kept until a person has settled it.
  if (closedAt !== undefined && agent.retentionDays !== undefined && state.approvals.length === 0) {
    found.push({
      at: closedAt + agent.retentionDays * DAY_MS,
      meet: () => desk.bury({ caseId, endedAt: closedAt, finished: false }),
    });
  }
  return found.sort((a, b) => a.at - b.at);
}

export const deadlinesJob: Job = {
  name: "deadlines",
  maxAttempts: Number.POSITIVE_INFINITY,
  dueAt: (desk) => deadlines(desk)[0]?.at,
  run: async (desk) => deadlines(desk)[0]?.meet(),
  giveUp() {},
};
