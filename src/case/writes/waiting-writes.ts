import { canonical } from "../../core/json.ts";
import { CLAIM_MS } from "../../core/limits.ts";
import { report, traceOf } from "../../core/report.ts";
import type { Call } from "../../log/state.ts";
import type { Ground } from "../../rules/judge.ts";
import { addClaim, type Claim, dropWaitingClaims, rivalsOf, WAITING } from "../../store/claims.ts";
import { idempotencyKey } from "../calls/invoke.ts";
import type { Desk } from "../journal.ts";

// A write that waits for approval has a claim of its own kind. Without it, a second case, or a smaller amount
// under the same business key, would get round the person who is deciding.

function idOf({ state }: Desk, { ref }: { ref: string }): string {
  return WAITING + idempotencyKey(state.caseId, ref);
}

function claimOf(desk: Desk, call: Call, key: string): Claim {
  const { caseId, customerId = null } = desk.state;
  return { id: idOf(desk, call), key: WAITING + key, caseId, customerId, at: desk.now };
}

/** If D1 is down this is lost, and the claim taken when a write runs still stops a double. */
export async function claimWhileWaiting(desk: Desk, call: Call, key: string): Promise<void> {
  const { caseId, approvals } = desk.state;
  const expiresAt = approvals.find(({ ref }) => ref === call.ref)?.expiresAt;
  if (!expiresAt) return;
  // Dated so that it lapses with its card, however long `approvalMs` is.
  const claim = { ...claimOf(desk, call, key), at: Math.ceil(expiresAt - CLAIM_MS) };
  await addClaim(desk.world.db, claim).catch((error: unknown) =>
    report("warn", "claim.untaken", { caseId, ref: call.ref, ...traceOf(error) }),
  );
}

export async function waitingGrounds(desk: Desk, call: Call, key: string): Promise<Ground[]> {
  // Or two cards for one write would each wait for the other.
  if (call.waived) return [];
  const rivals = await rivalsOf(desk.world.db, claimOf(desk, call, key));
  const { caseId, approvals } = desk.state;
  // The very call that waits here may go ahead if nothing else holds it now: a person has lifted the reason.
  const others = approvals.filter(({ input }) => canonical(input) !== canonical(call.input));
  return rivals
    .filter((rival) => rival.caseId !== caseId || others.some((other) => idOf(desk, other) === rival.id))
    .map(({ id, caseId }) => ({
      id,
      reason: `This write is already waiting for approval (case ${caseId}).`,
    }));
}

/** Lets go of the claims whose approval has been decided, cancelled or left to expire. */
export async function releaseDecided(desk: Desk): Promise<void> {
  const { caseId, approvals, counts } = desk.state;
  if (counts.approvals === 0) return;
  await dropWaitingClaims(
    desk.world.db,
    caseId,
    approvals.map((approval) => idOf(desk, approval)),
  );
}
