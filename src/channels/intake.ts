import { type CaseApi, type CaseView, caseById, type NewCase, type NewMessage } from "../case/api.ts";
import { refuseIfTooLong } from "../case/messages/messages.ts";
import { usableCustomerId } from "../core/customer-id.ts";
import { isRejection, Rejection } from "../core/errors.ts";
import { DAY_MS, MINUTE_MS } from "../core/limits.ts";
import { systemClock } from "../core/ports.ts";
import { clip } from "../core/text.ts";
import { within } from "../core/within.ts";
import type { Incoming, IncomingMessage, Inlet } from "../define/channel.ts";
import { maskCards } from "../text/cards/mask.ts";
import { derivedId, type Intake } from "./context.ts";
import { attachFiles, fetchFiles, withFileNames } from "./files.ts";
import { dismissNote, placeRules } from "./notes.ts";
import { gist, plainText } from "./text.ts";

const LOOKUP_MS = 2_000;
/** The retry schedule that Standard Webhooks suggests lasts 75 hours. */
const RETRIES_MS = 4 * DAY_MS;
const CLOCK_SKEW_MS = 5 * MINUTE_MS;
/** Lists are waited for once, and briefly, because a helpdesk gives a webhook only a few seconds. */
const LIST_MS = 1_000;
/** Four times what a line of a mail's header may hold. */
const MAX_SUBJECT_CHARS = 4_000;

/** `asSent` is the text as the channel gave it. */
type Message = IncomingMessage & { text: string; asSent?: string };

/** Stores one event once, however often it is delivered. Returns its case's id, or null if nothing was stored. */
export async function takeIn(intake: Intake, event: Incoming): Promise<string | null> {
  const { env, channel } = intake;
  const { notCards } = intake.runtime.agent();
  const message = "id" in event ? { ...event, text: wordsOf(event), asSent: event.text } : undefined;
  if (message && !message.text && !message.files?.length) return null;
  if (message?.type === "note" && (await channel.isRule?.(message)) === false) return null;
  // The case would refuse it too, but only after it had opened to take the message's files.
  if (message?.files?.length && message.type !== "note") {
    const names = message.files.map(({ name }) => name);
    refuseIfTooLong(maskCards(withFileNames(message.text, names), notCards));
  }

  const found = await caseFor(intake, event);
  if (!found || (!found.view && !message && event.type !== "taken")) return null;
  const { caseId, view } = found;
  if (event.type === "note_deleted") return dismissNote(intake, caseId, event.noteId).then(() => caseId);
  if (event.customerId && view?.customerId && event.customerId !== view.customerId)
    throw new Rejection(422, "customerId: This conversation belongs to another customer.", "customerId");
  const supportCase = caseById(env, caseId);
  const [customerId, files] = await Promise.all([
    event.customerId ?? customerOf(channel, event, view),
    message ? fetchFiles(channel, message) : [],
  ]);
  const isMail = event.replyForm?.references !== undefined;
  // A helpdesk repeats the subject in every event, so after an erasure it is left out. A mail's was written anew.
  const isErasedSubject = found.followsErased && !isMail;
  const opening: NewCase = {
    caseId,
    customerId,
    subject:
      event.subject && !isErasedSubject
        ? clip(maskCards(event.subject, notCards), MAX_SUBJECT_CHARS)
        : undefined,
    metadata: event.metadata,
    channel: { name: channel.name, conversationId: event.conversationId },
    // A mail is dated by its sender's own clock, so mails count in the order in which they arrive.
    heard: { at: isMail ? undefined : event.at, contactId: event.contact?.id, replyForm: event.replyForm },
    listWithinMs: 0,
  };
  try {
    // Otherwise the case opens together with its message, so one that is refused leaves nothing behind.
    const opensFirst = !message || message.type === "note" || message.holder === "person" || files.length > 0;
    if (event.type === "undelivered") await supportCase.undelivered(event.replyId, event.why);
    else if (view || opensFirst) {
      if (opensFirst) await supportCase.open(opening);
      await supportCase.mirror({ type: event.type, at: event.at, holder: message?.holder }, channel.name);
    }
    const otherCustomerId = view?.customerId && customerId !== view.customerId ? customerId : undefined;
    if (message?.type === "note") await placeRules(intake, caseId, message, otherCustomerId);
    const posted =
      message && message.type !== "note"
        ? await newMessage(supportCase, opening, { ...message, files })
        : undefined;
    await supportCase.open({ ...opening, message: posted, listWithinMs: LIST_MS });
    return caseId;
  } catch (error) {
    return nullIf(410)(error);
  }
}

