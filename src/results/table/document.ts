// Tells which format a result is in, for the preview, the search and the query alike.
import { clip } from "../../core/text.ts";
import { readCsv } from "./csv.ts";
import { type Grid, USUAL_ROWS } from "./grid.ts";
import { readHtml } from "./html.ts";
import { type Parse, readJson } from "./json.ts";
import type { Sheet } from "./tree.ts";
import { readXml } from "./xml.ts";

export interface Structured extends Sheet {
  format: "json" | "xml" | "grid";
  text: string;
  /** The lines of CSV, or of a page with a table. */
  grid?: Grid;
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

/** Without a byte order mark, or a Markdown fence around all of it. Lines keep their numbers. */
function unwrapped(whole: string): string {
  const fence = /^\s*```\w*(?=\r?\n)/.exec(whole)?.[0].length;
  const isFenced = fence && whole.indexOf("```", fence) === whole.trimEnd().length - 3;
  return isFenced ? whole.slice(fence, whole.lastIndexOf("```")) : whole.replace(/^\ufeff+/, "");
}

/** Text that is in no format, or is malformed, is read as lines. */
export function readDocument(whole: string, parse?: Parse): Document {
  const text = unwrapped(whole);
  const opening = text.slice(0, SNIFFED_CHARS).trimStart();
  try {
    if (JSON_START.test(opening))
      return { format: "json", text, root: readJson(text, parse), outside: [], notes: [] };
    const isMarkup = /^<[!?\p{L}]/u.test(opening);
    if (isMarkup && !HTML.test(opening)) return { format: "xml", text, ...readXml(text) };
    const grid = isMarkup ? readHtml(text) : (readCsv(text) ?? whole);
    if (typeof grid === "string") return { format: "text", text: grid };
    const { outside, notes, flaw } = grid;
    return { format: "grid", text, grid, root: grid.rows(USUAL_ROWS), outside, notes, flaw };
  } catch (error) {
    return asMalformed(whole, error);
  }
}

/** Large JSON is parsed as `work` reads it. If that meets a fault, `work` starts again with the text as lines. */
export function withDocument<Result>(
  whole: string,
  work: (document: Document) => Result,
  parse?: Parse,
): Result {
  try {
    return work(readDocument(whole, parse));
  } catch (error) {
    return work(asMalformed(whole, error));
  }
}

function asMalformed(text: string, error: unknown): Prose {
  if (error instanceof SyntaxError) return { format: "text", text, fault: clip(error.message, 200) };
  throw error;
}
