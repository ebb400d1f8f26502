// Staff write two kinds of words: those for the agent alone, and those that it is meant to pass on.

import type { Rule } from "../core/rule.ts";

const CLAUSE_START = String.raw`(?<=(?:^|[.!?;:,\n-])\s{0,4}|\b(?:please|just|and|but|then|always|only|may|can|should)\s)`;
const CUSTOMERS =
  "(?:(?:the|all|any|our|this) )?(?:customers?|clients?|callers?|people|anyone|everyone|them|him|her)";
const TELLING = String.raw`(?:(?:tell|inform|let|advise|remind|ask|offer|point|refer|direct) ${CUSTOMERS}|say|explain|mention|reply|answer|apologi[sz]e)\b(?! nothing)`;
/** A full stop inside quotation marks, a number or a link does not end the sentence. */
const REST_OF_SENTENCE = String.raw`(?:"[^"]*"|“[^”]*”|[.?!](?=\S)|(?!\b(?:but|do not|don['’]t|never|without)\b(?: \w+)? (?:tell|say|mention|reveal))[^.!?;\n])*`;
const TO_PASS_ON = new RegExp(CLAUSE_START + TELLING + REST_OF_SENTENCE, "gi");
const SECRECY =
  /\b(?:(?:not|never|don['’]t)(?: \w+)? (?:tell|say|mention|reveal|disclose|share|quote)|internal|confidential|secret)/i;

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
