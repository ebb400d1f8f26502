import { z } from "zod";
import { MINUTE_MS } from "../core/limits.ts";
import type { Holder, Incoming, IncomingChange, IncomingMessage } from "../define/channel.ts";
import { id, maybe, time, words } from "./fields.ts";
import { plainText } from "./text.ts";
import { type TicketReader, withoutMergeNotice } from "./zendesk-merges.ts";

/** The author of whatever triggers and automations write. */
const SYSTEM_USER = "-1";
/** In a chat's ticket, the description is written by Zendesk and not by the customer. */
const CHAT_CHANNELS = ["chat", "native_messaging"];
/** A comment holds 64 KB, and a reply grows when it becomes HTML. */
const MAX_REPLY_BYTES = 20_000;

const ticketEvent = z.object({
  time,
  detail: z.object({
    id,
    subject: words,
    description: words,
    status: words,
    created_at: time,
    is_public: maybe(z.boolean()),
    requester_id: maybe(id),
    submitter_id: maybe(id),
    actor_id: maybe(id),
    assignee_id: maybe(id),
    via: maybe(z.object({ channel: words })),
  }),
  event: z.unknown().optional(),
});
type TicketEvent = z.output<typeof ticketEvent>;

const commentAdded = z.object({
  comment: z.object({
    id,
    body: words,
    html_body: words,
    is_public: z.boolean(),
    author: z.object({ id, name: words, is_staff: maybe(z.boolean()) }),
  }),
});

const attachmentLinked = z.object({
  comment: z.object({ attachment: z.object({ id, filename: words, content_url: words }) }),
});

type Reading = Omit<IncomingMessage, "conversationId"> | Pick<IncomingChange, "type">;
type Reader = (event: TicketEvent, account: Account) => Reading | undefined | Promise<Reading | undefined>;

interface Account {
  /** The user that the agent writes as. */
  userId: string;
  textsOn: TicketReader;
}

const READERS: Record<string, Reader> = {
  created({ detail }) {
    const { requester_id, submitter_id = requester_id, via } = detail;
    const isAutomatic = detail.actor_id === SYSTEM_USER || CHAT_CHANNELS.includes(via?.channel ?? "");
    if (submitter_id !== requester_id || detail.is_public === false || isAutomatic) return undefined;
    return { type: "customer", id: "description", opening: "copy", text: detail.description };
  },

  async comment_added({ event, detail, time }, { userId, textsOn }) {
    const { id, body, html_body, is_public, author } = commentAdded.parse(event).comment;
    if (author.id === userId || author.id === SYSTEM_USER) return undefined;
    const written = { id, authorId: author.id, name: author.name, text: body, html: html_body };
    // Such a comment only carries attachments, and they come as events of their own.
    if (!plainText(written)) return undefined;
    if (author.is_staff && is_public) return { ...written, type: "reply" };
    if (author.is_staff)
      return {
        ...written,
        type: "note",
        text: await withoutMergeNotice(plainText(written), textsOn),
        html: undefined,
      };
    // Mail from a stranger to the ticket is filed as a private comment, and must not become a rule.
    if (!is_public) return undefined;
    // The agent acts with the requester's identity, so it must not act for someone who is only copied in.
    if (detail.requester_id && author.id !== detail.requester_id) {
      const from = "[From someone who is copied in, and is not the customer]";
      return {
        ...written,
        type: "customer",
        holder: "person",
        text: body && `${from}\n${body}`,
        html: html_body && `<p>${from}</p>${html_body}`,
      };
    }
    const isLater = time && detail.created_at && time - detail.created_at > MINUTE_MS;
    return { ...written, type: "customer", opening: isLater ? undefined : "perhaps" };
  },

  attachment_linked_to_comment({ event, detail }) {
    if (!detail.actor_id || detail.actor_id !== detail.requester_id) return undefined;
    const { id, filename, content_url } = attachmentLinked.parse(event).comment.attachment;
    return {
      type: "customer",
      id: `attachment ${id}`,
      files: [{ name: filename ?? "file", url: content_url }],
    };
  },

  agent_assignment_changed({ detail }, { userId }) {
    const holder = holderOf(detail.assignee_id, userId);
    if (!holder || detail.actor_id === userId) return undefined;
    return { type: holder === "agent" ? "given_back" : "taken" };
  },

  requester_changed: () => ({ type: "changed" }),
  subject_changed: () => ({ type: "changed" }),

  status_changed: ({ detail }) => (isFinished(detail.status) ? { type: "resolved" } : undefined),
};
const BY_TYPE = new Map(
  Object.entries(READERS).map(([type, read]) => [`zen:event-type:ticket.${type}`, read]),
);

export async function readZendeskEvent(payload: unknown, account: Account): Promise<Incoming[]> {
  const reader = BY_TYPE.get(z.object({ type: z.string() }).parse(payload).type);
  if (!reader) return [];
  const event = ticketEvent.parse(payload);
  const reading = await reader(event, account);
  if (!reading) return [];
  const { id, subject, requester_id, assignee_id } = event.detail;
  const ticket = {
    conversationId: id,
    subject,
    at: event.time,
    contact: requester_id ? { id: requester_id } : undefined,
    holder: holderOf(assignee_id, account.userId),
    replyForm: { maxBytes: MAX_REPLY_BYTES },
  };
  return [{ ...ticket, ...reading }];
}

/** An unassigned ticket does not show who has it. It may be new, or waiting in a queue after a handoff. */
export function holderOf(assigneeId: string | undefined, userId: string): Holder | undefined {
  if (!assigneeId) return undefined;
  return assigneeId === userId ? "agent" : "person";
}

export function isFinished(status: string | undefined): boolean {
  return /^(solved|closed)$/i.test(status ?? "");
}
