import { isFields, type Json } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import { type Document, readDocument } from "../table/document.ts";
import { type Grid, textOf, USUAL_ROWS } from "../table/grid.ts";
import {
  type Entry,
  entriesOf,
  isList,
  isMap,
  itemsOf,
  MIN_TABLE_ROWS,
  pathTo,
  type Tree,
} from "../table/tree.ts";
import type { Outline } from "./detail.ts";
import { outlineRows, type Row } from "./rows.ts";
import { charsOf, keyText, rankOf, sketch } from "./sketch.ts";
import { outlineText } from "./text.ts";

/** A value up to this size is shown, not described. */
const SMALL_CHARS = 400;
/** A short list of items up to this size is still a table. */
const ROW_CHARS = 1_000;
const MAX_OUTLINES = 48;
const NOTE_CHARS = 240;

/** A record shows its plain values, then its largest parts, and names the fields that it has no room for. */
function outlineRecord(tree: Tree, about: string, room: { outlines: number }): Outline {
  const fields = [...entriesOf(tree)];
  const ranked = fields.toSorted((a, b) => rankOf(a) - rankOf(b));
  const isLarge = ([, value]: Entry): boolean => charsOf(value) > SMALL_CHARS;
  const large = fields.filter(isLarge).sort((a, b) => charsOf(b[1]) - charsOf(a[1]));
  const outlines = new Map(large.map((field) => [field, outlineTree(field[1], about, room)]));

  return (detail) => {
    const chosen = new Set([
      ...ranked.filter((field, at) => at < detail.fields || (rankOf(field) === 0 && at < detail.namedFields)),
      ...large.slice(0, detail.fields / 2),
    ]);
    const shown = fields
      .filter((field) => chosen.has(field))
      .map((field): [string, Json] => [
        keyText(field[0]),
        outlines.get(field)?.(detail) ?? sketch(field[1], detail, [], detail.depth - 1),
      ]);
    const others = fields.filter((field) => !chosen.has(field)).map(([key]) => keyText(key));
    if (others.length > 0)
      shown.push(["…", `${others.length} more: ${clip(others.join(), detail.nameChars)}`]);
    return isList(tree) ? shown.map(([, value]) => value) : Object.fromEntries(shown);
  };
}

export function outlineTree(tree: Tree, about: string, room = { outlines: MAX_OUTLINES }): Outline {
  if (charsOf(tree) <= SMALL_CHARS || room.outlines-- <= 0) return (detail) => sketch(tree, detail);
  if (typeof tree === "string") {
    const inner = outlineOf(readDocument(tree), about, room);
    return (detail) => ({ string_chars: tree.length, holds: inner(detail) });
  }
  const opening = [...itemsOf(tree).take(MIN_TABLE_ROWS)];
  const isTable = isList(tree)
    ? opening.length === MIN_TABLE_ROWS || opening.every((item) => charsOf(item) <= ROW_CHARS)
    : isMap(tree);
  if (!isTable) return outlineRecord(tree, about, room);
  const rows = (): IteratorObject<Row> =>
    entriesOf(tree).map(([key, value]) =>
      typeof key === "number" ? { label: pathTo("", key), value } : { label: keyText(key), key, value },
    );
  return outlineRows(rows, about);
}

function outlineGrid(grid: Grid, about: string): Outline {
  const rows = (): IteratorObject<Row> =>
    grid
      .entries()
      .filter(({ role }) => USUAL_ROWS.includes(role))
      .map((entry) => ({
        label: `line ${entry.line.number}`,
        value: grid.rowOf(entry),
        text: textOf(entry),
      }));
  const table = outlineRows(rows, about, grid.names);
  const [doubtful, outside] = [grid.quote("doubtful"), grid.quote("aside", "stray")];
  return (detail) => ({
    ...(table(detail) as object),
    ...(doubtful && { may_not_be_rows: clip(doubtful, detail.nameChars) }),
    ...(outside && { outside: `Not rows: ${clip(outside, detail.nameChars)}` }),
  });
}

/** A result, read once, that can be told at any level of detail. */
export function outlineOf(document: Document, about: string, room = { outlines: MAX_OUTLINES }): Outline {
  if (document.format === "text") return outlineText(document.text, about);
  const { text, root, grid, outside, flaw } = document;
  const around = isFields(outside) && !grid ? outlineTree(outside, about, room) : undefined;
  // The rows of a torn table cannot be counted, but its lines can still be shown.
  const outline = flaw
    ? outlineText(text, about)
    : grid
      ? outlineGrid(grid, about)
      : outlineTree(root, about, room);
  if (!flaw && !around) return outline;
  return (detail) => {
    const told = outline(detail);
    return {
      ...(flaw && { problem: clip(flaw, NOTE_CHARS) }),
      ...(isFields(told) ? told : { result: told }),
      ...(around && { outside: around(detail) }),
    };
  };
}
