import { Rejection } from "../core/errors.ts";
import { textOfHtml } from "../text/html/read.ts";

/** Each tag is matched against the message's style rules. */
const MAX_HTML_TAGS = 20_000;
/** Phones make a link of any long number, and its address would keep a copy of a card's number from being masked. */
const NUMBER_LINK = /(?<=\d) ?[<[]tel:[^\s<>[\]]{1,100}[>\]]/g;

/** A message's words. They are read from its HTML if it has any, since that is what its sender and its readers see. */
export function plainText({ text = "", html }: { text?: string; html?: string }): string {
  const plain = tidy(text);
  if (!html) return plain;
  if (html.split("<", MAX_HTML_TAGS + 2).length > MAX_HTML_TAGS + 1) {
    if (plain) return plain;
    throw new Rejection(413, `The HTML has more than ${MAX_HTML_TAGS} tags.`);
  }
  const shown = tidy(textOfHtml(html, { source: "message" }));
  if (shown) return shown;
  const [firstWord] = plain.match(/[\p{L}\p{N}]{4,}/u) ?? [];
  return firstWord && html.includes(firstWord)
    ? "[All of this message's text was hidden, and is left out.]"
    : plain;
}

function tidy(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(NUMBER_LINK, "").trim().toWellFormed();
}

/** Reduces a text to what survives a helpdesk's reformatting, so that two copies of it can be compared. */
export function gist(text: string): string {
  return text.replace(/[\s\p{P}\p{Cf}]/gu, "");
}
