import { tryDecodeURIComponent } from "hono/utils/url";
import { z } from "zod";
import type { Holder, Incoming, IncomingChange, IncomingMessage, ReplyForm } from "../define/channel.ts";
import { flag, id, maybe, time, words } from "./fields.ts";
import { plainText } from "./text.ts";

const STATUS_EVENTS = ["conversation_status_changed", "conversation_opened", "conversation_resolved"];
const CHANGES: Record<string, IncomingChange["type"]> = { pending: "given_back", resolved: "resolved" };

/** What each kind of inbox takes. One that shows no formatting gets plain text. */
const REPLY_FORMS: Record<string, ReplyForm> = {
  "Channel::Instagram": { format: "plain", maxBytes: 1_000 },
  // A Facebook page's inbox also carries Instagram's messages, which have the lower limit.
  "Channel::FacebookPage": { format: "plain", maxBytes: 1_000 },
  "Channel::Sms": { format: "plain", maxBytes: 1_600 },
  "Channel::TwilioSms": { format: "plain", maxBytes: 1_600 },
  "Channel::Line": { format: "plain", maxBytes: 2_000 },
  "Channel::Tiktok": { format: "plain", maxBytes: 6_000 },
  "Channel::TwitterProfile": { format: "plain", maxBytes: 10_000 },
  "Channel::Whatsapp": { maxBytes: 4_096 },
  "Channel::Telegram": { maxBytes: 4_096 },
};
const ANY_INBOX: ReplyForm = { maxBytes: 150_000 };

const person = z.object({
  id: maybe(id),
  name: words,
  email: words,
  phone_number: words,
  identifier: maybe(id),
});
const envelope = z.object({ event: z.string(), account: maybe(z.object({ id })) });

export const conversation = z.object({
  id,
  status: z.string(),
  channel: words,
  updated_at: time,
  meta: maybe(z.object({ sender: maybe(person), hmac_verified: flag, assignee_type: words })),
  additional_attributes: maybe(z.object({ mail_subject: words })),
});

/** A detail in a shape that we do not expect is left out, and does not get its message refused. */
const detail = maybe(z.union([z.string(), z.number()]).transform(String)).catch(undefined);

const attachment = z.object({
  data_url: words,
  file_type: words,
  fallback_title: detail,
  coordinates_lat: detail,
  coordinates_long: detail,
  transcribed_text: detail,
  meta: maybe(z.object({ firstName: detail, first_name: detail, lastName: detail, last_name: detail })).catch(
    undefined,
  ),
});

const message = z.object({
  id,
  message_type: z.enum(["incoming", "outgoing", "activity", "template"]),
  private: flag,
  content: words,
  status: detail,
  created_at: time,
  sender: maybe(person.extend({ type: words })),
  conversation,
  attachments: maybe(z.array(attachment)),
  additional_attributes: maybe(z.object({ campaign_id: maybe(id) })),
  content_attributes: maybe(
    z.object({
      automation_rule_id: maybe(id),
      deleted: flag,
      external_echo: flag,
      external_error: detail,
      in_reply_to: detail,
      email: maybe(
        z.object({
          auto_reply: flag,
          subject: words,
          html_content: maybe(z.object({ full: words })),
          text_content: maybe(z.object({ full: words })),
        }),
      ),
    }),
  ),
});
type Posted = z.output<typeof message>;

export function holderOf(status: string): Holder {
  return status === "pending" ? "agent" : "person";
}

export function readChatwootEvent(payload: unknown, accountId: string): Incoming[] {
  const { event, account } = envelope.parse(payload);
  // A bot can serve several accounts. A reply to another account's event would reach the wrong customer.
  if (account && account.id !== accountId) return [];
  if (event === "message_created") return readMessage(message.parse(payload));
  if (event === "message_updated") return readUpdate(message.parse(payload));
  const isStatus = STATUS_EVENTS.includes(event);
  if (!isStatus && event !== "conversation_updated") return [];
  const changed = conversation.parse(payload);
  const type = isStatus ? (CHANGES[changed.status] ?? "taken") : "changed";
  return [{ type, ...about(changed), at: changed.updated_at }];
}

