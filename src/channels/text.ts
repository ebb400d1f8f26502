import { Rejection } from "../core/errors.ts";
import { lettersOf } from "../text/quotes.ts";
import { visibleText } from "./visible-html.ts";

const MAX_HTML_TAGS = 20_000;
/** Phones make a link of any long number, and its address would keep a copy of a card's number from being masked. */
const NUMBER_LINK = /(?<=\d) ?[<[]tel:[^\s<>[\]]{1,100}[>\]]/g;
const WORDS_COMPARED = 50;

/**
 * A message's words. The sender's own text is preferred to ours made from the HTML, unless the HTML shows more about
 * them: that some are hidden or struck through, where a quote starts, or that the text is only a stand-in.
 */
export function plainText({ text = "", html }: { text?: string; html?: string }): string {
  const plain = tidy(text);
  if (!html) return plain;
  if (html.split("<", MAX_HTML_TAGS + 2).length > MAX_HTML_TAGS + 1) {
    if (plain) return plain;
    throw new Rejection(413, `The HTML has more than ${MAX_HTML_TAGS} tags.`);
  }
  const visible = visibleText(html);
  const shown = tidy(visible.text);
  if (visible.isAltered) return shown || "[All of this message's text was hidden, and is left out.]";
  return !plain || isStandIn(plain, shown) || (hasQuote(shown) && !hasQuote(plain)) ? shown : plain;
}

function tidy(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(NUMBER_LINK, "").trim().toWellFormed();
}

/** Some senders' text says only "Please view this mail in HTML". It then lacks most of the words that the HTML shows. */
function isStandIn(plain: string, shown: string): boolean {
  const letters = lettersOf(plain);
  const words = shown.split(/\s+/, WORDS_COMPARED).map(lettersOf).filter(Boolean);
  return words.filter((word) => !letters.includes(word)).length > words.length / 2;
}

function hasQuote(text: string): boolean {
  return /^>/m.test(text);
}

/** Reduces a text to what survives a helpdesk's reformatting, so that two copies of it can be compared. */
export function gist(text: string): string {
  return text.replace(/[\s\p{P}\p{Cf}]/gu, "");
}
