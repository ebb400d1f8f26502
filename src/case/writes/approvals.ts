import { Rejection } from "../../core/errors.ts";
import { canonical, type Fields } from "../../core/json.ts";
import { MAX_PENDING_APPROVALS } from "../../core/limits.ts";
import { report, traceOf } from "../../core/report.ts";
import { type SeenRule, seen } from "../../core/rule.ts";
import type { Approval, CaseEvent, Concern, Decision } from "../../log/events.ts";
import type { Call } from "../../log/state.ts";
import type { Explained } from "../../rules/judge.ts";
import { dropClaim } from "../../store/claims.ts";
import { finish, labelOf, saying } from "../calls/answers.ts";
import { idempotencyKey, refusal } from "../calls/invoke.ts";
import { handOff } from "../conversation/handoff.ts";
import type { Engine } from "../engine.ts";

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
  { platform, journal }: Engine,
  call: Call,
  facts: Fields,
  rules: SeenRule[],
): Omit<Approval, "kind" | "reason" | "concerns" | "expiresAt"> {
  const { ref, tool, input } = call;
  return {
    id: `p${journal.state.counts.approvals + 1}`,
    ref,
    tool,
    input,
    facts,
    rules: rules.map(seen),
    requestedAt: platform.clock.now(),
  };
}

const isSame = (a: Concern, b: Concern): boolean => canonical(a) === canonical(b);

/** The concern with the figures taken out of the facts that a rule compares, or out of a guard's reason. */
function withAnyFigures(concern: Concern): Concern {
  const blank = (text: string): string => text.replace(/-?\d[\d.,]*/g, "#");
  if (concern.kind === "guard") return { ...concern, reason: blank(concern.reason), anyFigures: true };
  if (concern.kind !== "rule" || concern.anyFigures) return concern;
  return { ...concern, compared: blank(canonical(concern.compared)), anyFigures: true };
}

export function isWaived({ waived = [] }: Call, concerns: Explained[]): boolean {
  return concerns.every(({ concern }) =>
    waived.some((old) => isSame(old, concern) || isSame(old, withAnyFigures(concern))),
  );
}

/** A figure such as the hours to a flight differs at every look. It brings one new card, not one for ever. */
function movingConcerns({ waived = [] }: Call, concerns: Explained[]): Explained[] {
  const reason =
    "Its figures changed after it was approved. Approve once more, and it runs even if they change again.";
  return concerns
    .filter(({ concern }) =>
      waived.some((old) => !isSame(old, concern) && isSame(withAnyFigures(old), withAnyFigures(concern))),
    )
    .map(({ concern }) => ({ concern: withAnyFigures(concern), reason }));
}

/** Answers the call at once, so that the conversation goes on while a person decides. */
export function askForApproval(
  engine: Engine,
  call: Call,
  concerns: Explained[],
  facts: Fields,
  rules: SeenRule[],
): void {
  const { platform, journal } = engine;
  const pending = journal.state.approvals.filter(({ kind }) => kind === "approval");
  // The earlier write may be in another case, of which the model knows nothing.
  const repeat = concerns.some(({ concern }) => concern.kind === "repeat")
    ? " The same call was already made, or tried, for this customer in the last day."
    : "";
  const waiting = saying(
    "awaiting_approval",
    `Not done yet: a member of staff must approve it, and the customer cannot.${repeat} You will be told the outcome, so do not call again. Tell the customer that it is being checked.`,
  );
  if (pending.some(({ tool, input }) => tool === call.tool && canonical(input) === canonical(call.input)))
    finish(engine, call, waiting);
  else if (pending.length >= MAX_PENDING_APPROVALS)
    finish(engine, call, refusal("too many calls are waiting for approval already."));
  else {
    const shown = [...concerns, ...movingConcerns(call, concerns)];
    const reason = [...new Set(shown.map((one) => one.reason))].join("\n");
    const expiresAt = platform.clock.now() + platform.agent().limits.approvalMs;
    const approval: Approval = {
      ...card(engine, call, facts, rules),
      kind: "approval",
      reason,
      concerns: shown.map(({ concern }) => concern),
      expiresAt,
    };
    finish(engine, call, waiting, [{ type: "approval.requested", approval }]);
  }
}

/** The write's claim stays taken, so asking for it again needs approval. */
export function declareUnknown(engine: Engine, call: Call, reason: string): void {
  const approval: Approval = {
    ...card(engine, call, call.started?.facts ?? {}, engine.journal.state.announced),
    kind: "unknown",
    reason,
    concerns: [],
    expiresAt: null,
  };
  const told = saying(
    "unknown",
    "Outcome unknown: this was sent and no answer came, so it may or may not have happened. A person will check. Do not call again, and do not tell the customer that it succeeded or that it failed.",
  );
  finish(engine, call, { ...told, fault: reason }, [{ type: "write.unknown", approval }]);
}

/** For a write that did not happen. If D1 is down the claim stays, which errs toward asking a person. */
export async function releaseClaim({ platform, journal }: Engine, ref: string): Promise<void> {
  const { caseId } = journal.state;
  await dropClaim(platform.db, idempotencyKey(caseId, ref)).catch((error: unknown) =>
    report("warn", "claim.kept", { caseId, ref, ...traceOf(error) }),
  );
}

export async function decide(engine: Engine, id: string, decision: Decision, by: string): Promise<void> {
  const { journal } = engine;
  // The alarm may be late, and an approval past its time must not run.
  expireApprovals(engine);
  const { state } = journal;
  const approval = state.approvals.find((pending) => pending.id === id);
  if (!approval) {
    const earlier = journal.log.find(id);
    if (earlier?.type !== "approval.decided") throw new Rejection(404, "There is no such approval.");
    if (earlier.decision === decision) return;
    throw new Rejection(409, `This approval is already settled: ${earlier.decision}.`, "decision");
  }
  if (!ALLOWED[approval.kind].includes(decision))
    throw new Rejection(422, `Decide ${ALLOWED[approval.kind].join(" or ")}.`, "decision");
  const decided = { type: "approval.decided" as const, id, decision, by };
  if (decision === "approve") {
    journal.commit([{ ...decided, ref: `r${state.counts.calls + 1}` }]);
    return;
  }
  journal.commit([
    decided,
    {
      type: "notice.queued",
      text: `About ${approval.ref} ${labelOf(approval)}: ${NEWS[decision]}`,
      needsReply: true,
    },
  ]);
  if (decision === "did_not_happen") await releaseClaim(engine, approval.ref);
}

export function expireApprovals(engine: Engine): void {
  const { platform, journal } = engine;
  const expired = journal.state.approvals.filter(
    ({ expiresAt }) => expiresAt !== null && expiresAt <= platform.clock.now(),
  );
  if (expired.length === 0) return;
  const events = expired.flatMap((approval): CaseEvent[] => [
    { type: "approval.decided", id: approval.id, decision: "expired" },
    {
      type: "notice.queued",
      text: `About ${approval.ref} ${labelOf(approval)}: nobody approved it in time. Nothing was done.`,
    },
  ]);
  journal.commit(events);
  handOff(
    engine,
    "approval_expired",
    `Nobody decided in time, and nothing was done: ${expired.map(labelOf).join("; ")}`,
  );
}
