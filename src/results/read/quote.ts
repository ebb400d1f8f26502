import { unescaped } from "../../text/escapes.ts";
import { type Document, withDocument } from "../table/document.ts";
import { asWritten } from "../table/json.ts";
import { rowsOf } from "./search.ts";
import { type Source, withText } from "./source.ts";

/** What is looked at on each side of a quote, to see whether a number goes on. */
const EDGE_CHARS = 8;
const PIECE_CHARS = 64 * 1024;
/** How much longer a quote can be in the source, where a letter may be an escape and a space an indent. */
const MAX_STRETCH = 12;

/** Without escapes, of which JSON inside a JSON string has two layers, and without space beside JSON's punctuation. */
function tightened(text: string): string {
  return unescaped(text.replace(/\\+/g, "\\"))
    .replace(/\s+/g, " ")
    .replace(/ ?([,:[\]{}"]) ?/g, "$1");
}

/** Whether the result holds `quote` word for word, either as it was written or in a row as a search or a query shows it. */
export async function contains(source: Source, quote: string): Promise<boolean> {
  const wanted = tightened(quote).trim();
  if (wanted === "") return false;
  // A refund of 490 is not borne out by one of 4900 or 490.50, nor 50 by -50.
  const before = /^\d/.test(wanted) ? /(?:\d\.?|(?<![\p{L}\d])-)$/u : undefined;
  const after = /\d$/.test(wanted) ? /^(?:\d|\.0*[1-9])/ : undefined;
  const isIn = (whole: string): boolean => {
    // Pieces overlap, so a match at the cut edge of one is left to its neighbour.
    for (let start = 0; start < whole.length; start += PIECE_CHARS) {
      const end = start + PIECE_CHARS + (wanted.length + 4 * EDGE_CHARS) * MAX_STRETCH;
      const text = tightened(whole.slice(start, end));
      const last = text.length - wanted.length - (end < whole.length ? EDGE_CHARS : 0);
      for (
        let at = text.indexOf(wanted, start > 0 ? EDGE_CHARS : 0);
        at >= 0 && at <= last;
        at = text.indexOf(wanted, at + 1)
      ) {
        const [left, right] = [
          text.slice(Math.max(0, at - EDGE_CHARS), at),
          text.slice(at + wanted.length, at + wanted.length + EDGE_CHARS),
        ];
        if (!before?.test(left) && !after?.test(right)) return true;
      }
    }
    return false;
  };
  const isShownIn = (document: Document): boolean =>
    document.format === "text"
      ? isIn(document.text)
      : rowsOf(document).some(([, row]) => isIn(JSON.stringify(row))) ||
        Boolean(document.grid?.entries().some(({ line }) => isIn(line.text)));
  return withText(source, (whole) => isIn(whole) || withDocument(whole, isShownIn, asWritten));
}
