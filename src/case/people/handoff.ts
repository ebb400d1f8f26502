import type { Actor, CaseEvent, HandoffReason, MessageCreated } from "../../log/events.ts";
import { agentHasCase, type CaseState } from "../../log/state.ts";
import { cancelCalls, labelOf } from "../calls/answers.ts";
import type { Engine } from "../engine.ts";
import { cancelFollowUps } from "../messages/follow-ups.ts";
import { dropDraft } from "../replies/drafts.ts";
import { handoffMessageFor } from "./handoff-message.ts";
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
function cancelCards(state: CaseState, why: string): CaseEvent[] {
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
    // A handoff that no person chose keeps its cards for whoever takes the case, unless their customer is in doubt.
    ...(reason === "staff" || reason === "contact_changed"
      ? cancelCards(state, "the case went to a person")
      : []),
    ...lastWords,
    { type: "case.handed_off", reason, detail, by, brief: handoffNote(state, detail) },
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
  const told = tellCustomer(state, handoffMessageFor(engine, reason), "handoff");
  // One more message would only feed an autoresponder, or fail as the last one did.
  const silent = reason === "reply_limit" || reason === "undeliverable";
  // A person who took the conversation in the helpdesk speaks for themselves.
  const takenThere = by?.via === "channel";
  // A turn that a follow-up or an update began is one that the customer knows nothing of.
  const isUnasked =
    (reason === "model_unavailable" || reason === "spend_limit") &&
    state.askedAt === undefined &&
    !state.owesWord;
  journal.commit(handoffEvents(state, reason, detail, by, silent || takenThere || isUnasked ? [] : told));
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

export function takeOver(engine: Engine, by: Actor, detail = `${by.name} took the case over.`): void {
  reopen(engine);
  handOff(engine, "staff", detail, by);
}

/** These handoffs end a turn that has not given the customer what they came for. */
const UNFINISHED: HandoffReason[] = [
  "agent",
  "refusal",
  "approval_expired",
  "step_limit",
  "spend_limit",
  "window_limit",
];

/** Whether the agent left something to a colleague, and no colleague has replied or closed the case since. */
function isLeftUnanswered({ journal }: Engine): boolean {
  const { handoff } = journal.state;
  if (!handoff || !UNFINISHED.includes(handoff.reason)) return false;
  return journal.log
    .since(handoff.seq, ["message.created", "case.closed"])
    .every((event) => event.type === "message.created" && event.author !== "staff");
}

/** Wakes the agent in a case that staff gave back unanswered, since nothing else would. */
export function takeUpAgain({ journal }: Engine): void {
  const text =
    "No colleague replied, so the customer is still waiting. Carry on with what they asked. You may repeat a call whose approval ran out, and hand off again if only a person can help.";
  journal.commit([{ type: "notice.queued", text, needsReply: true }]);
}

export function giveBack(engine: Engine, by: Actor): void {
  const { journal } = engine;
  if (journal.state.closedAt !== undefined && journal.state.askedAt !== undefined) {
    const unanswered =
      "This case was closed before the customer was answered, and is open again. Answer them now.";
    journal.commit([
      { type: "case.reopened" },
      { type: "notice.queued", text: unanswered, needsReply: true },
    ]);
  }
  reopen(engine);
  if (!journal.state.handoff) return;
  journal.commit([{ type: "case.resumed", by, unanswered: isLeftUnanswered(engine) || undefined }]);
}

export function close({ platform, journal }: Engine, by: Actor): void {
  // One that closed by itself may still be a person's, and this is them letting go.
  if (journal.state.closedAt !== undefined && !journal.state.handoff) return;
  const { state } = journal;
  const why = "the case was closed";
  const cancelled = cancelCards(state, why);
  // The customer was promised an answer about what was waiting.
  const told = tellCustomer(state, platform.agent().cancelledMessage, "cancellation");
  journal.commit([
    ...stopAgent(state, why),
    ...cancelled,
    ...cancelFollowUps(state.followUps, why),
    ...(cancelled.length > 0 || state.owesWord ? told : []),
    { type: "case.closed", by },
  ]);
}