/** Some people put all that they have to say in the subject. */
function wordsOf(message: IncomingMessage): string {
  const isBare = message.type === "customer" && !message.files?.length;
  return plainText(message) || (isBare ? plainText({ text: message.subject }) : "");
}

/**
 * The conversation's case, opened or not. A conversation can outlive an erased case, and then a new one follows
 * it. Undefined if the event may belong to the erased one.
 */
export async function caseFor(
  { runtime, env, channel }: Intake,
  { conversationId, at }: Pick<Incoming, "conversationId" | "at">,
): Promise<{ caseId: string; view?: CaseView; followsErased: boolean } | undefined> {
  const earliestAt = at === undefined ? runtime.clock.now() - RETRIES_MS : at - CLOCK_SKEW_MS;
  let caseId = await derivedId("case", channel.name, channel.account ?? "", conversationId);
  for (let followsErased = false; ; followsErased = true) {
    const { view, endedAt } = await caseById(env, caseId).peek();
    if (endedAt === undefined) return { caseId, view, followsErased };
    if (earliestAt <= endedAt) return undefined;
    caseId = await derivedId("case", caseId);
  }
}

function nullIf(status: Rejection["status"]): (error: unknown) => null {
  return (error) => {
    if (isRejection(error) && error.status === status) return null;
    throw error;
  };
}

/** It is asked on every event, and not only until the case has a customer, because a contact can be changed or merged. */
async function customerOf(
  channel: Inlet,
  { contact, type }: Incoming,
  view?: CaseView,
): Promise<string | undefined> {
  if (!channel.customer || !contact) return undefined;
  try {
    const found = await within(systemClock, LOOKUP_MS, new AbortController().signal, (signal) =>
      channel.customer?.(contact, { signal }),
    );
    return found ? usableCustomerId(found) : undefined;
  } catch (error) {
    // A turn must not start without the customer's rules, so a message to a case that has no customer fails and is
    // sent again. Anything else goes ahead, because it must take effect at once.
    if (type === "customer" && !view?.customerId) throw error;
    return undefined;
  }
}

async function newMessage(supportCase: CaseApi, opening: NewCase, message: Message): Promise<NewMessage> {
  const { refs, unread } = await attachFiles(supportCase, message.id, message.files ?? []);
  return {
    author: message.type === "customer" ? "customer" : "staff",
    name: message.name && clip(message.name, 100),
    text: withFileNames(message.text, unread),
    attachments: refs,
    fromChannel: true,
    writtenAt: message.at,
    inReplyTo: message.inReplyTo,
    sender: message.sender,
    strayTo: message.strayTo,
    isUnproven: message.isUnproven,
    automatic: message.automatic,
    once: { key: await keyOf(supportCase, opening, message) },
  };
}

/**
 * Chooses the key under which a message is stored once. A helpdesk may send the opening message twice, once
 * with no id, so both copies are keyed by their text. Only the first message with that text is treated so,
 * which lets a customer repeat themselves and be heard again.
 */
async function keyOf(supportCase: CaseApi, opening: NewCase, message: Message): Promise<string> {
  const byId = `message ${message.id}`;
  if (!message.opening) return byId;
  const byText = await derivedId("text", gist(maskCards(message.asSent?.trim() || message.text)));
  if (message.opening === "copy") return byText;
  const claim = { key: `first ${byText}`, fingerprint: message.id };
  return (await supportCase.open({ ...opening, once: claim }).catch(nullIf(422))) ? byText : byId;
}
