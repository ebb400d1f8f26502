// What a raw mail says. Nothing here is verified: a sender can put anything in any header.

import PostalMime, { type Attachment, type Email } from "postal-mime";
import { digestOf } from "../../case/files/digest.ts";
import { Rejection } from "../../core/errors.ts";
import { sha256 } from "../../core/json.ts";
import { MAX_ATTACHMENTS_PER_MESSAGE } from "../../core/limits.ts";
import type { IncomingFile } from "../../define/channel.ts";
import { maskCards } from "../../text/cards/mask.ts";
import { plainText } from "../text.ts";
import { addressesIn, isSameMailbox, type Mailbox } from "./addresses.ts";
import { type Automatic, automaticKind } from "./automatic.ts";

/** The first of a thread's ids and the latest ones are looked up, and D1 takes 100 values in a query. */
const MAX_REFERENCES = 40;
const ID = /<[!-;=?-~]{1,900}>/g;
/** Parts that sign or wrap a mail, and that its sender did not attach. */
const PLUMBING = /^application\/(x-)?(pkcs7-signature|pgp-signature)$/;

export interface Mail {
  /** Its Message-ID, if it has one that can be used. */
  id?: string;
  /** The same for every delivery of this mail, and for no other mail even if that reuses the Message-ID. */
  fingerprint: string;
  /** The ids of the mails before it in its thread, oldest first. */
  references: string[];
  from?: Mailbox;
  /** Where replies go: Reply-To, or else From, but never an address of ours. */
  replyTo?: Mailbox;
  /** The addresses in To and Cc. */
  recipients: string[];
  subject?: string;
  sentAt?: number;
  text: string;
  files: IncomingFile[];
  /** Set if no person is waiting for an answer to it. */
  automatic?: Automatic;
  /** For a bounce or a receipt: the ids of the mail that it is about, and why that failed, if it did. */
  report?: { ids: string[]; failure?: string };
}

const idsIn = (header = ""): string[] =>
  (header.includes("<") ? header : `<${header.trim()}>`).match(ID) ?? [];
const bytesOf = ({ content }: Attachment): Uint8Array => new Uint8Array(content as ArrayBuffer);

/** `own` has the addresses that the agent answers for. */
export async function readMail(
  raw: ReadableStream<Uint8Array>,
  envelope: string,
  own: string[],
): Promise<Mail> {
  // A failure to read the stream may pass, so it is kept apart from a mail that cannot be parsed.
  const bytes = await new Response(raw).arrayBuffer();
  const parsed = await PostalMime.parse(bytes, { forceRfc822Attachments: true }).catch(() => {
    throw new Rejection(400, "The mail's MIME structure could not be read.");
  });
  const header = (name: string): string | undefined => parsed.headers.find(({ key }) => key === name)?.value;
  const isOthers = ({ address }: Mailbox): boolean => !own.some((each) => isSameMailbox(each, address));
  // A group puts its own address in From when the writer's domain forbids others to send in its name.
  const [shown] = addressesIn(header("from"));
  const from = (shown && !isOthers(shown) && addressesIn(header("x-original-from"))[0]) || shown;
  const replyTo = [...addressesIn(header("reply-to")), ...(from ? [from] : [])].find(isOthers);
  const [id] = idsIn(parsed.messageId);
  const chain = [...new Set([...idsIn(parsed.references), ...idsIn(parsed.inReplyTo).slice(0, 1)])];
  const references = chain.toSpliced(1, Math.max(0, chain.length - MAX_REFERENCES));
  const automatic = automaticKind({
    header: (name) => (name === "subject" ? parsed.subject : header(name)),
    envelope,
    from: from?.address,
    replyTo: replyTo?.address,
    own,
  });
  const { text, files } = await contentOf(parsed);
  const digests = await Promise.all(parsed.attachments.map((part) => digestOf(bytesOf(part))));
  // The fingerprint is stored, and a card number has few enough unknown digits to be found from its hash.
  const words = [parsed.subject ?? "", text].map((each) => maskCards(each));
  return {
    id,
    fingerprint: await sha256(JSON.stringify([id ?? parsed.date, words, digests])),
    references,
    from,
    replyTo,
    recipients: ["to", "cc"].flatMap((name) => addressesIn(header(name))).map(({ address }) => address),
    subject: parsed.subject?.trim() || undefined,
    sentAt: Date.parse(parsed.date ?? "") || undefined,
    text,
    files,
    automatic,
    report: automatic === "report" ? reportIn(parsed) : undefined,
  };
}

/** A mail that is forwarded as an attachment is read like one that is forwarded in the text. */
async function contentOf(mail: Email, isNested = false): Promise<Pick<Mail, "text" | "files">> {
  const texts = [plainText(mail)];
  const files = pastedIn(mail.html);
  for (const part of mail.attachments.filter(({ mimeType }) => !PLUMBING.test(mimeType))) {
    const inner =
      part.mimeType === "message/rfc822" &&
      !isNested &&
      (await PostalMime.parse(part.content).catch(() => null));
    if (inner) {
      const content = await contentOf(inner, true);
      const header = [
        `From: ${inner.from?.name ?? ""} <${inner.from?.address ?? ""}>`,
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

/** Some programs write a pasted picture into the HTML itself, where others attach it. */
function pastedIn(html = ""): IncomingFile[] {
  const pasted = html
    .matchAll(/\bsrc=["']?data:image\/(\w{1,10});base64,([\w+/=\s]+)/gi)
    .take(MAX_ATTACHMENTS_PER_MESSAGE);
  return Array.from(pasted, ([, type, base64 = ""]) => ({
    name: `pasted.${type}`,
    bytes: bytesIn(base64),
    isInline: true,
  }));
}

/** A picture that cannot be decoded is given to the model by its name alone. */
function bytesIn(base64: string): Uint8Array | undefined {
  try {
    return Uint8Array.fromBase64(base64);
  } catch {
    return undefined;
  }
}

/** Servers word their bounces freely, so a report counts as a failure unless it says that it is a receipt or a delay. */
function reportIn({ text = "", attachments }: Email): Mail["report"] {
  const parts = attachments.filter(({ mimeType }) => /^(message|text)\//.test(mimeType));
  const report = [
    text,
    ...parts.map((part) => new TextDecoder().decode(bytesOf(part).subarray(0, 100_000))),
  ].join("\n");
  const returned = report.matchAll(/^(?:original-)?message-id:\s{0,9}(<.{1,900}>)/gim);
  const ids = [...returned].slice(0, 5).flatMap(([, id]) => idsIn(id).slice(0, 1));
  const isHarmless = /^(action: *(delayed|delivered|relayed|expanded)|disposition:)/im.test(report);
  if (isHarmless && !/^action: *failed/im.test(report)) return { ids };
  const why = /^diagnostic-code: *(.+)/im.exec(report)?.[1] ?? /^status: *(.+)/im.exec(report)?.[1];
  return { ids, failure: `It bounced. ${why ?? ""}`.trim() };
}
