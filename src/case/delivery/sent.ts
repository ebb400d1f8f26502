// A channel has its own id for each message, and names a message by it when a customer answers it or it fails.

import { report, traceOf } from "../../core/report.ts";
import { clip } from "../../core/text.ts";
import type { CaseEvent, EventOf } from "../../log/events.ts";
import { rememberMail } from "../../store/mails.ts";
import type { Engine } from "../engine.ts";
import { handOff } from "../people/handoff.ts";
import { receiptFor } from "../receipts.ts";
import type { Job } from "../scheduler.ts";

const unlistedMails = ({ journal }: Engine): string[] => journal.marks.get<string[]>("unlisted mails") ?? [];

/** An answer or a bounce says only which mail it is about, so that mail's case has to be found from outside. */
async function listMail({ journal, platform }: Engine, id: string): Promise<void> {
  const { caseId, channel } = journal.state;
  if (channel)
    await rememberMail(platform.db, id, { caseId, conversationId: channel.conversationId, isOurs: true });
}

/** It never throws, because the reply has gone out and must not be sent again. A failure of D1 is left to the job below. */
export async function recordSent(engine: Engine, id: string, ref: string): Promise<void> {
  const { journal } = engine;
  if (journal.tombstone) return;
  const { caseId, conversation } = journal.state;
  try {
    journal.marks.set(`sent:${id}`, { ref });
    if (!conversation?.replyForm?.references) return;
    await listMail(engine, id).catch(() => {
      if (!journal.tombstone) journal.marks.set("unlisted mails", [...unlistedMails(engine), id]);
    });
  } catch (error) {
    report("warn", "reply.id_lost", { caseId, ...traceOf(error) });
  }
}

export const mailsJob: Job = {
  name: "mails",
  isIncidental: true,
  maxAttempts: Number.POSITIVE_INFINITY,
  dueAt: (engine) => (unlistedMails(engine).length > 0 ? 0 : undefined),
  giveUp() {},
  // A bounce that has waited for D1 is dropped if D1 then does not know its mail, so this has to get there first.
  backoffMs: () => 5_000,

  async run(engine) {
    const { journal } = engine;
    await listMail(engine, String(unlistedMails(engine)[0]));
    if (!journal.tombstone) journal.marks.set("unlisted mails", unlistedMails(engine).slice(1));
  },
};

/** The message that went out to the channel, or came in from it, under this id. */
export function messageWithId(engine: Engine, id: string): EventOf<"message.created"> | undefined {
  const { journal } = engine;
  if (journal.state.seq === 0) return undefined;
  const known =
    journal.marks.get<{ ref: string }>(`sent:${id}`) ??
    receiptFor<{ ref: string }>(engine, { key: `message ${id}` });
  const event = known && journal.log.find(known.ref);
  return event?.type === "message.created" ? event : undefined;
}

export function recordUndelivered(engine: Engine, id: string, why: string): void {
  const { journal } = engine;
  const { channel, lastReplyRef } = journal.state;
  // The news can overtake the answer that gives us the id. It is then about the reply that is being sent.
  const reply = messageWithId(engine, id) ?? journal.log.find(lastReplyRef ?? "");
  if (!channel || reply?.type !== "message.created" || journal.marks.get(`undelivered:${id}`)) return;
  const reason = `was accepted, and then not delivered: ${clip(why, 500)}`;
  replyFailed(engine, reply, channel.name, reason, () => journal.marks.set(`undelivered:${id}`, true));
}

/** The customer is owed this reply again, and a person gets the case, even if it has closed since. */
export function replyFailed(
  engine: Engine,
  { seq, ref, purpose }: EventOf<"message.created">,
  destination: string,
  reason: string,
  alongside: () => void,
): void {
  const { journal } = engine;
  const reopened: CaseEvent[] = journal.state.closedAt === undefined ? [] : [{ type: "case.reopened" }];
  // A line about a handoff or a delay answered nothing, so no more is owed for having lost it.
  const reply = purpose === "handoff" || purpose === "delay" ? undefined : ref;
  journal.commit(
    [...reopened, { type: "delivery.failed", destination, eventSeq: seq, reason: `It ${reason}`, reply }],
    alongside,
  );
  handOff(engine, "undeliverable", `A reply through ${destination} ${reason}`);
}

/** A takeover kept the agent's reply from going out. It is owed again, unless a person has answered or closed the case. */
export function replyHeldBack(
  { journal }: Engine,
  message: EventOf<"message.created">,
  destination: string,
): CaseEvent[] {
  const isSettled = journal.log
    .since(message.seq, ["message.created", "case.closed", "delivery.failed"])
    .some((event) =>
      event.type === "delivery.failed"
        ? event.reply === message.ref
        : event.type !== "message.created" || event.author === "staff",
    );
  if (isSettled || message.purpose) return [];
  const reason = "It was held back, because the case changed hands before it went out.";
  return [{ type: "delivery.failed", destination, eventSeq: message.seq, reason, reply: message.ref }];
}
