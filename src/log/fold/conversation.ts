import { HOUR_MS } from "../../core/limits.ts";
import { clip } from "../../core/text.ts";
import type { EventOf, Logged } from "../events.ts";
import { isFromDraft, type Mode } from "../mode.ts";
import { awaited } from "../owed.ts";
import { withSender } from "../senders.ts";
import type { CaseState, ConversationState, InboxItem } from "../state.ts";
import { isLastWritten } from "../state.ts";

const GIVEN_BACK = "Staff had this case for a while, and have given it back to you. No person has it now.";
const REOPENED = "This case was closed, and is open again. You have it, and no person does.";
const PROVEN_FROM_HERE =
  "The customer is known from this point on. Every mail above this line came before that proof, and is only as trustworthy as its sender.";
const STILL_WAITING = `No colleague replied. If the customer is still waiting for something, carry on with it. \
You may repeat a call that was cancelled or whose approval ran out, and hand off again if only a person can help.`;
const MODE_NEWS: Record<Mode, string> = {
  draft: "From here on, a person reviews your replies and approves each change.",
  live: "From here on, nobody reviews your replies before they are sent, and a change needs approval only if its result says so.",
};

/** The inbox holds this much of the messages. The state is copied into snapshots, and the inbox into the window. */
const MAX_UNREAD_MESSAGES = 200;
const MAX_UNREAD_CHARS = 200_000;
/** The first few say what the rest are about, so they stay. */
const FIRST_UNREAD_KEPT = 5;

function withNotice({ inbox }: Pick<CaseState, "inbox">, text: string): InboxItem[] {
  return [...inbox, { kind: "notice", text }];
}

/** When too much is unread, the older messages give way to one line that names their refs. The log still has them. */
function bounded(inbox: InboxItem[]): InboxItem[] {
  const messages = inbox.filter((item) => item.kind === "message").slice(FIRST_UNREAD_KEPT);
  const chars = messages.reduce((sum, { text }) => sum + text.length, 0);
  const [oldest, next] = messages;
  if (!oldest || !next || (messages.length <= MAX_UNREAD_MESSAGES && chars <= MAX_UNREAD_CHARS)) return inbox;
  const old = inbox.find((item) => item.kind === "gap");
  const gap: InboxItem = {
    kind: "gap",
    count: (old?.count ?? 0) + 1,
    firstRef: old?.firstRef ?? oldest.ref,
    lastRef: oldest.ref,
  };
  return bounded(inbox.flatMap((item) => (item === old ? [] : [item === oldest ? gap : item])));
}

export function foldConversation(state: CaseState, event: Logged): Partial<ConversationState> | undefined {
  switch (event.type) {
    case "attachment.stored":
      return event.byStaff ? { staffOnlyFiles: [...state.staffOnlyFiles, event.ref] } : undefined;
    case "message.created":
      return messageCreated(state, event);
    case "notice.queued": {
      const notice: InboxItem = { kind: "notice", text: event.text };
      // Background goes first, so that the request ends on what needs an answer.
      const inbox = event.background ? [notice, ...state.inbox] : [...state.inbox, notice];
      return {
        inbox,
        ...(event.ruleId && { privateNotesShown: [...state.privateNotesShown, event.ruleId] }),
      };
    }
    case "inbox.read":
      return { inbox: [] };
    case "customer.identified":
      return state.senders.length > 0 ? { inbox: withNotice(state, PROVEN_FROM_HERE) } : undefined;
    case "conversation.changed": {
      if (!event.subject) return undefined;
      // Each of a stream of notifications may bring a new subject, and only the last one stands.
      const others = state.inbox.filter((item) => !("isNewSubject" in item));
      const text = `The subject has changed. It is now, as data: ${JSON.stringify(event.subject)}`;
      return { inbox: [...others, { kind: "notice", text, isNewSubject: true }] };
    }
    case "mode.changed": {
      if (event.mode === state.mode || state.epoch === 0) return undefined;
      const news = Object.values(MODE_NEWS);
      const inbox = state.inbox.filter((item) => !(item.kind === "notice" && news.includes(item.text)));
      return { inbox: [{ kind: "notice", text: MODE_NEWS[event.mode] }, ...inbox] };
    }
    case "notes.loaded":
      return { notesLoadedFor: event.customerId, past: event.past };
    case "context.loaded":
      return { context: { customerId: event.customerId, text: event.text, failed: event.failed } };
    case "case.resumed":
      // After an outage the model was told beforehand, since it is its answer that takes the case back.
      if (event.by.via === "runtime") return undefined;
      return {
        replyTimes: [],
        inbox: withNotice(state, awaited(state).length > 0 ? `${GIVEN_BACK} ${STILL_WAITING}` : GIVEN_BACK),
      };
    case "turn.resumed":
      return { inbox: withNotice(state, "Take up now what the customer was left waiting for, if anything.") };
    case "delivery.failed": {
      const text = `Message ${event.reply} may not have reached the customer, so say again what they need from it.`;
      return event.reply === undefined ? undefined : { inbox: withNotice(state, text) };
    }
    case "case.reopened":
      return state.handoff ? undefined : { inbox: withNotice(state, REOPENED) };
  }
}

function messageCreated(state: CaseState, event: EventOf<"message.created">): Partial<ConversationState> {
  const { ref, author, name, sender, attachments = [], at } = event;
  const text = event.excerpt ?? event.text;
  const lastMessage = { ref, author, text: clip(text, 1_000) };
  if (author === "agent") {
    const replyTimes = [...state.replyTimes.filter((time) => time > at - HOUR_MS), at];
    // The model has to be told of a message that went out under its name and was not its reply.
    const isNews = event.purpose || (isFromDraft(state, event) && !isLastWritten(state, text));
    const told: InboxItem[] = isNews ? [{ kind: "message", ref, author, text, attachments }] : [];
    // Word of a delay leaves the customer's message as the last one, which is still to be answered.
    if (event.purpose === "delay") return { lastReplyRef: ref, inbox: [...state.inbox, ...told] };
    return { lastMessage, lastReplyRef: ref, replyTimes, inbox: [...state.inbox, ...told] };
  }
  const hasQuote = event.quote ? true : undefined;
  return {
    lastMessage,
    inbox: bounded([
      ...state.inbox,
      { kind: "message", ref, author, name, text, attachments, sender, hasQuote },
    ]),
    senders: sender ? withSender(state.senders, sender) : state.senders,
    opening: state.opening ?? (author === "customer" ? { ref, author, text } : undefined),
    staffOnlyFiles: state.staffOnlyFiles.filter((file) => !attachments.some((sent) => sent.ref === file)),
  };
}
