import { Rejection } from "../core/errors.ts";
import { textOfHtml } from "../core/html.ts";

const MAX_HTML_TAGS = 20_000;
const MAX_HTML_DEPTH = 200;

export function plainText({ text, html }: { text?: string; html?: string }): string {
  const plain = text?.trim() || (html ? fromHtml(html) : "");
  return plain.replace(/\r\n?/g, "\n").trim().toWellFormed();
}

function fromHtml(html: string): string {
  if (html.split("<", MAX_HTML_TAGS + 2).length > MAX_HTML_TAGS + 1) {
    throw new Rejection(413, `The HTML has more than ${MAX_HTML_TAGS} tags.`);
  }
  return textOfHtml(html, MAX_HTML_DEPTH);
}

/** Reduces a text to what survives a helpdesk's reformatting, so that two copies of it can be compared. */
export function gist(text: string): string {
  return text.replace(/[\s\p{P}\p{Cf}]/gu, "");
}
