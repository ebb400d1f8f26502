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
/** A mail provider's users share a domain, so a domain may start this many times more threads than one address. */
const THREADS_PER_DOMAIN = 30;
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
  // A program that changes its Reply-To looks just like a contact form, and one that changes all that it can looks
  // like a provider's many users. Those have wider bounds.
  const times = isSameSite(sender, writer) ? THREADS_PER_DOMAIN : THREADS_FOR_OTHERS;
  const site = { key: `via ${domainOf(sender)} ${domainOf(writer)}`, limit: times * limit };
  return [
    ...(startsThread && !isSameSite(sender, own) ? [site] : []),
    { key: `all ${writer}`, limit: MAILS_PER_THREAD * limit },
    ...threads.map((key) => ({ key, limit })),
  ];
}
