import { clip } from "../../core/text.ts";
import type { Actor, CaseEvent, HandoffReason } from "../../log/events.ts";
import { agentHasCase, type CaseState } from "../../log/state.ts";
import { quotedLine, section, writeLine } from "../../window/brief.ts";
import { answer, labelOf } from "../calls/answers.ts";
import type { Engine } from "../engine.ts";

export function nextMessageRef(state: CaseState): string {
  return `m${state.counts.messages + 1}`;
}

/** Ends what has not started. A write that was sent runs to its end, and an unknown outcome still needs settling. */
function cancellations(state: CaseState, why: string): CaseEvent[] {
  const notRun = `Cancelled: ${why}. Nothing was done.`;
  const calls = state.calls
    .filter(({ started }) => !started)
    .flatMap((call) => answer(call, "cancelled", notRun));
  const approvals = state.approvals
    .filter(({ kind }) => kind === "approval")
    .flatMap((approval): CaseEvent[] => [
      { type: "approval.decided", id: approval.id, decision: "cancelled" },
      { type: "notice.queued", text: `${approval.ref} ${labelOf(approval)} was never approved. ${notRun}` },
    ]);
  const reply: CaseEvent[] = [
    { type: "reply.withheld", reason: why },
    { type: "notice.queued", text: `Your last reply was not sent to the customer, because ${why}.` },
  ];
  // Nobody is waiting on the agent any more, so these notices ask for no reply.
  return [
    ...(state.proposedReply ? reply : []),
    ...calls.map((event) => (event.type === "notice.queued" ? { ...event, needsReply: false } : event)),
    ...approvals,
  ];
}

/** What a person needs in order to carry on. Code writes it, so it is there when the model is not. */
function handoffNote(state: CaseState, detail: string): string {
  const { opening, lastMessage, brief } = state;
  const pending = [...state.calls, ...state.approvals.filter(({ kind }) => kind === "approval")];
  return [
    `Why: ${detail}`,
    ...section(
      "How it opened:",
      opening ? [quotedLine({ ...opening, text: clip(opening.text, 1_000) })] : [],
    ),
    ...section(
      "Last message:",
      lastMessage && lastMessage.ref !== opening?.ref ? [quotedLine(lastMessage)] : [],
    ),
    ...section("The model's summary so far:", brief?.summary ? [clip(brief.summary, 2_000)] : []),
    ...section("Writes made:", state.writes.slice(-20).map(writeLine)),
    ...section("Asked for, and not finished:", pending.slice(0, 20).map(labelOf)),
    ...section(
      "Rules that the agent knew of:",
      state.announced.slice(-20).map(({ text }) => `- ${text}`),
    ),
  ].join("\n\n");
}

export function handoffEvents(
  state: CaseState,
  reason: HandoffReason,
  detail: string,
  by?: Actor,
  lastWords: CaseEvent[] = [],
): CaseEvent[] {
  return [
    ...cancellations(state, "the case went to a person"),
    ...lastWords,
    { type: "case.handed_off", reason, detail, by, brief: handoffNote(state, detail) },
  ];
}

/** Gives the case to a person and tells the customer. It does nothing if a person has it already. */
export function handOff(
  { platform, journal }: Engine,
  reason: HandoffReason,
  detail: string,
  by?: Actor,
): void {
  const { state } = journal;
  const agent = platform.agent();
  if (!agentHasCase(state)) return;
  const told: CaseEvent = {
    type: "message.created",
    ref: nextMessageRef(state),
    author: "agent",
    text: agent.handoffMessage,
    purpose: "handoff",
  };
  // One more message would only feed an autoresponder, or fail as the last one did.
  const silent = reason === "reply_limit" || reason === "undeliverable";
  // A person who took the conversation in the helpdesk speaks for themselves.
  const takenThere = by?.via === "channel";
  journal.commit(handoffEvents(state, reason, detail, by, silent || takenThere ? [] : [told]));
}

function reopen({ journal }: Engine): void {
  if (journal.state.closedAt !== undefined) journal.commit([{ type: "case.reopened" }]);
}

export function takeOver(engine: Engine, by: Actor, detail = `${by.name} took the case over.`): void {
  reopen(engine);
  handOff(engine, "staff", detail, by);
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
  const text = "Staff had this case for a while, and have given it back to you.";
  journal.commit([
    { type: "case.resumed", by },
    { type: "notice.queued", text, background: true },
  ]);
}

export function close({ journal }: Engine, by: Actor): void {
  // One that closed by itself may still be a person's, and this is them letting go.
  if (journal.state.closedAt !== undefined && !journal.state.handoff) return;
  journal.commit([...cancellations(journal.state, "the case was closed"), { type: "case.closed", by }]);
}
