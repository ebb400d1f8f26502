// Finds the rows that hold a phrase. They are the rows that a query sees, under the paths that it takes.
import type { Json } from "../../core/json.ts";
import { charBoundary, clip } from "../../core/text.ts";
import { unescaped } from "../../text/escapes.ts";
import { rootOf } from "../../text/stems.ts";
import { plainly } from "../../text/words.ts";
import { amountsIn } from "../table/amounts.ts";
import { type Column, narrowed } from "../table/columns.ts";
import { compareMoments, datesIn, type Moment } from "../table/dates.ts";
import type { Document, Structured } from "../table/document.ts";
import { linesOf, recordAround } from "../table/lines.ts";
import { MAX_ROW_CHARS, rowsOf } from "../table/rows.ts";
import { type Scalar, scalarsOf } from "../table/tree.ts";

const EXCERPT_CHARS = 240;
const MAX_PATH_CHARS = 200;
/** Long text is first tested in stretches of this many excerpts, most of which hold no match. */
const STRETCH = 32;

export interface Match {
  /** A JMESPath, or a line number. */
  where: string;
  text: string;
  /** Whether it holds the search only in other forms or another order. */
  isLoose?: boolean;
}

/** Space may come or go beside JSON's punctuation, as in `"a": 1` and `"a":1`, but not inside a word or number. */
const searchable = (text: string): string =>
  plainly(unescaped(text)).replace(/ (?=[,:[\]{}"])|(?<=[,:[\]{}"]) /g, "");

/** A test of whether a cell is the amount or date that `search` is, however each is written. */
function sameValue(search: string, columns: Column | undefined): ((cell: Scalar) => boolean) | undefined {
  const sizesOf = (cell: Scalar): number[] =>
    narrowed(amountsIn(cell), columns).map(({ value }) => Math.abs(Number(value.decimal)));
  const datesOf = (cell: Scalar): Moment[] => narrowed(datesIn(cell), columns).map(({ value }) => value);
  const [sizes, dates] = [
    amountsIn(search).map(({ value }) => Math.abs(Number(value.decimal))),
    datesOf(search),
  ];
  if (sizes.length > 0) return (cell) => sizesOf(cell).some((size) => sizes.includes(size));
  if (dates.length === 0) return undefined;
  return (cell) => datesOf(cell).some((own) => dates.some((date) => compareMoments(own, date) === 0));
}

type Test = (text: string, row?: Json) => boolean;

/** Long text is searched in overlapping windows, since the searchable form has other offsets than the text. */
function* excerpts(text: string, test: Test): Generator<string> {
  const cut = (from: number, to: number): string =>
    text.slice(charBoundary(text, Math.max(0, from)), charBoundary(text, to));
  for (let at = 0; at < text.length; at += EXCERPT_CHARS) {
    if (at % (EXCERPT_CHARS * STRETCH) === 0 && !test(cut(at, at + EXCERPT_CHARS * (STRETCH + 1)))) {
      at += EXCERPT_CHARS * (STRETCH - 1);
      continue;
    }
    // A match that lies wholly in the second half belongs to the next window.
    const [middle, end] = [at + EXCERPT_CHARS, at + EXCERPT_CHARS * 2];
    if (test(cut(at, middle)) || (test(cut(at, end)) && !test(cut(middle, end))))
      yield `…${cut(at - EXCERPT_CHARS / 2, end)}…`;
  }
}

function* inRows(document: Structured, test: Test, withNames: boolean): Generator<Match> {
  for (const { path: where, text, value: row } of rowsOf(document)) {
    if (text.length > MAX_ROW_CHARS && typeof row === "string") {
      for (const excerpt of excerpts(text, test)) yield { where, text: excerpt };
      continue;
    }
    // A row may be filed under the very id that is sought. A column's name is in every row, so it finds none.
    const key = where.endsWith("]") ? "" : where.slice(where.lastIndexOf(".") + 1);
    if (test(withNames ? `${key} ${text}` : scalarsOf(row).join(" | "), row)) yield { where, text };
  }
}

/** The record of each matching line, or else the line with the one before and the one after where they are short. */
function* inLines(text: string, test: Test, byRecord: boolean): Generator<Match> {
  const short = (label: string, line = ""): string =>
    line.trim() && line.length <= EXCERPT_CHARS ? `\n  ${label}: ${line.trim()}` : "";
  let shownTo = 0;
  let above = "";
  for (const line of linesOf(text)) {
    const where = `line ${line.number}`;
    const own = text.slice(line.start, line.end);
    if (own.length > MAX_ROW_CHARS) for (const excerpt of excerpts(own, test)) yield { where, text: excerpt };
    else if (line.start >= shownTo && test(own)) {
      const record = byRecord ? recordAround(text, line) : undefined;
      const below = text.slice(line.end, line.end + EXCERPT_CHARS + 3).split(/\r\n?|\n/)[1];
      shownTo = record?.end ?? 0;
      yield {
        where,
        text: record
          ? text.slice(record.start, record.end).trimEnd()
          : own.trimEnd() + short("above", above) + short("below", below),
      };
    }
    above = own;
  }
}

/**
 * Each row or line that holds `search`, in order. Only if there is none, those that hold the same amount or date,
 * or each of its words in any form. Last of all the text is searched as it was written, with its tags and commas.
 */
export function* matches(document: Document, written: string, search: string): Generator<Match> {
  const phrase = searchable(search);
  const exact: Test = (text) => searchable(text).includes(phrase);
  const words = plainly(unescaped(search))
    .split(/[\s"',:=]+/)
    .filter(Boolean)
    // A root is sought inside words too, where one of three letters would be found by chance.
    .map((word) => (word.length > 4 ? rootOf(word) : word));
  const isSame = sameValue(search, document.format === "text" ? undefined : document.columns);
  const loose: Test = (text, row) => {
    if (isSame) return (row === undefined ? text.split(/[\s;|]+/) : scalarsOf(row)).some(isSame);
    const plain = searchable(text);
    return words.length > 0 && words.every((word) => plain.includes(word));
  };
  const withNames = document.format === "json" || document.format === "xml" || /[:=]/.test(search);
  // The words may be on several lines of one record, so the record is found by the longest and then tested whole.
  const longest = words.reduce((a, b) => (b.length > a.length ? b : a), "");
  const anchor: Test = isSame ? loose : (text) => searchable(text).includes(longest);
  const attempts =
    document.format === "text"
      ? [
          inLines(document.text, exact, true),
          inLines(document.text, anchor, true).filter(({ text }) => loose(text)),
        ]
      : [inRows(document, exact, withNames), inRows(document, loose, withNames)];
  if (document.format !== "text" || document.text !== written) attempts.push(inLines(written, exact, false));

  for (const attempt of attempts) {
    const isLoose = attempt === attempts[1];
    let hasFound = false;
    for (const { where, text } of attempt) {
      hasFound = true;
      yield { where: clip(where, MAX_PATH_CHARS), text: text.toWellFormed(), isLoose };
    }
    if (hasFound) return;
  }
}
