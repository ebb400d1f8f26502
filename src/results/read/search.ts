// Finds the rows that hold a phrase. They are the rows that a query sees, under the paths that it takes.
import type { Json } from "../../core/json.ts";
import { charBoundary, clip } from "../../core/text.ts";
import { amountsIn } from "../table/amounts.ts";
import { compareMoments, datesIn } from "../table/dates.ts";
import type { Document, Structured } from "../table/document.ts";
import { linesOf, recordAround } from "../table/lines.ts";
import {
  entriesOf,
  isList,
  isMap,
  isScalar,
  Large,
  pathTo,
  type Scalar,
  scalarsOf,
  type Tree,
} from "../table/tree.ts";
import { plainly, rootOf, unescaped } from "../words.ts";

/** A larger row or line is shown as excerpts around the matches. */
const MAX_ROW_CHARS = 2_000;
const EXCERPT_CHARS = 240;
const MAX_PATH_CHARS = 200;
const MAX_FIELDS_TOGETHER = 100;

export interface Match {
  /** A JMESPath, or a line number. */
  where: string;
  text: string;
  /** Whether it holds the search only in other forms or another order. */
  isLoose?: boolean;
}

/** A row, or one long value. */
export interface Passage {
  where: string;
  text: string;
  row: Json;
}

/** The outermost parts of a tree that are small enough to show. A large record's short fields stay together. */
function* rowsIn(tree: Tree, path: string, isRow: boolean): Generator<Passage> {
  const text =
    typeof tree === "string"
      ? tree
      : isScalar(tree) || (isRow && !(tree instanceof Large))
        ? JSON.stringify(tree)
        : undefined;
  if (text !== undefined && (isScalar(tree) || text.length <= MAX_ROW_CHARS)) {
    yield { where: path || "@", text, row: tree as Json };
    return;
  }
  const isTable = isList(tree) || isMap(tree);
  const short: [string, Json][] = [];
  for (const [key, child] of entriesOf(tree)) {
    const isShort = !isTable && isScalar(child) && String(child).length <= EXCERPT_CHARS;
    if (isShort && short.length < MAX_FIELDS_TOGETHER) short.push([String(key), child]);
    else
      yield* rowsIn(
        child,
        pathTo(path, key),
        !(isList(child) && !isTable && entriesOf(child).some(([, item]) => !isScalar(item))),
      );
  }
  if (short.length > 0)
    yield {
      where: path || "@",
      text: JSON.stringify(Object.fromEntries(short)),
      row: Object.fromEntries(short),
    };
}

export function* rowsOf({ root, outside }: Structured): Generator<Passage> {
  yield* rowsIn(root, "", false);
  yield* rowsIn(outside, "outside", false);
}

/** Space may come or go beside JSON's punctuation, as in `"a": 1` and `"a":1`, but not inside a word or number. */
const searchable = (text: string): string =>
  plainly(unescaped(text)).replace(/ (?=[,:[\]{}"])|(?<=[,:[\]{}"]) /g, "");

/** A test of whether a cell is the amount or date that `search` is, however each is written. */
function sameValue(search: string): ((cell: Scalar) => boolean) | undefined {
  const sizes = amountsIn(search).map(({ value }) => Math.abs(Number(value.decimal)));
  if (sizes.length > 0)
    return (cell) => amountsIn(cell).some(({ value }) => sizes.includes(Math.abs(Number(value.decimal))));
  const dates = datesIn(search);
  if (dates.length === 0) return undefined;
  return (cell) =>
    datesIn(cell).some((own) => dates.some(({ value }) => compareMoments(own.value, value) === 0));
}

type Test = (text: string, row?: Json) => boolean;

/** Long text is searched in overlapping windows, since the searchable form has other offsets than the text. */
function* excerpts(text: string, test: Test): Generator<string> {
  const cut = (from: number, to: number): string =>
    text.slice(charBoundary(text, Math.max(0, from)), charBoundary(text, to));
  for (let at = 0; at < text.length; at += EXCERPT_CHARS) {
    if (at % (EXCERPT_CHARS * 32) === 0 && !test(cut(at, at + EXCERPT_CHARS * 34))) at += EXCERPT_CHARS * 31;
    else {
      // A match that lies wholly in the second half belongs to the next window.
      const [middle, end] = [at + EXCERPT_CHARS, at + EXCERPT_CHARS * 2];
      if (test(cut(at, middle)) || (test(cut(at, end)) && !test(cut(middle, end))))
        yield `…${cut(at - EXCERPT_CHARS / 2, end)}…`;
    }
  }
}

function* inRows(document: Structured, test: Test, withNames: boolean): Generator<Match> {
  for (const { where, text, row } of rowsOf(document)) {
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
  const words = unescaped(search)
    .toLowerCase()
    .split(/[\s"',:=]+/)
    .filter(Boolean)
    .map((word) => plainly(rootOf(word)));
  const isSame = sameValue(search);
  const loose: Test = (text, row) => {
    if (isSame) return (row === undefined ? text.split(/[\s;|]+/) : scalarsOf(row)).some(isSame);
    const plain = searchable(text);
    return words.length > 0 && words.every((word) => plain.includes(word));
  };
  const withNames = document.format === "json" || document.format === "xml" || /[:=]/.test(search);
  const attempts: [isLoose: boolean, () => IteratorObject<Match>][] = [];
  if (document.format === "text") {
    const longest = words.reduce((a, b) => (b.length > a.length ? b : a), "");
    const near = (): IteratorObject<Match> =>
      isSame
        ? inLines(document.text, loose, true)
        : inLines(document.text, (text) => searchable(text).includes(longest), true).filter(({ text }) =>
            loose(text),
          );
    attempts.push([false, () => inLines(document.text, exact, true)], [true, near]);
  } else
    attempts.push(
      [false, () => inRows(document, exact, withNames)],
      [true, () => inRows(document, loose, withNames)],
    );
  if (document.format !== "text" || document.text !== written)
    attempts.push([false, () => inLines(written, exact, false)]);

  for (const [isLoose, attempt] of attempts) {
    let hasFound = false;
    for (const { where, text } of attempt()) {
      hasFound = true;
      yield { where: clip(where, MAX_PATH_CHARS), text: text.toWellFormed(), isLoose };
    }
    if (hasFound) return;
  }
}
