// All that staff write is private, except the words that they have declared to be for the customer.

import type { SeenRule } from "../../core/rule.ts";

export interface Sorted {
  forStaff: string[];
  forCustomers: string[];
}

/** Only a whole pair of tags counts, so a text that was cut short, or a tag left open, publishes nothing. */
const SAY = /<say>((?:(?!<\/?say>).)*)<\/say>/is;

/** Splits a staff-only article, or the reason for a decision, at its `<say>` tags. */
export function sortStaffText(text: string): Sorted {
  const parts = text.split(SAY);
  return {
    forStaff: parts.filter((_, index) => index % 2 === 0),
    forCustomers: parts.filter((_, index) => index % 2 === 1),
  };
}

/**
 * A rule's text often holds its message too, as in "Tell her that …". The message is cut out of the private part,
 * or a reply that happened to begin it with "that" would count as a quotation.
 */
export function sortRule({ text, tellCustomer }: Pick<SeenRule, "text" | "tellCustomer">): Sorted {
  if (!tellCustomer) return { forStaff: [text], forCustomers: [] };
  const words = tellCustomer.match(/[\p{L}\p{N}]+/gu) ?? [];
  const copy = new RegExp(words.join(String.raw`[^\p{L}\p{N}]+`), "iu").exec(text);
  return {
    forStaff: copy ? [text.slice(0, copy.index), text.slice(copy.index + copy[0].length)] : [text],
    forCustomers: [tellCustomer],
  };
}
