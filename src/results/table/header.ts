// Finds the header in lines of cells, as CSV and HTML give them. An export seldom starts with it: titles, account
// details or a summary come first, and some banks write none.
import { amountsIn } from "./amounts.ts";
import { isBlank } from "./cells.ts";
import { datesIn } from "./dates.ts";

export interface GridLine {
  number: number;
  /** The line as it was written. A quoted cell may make it span several. */
  text: string;
  cells: string[];
  /** Whether the format itself sets it apart from the rows, as `<tfoot>` does. */
  isApart?: boolean;
  /** Whether its quotes do not close where they should. */
  isTorn?: boolean;
}

export type Kind = "amount" | "date" | "text" | "blank";

export interface Layout {
  header: GridLine | undefined;
  /** What each column mostly holds. */
  kinds: Kind[];
  /** The places of the columns that most rows fill. */
  usual: number[];
  /** Whether the first of those holds dates, ids or other numbers. */
  leadsWithDigits: boolean;
  /** Whether most rows have a shorter line under them. */
  hasSecondLines: boolean;
  /** The share of the lines that keep to the header. */
  coverage: number;
}

export const SAMPLED_LINES = 200;
const MAX_PREAMBLE_LINES = 60;
const MAX_NAME_CHARS = 200;
const MIN_FIT = 0.25;
const NEAR_PERFECT_FIT = 0.9;
const SECONDED_SHARE = 0.75;
const MIN_UNNAMED_COLUMNS = 3;

export function kindOf(cell = ""): Kind {
  if (isBlank(cell)) return "blank";
  return amountsIn(cell).length > 0 ? "amount" : datesIn(cell).length > 0 ? "date" : "text";
}

export const isTyped = (kind: Kind | undefined): boolean => kind === "amount" || kind === "date";
export const filledIn = ({ cells }: GridLine): string[] => cells.filter((cell) => cell !== "");
/** An empty line, or a rule such as the one under a Markdown table's header. */
export const isEmpty = ({ cells }: GridLine): boolean => cells.every((cell) => /^:?[-=_]*:?$/.test(cell));

function kindOfColumn(cells: string[]): Kind {
  const kinds = cells.map(kindOf).filter((kind) => kind !== "blank");
  const [amounts = 0, dates = 0] = ["amount", "date"].map(
    (each) => kinds.filter((kind) => kind === each).length,
  );
  if (amounts + dates === 0 || (amounts + dates) * 3 < kinds.length) return "text";
  return amounts > dates ? "amount" : "date";
}

/** The likeliest header among lines that hold no data. The more it names the better, and the first of equals wins. */
function headerAmong(lines: GridLine[], width: number, data: Set<GridLine>): GridLine | undefined {
  const scored = lines.slice(0, Math.min(MAX_PREAMBLE_LINES, lines.length - 1)).flatMap((line, at) => {
    const names = filledIn(line);
    const isWideEnough = names.length * 2 >= width && line.cells.length >= Math.min(2, width);
    if (data.has(line) || !isWideEnough || names.some((name) => name.length > MAX_NAME_CHARS)) return [];
    const [above, below] = [lines.slice(0, at), lines.slice(at + 1)];
    const dataIn = (those: GridLine[]): number => those.filter((other) => data.has(other)).length;
    // Among rows of data, a row of words such as "pending" is no header.
    if (dataIn(above) > dataIn(below)) return [];
    const named = names.filter(
      (name) => /\p{L}|^\d{4}$/u.test(name) && !isBlank(name) && !name.endsWith(":"),
    ).length;
    const isOverData = below[0]?.number === line.number + 1 && dataIn(below.slice(0, 2)) > 0;
    return [{ line, score: Math.min(width, named) + Number(isOverData) / 2 }];
  });
  // Where no column holds amounts or dates, nothing tells a header from a row but that it comes first.
  return (
    data.size > 0
      ? scored.sort((a, b) => b.score - a.score)
      : scored.filter(({ line }) => line.cells.length === width)
  )[0]?.line;
}

/** Where the table starts in the first lines of a grid, if they hold one. It `isCertain` when the format marks tables. */
export function layoutOf(sample: GridLine[], isCertain = false): Layout | undefined {
  const lines = sample.filter((line) => !isEmpty(line));
  const split = lines.filter((line) => filledIn(line).length > 1);
  // The table is the lines of one width that hold the most, and a wide line counts for more than two narrow ones.
  const byWidth = [...Map.groupBy(split.length > 1 ? split : lines, ({ cells }) => cells.length)];
  const weight = ([cells, those]: [number, GridLine[]]): number => cells ** 2 * (those.length - 0.9);
  const [width = 0, full = []] = byWidth.reverse().sort((a, b) => weight(b) - weight(a))[0] ?? [];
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

  const header = headerAmong(lines, width, data);
  const below = lines.filter(({ number }) => number > (header?.number ?? 0));
  const rows = full.filter((line) => below.includes(line) && (data.has(line) || data.size === 0));
  const fitting = below.filter((line) => line.cells.length === width || (header && data.has(line)));
  const isUsual = (at: number, pattern: RegExp): boolean =>
    rows.filter(({ cells }) => pattern.test(cells[at] ?? "")).length * 2 > rows.length;
  const usual = [...kinds.keys()].filter((at) => isUsual(at, /./));
  const isLesser = ({ cells }: GridLine): boolean => cells.length < width || !cells[usual[0] ?? 0];
  const seconds = below.filter((line, at) => isLesser(line) && rows.includes(below[at - 1] as GridLine));
  const layout = {
    header,
    kinds,
    usual,
    leadsWithDigits: isUsual(usual[0] ?? 0, /\d/),
    hasSecondLines: seconds.length > 1 && seconds.length >= rows.length * SECONDED_SHARE,
    coverage: (fitting.length + Number(Boolean(header))) / lines.length,
  };
  if (isCertain) return width > 1 ? layout : undefined;

  // Prose and logs have commas too, so the less there is to go on, the better the lines must agree.
  // A few remarks around the rows do not count against them.
  const fit =
    fitting.length / Math.max(1, below.filter(({ cells }) => cells.length > 1).length, below.length - 3);
  if (width === 1) return header && header === lines[0] && data.size * 2 > below.length ? layout : undefined;
  if (header && data.size > 0) return fit >= MIN_FIT ? layout : undefined;
  const isSentence = /\s\S+\s\S+[.!?]$|: \S/.test(header?.text ?? "");
  const isLikely = header
    ? layout.coverage > 0.5 && !isSentence
    : width >= MIN_UNNAMED_COLUMNS && data.size > 1;
  return isLikely && fit >= NEAR_PERFECT_FIT ? layout : undefined;
}
