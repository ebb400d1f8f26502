import { type CaseApi, type CaseView, caseById, type NewCase } from "../case/api.ts";
import { usableCustomerId } from "../core/customer-id.ts";
import { isRejection, Rejection } from "../core/errors.ts";
import { DAY_MS, MINUTE_MS } from "../core/limits.ts";
import { systemClock } from "../core/ports.ts";
import { clip } from "../core/text.ts";
import { within } from "../core/within.ts";
import type { Incoming, IncomingMessage, Inlet } from "../define/channel.ts";
import { derivedId, type Intake } from "./context.ts";
import { attachFiles, withFileNames } from "./files.ts";
import { placeRules } from "./notes.ts";
import { gist, plainText } from "./text.ts";

const LOOKUP_MS = 2_000;
/** The retry schedule that Standard Webhooks suggests lasts 75 hours. */
const RETRIES_MS = 4 * DAY_MS;
const CLOCK_SKEW_MS = 5 * MINUTE_MS;

/** Stores one event once, however often it is delivered. Returns its case's id, or null if nothing was stored. */
export async function takeIn(intake: Intake, event: Incoming): Promise<string | null> {
  const { env, channel } = intake;
  const { conversationId, customerId } = event;
  const message = "id" in event ? { ...event, text: plainText(event) } : undefined;
  if (message && !message.text && !message.files?.length) return null;
  if (message?.type === "note" && (await channel.isRule?.(message)) === false) return null;

  const found = await caseFor(intake, event);
  if (!found) return null;
  let { caseId, view, followsErased } = found;
  const supportCase = caseById(env, caseId);
  // A helpdesk repeats the subject in every event. After an erasure it is left out, because it was erased too.
  const subject = event.subject && !followsErased ? clip(event.subject, 200) : undefined;
  const opening: NewCase = { caseId, customerId, subject, channel: { name: channel.name, conversationId } };
  try {
    if (customerId && view?.customerId && customerId !== view.customerId) {
      throw new Rejection(422, "customerId: This conversation belongs to another customer.", "customerId");
    }
    if (message && !view?.customerId) opening.customerId ??= await customerOf(channel, message);
    // Otherwise the case opens together with its message, so one that is refused leaves nothing behind.
    if (needsCaseFirst(event)) view = await supportCase.open(opening);
    if (view)
      await supportCase.mirror({ type: event.type, at: event.at, holder: message?.holder }, channel.name);

    if (message?.type === "note") await placeRules(intake, caseId, message);
    else if (message) await post(supportCase, opening, message, channel);
    return message || view ? caseId : null;
  } catch (error) {
    return nullIf(410)(error);
  }
}

/**
 * The conversation's case, opened or not. A conversation can outlive an erased case, and then a new one follows
 * it. Undefined if the event may belong to the erased one.
 */
async function caseFor(
  { runtime, env, channel }: Intake,
  { conversationId, at }: Incoming,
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

function needsCaseFirst(event: Incoming): boolean {
  if (!("id" in event)) return event.type === "taken";
  return event.type === "note" || event.holder === "person" || Boolean(event.files?.length);
}

function nullIf(status: Rejection["status"]): (error: unknown) => null {
  return (error) => {
    if (isRejection(error) && error.status === status) return null;
    throw error;
  };
}

async function customerOf(channel: Inlet, { contact, type }: IncomingMessage): Promise<string | undefined> {
  if (!channel.customer || !contact) return undefined;
  try {
    const found = await within(systemClock, LOOKUP_MS, new AbortController().signal, (signal) =>
      channel.customer?.(contact, { signal }),
    );
    return found ? usableCustomerId(found) : undefined;
  } catch (error) {
    // A customer's message fails and is sent again, because a turn must not start without their rules. A note
    // or a takeover goes ahead, because it must take effect at once.
    if (type === "customer") throw error;
    return undefined;
  }
}

async function post(
  supportCase: CaseApi,
  opening: NewCase,
  message: IncomingMessage & { text: string },
  channel: Inlet,
): Promise<void> {
  const isCustomer = message.type === "customer";
  const { refs, unread } = await attachFiles(supportCase, message, (isCustomer && channel.fileOrigins) || []);
  await supportCase.open({
    ...opening,
    message: {
      author: isCustomer ? "customer" : "staff",
      name: message.name && clip(message.name, 100),
      text: withFileNames(message.text, unread),
      attachments: refs,
      fromChannel: true,
      writtenAt: message.at,
      once: { key: await keyOf(supportCase, opening, message) },
    },
  });
}

/**
 * Chooses the key under which a message is stored once. A helpdesk may send the opening message twice, once
 * with no id, so both copies are keyed by their text. Only the first message with that text is treated so,
 * which lets a customer repeat themselves and be heard again.
 */
async function keyOf(supportCase: CaseApi, opening: NewCase, message: IncomingMessage): Promise<string> {
  const byId = `message ${message.id}`;
  if (!message.opening) return byId;
  const byText = await derivedId("text", gist(message.text ?? ""));
  if (message.opening === "copy") return byText;
  const claim = { key: `first ${byText}`, fingerprint: message.id };
  return (await supportCase.open({ ...opening, once: claim }).catch(nullIf(422))) ? byText : byId;
}
