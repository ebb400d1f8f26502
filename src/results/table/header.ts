// Finds the header in lines of cells, as CSV and HTML give them. An export seldom starts with it: titles, account
// details or a summary come first, and some banks write none.
import { amountsIn } from "./amounts.ts";
import { isBlank } from "./cells.ts";
import { datesIn } from "./dates.ts";

export interface GridLine {
  number: number;
  cells: string[];
  /** Whether the format itself sets it apart from the rows, as `<tfoot>` does. */
  isApart?: boolean;
  /** Whether its quotes do not close where they should. */
  isTorn?: boolean;
}

export type Kind = "amount" | "date" | "text" | "blank";

export interface Layout {
  /** The number of the header's line, or of the line before the first row if there is no header. */
  headerLine: number;
  header: string[] | undefined;
  kinds: Kind[];
  /** The share of the lines that are the header or keep to it. */
  coverage: number;
}

export const SAMPLED_LINES = 200;
const MAX_PREAMBLE_LINES = 60;
const MAX_NAME_CHARS = 200;
const MIN_FIT = 0.6;
const NEAR_PERFECT_FIT = 0.9;
const MIN_UNNAMED_COLUMNS = 3;
const COMMON_NAME =
  /(?<!\p{L})(?:date|datum|fecha|data|дата|amount|betrag|montant|importe|сумма|price|order|id|sku|description|status|qty|quantity|debit|credit)(?!\p{L})/iu;

export function kindOf(cell = ""): Kind {
  if (isBlank(cell)) return "blank";
  return amountsIn(cell).length > 0 ? "amount" : datesIn(cell).length > 0 ? "date" : "text";
}

export const isTyped = (kind: Kind | undefined): boolean => kind === "amount" || kind === "date";
export const filledIn = ({ cells }: GridLine): string[] => cells.filter((cell) => cell !== "");
/** An empty line, or a rule such as the one under a Markdown table's header. */
export const isEmpty = ({ cells }: GridLine): boolean => cells.every((cell) => /^:?[-=_]*:?$/.test(cell));

function commonest<Item>(items: Item[]): Item | undefined {
  return [...Map.groupBy(items.toReversed(), (item) => item)].sort(
    (a, b) => b[1].length - a[1].length,
  )[0]?.[0];
}

function kindOfColumn(cells: string[]): Kind {
  const kinds = cells.map(kindOf).filter((kind) => kind !== "blank");
  const typed = kinds.filter(isTyped);
  return (typed.length * 3 >= kinds.length && commonest(typed)) || "text";
}

/** The likeliest header among lines that hold no data. The more it names the better, and the first of equals wins. */
function headerAmong(
  lines: GridLine[],
  kinds: Kind[],
  isData: (line: GridLine) => boolean,
): GridLine | undefined {
  const hasData = kinds.some(isTyped);
  const scored = lines.slice(0, Math.min(MAX_PREAMBLE_LINES, lines.length - 1)).flatMap((line, at) => {
    const names = filledIn(line);
    const isWideEnough = names.length * 2 >= kinds.length && line.cells.length >= Math.min(2, kinds.length);
    if (isData(line) || !isWideEnough || names.some((name) => name.length > MAX_NAME_CHARS)) return [];
    const [before, below] = [lines[at - 1], lines.slice(at + 1)];
    const startsBlock = !before || before.number < line.number - 1 || filledIn(before).length < 2;
    const isKnown = line.cells.some((name, column) => isTyped(kinds[column]) && COMMON_NAME.test(name));
    // Among rows of data, a row of words such as "pending" is no header.
    if (!isKnown && !startsBlock && lines.slice(0, at).filter(isData).length > 2) return [];
    const run = below.findIndex((other) => !isData(other));
    const isCutOff = hasData && (below[0]?.number ?? 0) > line.number + 1 && run === 0;
    const named = Math.min(
      kinds.length,
      names.filter((name) => !isBlank(name) && !name.endsWith(":")).length,
    );
    const dataShare = (run < 0 ? below.length : run) / lines.length;
    return [{ line, score: named + Number(isKnown) + Number(startsBlock && !isCutOff) / 2 + dataShare / 4 }];
  });
  return scored.sort((a, b) => b.score - a.score)[0]?.line;
}

/** Where the table starts in the first lines of a grid, if they hold one. It `isCertain` when the format marks tables. */
export function layoutOf(sample: GridLine[], isCertain = false): Layout | undefined {
  const lines = sample.filter((line) => !isEmpty(line));
  const split = lines.filter((line) => filledIn(line).length > 1);
  // The lines of one width that have the most cells between them are the table, even under a longer preamble.
  const byWidth = [...Map.groupBy(split.length > 1 ? split : lines, ({ cells }) => cells.length)];
  const [width = 0, full = []] =
    byWidth.reverse().sort((a, b) => b[0] * b[1].length - a[0] * a[1].length)[0] ?? [];
  const columns = Array.from({ length: width }, (_, at) => full.map(({ cells }) => cells[at] ?? ""));
  const kinds = columns.map(kindOfColumn);
  // A column may be named 2026, unless it is a column of such numbers.
  const isYear = (cell: string): boolean => /^(?:19|20)\d\d$/.test(cell);
  const hasYears = columns.map((cells) => cells.filter(isYear).length * 2 > cells.length);
  const isValue = (cell: string, at: number, line: GridLine): boolean =>
    isTyped(kinds[at]) &&
    kindOf(cell) === kinds[at] &&
    (!isYear(cell) || hasYears[at] === true || line !== full[0]);
  const data = new Set(lines.filter((line) => line.cells.some((cell, at) => isValue(cell, at, line))));

  const header = headerAmong(lines, kinds, (line) => data.has(line));
  const headerLine = header?.number ?? (full[0]?.number ?? 1) - 1;
  const below = lines.filter(({ number }) => number > headerLine);
  const fitting = below.filter(
    (line) => line.cells.length === width || (header && line.cells.length > 1 && data.has(line)),
  );
  // A few remarks below the rows do not count against them.
  const fit =
    fitting.length / Math.max(1, below.filter(({ cells }) => cells.length > 1).length, below.length - 3);
  const coverage = (fitting.length + Number(Boolean(header))) / lines.length;
  const layout = { headerLine, header: header?.cells, kinds, coverage };
  if (isCertain) return width > 1 ? layout : undefined;

  // Prose and logs have commas too, so the less there is to go on, the better the lines must agree.
  if (width === 1)
    return header && header === lines[0] && data.size >= below.length * MIN_FIT ? layout : undefined;
  if (header && data.size > 0) return fit >= MIN_FIT ? layout : undefined;
  const isSentence = /\s\S+\s\S+[.!?]$/.test(header?.cells.at(-1) ?? "");
  if (header) return fit >= NEAR_PERFECT_FIT && coverage > 0.5 && !isSentence ? layout : undefined;
  return width >= MIN_UNNAMED_COLUMNS && data.size > 1 && fit >= NEAR_PERFECT_FIT ? layout : undefined;
}
