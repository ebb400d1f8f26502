// Counts the pages of a PDF, which says what it costs before any model reads it. Its objects are read in the order that
// they stand, and not through its index, since readers also open a file whose index is wrong. An editor appends what it
// changes, so a later object replaces an earlier. A damaged file that passes here is left out when the API refuses it.
import { Rejection } from "../../core/errors.ts";

const MAX_PAGES = 40;
/** A few crafted kilobytes can unpack to more than a Worker's memory. */
const MAX_UNPACKED_BYTES = 16_000_000;
const MAX_PACKED = 100_000;

interface Entry {
  /** A trailer has none. */
  number?: number;
  /** Its text, without its stream. */
  text: string;
  stream?: Uint8Array;
}

/** Refuses a PDF that the model's API would, since one such file would fail the whole request. */
export async function pagesOf(bytes: Uint8Array): Promise<number> {
  const entries = [...entriesIn(bytes)];
  const trailers = entries.filter(({ number, text }) => number === undefined || hasType(text, "XRef"));
  if (trailers.some(({ text }) => /\/Encrypt\s*[\d<]/.test(text)))
    throw new Rejection(
      422,
      "This PDF is locked or protected. Print it to a new PDF, and send that.",
      "file",
    );

  const objects = await objectsOf(entries).catch(() => new Map<number | undefined, string>());
  const follow = (text = "", name: string): string | undefined => {
    const [value, isReference] = fieldOf(text, name);
    return isReference ? objects.get(Number(value)) : value;
  };
  const root = trailers.map(({ text }) => follow(text, "Root")).findLast(Boolean);
  // Readers open a file that has lost its list of pages by looking for the pages themselves.
  const pages =
    Number.parseInt(follow(follow(root, "Pages"), "Count") ?? "", 10) ||
    [...objects.values()].filter((text) => hasType(text, "Page")).length;
  if (pages < 1) throw new Rejection(422, "This PDF is damaged, and cannot be opened.", "file");
  if (pages > MAX_PAGES)
    throw new Rejection(413, `This PDF has ${pages} pages, and may have ${MAX_PAGES} at most.`, "file");
  return pages;
}

const latin1 = (bytes: Uint8Array): string => new TextDecoder("latin1").decode(bytes);
const hasType = (text: string, type: string): boolean => new RegExp(`/Type\\s*/${type}\\b`).test(text);

/** A whole number, and whether it stands for the object of that number. */
function fieldOf(text: string, name: string): [value: string | undefined, isReference: boolean] {
  const [, value, reference] = new RegExp(`/${name}\\s+(\\d+)(\\s+\\d+\\s+R)?`).exec(text) ?? [];
  return [value, reference !== undefined];
}

/** It only moves forward, so any file takes time in proportion to its size. */
function* entriesIn(bytes: Uint8Array): Generator<Entry> {
  const file = latin1(bytes);
  const marks = /(?<!\d)(\d{1,10})\s+\d{1,5}\s*obj|^[ \t]*trailer|>>\s*(stream *\r?\n?)/gm;
  for (let mark = marks.exec(file); mark; ) {
    const [number, from] = [mark[1] ? Number(mark[1]) : undefined, marks.lastIndex];
    mark = marks.exec(file);
    const text = file.slice(from, mark?.index);
    if (!mark?.[2]) {
      yield { number, text };
      continue;
    }
    // A stream may hold anything, even another PDF. Its stated length may be wrong, or be a reference.
    const start = marks.lastIndex;
    const stated = start + Number(fieldOf(text, "Length")[0] ?? 0);
    const end = file.indexOf(
      "endstream",
      file.slice(stated, stated + 20).includes("endstream") ? stated : start,
    );
    marks.lastIndex = end < 0 ? file.length : end;
    yield { number, text, stream: bytes.subarray(start, marks.lastIndex) };
    mark = marks.exec(file);
  }
}

/** The newest object of each number. An object stream lists the numbers and offsets of those that it holds. */
async function objectsOf(entries: Entry[]): Promise<Map<number | undefined, string>> {
  const { inflateSync } = await import("node:zlib");
  const objects = new Map<number | undefined, string>();
  let leftBytes = MAX_UNPACKED_BYTES;
  for (const { number, text, stream } of entries) {
    objects.set(number, text);
    if (!stream || !hasType(text, "ObjStm")) continue;
    const packed = latin1(
      text.includes("/Filter") ? inflateSync(stream, { maxOutputLength: leftBytes }) : stream,
    );
    leftBytes -= packed.length;
    const first = Number(fieldOf(text, "First")[0]);
    let end = packed.length;
    for (const [, inner, offset] of [
      ...packed
        .slice(0, first)
        .matchAll(/(\d{1,10})\s{1,9}(\d{1,10})/g)
        .take(MAX_PACKED),
    ].reverse()) {
      const start = Math.min(first + Number(offset), end);
      objects.set(Number(inner), packed.slice(start, end));
      end = start;
    }
  }
  return objects;
}
