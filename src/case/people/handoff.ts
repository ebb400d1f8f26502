import type { Actor, CaseEvent, MessageCreated } from "../../log/events.ts";
import { HANDOFFS, type HandoffReason } from "../../log/handoffs.ts";
import { owes } from "../../log/owed.ts";
import { agentHasCase, type CaseState } from "../../log/state.ts";
import { cancelCalls, labelOf } from "../calls/answers.ts";
import type { Engine } from "../engine.ts";
import { cancelFollowUps } from "../messages/follow-ups.ts";
import { lineFor } from "../messages/lines.ts";
import { dropDraft } from "../replies/drafts.ts";
import { handoffNote } from "./handoff-note.ts";

export function nextMessageRef(state: CaseState): string {
  return `m${state.counts.messages + 1}`;
}

/** Ends the agent's own work in progress. */
export function stopAgent(state: CaseState, why: string): CaseEvent[] {
  const reply: CaseEvent[] = [
    { type: "reply.withheld", reason: why },
    { type: "notice.queued", text: `Your last reply was not sent to the customer, because ${why}.` },
  ];
  return [
    ...(state.proposedReply ? reply : []),
    ...cancelCalls(
      state.calls.filter(({ approved }) => !approved),
      why,
    ),
  ];
}

/** Ends the calls that wait for approval, or have it and have not started. An unknown outcome still needs settling. */
export function cancelCards(state: CaseState, why: string): CaseEvent[] {
  const cards = state.approvals
    .filter(({ kind }) => kind === "approval")
    .flatMap((card): CaseEvent[] => [
      { type: "approval.decided", id: card.id, decision: "cancelled" },
      {
        type: "notice.queued",
        text: `${card.ref} ${labelOf(card)} was never approved. Cancelled: ${why}. Nothing was done.`,
      },
    ]);
  return [
    ...cancelCalls(
      state.calls.filter(({ approved }) => approved),
      why,
    ),
    ...cards,
    ...dropDraft(state, "cancelled", why),
  ];
}

export function handoffEvents(
  state: CaseState,
  reason: HandoffReason,
  detail: string,
  by?: Actor,
  lastWords: CaseEvent[] = [],
): CaseEvent[] {
  return [
    ...stopAgent(state, "the case went to a person"),
    ...(HANDOFFS[reason].cancelsCards ? cancelCards(state, "the case went to a person") : []),
    ...lastWords,
    {
      type: "case.handed_off",
      reason,
      kind: reason === "agent" ? state.handOffKind : undefined,
      detail,
      by,
      brief: handoffNote(state, detail),
    },
  ];
}

/** Gives the case to a person and tells the customer. It does nothing if a person has it already. */
export function handOff(engine: Engine, reason: HandoffReason, detail: string, by?: Actor): void {
  const { journal } = engine;
  const { state } = journal;
  if (!agentHasCase(state)) {
    if (state.outage) journal.commit([{ type: "case.kept", by: by?.name }]);
    return;
  }
  const { tells } = HANDOFFS[reason];
  const isDue = tells === "always" || (tells === "if_waiting" && owes(state, "message", "undone"));
  // A person who took the conversation in the helpdesk speaks for themselves.
  const isTold = isDue && by?.via !== "channel";
  const told = isTold ? tellCustomer(state, lineFor(engine, "handoffMessage", { reason }), "handoff") : [];
  journal.commit(handoffEvents(state, reason, detail, by, told));
}

/** A line from the runtime to the customer. In a draft case there is none, because no person has seen it. */
export function tellCustomer(
  state: CaseState,
  text: string,
  purpose: MessageCreated["purpose"],
): CaseEvent[] {
  if (state.mode === "draft") return [];
  return [{ type: "message.created", ref: nextMessageRef(state), author: "agent", text, purpose }];
}

function reopen({ journal }: Engine): void {
  if (journal.state.closedAt !== undefined) journal.commit([{ type: "case.reopened" }]);
}

/** Puts a closed case before people again. The agent does not get it, since whoever closed it may want no more done. */
export function reopenForStaff(engine: Engine, detail: string): void {
  if (engine.journal.state.closedAt === undefined) return;
  reopen(engine);
  handOff(engine, "fault", detail);
}

/** A customer is told nothing when a closed case is taken up again, since the close may have been a slip. */
export function takeOver(engine: Engine, by: Actor, detail?: string): void {
  const { journal } = engine;
  const wasClosed = journal.state.closedAt !== undefined;
  reopen(engine);
  if (wasClosed && agentHasCase(journal.state))
    journal.commit(handoffEvents(journal.state, "staff", detail ?? `${by.name} reopened the case.`, by));
  else handOff(engine, "staff", detail ?? `${by.name} took the case over.`, by);
}

export function giveBack(engine: Engine, by: Actor): void {
  const { journal } = engine;
  if (journal.state.closedAt !== undefined && owes(journal.state, "message")) {
    const unanswered =
      "This case was closed before the customer was answered, and is open again. Answer them now.";
    journal.commit([
      { type: "case.reopened" },
      { type: "notice.queued", text: unanswered, needsReply: true },
    ]);
  }
  reopen(engine);
  if (!journal.state.handoff) return;
  journal.commit([{ type: "case.resumed", by }]);
}

export function close(engine: Engine, by: Actor): void {
  const { journal } = engine;
  // One that closed by itself may still be a person's, and this is them letting go.
  if (journal.state.closedAt !== undefined && !journal.state.handoff) return;
  const { state } = journal;
  const why = "the case was closed";
  const cancelled = cancelCards(state, why);
  // The customer was promised an answer about what was waiting.
  const isTold = cancelled.length > 0 || owes(state, "undone");
  journal.commit([
    ...stopAgent(state, why),
    ...cancelled,
    ...cancelFollowUps(state.followUps, why),
    ...(isTold ? tellCustomer(state, lineFor(engine, "cancelledMessage"), "cancellation") : []),
    { type: "case.closed", by },
  ]);
}
