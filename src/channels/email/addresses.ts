import { addressParser } from "postal-mime";

export interface Mailbox {
  name: string;
  address: string;
}

export function addressesIn(header = ""): Mailbox[] {
  return addressParser(header, { flatten: true }).flatMap(({ name, address = "" }) =>
    /^[^\s\p{Cc}<>(),;:"@]{1,64}@[^\s\p{Cc}<>(),;:"@]{1,190}$/u.test(address) ? [{ name, address }] : [],
  );
}

/** Whether mail to one address reaches the other. Letter case and a tag after "+" do not count. */
export function isSameMailbox(one: string, other = ""): boolean {
  const bare = (address: string): string => address.toLowerCase().replace(/\+[^@]*/, "");
  return bare(one) === bare(other);
}

export function domainOf(address = ""): string {
  return address.slice(address.lastIndexOf("@") + 1).toLowerCase();
}
