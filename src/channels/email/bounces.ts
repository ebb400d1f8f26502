// The Worker's `queue` handler. Cloudflare keeps the bounces of the mail that it sends, and publishes each mail's
// outcome to a Queue.

import { z } from "zod";
import { caseById } from "../../case/api.ts";
import type { Env } from "../../core/env.ts";
import { isRejection } from "../../core/errors.ts";
import { report, traceOf } from "../../core/report.ts";
import { sureDatabase } from "../../store/database.ts";
import { mailsWithIds } from "../../store/mails.ts";

const RETRY_SECONDS = 60;

const cause = z.object({ reason: z.string() }).optional().catch(undefined);
/** The outcomes after which a mail will not arrive. A deferred mail is still being tried. */
const lostMail = z.object({
  type: z.templateLiteral(["cf.email.sending.message.", z.enum(["bounced", "failed", "rejected"])]),
  payload: z.object({ messageId: z.string(), bounce: cause, failure: cause, rejection: cause }),
});

export async function receiveBounces({ messages }: MessageBatch, env: Env): Promise<void> {
  for (const message of messages) {
    const isDone = await tellItsCase(env, message).catch((error: unknown) => {
      // A case that refuses the news has been erased.
      if (!isRejection(error)) report("error", "bounce.failed", traceOf(error));
      return isRejection(error);
    });
    if (isDone) message.ack();
    else message.retry({ delaySeconds: RETRY_SECONDS * message.attempts });
  }
}

async function tellItsCase(env: Env, { body, attempts }: Message): Promise<boolean> {
  const { data: event } = lostMail.safeParse(body);
  if (!event) return true;
  const { messageId, bounce, failure, rejection } = event.payload;
  const ours = (await mailsWithIds(sureDatabase(env), [messageId])).find(({ isOurs }) => isOurs);
  // The news can overtake the storing of the reply's id. If that is still unknown later, another program sent the mail.
  if (!ours) return attempts > 1;
  const why = `Cloudflare reports it as ${event.type.split(".").at(-1)}. ${(bounce ?? failure ?? rejection)?.reason ?? ""}`;
  await caseById(env, ours.caseId).undelivered(messageId, why.trim());
  return true;
}
