// Follows what a channel says about its conversation: the subject, the form of replies, and whose it is.

import type { CaseEvent, ConversationFacts } from "../../log/events.ts";
import { agentMayReturn, type CaseState } from "../../log/state.ts";
import type { NewCase } from "../api.ts";
import type { Engine } from "../engine.ts";
import { handoffEvents } from "../people/handoff.ts";
import { receiptFor } from "../receipts.ts";

/** What mail clients put before a subject when they answer or forward it, such as "Re:", "AW:" and "Fwd:". */
const PREFIXES =
  /^(?:(?:re|fwd?|aw|wg|sv|vs|antw|tr|rv|res|enc|r|i|odp|ynt|ответ|回复|回覆|答复|转发) ?(?:\[\d+\])? ?[:：]\s*)+/iu;

const topicOf = (subject = ""): string => subject.replace(PREFIXES, "").replace(/\s+/g, " ").trim();

/** The events that bring the case up to date with a channel's event. One that is late or repeated brings none. */
export function changesIn(engine: Engine, { heard, customerId, message, ...request }: NewCase): CaseEvent[] {
  const { state } = engine.journal;
  const known = state.conversation ?? {};
  if (!heard || receiptFor(engine, message?.once)) return [];
  if (heard.at !== undefined && heard.at < (known.changedAt ?? 0)) return [];

  // An event with no time and no message cannot be told from a late copy of an old one.
  const isDatable = heard.at !== undefined || message !== undefined;
  const topic = topicOf(request.subject);
  const isNewTopic = state.seq > 0 && isDatable && topic !== "" && topic !== topicOf(state.subject);
  const subject = isNewTopic ? request.subject : undefined;
  const metadata = state.seq > 0 && !state.metadata ? request.metadata : undefined;
  const facts: ConversationFacts = {
    ...known,
    ...contactFacts(state, heard.contactId, customerId),
    ...(heard.replyForm && (isDatable || !known.replyForm) && { replyForm: heard.replyForm }),
  };
  if (!subject && !metadata && JSON.stringify(facts) === JSON.stringify(known)) return [];
  return [
    {
      type: "conversation.changed",
      subject,
      metadata,
      facts: { ...facts, changedAt: heard.at ?? known.changedAt },
    },
  ];
}

/**
 * An anonymous case follows its contact, as when a visitor signs in. Once it has a customer, another contact is the
 * same person only if the shop's lookup says so.
 */
function contactFacts(
  state: CaseState,
  contactId: string | undefined,
  foundCustomerId?: string,
): ConversationFacts {
  if (contactId === undefined) return {};
  const { contactId: own = contactId, otherContactId } = state.conversation ?? {};
  const isOther =
    foundCustomerId === undefined
      ? contactId !== own || contactId === otherContactId
      : foundCustomerId !== state.customerId;
  return state.customerId !== undefined && isOther
    ? { otherContactId: contactId }
    : { contactId, otherContactId: undefined };
}

/** For a contact that was read from the helpdesk just before a reply. Returns whether it is somebody else. */
export function followContact(engine: Engine, contactId: string | undefined): boolean {
  const { state } = engine.journal;
  const facts = contactFacts(state, contactId);
  if (facts.otherContactId && facts.otherContactId !== state.conversation?.otherContactId)
    engine.journal.commit([{ type: "conversation.changed", facts: { ...state.conversation, ...facts } }]);
  return keepFromOtherCustomer(engine);
}

/**
 * The agent's window and tools are those of the case's customer, so it must not serve anybody else. This gives the
 * case to a person whenever the agent would get it, until the conversation is that customer's again.
 */
export function keepFromOtherCustomer({ journal }: Engine): boolean {
  const { state } = journal;
  if (!state.conversation?.otherContactId) return false;
  if (state.closedAt === undefined && agentMayReturn(state)) {
    const detail =
      `This case is for customer ${state.customerId}, and the conversation's contact was changed or merged into ` +
      "somebody else. The agent will not answer in it again unless the contact is changed back.";
    journal.commit(handoffEvents(state, "contact_changed", detail));
  }
  return true;
}
