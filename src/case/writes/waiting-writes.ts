import { canonical } from "../../core/json.ts";
import { CLAIM_MS } from "../../core/limits.ts";
import { report, traceOf } from "../../core/report.ts";
import type { Call } from "../../log/state.ts";
import type { Explained } from "../../rules/judge.ts";
import { addClaim, type Claim, dropWaitingClaims, rivalsOf, WAITING } from "../../store/claims.ts";
import { idempotencyKey } from "../calls/invoke.ts";
import type { Engine } from "../engine.ts";

// A write that waits for approval has a claim of its own kind. Without it, a second case, or a smaller amount
// under the same business key, would get round the person who is deciding.

function idOf({ journal }: Engine, { ref }: { ref: string }): string {
  const { state } = journal;
  return WAITING + idempotencyKey(state.caseId, ref);
}

function claimOf(engine: Engine, call: Call, key: string): Claim {
  const { caseId, customerId = null } = engine.journal.state;
  return { id: idOf(engine, call), key: WAITING + key, caseId, customerId, at: engine.platform.clock.now() };
}

/** If D1 is down this is lost, and the claim taken when a write runs still stops a double. */
export async function claimWhileWaiting(engine: Engine, call: Call, key: string): Promise<void> {
  const { caseId, approvals } = engine.journal.state;
  const expiresAt = approvals.find(({ ref }) => ref === call.ref)?.expiresAt;
  if (!expiresAt) return;
  // Dated so that it lapses with its card, however long `approvalMs` is.
  const claim = { ...claimOf(engine, call, key), at: Math.ceil(expiresAt - CLAIM_MS) };
  await addClaim(engine.platform.db, claim).catch((error: unknown) =>
    report("warn", "claim.untaken", { caseId, ref: call.ref, ...traceOf(error) }),
  );
}

export async function waitingConcerns(engine: Engine, call: Call, key: string): Promise<Explained[]> {
  // Or two cards for one write would each wait for the other.
  if (call.waived) return [];
  const rivals = await rivalsOf(engine.platform.db, claimOf(engine, call, key));
  const { caseId, approvals } = engine.journal.state;
  // The very call that waits here may go ahead if nothing else holds it now: a person has lifted the reason.
  const others = approvals.filter(({ input }) => canonical(input) !== canonical(call.input));
  return rivals
    .filter((rival) => rival.caseId !== caseId || others.some((other) => idOf(engine, other) === rival.id))
    .map(({ id, caseId }) => ({
      concern: { kind: "waiting", claimId: id },
      reason: `This write is already waiting for approval (case ${caseId}).`,
    }));
}

/** Lets go of the claims whose approval has been decided, cancelled or left to expire. */
export async function releaseDecided(engine: Engine): Promise<void> {
  const { caseId, approvals, counts } = engine.journal.state;
  if (counts.approvals === 0) return;
  await dropWaitingClaims(
    engine.platform.db,
    caseId,
    approvals.map((approval) => idOf(engine, approval)),
  );
}
