// Finds the copy of earlier messages that a mail client puts at the end of a reply. Only whole messages count, letter
// for letter, so a quote that the sender has cut down or typed into is never taken for one.

import { fold, wordsOf } from "./words.ts";

export interface Earlier {
  text: string;
  /** The agent or a member of staff wrote it. */
  isOurs: boolean;
}

/** A message of ours that is this long does not stand at the end of a customer's own words by chance. */
const TELLING_LETTERS = 20;
/** A client's heading has no more lines than this, and they are no longer. */
const HEADING = { lines: 8, chars: 300 };

/** Clients add and rewrite the addresses of links and the names of images, and put them in brackets. */
const ADDED_BY_CLIENTS = /[<[(](?:https?:|mailto:|tel:|cid:|image: )[^<>[\]()]*[>\])]/gi;
const QUOTE_MARKS = /^[\s>]*/;

/** The letters and digits of a text, which survive a mail client's or a helpdesk's wrapping and formatting. */
export function lettersOf(text: string): string {
  return wordsOf(text.replace(ADDED_BY_CLIENTS, "")).join("");
}

/** The same, with the signs that people point or answer with, such as a tick, an arrow or a question mark. */
function marksOf(line: string): string {
  return fold(line.replace(ADDED_BY_CLIENTS, "")).replace(/[^\p{L}\p{N}\p{S}?!]|[>|`]/gu, "");
}

const isBlank = (line: string): boolean => !/[^\s>]/.test(line);

/**
 * Parts a message into what it says and the block that ends it by repeating whole earlier messages. The two together
 * are the message. The heading above the block stays with what it says, since people type their answers into that line too.
 * `earlier` has the newest message first.
 */
export function splitQuote(message: string, earlier: Earlier[]): { text: string; quote?: string } {
  const lines = message.split("\n");
  const copyEndingAt = copiesIn(lines, earlier);
  // An answer to an older message of ours means nothing without it, so the block may not begin with one.
  const lastOfOurs = earlier.find(({ isOurs }) => isOurs);
  let start = lines.length;
  for (let copy = copyEndingAt(start); copy; ) {
    if (!copy.of.isOurs || copy.of === lastOfOurs) start = copy.start;
    const above = copy.start;
    copy = [above, ...headingStarts(lines, above)].values().map(copyEndingAt).find(Boolean);
  }
  const lastOwn = lines.findLastIndex((line, at) => at < start && !isBlank(line));
  if (start === lines.length || lastOwn < 0) return { text: message };
  const text = lines.slice(0, lastOwn + 1).join("\n");
  return { text, quote: message.slice(text.length) };
}

interface Copy {
  of: Earlier;
  /** Its first line. */
  start: number;
}

/** Makes a function that finds the longest quoted message that ends just above a line. */
function copiesIn(lines: string[], earlier: Earlier[]): (end: number) => Copy | undefined {
  // A line that holds only a link or a smile, and is not marked as quoted, may be the sender's. So it matches nothing.
  const letters = lines.map((line) => marksOf(line) || (/^\s*[^\s>_-]/.test(line) ? line : ""));
  const offsets = [0];
  for (const { length } of letters) offsets.push((offsets.at(-1) as number) + length);
  const lineAt = new Map(offsets.map((offset, line) => [offset, line]));
  const all = letters.join("");
  const sought = earlier
    .map((of) => ({ of, whole: of.text.split("\n").map(marksOf).join("") }))
    .filter(({ whole }) => whole)
    .sort((one, other) => other.whole.length - one.whole.length);

  return (end) => {
    const offset = offsets[end] as number;
    for (const { of, whole } of sought) {
      const start = all.endsWith(whole, offset) ? lineAt.get(offset - whole.length) : undefined;
      if (start === undefined) continue;
      // A customer may well say "Yes" twice, so their words are a quote only if they are set off as one.
      const isSetOff = lines[start]?.trimStart().startsWith(">") || headingStarts(lines, start).length > 0;
      if (isSetOff || (of.isOurs && whole.length >= TELLING_LETTERS)) return { of, start };
    }
  };
}

/** Each line from which the lines above `end` have the form of a client's heading. */
function headingStarts(lines: string[], end: number): number[] {
  const starts: number[] = [];
  const heading: string[] = [];
  for (let at = end - 1; at >= 0 && heading.length < HEADING.lines; at--) {
    const line = (lines[at] as string).replace(QUOTE_MARKS, "").trim();
    if (line.length > HEADING.chars) break;
    if (!line) continue;
    heading.unshift(line);
    if (isHeading(heading)) starts.push(at);
  }
  return starts;
}

/**
 * Whether lines have the form of "On 4 May at 9:15, Ada wrote:", or of a copied header with its "From:" and "Sent:",
 * in any language.
 */
function isHeading(lines: string[]): boolean {
  const [first = "", ...rest] = lines;
  const isDatedOrSigned = (line: string): boolean => /\d:\d\d|\w@\w/.test(line);
  if (/^[-_]{3}(?:.*[-_]{3})?$/.test(first) && rest.length > 0) return isHeading(rest);
  const isHeader = lines.length >= 3 && lines.every((line) => /^[^:：\d]{1,25}[:：]/.test(line));
  if (isHeader) return lines.some(isDatedOrSigned);
  return lines.length <= 2 && isDatedOrSigned(first) && /[:：-]$/.test(lines.at(-1) as string);
}
