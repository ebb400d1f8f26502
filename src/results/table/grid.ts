// Sorts the lines of an export into rows and everything else. Only what is known to be no row is left out for good.
// For a line that could be either, a query is answered both ways.
import { clip } from "../../core/text.ts";
import { filledIn, type GridLine, isEmpty, isTyped, kindOf, type Layout } from "./header.ts";
import { Totals } from "./totals.ts";
import { largeList, type Tree } from "./tree.ts";

/**
 * A "doubtful" line is counted, though it may be a total or a remark. A "stray" line stands apart from the rows, and
 * a "second" line goes on from the row above, so neither is counted, though each may be a row. An "aside" is none.
 */
export type Role = "row" | "doubtful" | "stray" | "second" | "aside";

/** The roles that are taken for rows. */
export const USUAL_ROWS: readonly Role[] = ["row", "doubtful"];

/** A line, and the second lines under it. */
export interface Entry {
  role: Role;
  line: GridLine;
  seconds: GridLine[];
}

const SECOND_LINES = "continued";
const QUOTED_LINES = 3;
const QUOTED_CHARS = 90;

export const textOf = ({ line, seconds }: Entry): string =>
  [line, ...seconds].map(({ text }) => text).join("\n");

const quoted = ({ number, text }: GridLine): string => `line ${number} (${clip(text, QUOTED_CHARS)})`;

/** The role of a line that does not have the form of a row. */
function roleByForm(line: GridLine, layout: Layout, above: Role | "gap"): Role | undefined {
  const { kinds, usual, hasSecondLines, leadsWithDigits } = layout;
  const { cells } = line;
  const [lead = 0] = usual;
  const hasDigits = (at: number): boolean => /\d/.test(cells[at] ?? "");
  const hasAmount = (): boolean => kinds.some((kind, at) => kind === "amount" && kindOf(cells[at]) === kind);
  const lacksItsStart = !cells[lead] || (leadsWithDigits && !hasDigits(lead));
  const isShort = cells.length < kinds.length;
  const isMisplaced = lacksItsStart || (isShort && isTyped(kinds[lead]) && kindOf(cells[lead]) === "text");
  // Where most rows have a line under them, two of the three signs are enough.
  const signs = isShort || isMisplaced ? Number(isShort) + Number(isMisplaced) + Number(!hasAmount()) : 0;
  if (signs >= (hasSecondLines ? 2 : 3) && !["gap", "aside", "stray"].includes(above)) return "second";
  if (isShort && !hasAmount())
    return above === "gap" && (isMisplaced || cells.length === 1) ? "stray" : "doubtful";
  // Such is a line of units, or the second line of a header.
  if (above === "aside" && lacksItsStart && !/\d/.test(line.text)) return "stray";
  // A balance or a total seldom has the date that the rows have, and a remark has nothing but its first cell.
  const date = usual.find((at) => kinds[at] === "date");
  const isUndated = date !== undefined && !hasDigits(date) && hasAmount();
  const isBare = usual.length > 1 && !cells.some((cell, at) => cell && at !== lead);
  return lacksItsStart || isUndated || isBare ? "doubtful" : undefined;
}

/** Words where the amounts and dates should be. After a gap, that is the header of another table. */
function isAllWords({ cells }: GridLine, { kinds }: Layout): boolean {
  const hasWordForValue = cells.some((cell, at) => isTyped(kinds[at]) && kindOf(cell) === "text");
  return (
    !cells.some((cell) => /\d/.test(cell)) &&
    cells.filter(Boolean).length > 1 &&
    (hasWordForValue || cells.length !== kinds.length)
  );
}

/** Why the cells of a row may not stand under their own columns. */
function faultOf({ cells }: GridLine, { header, kinds }: Layout): string | undefined {
  const width = Math.max(kinds.length, header?.cells.length ?? 0);
  const isName = (cell: string): boolean => cell !== "" && Boolean(header?.cells.includes(cell));
  const isNameForValue = (cell: string, at: number): boolean =>
    isTyped(kinds[at]) && !/\d/.test(cell) && isName(cell);
  if (cells.some(isNameForValue) && cells.filter(isName).length > 1)
    return "a header that differs from the first";
  if (cells.length === width) return undefined;
  // An amount such as 1,200.00 may have been split, or a missing cell may have moved an amount under the words.
  const isSplit = (cell: string, at: number): boolean =>
    /^\d{3}(?:\.\d+)?$|^\d\d$/.test(cell) && /^\D{0,2}\d{1,3}$/.test(cells[at - 1] ?? "");
  const isMoved = (cell: string, at: number): boolean =>
    isTyped(kinds[at])
      ? cell !== "" && kindOf(cell) !== kinds[at] && cells.length > width
      : /\d[.,]\d\d/.test(cell) && kindOf(cell) === "amount";
  const overflows =
    cells.length > width &&
    (cells.some(isSplit) || (isTyped(kinds[width - 1]) && cells.slice(width).some(Boolean)));
  return overflows || cells.some(isMoved) ? `${cells.length} cells for ${width} columns` : undefined;
}

export class Grid {
  readonly header: GridLine | undefined;
  /** Why no figure about the rows can be trusted. */
  flaw: string | undefined;
  /** What the reader of a figure must know about the columns. */
  readonly notes: string[] = [];
  readonly #lines: () => IteratorObject<GridLine>;
  /** By line number, for the lines that are not plainly rows. */
  readonly #roles = new Map<number, Role>();
  readonly #examples = new Map<number, string>();
  /** The name of each column that has a header or a value, by its place. */
  readonly #names = new Map<number, string>();
  /** A copy of this has every name as its own property, even "__proto__". */
  readonly #blankRow: Record<string, string>;

