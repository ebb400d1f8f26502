import { Rejection } from "../core/errors.ts";
import { textOfHtml } from "../text/html/read.ts";
import { lettersOf } from "../text/quotes.ts";

/** Each tag is matched against the message's style rules. */
const MAX_HTML_TAGS = 20_000;
/** Phones make a link of any long number, and its address would keep a copy of a card's number from being masked. */
const NUMBER_LINK = /(?<=\d) ?[<[]tel:[^\s<>[\]]{1,100}[>\]]/g;
/** What the reader of HTML writes for a mark, a picture, a raised figure or a table's row. A plain copy has none of it. */
const DRAWN = /\[(?:struck through|highlighted|image|[x ]\])|\^\d|^[> ]*\| /m;
const WORDS_COMPARED = 50;

/**
 * A message's words. The sender's own text is preferred to ours made from the HTML, unless the HTML shows more: that words
 * are hidden or marked, a picture, a table, a quote, or that the text is only a stand-in.
 */
export function plainText({ text = "", html }: { text?: string; html?: string }): string {
  const plain = tidy(text);
  if (!html) return plain;
  if (html.split("<", MAX_HTML_TAGS + 2).length > MAX_HTML_TAGS + 1) {
    if (plain) return plain;
    throw new Rejection(413, `The HTML has more than ${MAX_HTML_TAGS} tags.`);
  }
  let hidesWords = false;
  const onHidden = (): void => {
    hidesWords = true;
  };
  const shown = tidy(textOfHtml(html, { source: "message", onHidden }));
  if (hidesWords) return shown || "[All of this message's text was hidden, and is left out.]";
  const addsQuote = /^>/m.test(shown) && !/^>/m.test(plain);
  return !plain || DRAWN.test(shown) || addsQuote || isStandIn(plain, shown) ? shown : plain;
}

/** Some senders' text says only "Please view this mail in HTML". It then lacks most of the words that the HTML shows. */
function isStandIn(plain: string, shown: string): boolean {
  const letters = lettersOf(plain);
  const words = shown.split(/\s+/, WORDS_COMPARED).map(lettersOf).filter(Boolean);
  return words.filter((word) => !letters.includes(word)).length > words.length / 2;
}

function tidy(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(NUMBER_LINK, "").trim().toWellFormed();
}

/** Reduces a text to what survives a helpdesk's reformatting, so that two copies of it can be compared. */
export function gist(text: string): string {
  return text.replace(/[\s\p{P}\p{Cf}]/gu, "");
}
