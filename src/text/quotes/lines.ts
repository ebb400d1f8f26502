// Sorts the lines of a message into the sender's own words and what they quote.

import { headingLength } from "./headings.ts";

export interface Line {
  /** As it was written. */
  raw: string;
  /** Without its ">" marks, outer spaces and invisible characters. */
  text: string;
  /** How many ">" marks it has. */
  depth: number;
  kind: "own" | "heading" | "quoted";
}

const MARKS = /^ {0,3}(?:> {0,2})+/;

export function linesOf(message: string): Line[] {
  const lines = message.split("\n").map((raw): Line => {
    const marks = MARKS.exec(raw)?.[0] ?? "";
    const depth = marks.split(">").length - 1;
    const text = raw
      .slice(marks.length)
      .replace(/\p{Cf}/gu, "")
      .trim();
    return { raw, text, depth, kind: depth > 0 ? "quoted" : "own" };
  });
  const texts = lines.map(({ text }) => text);
  const depthFrom = (at: number): number => lines.slice(at, at + 8).find(({ text }) => text)?.depth ?? 0;

  let isBelowHeading = false;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] as Line;
    const length = headingLength(texts, at, (next) => depthFrom(next) > line.depth);
    if (length === 0) {
      if (isBelowHeading) line.kind = "quoted";
      continue;
    }
    for (const each of lines.slice(at, at + length)) each.kind = "heading";
    at += length - 1;
    // Outlook and others put no marks on what they quote. All that follows their heading is then the quote.
    const next = lines.slice(at + 1, at + 9).findIndex(({ text }) => text) + at + 1;
    const goesOn = headingLength(texts, next, (after) => depthFrom(after) > 0) > 0;
    if (line.depth === 0 && depthFrom(next) === 0 && !goesOn) isBelowHeading = true;
  }
  return lines;
}

/**
 * Reduces a text to its letters and digits, which survive a mail client's wrapping and formatting. Clients add and
 * rewrite the addresses of links and the names of images, so those are left out when they stand in brackets.
 */
export function lettersOf(text: string): string {
  return text
    .replace(/[<[(](?:https?:|mailto:|tel:|cid:|image: )[^<>[\]()]*[>\])]/gi, "")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "");
}