function about(
  { id, channel, meta }: z.output<typeof conversation>,
  contact = meta?.sender,
): Pick<Incoming, "conversationId" | "contact" | "replyForm"> {
  return {
    conversationId: id,
    replyForm: channel ? (REPLY_FORMS[channel] ?? ANY_INBOX) : undefined,
    contact: contact?.id
      ? {
          id: contact.id,
          name: contact.name,
          email: contact.email,
          phone: contact.phone_number,
          identifier: contact.identifier,
          verified: meta?.hmac_verified === true,
        }
      : undefined,
  };
}

function readUpdate({ id, message_type, sender, status, conversation, ...posted }: Posted): Incoming[] {
  if (posted.private && posted.content_attributes?.deleted)
    return [{ type: "note_deleted", conversationId: conversation.id, noteId: id, at: posted.created_at }];
  // A person sees in Chatwoot that their own message failed, so only the bot's failures are news.
  const why =
    posted.content_attributes?.external_error ?? (status === "failed" ? "No reason was given." : undefined);
  if (!why || message_type !== "outgoing" || posted.private || sender?.type !== "agent_bot") return [];
  return [{ type: "undelivered", conversationId: conversation.id, replyId: id, why, at: posted.created_at }];
}

function readMessage(posted: Posted): Incoming[] {
  const type = typeOf(posted);
  if (!type) return [];
  const { meta, status, additional_attributes } = posted.conversation;
  const { email, in_reply_to } = posted.content_attributes ?? {};
  const attachments = posted.attachments ?? [];
  const text = plainText({
    text: posted.content ?? email?.text_content?.full,
    html: email?.html_content?.full,
  });
  return [
    {
      type,
      id: posted.id,
      ...about(posted.conversation, meta?.sender ?? (type === "customer" ? posted.sender : undefined)),
      // The conversation keeps the subject that it opened with, and only a customer's mail can bring a later one.
      subject: email?.subject ?? (type === "customer" ? additional_attributes?.mail_subject : undefined),
      at: posted.created_at,
      holder: holderOf(status),
      authorId: posted.sender?.id,
      name: posted.sender?.name,
      text: [text, ...attachments.map(wordsIn)].filter(Boolean).join("\n\n"),
      automatic: email?.auto_reply && type === "customer" ? "answer" : undefined,
      inReplyTo: email ? undefined : in_reply_to,
      files: attachments
        .filter((each) => !wordsIn(each))
        .map(({ data_url, file_type }) => ({
          name: fileNameIn(data_url) || (file_type ?? "file"),
          url: data_url,
        })),
    },
  ];
}

/** Some attachments are data, and have no file that the model could open. */
function wordsIn({
  file_type,
  fallback_title,
  data_url,
  meta,
  ...data
}: z.output<typeof attachment>): string | undefined {
  const joined = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(", ");
  if (data.transcribed_text) return `[A voice message, transcribed by a machine: ${data.transcribed_text}]`;
  if (file_type === "location")
    return `[Shared a location: ${joined(fallback_title, data.coordinates_lat, data.coordinates_long)}]`;
  if (file_type === "contact") {
    const name = Object.values(meta ?? {})
      .filter(Boolean)
      .join(" ");
    return `[Shared a contact: ${joined(name, fallback_title)}]`;
  }
  return file_type === "fallback" ? `[Shared: ${joined(fallback_title, data_url)}]` : undefined;
}

/** Chatwoot gives an attachment no name, so the last part of its link is used. */
function fileNameIn(link = ""): string {
  return tryDecodeURIComponent(URL.parse(link)?.pathname.split("/").at(-1) ?? "");
}

function typeOf(posted: Posted): IncomingMessage["type"] | undefined {
  const { automation_rule_id, external_echo } = posted.content_attributes ?? {};
  if (posted.message_type === "incoming") return posted.private ? undefined : "customer";
  // A campaign's greeting goes out under a person's name.
  const isAutomatic = automation_rule_id ?? posted.additional_attributes?.campaign_id;
  // An external echo is a person answering from the WhatsApp or Instagram app.
  const isByPerson = posted.sender?.type === "user" || external_echo;
  if (posted.message_type !== "outgoing" || isAutomatic || !isByPerson) return undefined;
  return posted.private ? "note" : "reply";
}
