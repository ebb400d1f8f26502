// Raises the cards on which a person decides about a call.

import { afterOpenMs } from "../../core/hours.ts";
import { canonical } from "../../core/json.ts";
import { MAX_PENDING_APPROVALS } from "../../core/limits.ts";
import type { Rule } from "../../core/rule.ts";
import { seen } from "../../core/rule.ts";
import { clip } from "../../core/text.ts";
import type { Answer, Approval, Concern } from "../../log/events.ts";
import type { Call, CaseState } from "../../log/state.ts";
import { isSameCall } from "../../log/state.ts";
import { changesSince, describeChanges, type Showing } from "../../rules/approved.ts";
import { unspelled } from "../../rules/business-key.ts";
import { isUnsettled, type Past, pastLines } from "../../rules/history.ts";
import type { Explained } from "../../rules/judge.ts";
import { finish, saying } from "../calls/answers.ts";
import { refusal } from "../calls/invoke.ts";
import type { Engine } from "../engine.ts";

/** A card says this much of why it was raised. Its rules and its history give the rest. */
const MAX_REASON_CHARS = 4_000;
const SINCE_UNDONE = "The same tool has been used for this customer since then, which may have undone it.";

export interface Question extends Omit<Showing, "concerns">, Pick<Approval, "businessKey"> {
  concerns: Explained[];
  /** The standing rules. The card keeps those that its concerns name. */
  rules: Rule[];
  past?: Past;
}

/** The card that is already up for this very call. */
export function cardFor({ approvals }: CaseState, call: Call): Approval | undefined {
  return approvals.find((card) => card.kind === "approval" && isSameCall(card, call));
}

/** Only the time in which someone is in counts against a card. */
export function expiryOf({ platform, rules }: Engine, requestedAt: number): number {
  return afterOpenMs(rules.hours, requestedAt, platform.agent().limits.approvalMs);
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

/** Only the very call that was last made is known to be a duplicate. Any other may ask for something that is not so now. */
function standingOf(call: Call, { earlier, later }: Past): keyof typeof WAITING {
  const last = earlier.findLast(({ state }) => state === "done" || state === "running");
  if (!last) return "new";
  const isSameInput = canonical(unspelled(last.values?.input)) === canonical(unspelled(call.input));
  return isSameInput && later.length === 0 ? "duplicate" : "alike";
}

const WAITING = {
  new: {
    text: "Not done yet: a member of staff must approve it, which the customer cannot do for them. Tell the customer that it is being checked.",
    unwanted: "If the customer changes their mind,",
  },
  duplicate: {
    text: "This call would do it a second time, so it did nothing, and waits for a member of staff to approve a second one. Tell the customer what was already done, and when.",
    unwanted: "Unless they have clearly asked for a second one, or the first has been undone,",
  },
  alike: {
    text: "This call has not run: it is like an earlier one, so a member of staff must approve it. Work out how things stand now: a later call may have undone an earlier one, or be about something else. If the customer does not yet have what they ask for, tell them that it is being checked.",
    unwanted: "If they do have it, tell them what was done and when, and",
  },
};

function waitingAnswer({ platform }: Engine, call: Call, ref: string, past: Past): Answer {
  const { timeZone, builtIns } = platform.agent();
  const { text, unwanted } = WAITING[standingOf(call, past)];
  const wayBack = builtIns.withdraw === false ? "" : ` ${unwanted} call withdraw with ref ${ref}.`;
  return saying(
    "awaiting_approval",
    [
      ...pastLines(past, timeZone),
      `${text} You will be told the outcome, so do not call again.${wayBack}`,
    ].join("\n"),
  );
}

/** Answers the call at once, so that the conversation goes on while a person decides. */
export function askForApproval(engine: Engine, call: Call, question: Question): void {
  const { platform, journal } = engine;
  const { rules, past = { earlier: [], later: [] }, concerns: explained, volatileFacts, ...shown } = question;
  const isWrite: true | undefined = question.businessKey && true;
  const existing = cardFor(journal.state, call);
  const waiting: Answer = { ...waitingAnswer(engine, call, (existing ?? call).ref, past), isWrite };
  const pending = journal.state.approvals.filter(({ kind }) => kind === "approval");
  if (existing) finish(engine, call, waiting);
  else if (pending.length >= MAX_PENDING_APPROVALS)
    finish(engine, call, { ...refusal("too many calls are waiting for approval already."), isWrite });
  else {
    const concerns = explained.map(({ concern }) => concern);
    const changes = call.approved ? changesSince(call.approved, { ...shown, concerns, volatileFacts }) : [];
    const reasons = new Set([...describeChanges(changes), ...explained.map(({ reason }) => reason)]);
    if (past.later.length > 0) reasons.add(SINCE_UNDONE);
    const wasSent = past.earlier.some((claim) => claim.state === "done" || isUnsettled(claim));
    const approval: Approval = {
      ...blankCard(engine, call),
      ...shown,
      kind: "approval",
      isWrite,
      reason: clip([...reasons].join("\n"), MAX_REASON_CHARS),
      rules: rules.filter((rule) => isNamedIn(concerns, rule)).map(seen),
      concerns,
      changes,
      repeats: wasSent ? pastLines(past, platform.agent().timeZone) : undefined,
      expiresAt: expiryOf(engine, platform.clock.now()),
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
    facts: (call.started ?? call.approved)?.facts ?? {},
    // An approved call that has not started has taken no claim, so this card takes it.
    ...(!call.started && { isWrite: call.approved?.isWrite, businessKey: call.approved?.businessKey }),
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
