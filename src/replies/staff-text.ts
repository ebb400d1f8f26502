// Staff write two kinds of words: those for the agent alone, and those that it is meant to pass on.

import type { Rule } from "../core/rule.ts";

/** "You can say" gives an order. "They always say" does not. */
const CLAUSE_START = String.raw`(?<=(?:(?:^|[.!?;:,\n–—-])\s{0,4}|\b(?:please|just|and|but|then|(?:you|we|agents?|staff) (?:may|can|should|must))\s)(?:(?:always|only|may|can|should)\s)?)`;
const CUSTOMERS =
  "(?:(?:the|all|any|our|this) )?(?:customers?|clients?|callers?|people|anyone|everyone|them|him|her)";
/** "Reply from the bank" and "mention of a chargeback" are nouns. */
const TELLING = String.raw`(?:(?:tell|inform|let|advise|remind) ${CUSTOMERS}|say|explain|mention|reply|answer|apologi[sz]e)\b(?! (?:nothing|from|of|was|is)\b)`;
const DIRECTING = String.raw`(?:ask|offer|point|refer|direct) ${CUSTOMERS}\b(?! nothing)`;
/** What follows one of these is a secret or staff's own reason, and no longer the message. */
const ASIDE = String.raw`\b(?:but|do not|don['’]t|never|without)\b(?: \w+)? (?:tell|say|mention|reveal)|, (?:because|since|as)\b|(?: [–-] |—)(?! ?(?:[\d$€£"“]|http))|\((?:[^\s)]+ ){7}`;
/** A full stop inside quotation marks, a number or a link does not end the sentence. */
const upTo = (end: string): string => String.raw`(?:"[^"]*"|“[^”]*”|[.?!](?=\S)|(?!${end})[^.!?;\n])*`;
const TO_PASS_ON = new RegExp(
  `${CLAUSE_START}(?:${TELLING}${upTo(ASIDE)}|${DIRECTING}${upTo(`${ASIDE}| (?:because|since|as we) `)})`,
  "gi",
);
const SECRECY =
  /\b(?:(?:not|never|don['’]t)(?: \w+)? (?:tell|say|mention|reveal|disclose|share|quote)|internal|confidential|secret|(?:staff|agents?)[ -]only|not for customers|to yourself)/i;

export interface Sorted {
  forStaff: string[];
  forCustomers: string[];
}

/** Splits a text at its clauses that begin "tell customers", "say" and the like. */
export function sortStaffText(text: string): Sorted {
  return { forStaff: text.split(TO_PASS_ON), forCustomers: text.match(TO_PASS_ON) ?? [] };
}

/** Guidance for the whole shop holds nothing back and is about no one, so it counts as the instructions do. */
export function sortRule(rule: Pick<Rule, "text"> & Partial<Rule>): Sorted {
  const isShopGuidance =
    rule.scope === "all" && !rule.isNote && !rule.guard && !rule.proposal && !SECRECY.test(rule.text);
  return isShopGuidance ? { forStaff: [], forCustomers: [rule.text] } : sortStaffText(rule.text);
}
