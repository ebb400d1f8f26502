// Finds what holds a phrase, and quotes it: a line of text or CSV as it was written, or a row of JSON under its path.
import type { Json } from "../../core/json.ts";
import { charBoundary, clip } from "../../core/text.ts";
import { unescaped } from "../../text/escapes.ts";
import { rootOf } from "../../text/stems.ts";
import { plainly } from "../../text/words.ts";
import { amountsIn } from "../table/amounts.ts";
import { type Column, narrowed, survey } from "../table/columns.ts";
import { compareMoments, datesIn } from "../table/dates.ts";
import { type Document, readDocument, type Structured } from "../table/document.ts";
import { type Grid, textOf } from "../table/grid.ts";
import { asWritten } from "../table/json.ts";
import { linesOf, recordAround } from "../table/lines.ts";
import {
  entriesOf,
  isList,
  isMap,
  isScalar,
  itemsOf,
  Large,
  pathTo,
  type Scalar,
  scalarsOf,
  type Tree,
} from "../table/tree.ts";

/** A larger row is taken apart, and a longer line is shown in excerpts. */
const MAX_ROW_CHARS = 2_000;
const EXCERPT_CHARS = 240;
const MAX_FIELDS_TOGETHER = 100;
const MAX_PATH_CHARS = 200;
/** Long text is first tested in stretches of this many excerpts, most of which hold no match. */
const STRETCH = 32;

export interface Match {
  /** A JMESPath, or a line number. */
  where: string;
  text: string;
  /** The header that the line stands under. */
  header?: string;
  /** Whether it holds the search only in other forms or another order. */
  isLoose?: boolean;
}

interface Test {
  holds(text: string, cells?: () => Scalar[]): boolean;
  /** For a record of several lines, a test that one of its lines must pass. */
  anchor?(line: string): boolean;
  /** How long a match may be. */
  chars: number;
}

/** Space may come or go beside JSON's punctuation, as in `"a": 1` and `"a":1`, but not inside a word or number. */
const searchable = (text: string): string =>
  plainly(unescaped(text)).replace(/ (?=[,:[\]{}"])|(?<=[,:[\]{}"]) /g, "");

/** Long text is searched in overlapping windows, since the searchable form has other offsets than the text. */
function* excerpts(text: string, { holds, chars }: Test): Generator<string> {
  const step = Math.max(EXCERPT_CHARS, chars);
  const cut = (from: number, to: number): string =>
    text.slice(charBoundary(text, Math.max(0, from)), charBoundary(text, to));
  for (let at = 0; at < text.length; at += step) {
    if (at % (step * STRETCH) === 0 && !holds(cut(at, at + step * (STRETCH + 1)))) {
      at += step * (STRETCH - 1);
      continue;
    }
    // A match that lies wholly in the second half belongs to the next window.
    const [middle, end] = [at + step, at + step * 2];
    if (holds(cut(at, middle)) || (holds(cut(at, end)) && !holds(cut(middle, end))))
      yield `…${cut(at - EXCERPT_CHARS / 2, end)}…`;
  }
}

/** The record of each matching line, or else the line with the one before and the one after where they are short. */
function* inLines(text: string, test: Test): Generator<Match> {
  const short = (label: string, line = ""): string =>
    line.trim() && line.length <= EXCERPT_CHARS ? `\n  ${label}: ${line.trim()}` : "";
  let shownTo = 0;
  let above = "";
  for (const line of linesOf(text)) {
    const where = `line ${line.number}`;
    const own = text.slice(line.start, line.end);
    if (own.length > MAX_ROW_CHARS) for (const excerpt of excerpts(own, test)) yield { where, text: excerpt };
    else if (line.start >= shownTo && (test.anchor ?? test.holds)(own)) {
      const record = recordAround(text, line);
      const below = text.slice(line.end, line.end + EXCERPT_CHARS + 3).split(/\r\n?|\n/)[1];
      const shown = record ? text.slice(record.start, record.end).trimEnd() : own.trimEnd();
      shownTo = record?.end ?? 0;
      if (test.holds(shown))
        yield { where, text: record ? shown : shown + short("above", above) + short("below", below) };
    }
    above = own;
  }
}

function* inGrid(grid: Grid, test: Test): Generator<Match> {
  const header = grid.header && `line ${grid.header.number}: ${clip(grid.header.text, MAX_ROW_CHARS)}`;
  for (const entry of grid.entries()) {
    const { number, cells } = entry.line;
    const [where, text] = [`line ${number}`, textOf(entry)];
    if (text.length > MAX_ROW_CHARS)
      for (const excerpt of excerpts(text, test)) yield { where, text: excerpt, header };
    // A quote inside a cell is written twice.
    else if (test.holds(text, () => cells) || (text.includes('""') && test.holds(cells.join())))
      yield { where, text, header };
  }
}

