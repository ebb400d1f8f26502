import Papa from "papaparse";
import { type Sheet, sheetOf } from "./grid.ts";
import { type GridLine, isTyped, layoutOf, SAMPLED_LINES } from "./header.ts";

/** Of two that fit equally well the earlier wins, since a comma is the likeliest to be part of a cell. */
const DELIMITERS = ["\t", ";", "|", ","];
/** The text is parsed a piece at a time, so that a large export's cells are never all in memory. */
const PIECE_CHARS = 64 * 1024;
const MAX_ROW_CHARS = 1024 * 1024;
const MAX_CAPTION_LINES = 2;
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
  // These edits keep the length, so the parser's cursor still points into the text.
  const spacedQuote = new RegExp(`([${delimiter}])( +)"(?!")`, "g");
  let number = 1;
  for (let start = 0, chars = PIECE_CHARS; start < text.length; ) {
    const piece = text
      .slice(start, start + chars)
      .replace(/\r(?!\n|$)/g, "\n")
      .replace(spacedQuote, '$1"$2')
      .replaceAll("\\|", delimiter === "|" ? ESCAPED_BAR : "\\|");
    const parsed: Papa.ParseStepResult<string[]>[] = [];
    Papa.parse<string[]>(piece, { delimiter, newline: "\n", step: (row) => parsed.push(row) });
    const isLast = start + chars >= text.length;
    if (parsed.length < 2 && !isLast && chars < MAX_ROW_CHARS) {
      chars *= 4;
      continue;
    }
    // The piece ends in the middle of its last row, which the next piece reads again.
    const whole = isLast || parsed.length < 2 ? parsed : parsed.slice(0, -1);
    for (const { data, errors } of whole) {
      const breaks = data.reduce(
        (sum, cell) => sum + (cell.includes("\n") ? cell.split("\n").length - 1 : 0),
        0,
      );
      const isTorn = (errors.length > 0 && breaks > 0) || errors.some(({ code }) => code === "MissingQuotes");
      yield {
        number,
        cells: data.map((cell) => (delimiter === "|" ? unmarked(cell) : cell).trim().replace(/^""$/, "")),
        isTorn: isTorn || (parsed.length < 2 && !isLast),
      };
      number += 1 + breaks;
    }
    start += isLast ? chars : (whole.at(-1)?.meta.cursor ?? chars);
    chars = PIECE_CHARS;
  }
}

/** A Markdown page is read as text, even though it has a table in it or commas in its sentences. */
function isArticle(sample: GridLine[]): boolean {
  const starts = sample.flatMap(({ cells }) => (cells.some(Boolean) ? [cells[0] ?? ""] : []));
  const marked = starts.filter((start) => /^(?:#{2,}|[-*]) \S/.test(start)).length;
  // The lines of a Markdown table open with a bar, and so with an empty cell.
  const prose = sample.every(({ cells }) => cells.length === 1 || cells[0] === "")
    ? starts.filter(Boolean)
    : [];
  const hasProse =
    prose.length > MAX_CAPTION_LINES && prose.some((line) => /^#+ /.test(line)) && starts.includes("");
  return hasProse || marked > Math.max(1, starts.length / 10);
}

/** The table in CSV, TSV, a Markdown table or their kin. */
export function readCsv(text: string): Sheet | undefined {
  const [hint = "", named] = /^"?sep=(.)"?[,;\t]*(?=[\r\n])/i.exec(text) ?? [];
  const body = text.slice(hint.length);
  const [best] = DELIMITERS.filter((delimiter) => delimiter === named || !DELIMITERS.includes(named ?? ""))
    .flatMap((delimiter) => {
      const opening = (): IteratorObject<GridLine> => linesIn(body, delimiter).take(SAMPLED_LINES);
      // Tested before the lines are kept, since one enormous line of commas would fill the memory.
      const layout =
        opening().every(({ cells }) => cells.length <= MAX_SAMPLED_CELLS) && layoutOf([...opening()]);
      if (!layout || isArticle([...opening()])) return [];
      // A wrong delimiter seldom finds a header, several columns and typed cells all at once.
      const signs = [layout.header, layout.kinds.length > 1, layout.kinds.some(isTyped)];
      const rank = layout.coverage + signs.filter(Boolean).length / 2;
      return [{ delimiter, layout, rank }];
    })
    .sort((a, b) => b.rank - a.rank);
  return best && sheetOf(() => linesIn(body, best.delimiter), best.layout);
}
