// JSON and NDJSON. The scanner only finds where the members of a large container end, and JSON.parse reads
// each of them. Malformed input throws a SyntaxError where it is met.
import type { Json } from "../../core/json.ts";
import { type Entry, Large, PARSED_CHARS, type Tree } from "./tree.ts";

/** Deeper nesting would overflow the stack of whatever walks the tree. */
export const MAX_DEPTH = 64;
/** A longer string keeps its escapes, since undoing them would need a second copy of it. */
const MAX_DECODED_CHARS = 8_000_000;
const SCALAR = /[\w.+-]+/y;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

function malformed(at: number): never {
  throw new SyntaxError(`Malformed JSON near character ${at}`);
}

function skipSpace(text: string, from: number): number {
  let at = from;
  while (text.charCodeAt(at) <= 0x20) at++;
  return at;
}

/** A text of JSON, and how its values are parsed. */
interface Scan {
  text: string;
  parse: Parse;
  /** Where each large container ends, by its start. The first pass finds them all, so none is scanned for its end again. */
  ends: Map<number, number>;
}

function valueEnd({ text, ends }: Scan, start: number): number {
  SCALAR.lastIndex = start;
  const known = SCALAR.test(text) ? SCALAR.lastIndex : ends.get(start);
  if (known) return known;
  const opened: number[] = [];
  for (let at = start; at < text.length && opened.length <= MAX_DEPTH; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      for (at++; at < text.length && text.charCodeAt(at) !== QUOTE; at++) {
        if (text.charCodeAt(at) === BACKSLASH) at++;
      }
    } else if (code === 0x5b || code === 0x7b) opened.push(at);
    else if (code === 0x5d || code === 0x7d) {
      const from = opened.pop() ?? at;
      if (at - from > PARSED_CHARS) ends.set(from, at + 1);
    }
    if (opened.length === 0 && at < text.length) return at + 1;
  }
  return malformed(start);
}

/** A number, unless that would change its digits: a long id is kept as a string. */
export function exactNumber(source: string): number | string {
  const value = Number(source);
  const changed = !Number.isFinite(value) || (!Number.isSafeInteger(value) && /^-?\d+$/.test(source));
  return changed ? source : value;
}

export type Parse = (source: string) => Json;

/** Parsing with a reviver is slow, so it is done only where `odd` finds a number that needs it. */
const parser =
  (odd: RegExp, numberOf: (source: string) => unknown): Parse =>
  (source) =>
    odd.test(source)
      ? JSON.parse(source, (_, value, context?: { source: string }) =>
          typeof value === "number" && context ? numberOf(context.source) : value,
        )
      : JSON.parse(source);

const byValue = parser(/\d{16}|\d[eE]\+?\d{3}/, exactNumber);
const { rawJSON } = JSON as unknown as { rawJSON(source: string): unknown };
/** For a search, which quotes: 10.50 is written out again as 10.50. */
export const asWritten = parser(/\d{16}|\d[eE]|\.\d*0\b|\.0{6}/, (source) =>
  String(Number(source)) === source ? Number(source) : rawJSON(source),
);

/** The members between two offsets. Those of NDJSON have no commas between them. */
function* members(scan: Scan, from: number, to: number, opener: string): Generator<Entry> {
  const { text } = scan;
  let at = skipSpace(text, from);
  const pass = (mark: string): void => {
    at = text[at] === mark ? skipSpace(text, at + 1) : malformed(at);
  };
  const next = (): Tree => {
    const [start, end] = [at, valueEnd(scan, at)];
    at = skipSpace(text, end);
    return valueAt(scan, start, end);
  };
  for (let index = 0; at < to; index++) {
    if (index > 0 && opener) pass(",");
    if (opener === "{") {
      const key = text[at] === '"' ? (next() as string) : malformed(at);
      pass(":");
      yield [key, next()];
    } else yield [index, opener || "[{".includes(text.charAt(at)) ? next() : malformed(at)];
  }
}

function valueAt(scan: Scan, start: number, end: number): Tree {
  const { text, parse } = scan;
  const opener = text.charAt(start);
  if (end - start > PARSED_CHARS && "[{".includes(opener))
    return new Large(opener === "[", () => members(scan, start + 1, end - 1, opener));
  if (end - start > MAX_DECODED_CHARS && opener === '"') return text.slice(start + 1, end - 1);
  return parse(text.slice(start, end));
}

/** One value, or a sequence of objects or arrays, which reads as a list. */
export function readJson(text: string, parse = byValue): Tree {
  const start = skipSpace(text, 0);
  const scan: Scan = { text, parse, ends: new Map() };
  const end = valueEnd(scan, start);
  if (skipSpace(text, end) >= text.length) return valueAt(scan, start, end);
  return new Large(true, () => members(scan, start, text.length, ""));
}
