// Reads a result once, for the preview, the search and the query alike.
import type { Json } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import { type Column, survey } from "./columns.ts";
import { readCsv } from "./csv.ts";
import type { Sheet } from "./grid.ts";
import { readHtml } from "./html.ts";
import { readJson } from "./json.ts";
import { findSummaries } from "./summaries.ts";
import {
  type Entry,
  entriesOf,
  isList,
  isMap,
  isScalar,
  itemsOf,
  type Key,
  largeList,
  MIN_TABLE_ROWS,
  PARSED_CHARS,
  scalarsOf,
  type Tree,
  treeOf,
} from "./tree.ts";
import { readXml } from "./xml.ts";

export type Format = "json" | "csv" | "xml" | "html";

export interface Structured {
  format: Format;
  root: Tree;
  columns: Column;
  /** What is no row: titles, account details, the export's own totals, the XML around the rows. */
  outside: Tree;
  /** What was left out of the rows, for whoever is given a figure about them. */
  notes: string[];
  /** Why it is not sure what the rows are. */
  doubt?: string;
  /** The document with each row that may or may not be a total taken the other way. */
  otherwise?: () => Document;
  /** Why no figure about the rows can be trusted. */
  flaw?: string;
}

export interface Prose {
  format: "text";
  text: string;
  /** Why text that opens like JSON or markup could not be read as that. */
  fault?: string;
}

export type Document = Structured | Prose;

