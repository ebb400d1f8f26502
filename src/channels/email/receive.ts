// The Worker's `email` handler.

import { caseById } from "../../case/api.ts";
import type { Env } from "../../core/env.ts";
import { isRejection, Rejection } from "../../core/errors.ts";
import { report, withoutText } from "../../core/report.ts";
import type { Runtime } from "../../define/runtime.ts";
import type { ToolEnv } from "../../define/tool.ts";
import { database } from "../../store/database.ts";
import { mailsWithIds, rememberMail } from "../../store/mails.ts";
import type { Intake } from "../context.ts";
import { takeIn } from "../intake.ts";
import type { EmailChannel } from "./channel.ts";
import { type Mail, readMail } from "./read.ts";
import { tallyId, threadOf } from "./threads.ts";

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
    const ownAt = (address = ""): EmailChannel | undefined =>
      mailboxes.find(
        ({ mailbox }) => mailbox.address.toLowerCase() === address.toLowerCase().replace(/\+[^@]*/, ""),
      );
    // Mail may be routed here from an alias, or from an address that forwards to the Worker.
    const channel = ownAt(message.to) ?? mailboxes[0];
    if (!channel) return message.setReject("This address does not take mail.");

    const mail = await readMail(message.raw, message.from);
    const ignored = mail.automatic ?? (ownAt(mail.replyTo?.address) && "own_address");
    if (!ignored)
      return await store(
        { runtime, env, channel, waitUntil: (work) => context.waitUntil(work) },
        mail,
        message.from,
      );
    report("info", "mail.ignored", { channel: channel.name, kind: ignored });
    if (mail.failure) await followBounce(env, mail.failure);
    if (channel.mailbox.forwardTo) await message.forward(channel.mailbox.forwardTo);
  } catch (error) {
    if (!isRejection(error)) throw withoutText(error, "mail.failed");
    report("warn", "mail.rejected", { status: error.status });
    message.setReject(error.message);
  }
}

async function store(intake: Intake, mail: Mail, envelope: string): Promise<void> {
  const db = database(intake.env.DB);
  const { name = "", address = "" } = mail.replyTo ?? {};
  const sender = { replyTo: address, from: mail.from?.address ?? "", envelope };
  const { conversationId, isNew, answersOurs } = await threadOf(db, intake.channel.name, mail, sender);
  // An autoresponder that keeps no thread opens a case for each reply, and so never meets one case's limit.
  const tally = tallyId(address, intake.runtime.clock.now());
  const today = isNew ? await mailsWithIds(db, [tally]) : [];
  const others = today.filter((each) => each.conversationId !== conversationId);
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
    isUnproven: !answersOurs,
    mayBeLoop: others.length >= intake.runtime.agent().limits.repliesPerHour,
    replyForm: { references: [...mail.references, ...(mail.id ? [mail.id] : [])] },
    at: mail.sentAt && Math.min(mail.sentAt, intake.runtime.clock.now()),
  });
  if (!caseId) throw new Rejection(410, "This conversation was deleted. Please write a new mail.");
  if (isNew) await rememberMail(db, tally, { caseId, conversationId, isOurs: false });
  if (mail.id) await rememberMail(db, mail.id, { caseId, conversationId, isOurs: false });
}

async function followBounce(env: Env, { ids, why }: NonNullable<Mail["failure"]>): Promise<void> {
  const failed = (await mailsWithIds(database(env.DB), ids)).find(({ isOurs }) => isOurs);
  if (!failed) return;
  await caseById(env, failed.caseId)
    .undelivered(failed.id, why)
    .catch((error: unknown) => {
      // The case has been erased.
      if (!isRejection(error)) throw error;
    });
}
