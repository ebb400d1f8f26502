// An autoresponder that marks nothing answers each reply of ours, perhaps in a new thread and from a new address. One mail
// that gets no answer ends the loop, so each mail is counted by everything that such a program keeps the same.

import { mailboxOf } from "../../core/text.ts";
import type { Tally } from "../../store/mail-counts.ts";
import { fold } from "../../text/words.ts";
import { domainOf, isSameSite } from "./addresses.ts";
import type { Mail } from "./read.ts";

/** A mailbox may send this many times more mails in a day than it may start threads. */
const MAILS_PER_THREAD = 4;
/** One sender may start this many times more threads for others than for itself, as a contact form does. */
const THREADS_FOR_OTHERS = 10;
/** A program's text differs in its ticket's number, and in what it quotes further down. */
const OPENING_LETTERS = 100;

/** `own` is the address that the agent writes from. */
export function talliesOf(
  { from, replyTo, text }: Mail,
  startsThread: boolean,
  limit: number,
  own: string,
): Tally[] {
  const [sender = "", writer = ""] = [from, replyTo].map((each) => mailboxOf(each?.address));
  const opening = fold(text.slice(0, 10 * OPENING_LETTERS))
    .replace(/\P{L}/gu, "")
    .slice(0, OPENING_LETTERS);
  // A contact form has one sender and one opening for all its customers.
  const alike = isSameSite(sender, writer)
    ? [`from ${sender}`, ...(opening ? [`${domainOf(writer)} ${opening}`] : [])]
    : [];
  const threads = startsThread ? [`to ${writer}`, ...alike] : [];
  // A program elsewhere that changes its Reply-To looks just like a contact form, so that has a bound too.
  const isRelayed = startsThread && !isSameSite(sender, writer) && !isSameSite(sender, own);
  const relay = { key: `via ${domainOf(sender)} ${domainOf(writer)}`, limit: THREADS_FOR_OTHERS * limit };
  return [
    ...(isRelayed ? [relay] : []),
    { key: `all ${writer}`, limit: MAILS_PER_THREAD * limit },
    ...threads.map((key) => ({ key, limit })),
  ];
}