/** An object, a list, or one string that is the whole text. A CSV file may open with a quote or a bracket too. */
const JSON_START = /^(?:\{\s*["}]|\[\s*(?:[-\d[\]{"]|true|false|null)|"(?:[^"\\\r\n]|\\.?)*(?:"\s*)?$)/;
/** A page or a piece of one, told by its first tag. XML may have a <p> or a <body> further in. */
const HTML =
  /^(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*<(?:(?:!doctype html|html|head|body|main|article|section|div|span|p|h[1-6]|[ou]l|a|b|br|img|strong|center|font|style|meta)[\s/>]|table[\s>].*<tr[\s>])/is;
const SNIFFED_CHARS = 2_000;
/** A shorter string is just a value, and not a document inside the JSON. */
const MIN_INNER_CHARS = 400;
const QUOTED_ROWS = 3;

const quoted = (row: Tree): string =>
  JSON.stringify(
    clip(
      scalarsOf(row)
        .filter((cell) => cell !== "")
        .join(" | "),
      80,
    ),
  );

function readFormat(whole: string): { format: Format; sheet: Sheet } | string {
  const fence = /^\s*```\w*\r?\n/.exec(whole)?.[0].length;
  const isFenced = fence && whole.indexOf("```", fence) === whole.trimEnd().length - 3;
  const text = isFenced ? whole.slice(fence, whole.lastIndexOf("```")) : whole.replace(/^\ufeff+/, "");
  const opening = text.slice(0, SNIFFED_CHARS).trimStart();
  if (JSON_START.test(opening)) return { format: "json", sheet: { rows: readJson(text), outside: [] } };
  if (!/^<[!?\p{L}]/u.test(opening)) {
    const sheet = readCsv(text);
    return sheet ? { format: "csv", sheet } : whole;
  }
  const isXml = !HTML.test(opening);
  const sheet = isXml ? readXml(text) : readHtml(text);
  return typeof sheet === "string" ? sheet : { format: isXml ? "xml" : "html", sheet };
}

/** Takes the export's own totals out of each table, and opens the documents that JSON holds as strings. */
class Tidier {
  readonly outside: Tree[] = [];
  readonly notes: string[] = [];
  doubt: string | undefined;
  flaw: string | undefined;
  hasOtherReading = false;
  readonly #isOtherReading: boolean;

  constructor(isOtherReading: boolean) {
    this.#isOtherReading = isOtherReading;
  }

  sheet(format: Format, { rows, outside, flaw, doubt, notes = [] }: Sheet, isSmall: boolean): Tree {
    const held = (tree: Tree): Tree => (isSmall && isList(tree) ? treeOf(true, [...entriesOf(tree)]) : tree);
    this.flaw ??= flaw;
    this.doubt ??= doubt;
    this.notes.push(...notes);
    if (format === "xml") this.outside.push(outside);
    else this.#leaveOut(held(outside));
    return held(format === "json" ? this.#part(held(rows)) : this.#table(held(rows), format !== "xml"));
  }

  #leaveOut(rows: Tree): void {
    const opening = [...itemsOf(rows).take(QUOTED_ROWS + 1)];
    if (opening.length === 0) return;
    this.outside.push(rows);
    const more = opening.length > QUOTED_ROWS ? " and more, which the query `outside` lists" : "";
    this.notes.push(`Not counted as rows: ${opening.slice(0, QUOTED_ROWS).map(quoted).join(", ")}${more}.`);
  }

  #table(table: Tree, isReport: boolean): Tree {
    if (!isList(table)) return table;
    const verdicts = findSummaries(table, isReport);
    const unsure = [...verdicts.keys()].filter((place) => verdicts.get(place) !== "sure");
    if (unsure.length > 0) {
      const row = entriesOf(table).find(([place]) => place === unsure[0])?.[1] ?? null;
      const more = unsure.length > 1 ? `, and ${unsure.length - 1} more,` : "";
      const treatment = verdicts.get(unsure[0] as Key) === "possible" ? "counted" : "not counted";
      if (!this.hasOtherReading)
        this.doubt = `${quoted(row)}${more} may be a total or a heading, or may be a real row. It is ${treatment}.`;
      this.hasOtherReading = true;
    }
    const counted = this.#isOtherReading ? "likely" : "possible";
    const places = new Set(verdicts.keys().filter((place) => verdicts.get(place) !== counted));
    if (places.size === 0) return table;
    const those = (areSummaries: boolean): Tree => {
      const kept = (): IteratorObject<Tree> =>
        entriesOf(table).flatMap(([place, row]) => (places.has(place) === areSummaries ? [row] : []));
      return Array.isArray(table) ? ([...kept()] as Json) : largeList(kept);
    };
    this.#leaveOut(those(true));
    return those(false);
  }

  #part(tree: Tree): Tree {
    if (typeof tree === "string" && tree.length > MIN_INNER_CHARS) return this.#inner(tree);
    if (isScalar(tree) || isMap(tree)) return tree;
    const table = this.#table(tree, false);
    if (
      isList(table) &&
      entriesOf(table)
        .drop(MIN_TABLE_ROWS - 1)
        .next().value
    )
      return table;
    const entries = entriesOf(table).map(([key, child]): Entry => [key, this.#part(child)]);
    return treeOf(isList(table), [...entries]);
  }

  #inner(text: string): Tree {
    try {
      const read = readFormat(text);
      if (typeof read === "string") return text;
      // A sentence with commas is no table, and malformed JSON shows only once all of it is read.
      const { item, seen } = survey(read.sheet.rows);
      const isTable =
        read.format === "json" || (seen.lists > 0 && (item?.seen.records ?? 0) >= MIN_TABLE_ROWS);
      return isTable ? this.sheet(read.format, read.sheet, text.length <= PARSED_CHARS) : text;
    } catch (error) {
      if (error instanceof SyntaxError) return text;
      throw error;
    }
  }
}

/** Text that is in no format, or is malformed, is read as lines. */
export function readDocument(text: string, isOtherReading = false): Document {
  try {
    const read = readFormat(text);
    if (typeof read === "string") return { format: "text", text: read };
    const tidier = new Tidier(isOtherReading);
    const root = tidier.sheet(read.format, read.sheet, text.length <= PARSED_CHARS);
    const { outside: parts, notes, doubt, flaw } = tidier;
    const otherwise = tidier.hasOtherReading ? () => readDocument(text, true) : undefined;
    const outside =
      parts.length === 1
        ? (parts[0] as Tree)
        : largeList(() => parts.values().flatMap((part) => (isList(part) ? itemsOf(part) : [part])));
    return { format: read.format, root, columns: survey(root), outside, notes, doubt, otherwise, flaw };
  } catch (error) {
    if (error instanceof SyntaxError) return { format: "text", text, fault: clip(error.message, 200) };
    throw error;
  }
}