  constructor(lines: () => IteratorObject<GridLine>, layout: Layout) {
    this.#lines = lines;
    this.header = layout.header;
    this.#name(this.#sort(layout));
    this.#blankRow = Object.fromEntries(this.names.map((name) => [name, ""]));
  }

  /** Gives each line its role, and returns the places of the columns that rows fill. */
  #sort(layout: Layout): Set<number> {
    const { header, kinds, usual } = layout;
    const totals = new Totals(layout);
    const [used, counts] = [new Set<number>(), new Map<Role, number>()];
    const title = header && filledIn(header);
    let [above, firstRow, isElsewhere]: [Role | "gap", number, boolean] = ["aside", 0, false];
    for (const line of this.#lines()) {
      const { number, cells, text } = line;
      if (isEmpty(line)) {
        if (firstRow > 0) above = "gap";
        continue;
      }
      const isHeader =
        title !== undefined && cells.includes(title[0] ?? "") && filledIn(line).join() === title.join();
      isElsewhere = !isHeader && (isElsewhere || (above === "gap" && isAllWords(line, layout)));
      let role: Role;
      if (isHeader || line.isApart) role = "aside";
      else if (header ? number < header.number : firstRow === 0 && cells.length < kinds.length)
        role =
          usual.every((at) => kindOf(cells[at]) === kinds[at]) && !roleByForm(line, layout, above)
            ? "stray"
            : "aside";
      else if (isElsewhere) role = "stray";
      else {
        firstRow ||= number;
        const byForm = roleByForm(line, layout, above);
        const verdict = byForm === "second" ? undefined : totals.judge(line, number === firstRow);
        role = verdict === "total" ? "aside" : (byForm ?? verdict ?? "row");
        const fault =
          (role === "row" || (role === "doubtful" && cells.length >= kinds.length)) && faultOf(line, layout);
        if (fault) this.flaw ??= `Line ${number} has ${fault}: ${clip(text, QUOTED_CHARS)}`;
        if (used.size < cells.length && role !== "second")
          for (const [at, cell] of cells.entries()) if (cell) used.add(at);
      }
      if (line.isTorn)
        this.flaw ??= `Line ${number} has a quote that is not closed: ${clip(text, QUOTED_CHARS)}`;
      above = role;
      if (role === "row" || number === header?.number) continue;
      this.#roles.set(number, role);
      const count = counts.get(role) ?? 0;
      counts.set(role, count + 1);
      if (count < QUOTED_LINES) this.#examples.set(number, quoted(line));
    }
    if (totals.opensWithTotal) this.#roles.set(firstRow, "aside");
    return used;
  }

  /** A column with no header goes by its place, and one whose header repeats is numbered. */
  #name(used: Set<number>): void {
    const titles = this.header?.cells ?? [];
    const taken = new Set<string>();
    for (const at of [...new Set([...titles.keys(), ...used])].sort((a, b) => a - b)) {
      if (!titles[at] && !used.has(at)) continue;
      const title = titles[at]?.replace(/\s+/g, " ") || `column${at + 1}`;
      let name = title;
      while (taken.has(name)) name += `_${at + 1}`;
      taken.add(name);
      this.#names.set(at, name);
      if (name !== title && this.notes.length < QUOTED_LINES)
        this.notes.push(
          `Several columns are headed "${clip(title, 60)}". Column ${at + 1} is the field "${clip(name, 70)}".`,
        );
    }
  }

  /** The first few lines in these roles, and how many more there are. It is empty if there is none. */
  quote(...roles: Role[]): string {
    const numbers = [
      ...this.#roles.keys().filter((number) => roles.includes(this.#roles.get(number) as Role)),
    ];
    const shown = numbers.flatMap((number) => this.#examples.get(number) ?? []).slice(0, QUOTED_LINES);
    return (
      shown.join(", ") + (numbers.length > shown.length ? ` and ${numbers.length - shown.length} more` : "")
    );
  }

  /** Every line but the header and the empty ones. */
  *entries(joinsSeconds = true): Generator<Entry> {
    let open: Entry | undefined;
    for (const line of this.#lines()) {
      if (line.number === this.header?.number || isEmpty(line)) continue;
      const role = this.#roles.get(line.number) ?? "row";
      if (open && role === "second" && joinsSeconds) open.seconds.push(line);
      else {
        if (open) yield open;
        open = { role, line, seconds: [] };
      }
    }
    if (open) yield open;
  }

  get names(): string[] {
    return [...this.#names.values()];
  }

  rowOf({ line, seconds }: Entry): Tree {
    const row = { ...this.#blankRow };
    for (const [at, name] of this.#names) row[name] = line.cells[at] ?? "";
    if (seconds.length > 0)
      row[Object.hasOwn(row, SECOND_LINES) ? `${SECOND_LINES}_below` : SECOND_LINES] = seconds
        .flatMap(filledIn)
        .join(" ");
    return row;
  }

  /** The lines in these roles, as objects. */
  rows(roles: readonly Role[]): Tree {
    return largeList(() =>
      this.entries(!roles.includes("second"))
        .filter(({ role }) => roles.includes(role))
        .map((entry) => this.rowOf(entry)),
    );
  }

  /** The lines that are no rows, as they were written. */
  get outside(): Tree {
    if (!this.quote("aside", "stray")) return [];
    return largeList(() =>
      this.entries()
        .filter(({ role }) => !USUAL_ROWS.includes(role))
        .map(textOf),
    );
  }
}
