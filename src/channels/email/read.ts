// What a raw mail says. Nothing here is verified: a sender can put anything in any header.

import PostalMime, { type Attachment, addressParser, type Email } from "postal-mime";
import { digestOf } from "../../case/files/digest.ts";
import { maskCards } from "../../core/cards/mask.ts";
import { Rejection } from "../../core/errors.ts";
import { sha256 } from "../../core/json.ts";
import type { IncomingFile } from "../../define/channel.ts";
import { plainText } from "../text.ts";

/** The first of a thread's ids and the latest ones are looked up, and D1 takes 100 values in a query. */
const MAX_REFERENCES = 40;
const ID = /<[!-;=?-~]{1,900}>/g;
const ROBOT = /^(mailer-daemon|postmaster|no[-_.]?reply|do[-_.]?not[-_.]?reply)(\+[^@]*)?@/;
/** Parts that sign or wrap a mail, and that its sender did not attach. */
const PLUMBING = /^application\/(x-)?(pkcs7-signature|pgp-signature)$/;

export interface Mailbox {
  name: string;
  address: string;
}

export interface Mail {
  /** Its Message-ID, if it has one that can be used. */
  id?: string;
  /** The same for every delivery of this mail, and for no other mail even if that reuses the Message-ID. */
  fingerprint: string;
  /** The ids of the mails before it in its thread, oldest first. */
  references: string[];
  from?: Mailbox;
  /** Where replies go: Reply-To, or else From. */
  replyTo?: Mailbox;
  subject?: string;
  sentAt?: number;
  text: string;
  files: IncomingFile[];
  /** Set if no person is waiting for an answer to it. */
  automatic?: "bounce" | "autoresponder" | "list" | "no_address";
  /** For a bounce that is final: the ids of the mail that failed, and why. */
  failure?: { ids: string[]; why: string };
}

export function addressesIn(header = ""): Mailbox[] {
  return addressParser(header, { flatten: true }).flatMap(({ name, address = "" }) =>
    /^[^\s\p{Cc}<>(),;:"@]{1,64}@[^\s\p{Cc}<>(),;:"@]{1,190}$/u.test(address) ? [{ name, address }] : [],
  );
}

const idsIn = (header = ""): string[] =>
  (header.includes("<") ? header : `<${header.trim()}>`).match(ID) ?? [];
const bytesOf = ({ content }: Attachment): Uint8Array => new Uint8Array(content as ArrayBuffer);

export async function readMail(raw: ReadableStream<Uint8Array>, envelopeFrom: string): Promise<Mail> {
  // A failure to read the stream may pass, so it is kept apart from a mail that cannot be parsed.
  const bytes = await new Response(raw).arrayBuffer();
  const parsed = await PostalMime.parse(bytes, { forceRfc822Attachments: true }).catch(() => {
    throw new Rejection(400, "The mail's MIME structure could not be read.");
  });
  const header = (name: string): string | undefined => parsed.headers.find(({ key }) => key === name)?.value;
  const [from] = addressesIn(header("from"));
  const [replyTo = from] = addressesIn(header("reply-to"));
  const [id] = idsIn(parsed.messageId);
  const chain = [...new Set([...idsIn(parsed.references), ...idsIn(parsed.inReplyTo).slice(0, 1)])];
  const references = chain.toSpliced(1, Math.max(0, chain.length - MAX_REFERENCES));
  const automatic = automaticKind(header, envelopeFrom, replyTo);
  const { text, files } = automatic ? { text: "", files: [] } : await contentOf(parsed);
  const digests = await Promise.all(parsed.attachments.map((part) => digestOf(bytesOf(part))));
  // The fingerprint is stored, and a card number has few enough unknown digits to be found from its hash.
  const words = [parsed.subject ?? "", text].map((each) => maskCards(each));
  return {
    id,
    fingerprint: await sha256(JSON.stringify([id ?? parsed.date, words, digests])),
    references,
    from,
    replyTo,
    subject: parsed.subject?.trim() || undefined,
    sentAt: Date.parse(parsed.date ?? "") || undefined,
    text,
    files,
    automatic,
    failure: automatic === "bounce" ? failureIn(parsed, references) : undefined,
  };
}

