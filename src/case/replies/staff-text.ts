// Staff write two kinds of words: those for the agent alone, and those that it is meant to pass on.

import type { Rule } from "../../core/rule.ts";
import { LANGUAGES } from "./languages.ts";

const CLAUSE_START = String.raw`(?<=(?:^|[.!?;:,\n–—。！？；：，-])\s{0,4})`;
/** A dash, or eight words in brackets, starts a remark for the agent in any language. */
const REMARK = String.raw`(?: [–-] |—)(?! ?(?:[\d$€£"“]|http))|\((?:[^\s)]+ ){7}`;
const QUOTED = `"[^"]*"|“[^”]*”|„[^“”"]*[“”"]|«[^»]*»|「[^」]*」`;

/** The rest of a sentence, or of it up to `end`. A full stop inside quotation marks, a number or a link ends nothing. */
const upTo = (end: string): string =>
  String.raw`(?:${QUOTED}|[.?!](?=\S)|(?!${end}|${REMARK})[^.!?;\n。！？；])*`;

/** "You can say" gives an order. "They always say" does not. */
const ORDER_START = String.raw`(?<=(?:${CLAUSE_START}|\b(?:please|just|and|but|then|(?:you|we|agents?|staff) (?:may|can|should|must))\s)(?:(?:always|only|may|can|should)\s)?)`;
const CUSTOMERS =
  "(?:(?:the|all|any|our|this) )?(?:customers?|clients?|callers?|people|anyone|everyone|them|him|her)";
/** "Reply from the bank" and "mention of a chargeback" are nouns. */
const TELLING = String.raw`(?:(?:tell|inform|notify|let|advise|remind) ${CUSTOMERS}|${CUSTOMERS} (?:should|must|can|may) be (?:told|informed)|say|explain|mention|reply|answer|apologi[sz]e)\b(?! (?:nothing|from|of|was|is)\b)`;
const DIRECTING = String.raw`(?:(?:ask|offer|point|refer|direct) ${CUSTOMERS}|send ${CUSTOMERS} to|offer an?)\b(?! nothing)`;
/** What follows one of these is a secret or staff's own reason, and no longer the message. */
const ASIDE = String.raw`\b(?:but|do not|don['’]t|never|without)\b(?: \w+)? (?:tell|say|mention|reveal)|, (?:because|since|as)\b`;

const TO_PASS_ON = new RegExp(
  [
    `${ORDER_START}${TELLING}${upTo(ASIDE)}`,
    `${ORDER_START}${DIRECTING}${upTo(`${ASIDE}| (?:because|since|as we) `)}`,
    ...LANGUAGES.map(
      ({ telling, aside, secrecy }) => `${CLAUSE_START}(?:${telling})${upTo(`${aside}|${secrecy}`)}`,
    ),
    // Japanese puts the message first, and "tell them" after it.
    "(?:「[^」]{1,500}」|お客様には?、?[^。、]{1,500}?)(?:と|旨を?|ことを)[おご]?(?:伝え|案内|説明)し?て?(?:ください|下さい)",
  ].join("|"),
  "giu",
);
const SECRECY = new RegExp(
  [
    String.raw`\b(?:(?:not|never|don['’]t)(?: \w+)? (?:tell|say|mention|reveal|disclose|share|quote)|internal|confidential|secret|(?:staff|agents?)[ -]only|not for customers|to yourself)`,
    ...LANGUAGES.map(({ secrecy }) => secrecy),
    "社外秘|部外秘|機密|(?:伝え|言わ)ないで",
  ].join("|"),
  "iu",
);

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
