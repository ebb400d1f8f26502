import Papa from "papaparse";
import { Grid } from "./grid.ts";
import { type GridLine, isTyped, layoutOf, SAMPLED_LINES } from "./header.ts";

/** Of two that fit equally well the earlier wins, since a comma is the likeliest to be part of a cell. */
const DELIMITERS = ["\t", ";", "|", ","];
/** The text is parsed a piece at a time, so that a large export's cells are never all in memory. */
const PIECE_CHARS = 16 * 1024;
const MAX_ROW_CHARS = 1024 * 1024;
const MAX_SAMPLED_CELLS = 1_000;

/** Stands in for a bar inside a cell of a Markdown table while the line is split. */
const ESCAPED_BAR = "\\\uffff";

/** A cell of a Markdown table without the marks for bold or code around it. */
const unmarked = (cell: string): string =>
  cell
    .trim()
    .replaceAll(ESCAPED_BAR, "|")
    .replace(/^(\*\*|__|`)([^*`]+)\1$/, "$2");

function* linesIn(text: string, delimiter: string): Generator<GridLine> {
  const spacedQuote = new RegExp(`([${delimiter}])( +)"(?!")`, "g");
  const tidy = delimiter === "|" ? unmarked : (cell: string) => (cell === ' ""' ? "" : cell.trim());
  let number = 1;
  for (let start = 0, chars = PIECE_CHARS; start < text.length; ) {
    // These edits keep the length, so a place in the piece is the same place in the text.
    const piece = text
      .slice(start, start + chars)
      .replace(/\r(?!\n|$)/g, "\n")
      .replace(/^\ufeff/, " ")
      .replace(spacedQuote, '$1"$2')
      .replaceAll("\\|", delimiter === "|" ? ESCAPED_BAR : "\\|");
    const { data, errors } = Papa.parse<string[]>(piece, { delimiter, newline: "\n" });
    const hasLongRows = piece.split("\n").length > data.length;
    const isCut = start + chars < text.length;
    if (isCut && data.length < 2 && chars < MAX_ROW_CHARS) {
      chars *= 4;
      continue;
    }
    // The piece ends in the middle of its last row, which the next piece reads again.
    const isEndless = isCut && data.length < 2;
    if (isCut && !isEndless) data.pop();
    let from = 0;
    for (const [at, cells] of data.entries()) {
      let [breaks, to] = [0, from];
      if (hasLongRows)
        for (const cell of cells) if (cell.includes("\n")) breaks += cell.split("\n").length - 1;
      for (let line = 0; line <= breaks; line++) to = piece.indexOf("\n", to) + 1 || piece.length;
      const isTorn =
        isEndless || errors.some(({ row, code }) => row === at && (breaks > 0 || code === "MissingQuotes"));
      yield { number, text: text.slice(start + from, start + to).trimEnd(), cells: cells.map(tidy), isTorn };
      number += 1 + breaks;
      from = to;
    }
    start = isCut ? start + from : text.length;
    chars = PIECE_CHARS;
  }
}

/** A Markdown page is read as text, even though it has a table in it or commas in its sentences. */
function isArticle(sample: GridLine[]): boolean {
  const count = (pattern: RegExp): number => sample.filter(({ text }) => pattern.test(text)).length;
  const hasProse = count(/^\|/) > 0 && count(/^#+ /) > 0 && count(/^[^|]/) > 2;
  return hasProse || count(/^(?:#{2,}|[-*]) \S/) > Math.max(1, sample.length / 10);
}

/** The table in CSV, TSV, a Markdown table or their kin. */
export function readCsv(text: string): Grid | undefined {
  const [hint = "", named = ""] = /^"?sep=(.)"?[,;\t]*(?=[\r\n])/i.exec(text) ?? [];
  const body = text.slice(hint.length);
  const [best] = (DELIMITERS.includes(named) ? [named] : DELIMITERS)
    .flatMap((delimiter) => {
      // One enormous line of commas ends the sample, since many such lines would fill the memory.
      const sample: GridLine[] = [];
      for (const line of linesIn(body, delimiter).take(SAMPLED_LINES)) {
        if (line.cells.length > MAX_SAMPLED_CELLS) return [];
        sample.push(line);
      }
      const layout = !isArticle(sample) && layoutOf(sample);
      if (!layout) return [];
      // A wrong delimiter seldom finds a header, several columns and typed cells all at once.
      const signs = [layout.header, layout.kinds.length > 1, layout.kinds.some(isTyped)];
      return [{ delimiter, layout, rank: layout.coverage + signs.filter(Boolean).length / 2 }];
    })
    .sort((a, b) => b.rank - a.rank);
  return best && new Grid(() => linesIn(body, best.delimiter), best.layout);
}
