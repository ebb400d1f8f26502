import { addressParser } from "postal-mime";
import { mailboxOf } from "../../core/text.ts";

export interface Mailbox {
  name: string;
  address: string;
}

export function addressesIn(header = ""): Mailbox[] {
  return addressParser(header, { flatten: true }).flatMap(({ name, address = "" }) =>
    /^[^\s\p{Cc}<>(),;:"@]{1,64}@[^\s\p{Cc}<>(),;:"@]{1,190}$/u.test(address) ? [{ name, address }] : [],
  );
}

export function isSameMailbox(one: string, other = ""): boolean {
  return mailboxOf(one) === mailboxOf(other);
}

/** Whether two addresses have one domain, or one is at a subdomain of the other's. */
export function isSameSite(one = "", other = ""): boolean {
  const [first, second] = [`.${domainOf(one)}`, `.${domainOf(other)}`];
  return first.endsWith(second) || second.endsWith(first);
}

/** Some servers tag the envelope of each mail, to know its bounces: `prvs=0412ab34cd=ada@example.com` is Ada's. */
export function untagged(envelope: string, from = ""): string {
  return isSameMailbox(envelope.slice(envelope.lastIndexOf("=") + 1), from) || isSameMailbox(envelope, from)
    ? from
    : envelope;
}

export function domainOf(address = ""): string {
  return address.slice(address.lastIndexOf("@") + 1).toLowerCase();
}
