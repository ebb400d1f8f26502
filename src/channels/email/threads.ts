// Which conversation a mail belongs to. Anyone who was copied in knows a thread's ids, so the ids only find a thread,
// and the mail joins it only if it also has the same sender.

import { sha256 } from "../../core/json.ts";
import type { Sender } from "../../log/senders.ts";
import type { Database } from "../../store/database.ts";
import { mailsWithIds } from "../../store/mails.ts";
import type { Mail } from "./read.ts";

export interface Addresses {
  /** Where replies go. A thread keeps the address that it opened with. */
  replyTo: string;
  from: string;
  /** The address that the sending server gave. Of the three, it is the one that SPF checks. */
  envelope: string;
}

export function senderOf({ from, replyTo, envelope }: Addresses): Sender {
  const address = from.toLowerCase();
  const ifOther = (other: string): string | undefined =>
    other && other.toLowerCase() !== address ? other.toLowerCase() : undefined;
  return { address, replyTo: ifOther(replyTo), envelope: ifOther(envelope) };
}

const shortHash = async (...parts: string[]): Promise<string> =>
  (await sha256(JSON.stringify(parts))).slice(0, 20);

/** A conversation's id is the address for replies, a hash of the sender and a hash of the thread's first id. */
export function recipientOf(conversationId: string): string {
  return conversationId.split(" ")[0] ?? "";
}

export interface Thread {
  conversationId: string;
  /** The one conversation for all of this sender's automatic mail, which so takes one place in the staff's queue. */
  sendersPile: string;
  isNew: boolean;
  answersOurs: boolean;
}

export async function threadOf(
  db: Database,
  mailbox: string,
  mail: Mail,
  sender: Addresses,
): Promise<Thread> {
  const [replyTo = "", from = "", envelope = ""] = [sender.replyTo, sender.from, sender.envelope].map(
    (each) => each.toLowerCase(),
  );
  // Forwarders and mailing services vary the part before the @ from mail to mail.
  const via = envelope === from ? "" : envelope.slice(envelope.lastIndexOf("@"));
  const senderHash = await shortHash(replyTo, from, via);
  const mailboxHash = (await shortHash(mailbox)).slice(0, 4);
  const isSameSender = (conversationId: string): boolean => {
    const [address = "", hash, thread = ""] = conversationId.split(" ");
    // A thread that a contact form opened goes on with mail from the customer's own address.
    const isOwner = [replyTo, from, envelope].every((each) => each === address.toLowerCase());
    return thread.startsWith(mailboxHash) && (hash === senderHash || isOwner);
  };

  const ids = [...(mail.id ? [mail.id] : []), ...mail.references.toReversed()];
  const known = (await mailsWithIds(db, ids)).filter((each) => isSameSender(each.conversationId));
  const root = mail.references[0] ?? mail.id ?? mail.fingerprint;
  const conversationId =
    known[0]?.conversationId ?? `${replyTo} ${senderHash} ${mailboxHash}${await shortHash(root)}`;
  return {
    conversationId,
    sendersPile: `${replyTo} ${senderHash} ${mailboxHash}`,
    isNew: known.length === 0,
    answersOurs: known.some((each) => each.isOurs && each.conversationId === conversationId),
  };
}
