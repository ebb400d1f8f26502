// Sorts the lines of a grid into rows and everything else. The header may return on each page, and remarks or
// another table may follow the rows.
import { clip } from "../../core/text.ts";
import { filledIn, type GridLine, isEmpty, isTyped, type Kind, kindOf, type Layout } from "./header.ts";
import { largeList, type Tree } from "./tree.ts";

/** A table, and what else its document holds. */
export interface Sheet {
  rows: Tree;
  outside: Tree;
  /** Why no figure about the rows can be trusted. */
  flaw?: string;
  /** Why there may be more rows than these. */
  doubt?: string;
  /** What the reader of a figure must know about the columns. */
  notes?: string[];
}

const MAX_NOTED_TITLES = 3;

const titleOf = (header: string[], at: number): string =>
  header[at]?.replace(/\s+/g, " ") || `column${at + 1}`;

/** A name for each column: one that is missing goes by its place, and one that repeats is numbered. */
function namesOf({ header = [], kinds }: Layout): string[] {
  const names = new Set<string>();
  for (let at = 0; at < Math.max(header.length, kinds.length); at++) {
    let name = titleOf(header, at);
    while (names.has(name)) name += `_${at + 1}`;
    names.add(name);
  }
  return [...names];
}

/** A query for a title that repeats reads only its first column, so the reader is told the name of each. */
function repeatsIn(columns: [at: number, name: string][], { header = [] }: Layout): string[] {
  const quoted = (name: string): string => JSON.stringify(clip(name, 60));
  const repeats = [...Map.groupBy(columns, ([at]) => titleOf(header, at))].filter(
    ([, same]) => same.length > 1,
  );
  const notes = repeats.slice(0, MAX_NOTED_TITLES).map(([title, same]) => {
    const fields = clip(same.map(([, name]) => quoted(name)).join(" and "), 200);
    return `${same.length} columns are headed ${quoted(title)}. They are the fields ${fields}, and each reads only its own column.`;
  });
  return repeats.length > notes.length
    ? [...notes, "More headers repeat, and are numbered in the same way."]
    : notes;
}

/** A short line may only lack its last, empty cells. But an amount under a column of words shows that others are missing. */
function isShifted(cells: string[], kinds: Kind[]): boolean {
  return (
    cells.length < kinds.length &&
    cells.some((cell, at) => /\d[.,]\d\d/.test(cell) && kindOf(cell) === "amount" && kinds[at] !== "amount")
  );
}

