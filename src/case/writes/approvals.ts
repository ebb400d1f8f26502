import { Rejection } from "../../core/errors.ts";
import { canonical, type Fields } from "../../core/json.ts";
import { MAX_PENDING_APPROVALS } from "../../core/limits.ts";
import { report, traceOf } from "../../core/report.ts";
import { type SeenRule, seen } from "../../core/rule.ts";
import type { Approval, CaseEvent, Decision } from "../../log/events.ts";
import type { Call } from "../../log/state.ts";
import type { Ground } from "../../rules/judge.ts";
import { dropClaim } from "../../store/claims.ts";
import { finish, labelOf, saying } from "../calls/answers.ts";
import { idempotencyKey, refusal } from "../calls/invoke.ts";
import { handOff } from "../conversation/handoff.ts";
import type { Desk } from "../journal.ts";

/** Starts the id of a ground that is an earlier write. */
export const DUPLICATE = "duplicate:";

const ALLOWED: Record<Approval["kind"], Decision[]> = {
  approval: ["approve", "deny"],
  unknown: ["happened", "did_not_happen"],
};

const NEWS: Record<Exclude<Decision, "approve">, string> = {
  deny: "A person denied it. Nothing was done: tell the customer so.",
  happened: "A person checked, and it did happen. Do not do it again.",
  did_not_happen: "A person checked, and it did not happen. Nothing was done.",
};

function card(
  desk: Desk,
  call: Call,
  facts: Fields,
  rules: SeenRule[],
): Omit<Approval, "kind" | "reason" | "grounds" | "expiresAt"> {
  const { ref, tool, input } = call;
  return {
    id: `p${desk.state.counts.approvals + 1}`,
    ref,
    tool,
    input,
    facts,
    rules: rules.map(seen),
    requestedAt: desk.now,
  };
}

/** A ground's id with the figures taken out of the facts that a rule compares, or of a guard's reason. */
function withAnyFigures(id: string): string {
  const [, source, details] = id.match(/^(rule:[^:]+|guard):(.*)$/s) ?? [];
  return details === undefined ? id : `any ${source}:${details.replace(/-?\d[\d.,]*/g, "#")}`;
}

export function isWaived(call: Call, grounds: Ground[]): boolean {
  return grounds.every(({ id }) => call.waived?.includes(id) || call.waived?.includes(withAnyFigures(id)));
}

/** A figure such as the hours to a flight differs at every look. It brings one new card, not one for ever. */
function movingGrounds(call: Call, grounds: Ground[]): Ground[] {
  const reason =
    "Its figures changed after it was approved. Approve once more, and it runs even if they change again.";
  return grounds
    .filter(({ id }) => call.waived?.some((old) => old !== id && withAnyFigures(old) === withAnyFigures(id)))
    .map(({ id }) => ({ id: withAnyFigures(id), reason }));
}

/** Answers the call at once, so that the conversation goes on while a person decides. */
export function askForApproval(
  desk: Desk,
  call: Call,
  grounds: Ground[],
  facts: Fields,
  rules: SeenRule[],
): void {
  const pending = desk.state.approvals.filter(({ kind }) => kind === "approval");
  // The earlier write may be in another case, of which the model knows nothing.
  const repeat = grounds.some(({ id }) => id.startsWith(DUPLICATE))
    ? " The same call was already made, or tried, for this customer in the last day."
    : "";
  const waiting = saying(
    "awaiting_approval",
    `Not done yet: a member of staff must approve it, and the customer cannot.${repeat} You will be told the outcome, so do not call again. Tell the customer that it is being checked.`,
  );
  if (pending.some(({ tool, input }) => tool === call.tool && canonical(input) === canonical(call.input)))
    finish(desk, call, waiting);
  else if (pending.length >= MAX_PENDING_APPROVALS)
    finish(desk, call, refusal("too many calls are waiting for approval already."));
  else {
    const shown = [...grounds, ...movingGrounds(call, grounds)];
    const reason = [...new Set(shown.map((ground) => ground.reason))].join("\n");
    const expiresAt = desk.now + desk.agent.limits.approvalMs;
    const approval: Approval = {
      ...card(desk, call, facts, rules),
      kind: "approval",
      reason,
      grounds: shown.map(({ id }) => id),
      expiresAt,
    };
    finish(desk, call, waiting, [{ type: "approval.requested", approval }]);
  }
}

/** The write's claim stays taken, so asking for it again needs approval. */
export function declareUnknown(desk: Desk, call: Call, reason: string): void {
  const approval: Approval = {
    ...card(desk, call, call.started?.facts ?? {}, desk.state.announced),
    kind: "unknown",
    reason,
    grounds: [],
    expiresAt: null,
  };
  const told = saying(
    "unknown",
    "Outcome unknown: this was sent and no answer came, so it may or may not have happened. A person will check. Do not call again, and do not tell the customer that it succeeded or that it failed.",
  );
  finish(desk, call, { ...told, fault: reason }, [{ type: "write.unknown", approval }]);
}

/** For a write that did not happen. If D1 is down the claim stays, which errs toward asking a person. */
export async function releaseClaim(desk: Desk, ref: string): Promise<void> {
  const { caseId } = desk.state;
  await dropClaim(desk.world.db, idempotencyKey(caseId, ref)).catch((error: unknown) =>
    report("warn", "claim.kept", { caseId, ref, ...traceOf(error) }),
  );
}

export async function decide(desk: Desk, id: string, decision: Decision, by: string): Promise<void> {
  // The alarm may be late, and an approval past its time must not run.
  expireApprovals(desk);
  const { state } = desk;
  const approval = state.approvals.find((pending) => pending.id === id);
  if (!approval) {
    const earlier = desk.log.find(id);
    if (earlier?.type !== "approval.decided") throw new Rejection(404, "There is no such approval.");
    if (earlier.decision === decision) return;
    throw new Rejection(409, `This approval is already settled: ${earlier.decision}.`, "decision");
  }
  if (!ALLOWED[approval.kind].includes(decision))
    throw new Rejection(422, `Decide ${ALLOWED[approval.kind].join(" or ")}.`, "decision");
  const decided = { type: "approval.decided" as const, id, decision, by };
  if (decision === "approve") {
    desk.commit([{ ...decided, ref: `r${state.counts.calls + 1}` }]);
    return;
  }
  desk.commit([
    decided,
    {
      type: "notice.queued",
      text: `About ${approval.ref} ${labelOf(approval)}: ${NEWS[decision]}`,
      needsReply: true,
    },
  ]);
  if (decision === "did_not_happen") await releaseClaim(desk, approval.ref);
}

export function expireApprovals(desk: Desk): void {
  const expired = desk.state.approvals.filter(({ expiresAt }) => expiresAt !== null && expiresAt <= desk.now);
  if (expired.length === 0) return;
  const events = expired.flatMap((approval): CaseEvent[] => [
    { type: "approval.decided", id: approval.id, decision: "expired" },
    {
      type: "notice.queued",
      text: `About ${approval.ref} ${labelOf(approval)}: nobody approved it in time. Nothing was done.`,
    },
  ]);
  desk.commit(events);
  handOff(
    desk,
    "approval_expired",
    `Nobody decided in time, and nothing was done: ${expired.map(labelOf).join("; ")}`,
  );
}
