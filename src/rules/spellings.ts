// Tools spell one field in many ways. A guard on "*" has to find it in each of them.

import { namesApart, wordsOf } from "../text/words.ts";

/** A field of a tool that a guard's field may mean. If it is not sure, a match asks a person. */
export interface Spelling {
  field: string;
  isSure: boolean;
}

const ID_WORD = /^(id|number|num|no|nr|ref|reference)$/;

/** `orderIds` and `order_id` have the same words. */
function wordsIn(name: string): string[] {
  return wordsOf(namesApart(name)).map((word) => word.replace(/(?<=[^s])s$/, ""));
}

export function namesAnId(field: string): boolean {
  return ID_WORD.test(wordsIn(field).at(-1) ?? "");
}

function withoutIdWord(field: string): string[] {
  const words = wordsIn(field);
  return words.length > 1 && namesAnId(field) ? words.slice(0, -1) : words;
}

/**
 * For `order_id`, the sure ones are `orderId`, `order_ids`, `order.id` and `lines.order_id`. The doubtful ones are
 * `original_order_id`, `order_number` and `order`. The very field comes first.
 */
export function spellingsOf(wanted: string, fields: string[]): Spelling[] {
  const endsWith = (words: string[], end: string[]): boolean =>
    ` ${words.join(" ")}`.endsWith(` ${end.join(" ")}`);
  // An object is reached through its own fields. As a whole it would match on any value inside it.
  const leaves = fields.filter((field) => !fields.some((other) => other.startsWith(`${field}.`)));
  const others = leaves.flatMap((field): Spelling[] => {
    if (field === wanted || field.endsWith(".*")) return [];
    const steps = field.split(".");
    const tails = steps.map((_, from) => wordsIn(steps.slice(from).join(".")).join(""));
    if (tails.includes(wordsIn(wanted).join(""))) return [{ field, isSure: true }];
    const isAlike =
      endsWith(wordsIn(field), wordsIn(wanted)) || endsWith(withoutIdWord(field), withoutIdWord(wanted));
    return isAlike ? [{ field, isSure: false }] : [];
  });
  return [{ field: wanted, isSure: true }, ...others];
}

const ONE_CUSTOMERS =
  /^(order|account|customer|user|email|booking|reservation|pnr|ticket|invoice|payment|charge|transaction|subscription|contract|shipment|parcel|tracking|claim|return)$/;

/** True of `order_id`, and not of `product_id` or `country`, which many customers share. */
export function belongsToOneCustomer(field: string): boolean {
  return ONE_CUSTOMERS.test(withoutIdWord(field).at(-1) ?? "");
}