/** The outermost parts of a tree that are small enough to show. A large record's short fields stay together. */
function* rowsIn(tree: Tree, path: string, mayBeRow: boolean): Generator<[path: string, row: Json]> {
  if (
    isScalar(tree) ||
    (mayBeRow && !(tree instanceof Large) && JSON.stringify(tree).length <= MAX_ROW_CHARS)
  ) {
    yield [path, tree];
    return;
  }
  const isRecord = !isList(tree) && !isMap(tree);
  const short: [string, Json][] = [];
  for (const [key, child] of entriesOf(tree)) {
    const isPlain = isScalar(child) || "rawJSON" in child;
    // A record's list of objects is a table, however small, and each of those is a row.
    const isTable = isRecord && isList(child) && !itemsOf(child).every(isScalar);
    if (
      isRecord &&
      isPlain &&
      String(scalarsOf(child)).length <= EXCERPT_CHARS &&
      short.length < MAX_FIELDS_TOGETHER
    )
      short.push([String(key), child as Json]);
    else yield* rowsIn(child, pathTo(path, key), !isTable);
  }
  if (short.length > 0) yield [path, Object.fromEntries(short)];
}

export function* rowsOf({ root, outside }: Structured): Generator<[path: string, row: Json]> {
  yield* rowsIn(root, "", false);
  yield* rowsIn(outside, "outside", false);
}

function* inDocument(document: Document, test: Test): Generator<Match> {
  if (document.format === "text") yield* inLines(document.text, test);
  else if (document.grid) yield* inGrid(document.grid, test);
  else {
    for (const [path, row] of rowsOf(document)) {
      const text = typeof row === "string" ? row : JSON.stringify(row);
      // A row may be filed under the very id that is sought.
      const key = path.endsWith("]") ? "" : path.slice(path.lastIndexOf(".") + 1);
      if (text.length <= MAX_ROW_CHARS) {
        if (test.holds(`${key} ${text}`, () => scalarsOf(row))) yield { where: path || "@", text };
        continue;
      }
      // A long string is a document of its own.
      for (const match of inDocument(readDocument(text, asWritten), test))
        yield {
          ...match,
          where: `${path}${/^\[/.test(match.where) ? "" : match.where.startsWith("line ") ? ", " : "."}${match.where}`,
        };
    }
  }
}

/** A test for the same amount or date in another spelling, or else for each word in any form. */
function looseTest(search: string, document: Document): Test {
  const sizesOf = (cell: Scalar, columns?: Column): number[] =>
    narrowed(amountsIn(cell), columns).map(({ value }) => Math.abs(Number(value.decimal)));
  const [sizes, dates] = [sizesOf(search), datesIn(search)];
  if (sizes.length + dates.length > 0) {
    const columns = document.format === "text" ? undefined : survey(document.root);
    const isSame = (cell: Scalar): boolean =>
      sizesOf(cell, columns).some((size) => sizes.includes(size)) ||
      narrowed(datesIn(cell), columns).some((own) =>
        narrowed(dates, columns).some(({ value }) => compareMoments(own.value, value) === 0),
      );
    return {
      holds: (text, cells) => (cells?.() ?? text.split(/[\s;|]+/)).some(isSame),
      chars: search.length,
    };
  }
  const words = plainly(unescaped(search))
    .split(/[\s"',:=]+/)
    .filter(Boolean)
    // A root is sought inside words too, where one of three letters would be found by chance.
    .map((word) => (word.length > 4 ? rootOf(word) : word));
  const longest = words.reduce((a, b) => (b.length > a.length ? b : a), "");
  const holds = (text: string): boolean => {
    const plain = searchable(text);
    return words.length > 0 && words.every((word) => plain.includes(word));
  };
  return { holds, anchor: (line) => searchable(line).includes(longest), chars: search.length };
}

/**
 * Each row or line that holds `search`, in order. If there is none, the text is searched as it was written, with its
 * header and its tags. Last of all come those that hold the same amount or date, or each of the words in any form.
 */
export function* matches(written: string, document: Document, search: string): Generator<Match> {
  const phrase = searchable(search);
  const exact: Test = { holds: (text) => searchable(text).includes(phrase), chars: search.length };
  const attempts = [
    () => inDocument(document, exact),
    () => inLines(written, exact),
    () => inDocument(document, looseTest(search, document)).map((match) => ({ ...match, isLoose: true })),
  ];
  for (const attempt of attempts) {
    let hasFound = false;
    for (const match of attempt()) {
      hasFound = true;
      yield { ...match, where: clip(match.where, MAX_PATH_CHARS), text: match.text.toWellFormed() };
    }
    if (hasFound) return;
  }
}
