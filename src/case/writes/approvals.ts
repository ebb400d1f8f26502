// Raises the cards on which a person decides about a call.

import type { Claim } from "../../core/claim.ts";
import { MAX_PENDING_APPROVALS } from "../../core/limits.ts";
import type { Rule } from "../../core/rule.ts";
import { seen } from "../../core/rule.ts";
import { clip } from "../../core/text.ts";
import type { Answer, Approval, Concern } from "../../log/events.ts";
import type { Call, CaseState } from "../../log/state.ts";
import { isSameCall } from "../../log/state.ts";
import { changesSince, describeChanges } from "../../rules/approved.ts";
import { earlierLine } from "../../rules/history.ts";
import type { Explained } from "../../rules/judge.ts";
import { finish, saying } from "../calls/answers.ts";
import { refusal } from "../calls/invoke.ts";
import type { Engine } from "../engine.ts";

/** A card says this much of why it was raised. Its rules and its history give the rest. */
const MAX_REASON_CHARS = 4_000;
const EARLIER_LINES = 3;

export interface Question extends Pick<Approval, "facts" | "businessKey" | "definition"> {
  concerns: Explained[];
  /** The standing rules. The card keeps those that its concerns name. */
  rules: Rule[];
  /** The customer's own earlier writes on this key, of which the model is told. */
  earlier?: Claim[];
}

/** The card that is already up for this very call. */
export function cardFor({ approvals }: CaseState, call: Call): Approval | undefined {
  return approvals.find((card) => card.kind === "approval" && isSameCall(card, call));
}

function blankCard({ platform, journal }: Engine, { ref, tool, input }: Call) {
  return {
    id: `p${journal.state.counts.approvals + 1}`,
    ref,
    tool,
    input,
    requestedAt: platform.clock.now(),
  };
}

function waitingAnswer({ platform }: Engine, ref: string, earlier: Claim[]): Answer {
  const { timeZone, builtIns } = platform.agent();
  const lines = earlier.slice(-EARLIER_LINES).map((claim) => earlierLine(claim, timeZone));
  const isRepeat = earlier.some(({ state }) => state === "done" || state === "running");
  const text = isRepeat
    ? "This call would do it a second time, so it did nothing, and waits for a member of staff to approve a second one. Tell the customer what was already done, and when."
    : "Not done yet: a member of staff must approve it, which the customer cannot do for them. Tell the customer that it is being checked.";
  const unless = isRepeat
    ? "Unless they have clearly asked for a second one"
    : "If the customer changes their mind";
  const wayBack = builtIns.withdraw === false ? "" : ` ${unless}, call withdraw with ref ${ref}.`;
  return saying(
    "awaiting_approval",
    [...lines, `${text} You will be told the outcome, so do not call again.${wayBack}`].join("\n"),
  );
}

/** Answers the call at once, so that the conversation goes on while a person decides. */
export function askForApproval(engine: Engine, call: Call, question: Question): void {
  const { platform, journal } = engine;
  const { rules, earlier = [], concerns: explained, ...shown } = question;
  const isWrite: true | undefined = question.businessKey && true;
  const existing = cardFor(journal.state, call);
  const waiting: Answer = { ...waitingAnswer(engine, (existing ?? call).ref, earlier), isWrite };
  const pending = journal.state.approvals.filter(({ kind }) => kind === "approval");
  if (existing) finish(engine, call, waiting);
  else if (pending.length >= MAX_PENDING_APPROVALS)
    finish(engine, call, { ...refusal("too many calls are waiting for approval already."), isWrite });
  else {
    const concerns = explained.map(({ concern }) => concern);
    const changes = call.approved ? changesSince(call.approved, { ...shown, concerns }) : [];
    const reasons = new Set([...describeChanges(changes), ...explained.map(({ reason }) => reason)]);
    const approval: Approval = {
      ...blankCard(engine, call),
      ...shown,
      kind: "approval",
      isWrite,
      reason: clip([...reasons].join("\n"), MAX_REASON_CHARS),
      rules: rules.filter((rule) => isNamedIn(concerns, rule)).map(seen),
      concerns,
      changes,
      moving: [...new Set([...(call.approved?.moving ?? []), ...changes.map(({ field }) => field)])],
      expiresAt: platform.clock.now() + platform.agent().limits.approvalMs,
    };
    finish(engine, call, waiting, [{ type: "approval.requested", approval }]);
  }
}

export function isNamedIn(concerns: Concern[], { id }: Rule): boolean {
  return concerns.some((concern) => concern.kind === "rule" && concern.id === id);
}

/** The write's claim says that it is unknown, so the same write needs approval until a person has settled it. */
export function declareUnknown(engine: Engine, call: Call, reason: string): void {
  const approval: Approval = {
    ...blankCard(engine, call),
    kind: "unknown",
    facts: call.started?.facts ?? {},
    reason,
    rules: [],
    concerns: [],
    expiresAt: null,
  };
  const told = saying(
    "unknown",
    "Outcome unknown: this was sent and no clear answer came, so it may or may not have happened. A person will check. Do not call again, and do not tell the customer that it succeeded or that it failed.",
  );
  finish(engine, call, { ...told, fault: reason }, [{ type: "write.unknown", approval }]);
}
