// The Worker's `email` handler.

import { caseById } from "../../case/api.ts";
import type { Env } from "../../core/env.ts";
import { isRejection, Rejection } from "../../core/errors.ts";
import { dayOf } from "../../core/limits.ts";
import { report, withoutText } from "../../core/report.ts";
import type { Runtime } from "../../define/runtime.ts";
import type { ToolEnv } from "../../define/tool.ts";
import { sureDatabase } from "../../store/database.ts";
import { isPastLimit } from "../../store/mail-counts.ts";
import { mailsWithIds, rememberMail } from "../../store/mails.ts";
import type { Intake } from "../context.ts";
import { withFileNames } from "../files.ts";
import { takeIn } from "../intake.ts";
import { domainOf, isSameMailbox, isSameSite, untagged } from "./addresses.ts";
import type { EmailChannel } from "./channel.ts";
import { talliesOf } from "./loops.ts";
import type { Mail } from "./read.ts";
import { senderOf, threadOf } from "./threads.ts";

/** A rejected mail bounces to its sender with the reason. If this throws, the sender's server tries again later. */
export async function receiveMail(
  runtime: Runtime,
  message: ForwardableEmailMessage,
  env: Env,
  context: ExecutionContext,
): Promise<void> {
  try {
    const mailboxes = (runtime.agent().channels?.(env as ToolEnv) ?? []).filter(
      (channel): channel is EmailChannel => "mailbox" in channel,
    );
    const [first] = mailboxes;
    if (!first) return message.setReject("This address does not take mail.");
    const own = mailboxes.flatMap(({ mailbox }) => [mailbox.address, ...mailbox.aliases]);
    // The parser is loaded on demand, so that a Worker's start does not pay for it.
    const { readMail } = await import("./read.ts");
    const mail = await readMail(message.raw, message.from, own);
    if (await joinsWhatItAnswers(env, mail)) return;

    const addressed = mailboxFor(mailboxes, message.to, mail);
    const channel = addressed ?? first;
    const envelope = isPassedOnBy(channel, message.from) ? (mail.from?.address ?? "") : message.from;
    const intake = { runtime, env, channel, waitUntil: (work: Promise<unknown>) => context.waitUntil(work) };
    await store(intake, mail, untagged(envelope, mail.from?.address), addressed ? undefined : message.to);
  } catch (error) {
    if (!isRejection(error)) throw withoutText(error, "mail.failed");
    report("warn", "mail.rejected", { status: error.status });
    message.setReject(error.message);
  }
}

/**
 * Whether the shop's own group or mailbox has forwarded the mail, so that its envelope tells no senders apart. An alias
 * at another site may be at a public provider, where only that one mailbox is the shop's.
 */
function isPassedOnBy({ mailbox }: EmailChannel, envelope: string): boolean {
  return [mailbox.address, ...mailbox.aliases].some((own) =>
    isSameSite(own, mailbox.address) ? domainOf(own) === domainOf(envelope) : isSameMailbox(own, envelope),
  );
}

/** The channel that a mail is for. None, if it may be for another brand than any of them. */
function mailboxFor(
  channels: EmailChannel[],
  deliveredTo: string,
  { recipients }: Mail,
): EmailChannel | undefined {
  // A mail to two of our mailboxes is delivered twice, and both copies must go to one of them.
  const isNamed = recipients.some((address) => isSameMailbox(address, deliveredTo));
  const [named] = (isNamed ? recipients : [deliveredTo, ...recipients]).flatMap((address) =>
    channels.filter(({ mailbox }) =>
      [mailbox.address, ...mailbox.aliases].some((own) => isSameMailbox(own, address)),
    ),
  );
  // The only mailbox of all also takes the other addresses at its own domain.
  const [only, another] = channels;
  return named ?? (!another && domainOf(only?.mailbox.address) === domainOf(deliveredTo) ? only : undefined);
}

/** An out-of-office answer, a receipt or a bounce for a mail of ours is kept in that mail's case. */
async function joinsWhatItAnswers(env: Env, mail: Mail): Promise<boolean> {
  if (mail.automatic !== "answer" && !mail.report) return false;
  const ids = [...(mail.report?.ids ?? []), ...mail.references.slice(-1)];
  const ours = (await mailsWithIds(sureDatabase(env), ids)).find(({ isOurs }) => isOurs);
  if (!ours) return false;
  const supportCase = caseById(env, ours.caseId);
  if (mail.report?.failure) await supportCase.undelivered(ours.id, mail.report.failure);
  const files = mail.report ? [] : mail.files.filter(({ isInline }) => !isInline).map(({ name }) => name);
  await supportCase.post({
    author: "customer",
    name: mail.from?.address,
    text: withFileNames(mail.text || mail.subject || "", files),
    fromChannel: true,
    automatic: "answer",
    once: { key: `message ${mail.fingerprint}` },
  });
  return true;
}

async function store(
  intake: Intake & { channel: EmailChannel },
  mail: Mail,
  envelope: string,
  strayTo: string | undefined,
): Promise<void> {
  const db = sureDatabase(intake.env);
  const { name = "", address = "" } = mail.replyTo ?? {};
  const addresses = { replyTo: address, from: mail.from?.address ?? "", envelope };
  const thread = await threadOf(db, intake.channel.name, mail, addresses);
  const { isNew, answersOurs } = thread;
  const { clock, agent } = intake.runtime;
  const tallies = talliesOf(mail, isNew, agent().limits.repliesPerHour, intake.channel.mailbox.address);
  const isAutomatic =
    mail.automatic !== undefined || (await isPastLimit(db, dayOf(clock.now()), mail.fingerprint, tallies));
  const conversationId = isNew && isAutomatic ? thread.sendersPile : thread.conversationId;
  const isEmpty = !mail.text && !mail.subject && mail.files.length === 0;
  const caseId = await takeIn(intake, {
    type: "customer",
    id: mail.fingerprint,
    conversationId,
    subject: mail.subject,
    name: name || mail.from?.name || address,
    text: isEmpty ? "[An empty mail]" : mail.text,
    files: mail.files,
    contact: { id: address.toLowerCase(), name, email: address.toLowerCase(), verified: answersOurs },
    sender: senderOf(addresses),
    isUnproven: !answersOurs,
    strayTo: isNew ? strayTo : undefined,
    automatic: isAutomatic ? "other" : undefined,
    replyForm: { references: [...mail.references, ...(mail.id ? [mail.id] : [])] },
    at: mail.sentAt && Math.min(mail.sentAt, clock.now()),
  });
  if (!caseId) throw new Rejection(410, "This conversation was deleted. Please write a new mail.");
  if (mail.id) await rememberMail(db, mail.id, { caseId, conversationId, isOurs: false });
}
