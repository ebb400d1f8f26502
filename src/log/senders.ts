// Who sent a case's mail. Anyone can ask for replies to go to a customer, and her answer proves nothing about them.

export interface Sender {
  /** The address in From. */
  address: string;
  /** Where it asked for replies to go, if that is another address. */
  replyTo?: string;
  /** The address that the sending server gave, if that is another one. */
  envelope?: string;
}

/** Each sender once. A mailing service varies its envelope from mail to mail, so only having one counts. */
export function withSender(senders: Sender[], sender: Sender): Sender[] {
  const keyOf = ({ address, replyTo, envelope }: Sender): string =>
    `${address} ${replyTo} ${Boolean(envelope)}`;
  return senders.some((known) => keyOf(known) === keyOf(sender)) ? senders : [...senders, sender];
}

/**
 * The senders that are not known to be the customer. Proof is of the mailbox that replies go to, so it covers no other
 * address, and no other server than the one that the customer's own mail came through.
 */
export function strangersIn({ customerId, senders }: { customerId?: string; senders: Sender[] }): Sender[] {
  if (customerId === undefined) return [];
  return senders.filter(({ replyTo, envelope }) => replyTo || (envelope && senders.length > 1));
}

/** The addresses are the sender's own text, so they stand in quotes. */
export function describeSender({ address, replyTo, envelope }: Sender): string {
  const notes = [
    ...(envelope ? [`sent by ${JSON.stringify(envelope)}`] : []),
    ...(replyTo ? [`replies go to ${JSON.stringify(replyTo)}`] : []),
  ];
  return JSON.stringify(address) + (notes.length > 0 ? ` (${notes.join("; ")})` : "");
}