function automaticKind(
  header: (name: string) => string | undefined,
  envelopeFrom: string,
  replyTo: Mailbox | undefined,
): Mail["automatic"] {
  const says = (name: string, pattern: RegExp): boolean => pattern.test(header(name) ?? "");
  const hasNoSender = ["", "<>"].includes(envelopeFrom.trim()) || says("return-path", /^<>$/);
  const isFromDaemon = /(^|[<\s])(mailer-daemon|postmaster)(@|$)/im.test(
    `${envelopeFrom}\n${header("from")}`,
  );
  if (says("content-type", /^multipart\/report/i) || says("x-failed-recipients", /./) || isFromDaemon)
    return "bounce";
  if (["list-id", "list-unsubscribe", "list-post"].some((name) => header(name) !== undefined)) return "list";
  if (says("precedence", /^(bulk|list|junk)/i)) return "list";
  const isAutoresponder =
    hasNoSender ||
    says("auto-submitted", /^(?!no\b)./i) ||
    ["precedence", "x-precedence"].some((name) => says(name, /^auto[-_]reply/i)) ||
    ["x-autoreply", "x-autorespond", "x-autoresponder"].some((name) => says(name, /^(?!no\b|false\b)./i)) ||
    says("subject", /^(automatic reply|(out of office )?auto[- ]?reply) ?:/i) ||
    (says("subject", /^out of (the )?office ?:/i) && says("in-reply-to", /./));
  if (isAutoresponder) return "autoresponder";
  return !replyTo || ROBOT.test(replyTo.address.toLowerCase()) ? "no_address" : undefined;
}

/** A mail that is forwarded as an attachment is read like one that is forwarded in the text. */
async function contentOf(mail: Email, isNested = false): Promise<Pick<Mail, "text" | "files">> {
  const texts = [plainText(mail)];
  const files: IncomingFile[] = [];
  for (const part of mail.attachments.filter(({ mimeType }) => !PLUMBING.test(mimeType))) {
    const inner =
      part.mimeType === "message/rfc822" &&
      !isNested &&
      (await PostalMime.parse(part.content).catch(() => null));
    if (inner) {
      const content = await contentOf(inner, true);
      const header = [
        `From: ${inner.from?.name} <${inner.from?.address}>`,
        `Date: ${inner.date ?? ""}`,
        `Subject: ${inner.subject ?? ""}`,
      ];
      texts.push(["----- Forwarded message -----", ...header, "", content.text].join("\n"));
      files.push(...content.files);
    } else {
      const isInline = part.related === true || part.disposition === "inline";
      files.push({ name: part.filename || part.mimeType, bytes: bytesOf(part), isInline });
    }
  }
  return { text: texts.join("\n\n").trim(), files };
}

/** A warning that delivery is delayed, and a read receipt, are reports too. Neither is a failure. */
function failureIn({ text = "", attachments, headers }: Email, references: string[]): Mail["failure"] {
  const parts = attachments.filter(({ mimeType }) => /^(message|text)\//.test(mimeType));
  const report = [
    text,
    ...parts.map((part) => new TextDecoder().decode(bytesOf(part).subarray(0, 100_000))),
  ].join("\n");
  if (!/^action: *failed/im.test(report) && !headers.some(({ key }) => key === "x-failed-recipients"))
    return undefined;
  const returned = [...report.matchAll(/^message-id:\s{0,9}(<.{1,900}>)/gim)].flatMap(([, id]) => idsIn(id));
  const why = /^diagnostic-code: *(.+)/im.exec(report)?.[1] ?? /^status: *(.+)/im.exec(report)?.[1];
  return { ids: [...returned.slice(0, 5), ...references.slice(-1)], why: `It bounced. ${why ?? ""}`.trim() };
}
