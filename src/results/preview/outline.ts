import { isFields, type Json } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import type { Column } from "../table/columns.ts";
import { readDocument, type Structured } from "../table/document.ts";
import {
  type Entry,
  entriesOf,
  isList,
  isScalar,
  itemsOf,
  Large,
  MIN_TABLE_ROWS,
  PARSED_CHARS,
  type Tree,
} from "../table/tree.ts";
import type { Outline } from "./detail.ts";
import { outlineRows } from "./rows.ts";
import { keyText, sketch } from "./sketch.ts";
import { outlineText } from "./text.ts";

/** A value up to this size is shown, not described. */
const SMALL_CHARS = 400;
/** A short list of items up to this size is still a table. */
const ROW_CHARS = 1_000;
const MAX_OUTLINES = 48;
const NOTE_CHARS = 240;

function charsOf(tree: Tree): number {
  return tree instanceof Large
    ? PARSED_CHARS
    : typeof tree === "string"
      ? tree.length
      : JSON.stringify(tree).length;
}

class Outliner {
  readonly #about: string;
  readonly #sure: { count: boolean; totals: boolean };
  #room = MAX_OUTLINES;

  constructor({ flaw, doubt }: Structured, about: string) {
    this.#about = about;
    this.#sure = { count: !flaw, totals: !flaw && !doubt };
  }

  /** `isRows` says that a list is the document's rows, however short it is. */
  outline(tree: Tree, column: Column | undefined, isRows = false): Outline {
    if ((charsOf(tree) <= SMALL_CHARS && !isRows) || this.#room-- <= 0)
      return (detail) => sketch(tree, detail);
    if (typeof tree === "string") {
      const inner = outlineText(tree, this.#about);
      return (detail) => ({ string_chars: tree.length, holds: inner(detail) });
    }
    if (isScalar(tree) || !column) return (detail) => sketch(tree, detail);
    const opening = [...itemsOf(tree).take(MIN_TABLE_ROWS)];
    const isTable =
      isRows || opening.length === MIN_TABLE_ROWS || opening.every((item) => charsOf(item) <= ROW_CHARS);
    return column.item && (isList(tree) ? isTable : column.seen.records === 0)
      ? outlineRows(tree, column.item, this.#about, this.#sure)
      : this.#record(tree, column);
  }

  /** The first fields, and the largest wherever they stand, each described in its own right. */
  #record(tree: Tree, column: Column): Outline {
    const fields = [...entriesOf(tree)];
    const sizes = new Map(fields.map((field) => [field, charsOf(field[1])]));
    const size = (field: Entry): number => sizes.get(field) ?? 0;
    const bySize = fields.filter((field) => size(field) > SMALL_CHARS).sort((a, b) => size(b) - size(a));
    const outlines = new Map(
      bySize.map((field) => [
        field,
        this.outline(field[1], column.fields.get(String(field[0])) ?? column.item),
      ]),
    );

    return (detail) => {
      const largest = bySize.slice(0, detail.fields);
      const shown = fields
        .filter((field, index) => index < detail.fields || largest.includes(field))
        .map((field): [string, Json] => {
          const outline = largest.includes(field) ? outlines.get(field) : undefined;
          return [
            keyText(field[0]),
            outline ? outline(detail) : sketch(field[1], detail, [], detail.depth - 1),
          ];
        });
      if (fields.length > shown.length) shown.push(["…", `${fields.length - shown.length} more`]);
      return isList(tree) ? shown.map(([, value]) => value) : Object.fromEntries(shown);
    };
  }
}

/** A result, read once, that can be told at any level of detail. */
export function outlineOf(text: string, about: string): Outline {
  const document = readDocument(text);
  if (document.format === "text") return outlineText(document.text, about);
  const { format, root, columns, outside, flaw, doubt } = document;
  const outline = new Outliner(document, about).outline(root, columns, format !== "json" && isList(root));
  const problem = flaw ?? doubt;
  const hasOutside = !entriesOf(outside).next().done;
  if (!problem && !hasOutside) return outline;
  // The few lines outside a table are all different, so several are shown.
  const lines = isList(outside) ? [...itemsOf(outside).take(MAX_OUTLINES)] : undefined;
  return (detail) => {
    const told = outline(detail);
    const shown = lines
      ?.slice(0, Math.ceil(detail.fields / 4))
      .map((line) => sketch(line, { ...detail, stringChars: detail.stringChars * 2 }));
    return {
      ...(problem && { problem: clip(problem, NOTE_CHARS) }),
      ...(isFields(told) ? told : { result: told }),
      ...(hasOutside && {
        outside: shown
          ? [...shown, ...(shown.length < (lines?.length ?? 0) ? ["…"] : [])]
          : sketch(outside, detail),
      }),
    };
  };
}
