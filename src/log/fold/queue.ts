import { clip } from "../../core/text.ts";
import type { EventOf, Logged } from "../events.ts";
import { type CaseState, needsReply, type QueueState } from "../state.ts";

const TOPIC_CHARS = 120;
const ANSWERED: Partial<QueueState> = { askedAt: undefined, promisedAt: undefined };

export function foldQueue(state: CaseState, event: Logged): Partial<QueueState> | undefined {
  switch (event.type) {
    case "message.created":
      if (event.author === "customer") return customerWrote(state, event);
      // What the runtime says by itself, such as that a colleague will answer, is not an answer.
      return event.purpose ? undefined : ANSWERED;
    case "reply.skipped":
      // The agent has decided that no reply is needed, though only of what it has read.
      return state.inbox.some(needsReply) ? undefined : ANSWERED;
    case "case.handed_off":
      // Someone who takes a conversation in the helpdesk has promised the customer nothing by that.
      return event.by?.via === "channel" ? undefined : { promisedAt: event.at };
    case "delivery.failed":
      // If it was a person's reply that did not arrive, the customer is still waiting for one.
      return state.handoff && event.eventSeq === state.takenOverSeq
        ? { promisedAt: state.promisedAt ?? event.at }
        : undefined;
    case "case.assigned":
      return { assignee: event.assignee ?? undefined };
    case "case.resumed":
      return { assignee: undefined, promisedAt: undefined, askedAt: state.owed ? state.askedAt : undefined };
    case "case.closed":
      return { assignee: event.withPerson && state.assignee, promisedAt: undefined };
    case "case.reopened":
      // An unanswered message is still owed an answer, but the time that the case was closed is not waiting.
      return { askedAt: state.askedAt && event.at };
  }
}

function customerWrote(
  state: CaseState,
  { text, attachments = [], at }: EventOf<"message.created">,
): Partial<QueueState> {
  const files = attachments.map(({ name }) => name).join(", ");
  return {
    askedAt: state.askedAt ?? at,
    firstWords: state.firstWords || clip(text.trim(), TOPIC_CHARS),
    firstFiles: state.firstFiles || clip(files, TOPIC_CHARS),
  };
}

/**
 * Since when the case has needed a person: to decide a card, or to answer a customer whom the agent cannot or whose
 * draft they discarded.
 */
export function waitingSince({ status, approvals, askedAt, promisedAt }: CaseState): number | null {
  const replies = status === "working" || status === "closed" ? [] : [askedAt, promisedAt];
  const times = [...approvals.map(({ requestedAt }) => requestedAt), ...replies].filter(
    (at) => at !== undefined,
  );
  return times.length > 0 ? Math.min(...times) : null;
}

/** What the lists call the case. */
export function subjectOf({ subject, firstWords, firstFiles }: CaseState): string | null {
  return subject?.trim() ? subject : firstWords || (firstFiles ? `Sent a file: ${firstFiles}` : null);
}