/** Whether a line below the header speaks about the table, such as "Made on 3 May" or "Rows:,12". */
function isRemark(line: GridLine, kinds: Kind[], isAfterGap: boolean): boolean {
  const filled = filledIn(line);
  const [first = ""] = filled;
  const isShort = line.cells.length < kinds.length;
  if (kinds.length === 1) return false;
  // Such a line stands for rows that were left out.
  if (filled.every((cell) => /^(?:\.{3}|…)$/.test(cell))) return true;
  if ((filled.length <= 2 && first.endsWith(":")) || (isShort && /^#\D/.test(first))) return true;
  // An id or a name on its own is a row whose other cells are empty.
  const words = first.split(" ").length;
  if (filled.length === 1 && kindOf(first) === "text")
    return (
      isAfterGap ||
      isTyped(kinds[0]) ||
      words > 2 ||
      ((isShort || kinds.length > 2) && (words > 1 || !/\d/.test(first)))
    );
  if (line.cells.length === 2 && isShifted(line.cells, kinds)) return true;
  const lacksItsStart = isTyped(kinds[0]) && kindOf(line.cells[0]) === "text";
  return isAfterGap && filled.length * 2 <= kinds.length && (isShort || lacksItsStart);
}

/** Whether a line gives the columns' units, as in ",,EUR,kg", or ends a header of two lines. An order that is "pending" has its id. */
function givesUnits({ cells }: GridLine, kinds: Kind[], header: string[] = []): boolean {
  const isUnit = (cell: string, at: number): boolean =>
    cell === "" || cell === header[at] || isTyped(kinds[at]) || /^(?:[[(].*[\])]|-|units?)$/i.test(cell);
  return kinds.some(isTyped) && cells.every((cell, at) => !/\d/.test(cell) && isUnit(cell, at));
}

/** After a gap, words where the amounts and dates should be are the header of another table. */
function opensAnotherTable(line: GridLine, kinds: Kind[]): boolean {
  const filled = filledIn(line);
  if (filled.length < 2 || filled.some((cell) => /\d/.test(cell))) return false;
  return (
    line.cells.length !== kinds.length ||
    line.cells.some((cell, at) => isTyped(kinds[at]) && kindOf(cell) === "text")
  );
}

/** Each line but the header and the empty ones, and whether it is a row. */
function* sorted(
  lines: Iterable<GridLine>,
  { headerLine, header, kinds }: Layout,
): Generator<[GridLine, boolean]> {
  const headerText = header?.filter(Boolean).join();
  let [hasRows, isAfterGap, isElsewhere] = [false, false, false];
  for (const line of lines) {
    if (isEmpty(line)) isAfterGap = hasRows;
    else if (filledIn(line).join() === headerText) isElsewhere = false;
    else {
      isElsewhere ||= isAfterGap && opensAnotherTable(line, kinds);
      const isAside: boolean =
        isElsewhere || isRemark(line, kinds, isAfterGap) || (!hasRows && givesUnits(line, kinds, header));
      const isRow: boolean = line.number > headerLine && !line.isApart && !isAside;
      hasRows ||= isRow;
      isAfterGap &&= !isRow;
      yield [line, isRow];
    }
  }
}

/** Spare cells do no harm when they are empty, unless an amount such as 1,200.00 was split and has pushed the rest along. */
function overflows(cells: string[], columns: number): boolean {
  const isSplit = (cell: string, at: number): boolean =>
    /^\d{3}\.\d+$|^\d\d$/.test(cell) && /^\D{0,2}\d{1,3}$/.test(cells[at - 1] ?? "");
  return cells.length > columns && (cells.slice(columns).some(Boolean) || cells.some(isSplit));
}

/** Whether a line is a header with other columns, or in another order, as when two exports were joined. */
function isAnotherHeader(cells: string[], { header = [], kinds }: Layout): boolean {
  const isName = (cell: string): boolean => cell !== "" && header.includes(cell);
  return (
    cells.some((cell, at) => isTyped(kinds[at]) && isName(cell) && kindOf(cell) === "text") &&
    cells.filter(isName).length > 1
  );
}

export function sheetOf(lines: () => Iterable<GridLine>, layout: Layout): Sheet {
  const names = namesOf(layout);
  const used = new Set(names.keys().filter((at) => !layout.header || layout.header[at]));
  let flaw: string | undefined;
  let hasOutside = false;
  for (const [{ number, cells, isTorn }, isRow] of sorted(lines(), layout)) {
    hasOutside ||= !isRow;
    const isMisfit = isRow && (overflows(cells, names.length) || isShifted(cells, layout.kinds));
    const fault = isTorn
      ? "a quote that is not closed"
      : isRow && isAnotherHeader(cells, layout)
        ? "a header that differs from the first"
        : isMisfit && `${cells.length} cells for ${names.length} columns`;
    if (fault) flaw ??= `Line ${number} has ${fault}: ${JSON.stringify(clip(cells.join(" | "), 120))}.`;
    if (isRow && used.size < names.length) for (const at of names.keys()) if (cells[at]) used.add(at);
  }
  const columns = [...names.entries()].filter(([at]) => used.has(at));
  const those = (areRows: boolean): IteratorObject<GridLine> =>
    sorted(lines(), layout).flatMap(([line, isRow]) => (isRow === areRows ? [line] : []));
  return {
    rows: largeList(() =>
      those(true).map(({ cells }) =>
        Object.fromEntries(columns.map(([at, name]) => [name, cells[at] ?? ""])),
      ),
    ),
    outside: hasOutside ? largeList(() => those(false).map((line) => filledIn(line).join(" | "))) : [],
    flaw,
    notes: repeatsIn(columns, layout),
  };
}
