// The `email` channel's settings, and how it sends. receive.ts is the other half.

import { z } from "zod";
import { checked } from "../../core/errors.ts";
import { byteLength, clip, messageOf } from "../../core/text.ts";
import type {
  Conversation,
  CustomerLookup,
  Delivery,
  Inlet,
  Outgoing,
  Outlet,
} from "../../define/channel.ts";
import { setting } from "../helpdesk.ts";
import { addressesIn } from "./addresses.ts";
import { recipientOf } from "./threads.ts";

export interface EmailOptions {
  /** The address that replies come from: `support@shop.example`, or `Northwind <support@shop.example>`. */
  from: string;
  /** Other addresses whose mail this channel answers, still as `from`. List any mailbox that forwards to it. */
  aliases?: string[];
  /** A `send_email` binding. */
  binding: SendEmail;
  /** A contact is `verified` once they have answered one of our mails, which shows that they read that mailbox. */
  customer?: CustomerLookup;
  /** For a second mailbox. By default, `email`. */
  name?: string;
}

export interface EmailChannel extends Inlet, Outlet<Delivery> {
  mailbox: { address: string; aliases: string[] };
}

/** Cloudflare sends 5 MiB, and a file grows by a third when it is encoded. */
const MAX_FILE_BYTES = 3_500_000;
const MAX_HEADER_BYTES = 2_000;
const MAX_SUBJECT_CHARS = 900;
/** These, like an error with no code, leave open whether the mail went out. */
const UNCLEAR = ["E_INTERNAL_SERVER_ERROR", "E_DELIVERY_FAILED"];

const settings = z.object({
  from: setting
    .transform((from) => addressesIn(from)[0])
    .pipe(
      z.object(
        { name: z.string(), address: z.string() },
        "Expected an address, such as support@shop.example",
      ),
    ),
  aliases: z.array(z.email()).default([]),
  binding: z.custom<SendEmail>(Boolean, "Expected a send_email binding. Add one to the wrangler config"),
});

/** Mail through Cloudflare: Email Routing hands it to the Worker, and the binding sends the replies. */
export function email(options: EmailOptions): EmailChannel {
  const { from, aliases, binding } = checked(settings, options, "email options");
  return {
    name: options.name ?? "email",
    mailbox: { address: from.address, aliases },
    customer: options.customer,
    maxFileBytes: MAX_FILE_BYTES,
    // There is no `arrived`, because nothing can be asked. A reply in doubt therefore goes to a person.
    async send(message, to) {
      // Notes are for staff, who read them in the console.
      if (message.type === "note") return { outcome: "sent" };
      const mail = compose(message, to);
      const sender = from.name ? { name: from.name, email: from.address } : from.address;
      try {
        return { outcome: "sent", id: (await binding.send({ from: sender, ...mail })).messageId };
      } catch (error) {
        return failureOf(error);
      }
    },
  };
}

/** A line break would end the header that the text is put in. */
const oneLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, " ").trim();

function compose(
  { text, plain = text, html, files, isByPerson }: Outgoing,
  { conversationId, subject = "", replyForm }: Conversation,
): Omit<EmailReplyMessageBuilder, "from"> & { to: string } {
  const references = replyForm?.references ?? [];
  const topic = clip(oneLine(subject), MAX_SUBJECT_CHARS);
  return {
    to: recipientOf(conversationId),
    subject: /^re:/i.test(topic) ? topic : `Re: ${topic}`.trim(),
    text: plain || (files ?? []).map(({ name }) => name).join(", "),
    html: html ? `<div dir="auto">${html}</div>` : undefined,
    attachments: files?.map(({ name, mediaType, bytes }) => ({
      disposition: "attachment",
      filename: oneLine(name),
      type: mediaType,
      content: bytes,
    })),
    headers: {
      ...(references.length > 0 && {
        "In-Reply-To": references.at(-1) ?? "",
        References: fitted(references),
      }),
      // An autoresponder that follows RFC 3834, or runs on Exchange, does not answer a mail with these.
      ...(!isByPerson && { "Auto-Submitted": "auto-replied", "X-Auto-Response-Suppress": "OOF, AutoReply" }),
    },
  };
}

/** Keeps the thread's first id, and as many of the latest as fit in a header. */
function fitted(references: string[]): string {
  const kept = [...references];
  while (kept.length > 2 && byteLength(kept.join(" ")) > MAX_HEADER_BYTES) kept.splice(1, 1);
  return kept.join(" ");
}

function failureOf(error: unknown): Delivery {
  const code = String(Object(error).code);
  const why = messageOf(error);
  if (code === "E_RATE_LIMIT_EXCEEDED") return { outcome: "later", why };
  if (code === "E_DAILY_LIMIT_EXCEEDED") return { outcome: "over_quota", why };
  if (code.startsWith("E_") && !UNCLEAR.includes(code)) return { outcome: "refused", why };
  return { outcome: "in_doubt", why };
}
