import type { EventOf, Logged } from "../events.ts";
import { HANDOFFS } from "../handoffs.ts";
import { isFromDraft } from "../mode.ts";
import { type Debt, hasDebtAt } from "../owed.ts";
import { type CaseState, isWriteCall } from "../state.ts";

type Stage = Debt["stage"];

export function foldOwed(state: CaseState, event: Logged): Pick<CaseState, "owed"> | undefined {
  // A closed case takes on nothing, and whatever reopens it starts a new list.
  if (state.closedAt !== undefined) return event.type === "case.reopened" ? { owed: [] } : undefined;
  const owed = owedAfter(state, event);
  return owed && { owed: merged(owed) };
}

function owedAfter(state: CaseState, event: Logged): Debt[] | undefined {
  const { owed } = state;
  const add = (kind: Debt["kind"], stage: Stage = "unread", list = owed): Debt[] => [
    ...list,
    { kind, stage, since: event.at },
  ];
  const move = (from: Stage[], to: Stage): Debt[] =>
    owed.map((debt) => (from.includes(debt.stage) ? { ...debt, stage: to } : debt));

  switch (event.type) {
    // These add to the list.
    case "notice.queued":
      return event.needsReply ? add("news") : undefined;
    case "follow_up.missed":
      return add("follow_up");
    case "follow_up.ended":
      return event.how === "due" ? add("follow_up") : undefined;
    case "holds.reviewed":
      return event.freesWrite && add("hold");
    case "delivery.failed":
      return event.reply === undefined ? undefined : add("unsent");
    case "reply.withheld":
      return add("unsent", "read");
    case "tool.answered": {
      const { outcome } = event;
      if (state.calls.some(({ ref, approved }) => ref === event.ref && approved))
        return add(["failed", "refused", "cancelled"].includes(outcome) ? "undone" : "write");
      // A write that was already sent runs on after a person has ended its turn, so no reply is coming that tells of it.
      const hasTurnEnded = state.handoff !== undefined || !hasDebtAt(state, "read");
      const needsWord = outcome !== "done" || hasTurnEnded;
      return needsWord && isWriteCall(state, event) ? add("write", "read") : undefined;
    }
    case "approval.decided": {
      const { decision, draft } = event;
      if (draft) return draft === "replaced" ? add("unsent", "read", move(["drafted"], "read")) : undefined;
      if (decision === "happened") return add("write");
      if (decision === "deny" || decision === "did_not_happen") return add("undone");
      // A handoff or a close follows these two, so no reply is being written that could miss them.
      return decision === "expired" || decision === "cancelled" ? add("undone", "read") : undefined;
    }
    case "case.assigned":
      // Nobody knows what the colleague who left had promised, so another has to look.
      return event.isFreed && state.handoff ? add("colleague", "set_aside") : undefined;
    case "case.handed_off": {
      const left = HANDOFFS[event.reason].resumes === "after_pause" ? move(["read"], "set_aside") : owed;
      // Someone who takes a conversation in the helpdesk has promised the customer nothing by that.
      return event.by?.via === "channel" ? left : add("colleague", "set_aside", left);
    }

    // These change whose a debt is.
    case "inbox.read":
      return move(["unread"], "read");
    case "approval.requested":
      // A draft answers all that the same words would answer if they were sent.
      return event.approval.kind === "reply" ? move(["read", "set_aside"], "drafted") : undefined;
    case "case.resumed":
      // Only a person can give the agent what was theirs. The end of an outage does not.
      return event.by.via === "runtime" ? undefined : move(["drafted"], "set_aside");
    case "turn.resumed":
      return move(["set_aside"], "unread");

    // Nothing but these clears one.
    case "message.created":
      return event.author === "customer" ? add("message") : leftAfterReply(state, event);
    case "reply.skipped":
      return owed.filter(({ stage }) => stage !== "read");
    case "case.closed":
      // Nobody works on a closed case. The statistics and "Reopen" still need to know of an unanswered message.
      return owed.filter(({ kind }) => kind === "message");
  }
}

function leftAfterReply(state: CaseState, message: EventOf<"message.created">): Debt[] {
  const { owed, mode } = state;
  const { author, purpose, isLate } = message;
  // What the runtime says by itself, such as that a colleague will answer, is not an answer.
  if (purpose) return owed;
  // A draft may be sent long after it was written, and says nothing of what has come up since.
  if (author === "agent" && isFromDraft(state, message))
    return owed.filter(({ stage }) => stage !== "drafted");
  const unread = owed.filter(({ stage }) => stage === "unread");
  if (author === "agent") return unread;
  if (isLate) return owed.filter(({ kind }) => kind === "message");
  // A person has read the whole case. In a draft case the agent still gets its turn on any news.
  return mode === "draft" ? unread.filter(({ kind }) => kind !== "message") : [];
}

function merged(owed: Debt[]): Debt[] {
  return owed
    .toSorted((a, b) => a.since - b.since)
    .filter(
      (debt, at, all) =>
        at === all.findIndex(({ kind, stage }) => kind === debt.kind && stage === debt.stage),
    );
}
