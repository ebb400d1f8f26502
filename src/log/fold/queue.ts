import { clip } from "../../core/text.ts";
import type { EventOf, Logged } from "../events.ts";
import { awaited } from "../owed.ts";
import { type CaseState, cardsIn, type QueueState } from "../state.ts";

const TOPIC_CHARS = 120;

export function foldQueue(state: CaseState, event: Logged): Partial<QueueState> | undefined {
  switch (event.type) {
    case "message.created":
      return event.author === "customer" ? customerWrote(state, event) : undefined;
    case "case.assigned":
      return { assignee: event.assignee ?? undefined };
    case "case.resumed":
      return { assignee: undefined };
    case "case.closed":
      return { assignee: event.withPerson && state.assignee };
  }
}

function customerWrote(
  state: CaseState,
  { text, name, sender, attachments = [] }: EventOf<"message.created">,
): Partial<QueueState> {
  const files = attachments.map(({ name }) => name).join(", ");
  return {
    customerName: state.customerName || name || sender?.address,
    firstWords: state.firstWords || clip(text.trim(), TOPIC_CHARS),
    firstFiles: state.firstFiles || clip(files, TOPIC_CHARS),
  };
}

/** Since when the case has needed a person: to decide a card, or to settle a debt that the agent cannot. */
export function waitingSince(state: CaseState): number | null {
  const { status } = state;
  const isAgentIdle = status === "waiting" || status === "needs_approval";
  const debts = awaited(state).filter(
    ({ stage }) => status === "handed_off" || (isAgentIdle && stage === "drafted"),
  );
  const times = [...cardsIn(state).map(({ requestedAt }) => requestedAt), ...debts.map(({ since }) => since)];
  return times.length > 0 ? Math.min(...times) : null;
}

/** What the lists call the case. */
export function subjectOf({ subject, firstWords, firstFiles }: CaseState): string | null {
  return subject?.trim() ? subject : firstWords || (firstFiles ? `Sent a file: ${firstFiles}` : null);
}
