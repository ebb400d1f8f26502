import { HOUR_MS } from "../../core/limits.ts";
import { clip } from "../../core/text.ts";
import type { EventOf, Logged } from "../events.ts";
import type { CaseState, ConversationState, InboxItem } from "../state.ts";
import { isLastWritten } from "../state.ts";

const GIVEN_BACK = "Staff had this case for a while, and have given it back to you. No person has it now.";
const REOPENED = "This case was closed, and is open again. You have it, and no person does.";

function withNotice({ inbox }: CaseState, text: string): InboxItem[] {
  return [...inbox, { kind: "notice", text, needsReply: false }];
}

export function foldConversation(state: CaseState, event: Logged): Partial<ConversationState> | undefined {
  switch (event.type) {
    case "attachment.stored":
      return event.byStaff ? { staffOnlyFiles: [...state.staffOnlyFiles, event.ref] } : undefined;
    case "message.created":
      return messageCreated(state, event);
    case "notice.queued": {
      const notice: InboxItem = { kind: "notice", text: event.text, needsReply: event.needsReply ?? false };
      // Background goes first, so that the request ends on what needs an answer.
      const inbox = event.background ? [notice, ...state.inbox] : [...state.inbox, notice];
      return {
        inbox,
        ...(event.ruleId && { privateNotesShown: [...state.privateNotesShown, event.ruleId] }),
      };
    }
    case "inbox.read":
      return { inbox: [], givenBackUnansweredAt: undefined };
    case "notes.loaded":
      return { notesLoadedFor: event.customerId };
    case "context.loaded":
      return { context: { customerId: event.customerId, text: event.text, failed: event.failed } };
    case "case.resumed":
      // After an outage the model was told beforehand, since it is its answer that takes the case back.
      if (event.by.via === "runtime") return undefined;
      return {
        replyTimes: [],
        inbox: withNotice(state, GIVEN_BACK),
        givenBackUnansweredAt: event.unanswered && event.at,
      };
    case "case.reopened":
      return state.handoff ? undefined : { inbox: withNotice(state, REOPENED) };
  }
}

function messageCreated(state: CaseState, event: EventOf<"message.created">): Partial<ConversationState> {
  const { ref, author, name, attachments = [], at } = event;
  const text = event.excerpt ?? event.text;
  const lastMessage = { ref, author, text: clip(text, 1_000) };
  if (author === "agent") {
    const replyTimes = [...state.replyTimes.filter((time) => time > at - HOUR_MS), at];
    // The model has to be told of a message that went out under its name and was not its reply.
    const isNews = event.purpose || (state.mode === "draft" && !isLastWritten(state, text));
    const told: InboxItem[] = isNews ? [{ kind: "message", ref, author, text, attachments }] : [];
    // Word of a delay leaves the customer's message as the last one, which is still to be answered.
    if (event.purpose === "delay") return { lastReplyRef: ref, inbox: [...state.inbox, ...told] };
    return { lastMessage, lastReplyRef: ref, replyTimes, inbox: [...state.inbox, ...told] };
  }
  return {
    lastMessage,
    inbox: [...state.inbox, { kind: "message", ref, author, name, text, attachments }],
    opening: state.opening ?? (author === "customer" ? { ref, author, text } : undefined),
    staffOnlyFiles: state.staffOnlyFiles.filter((file) => !attachments.some((sent) => sent.ref === file)),
  };
}
