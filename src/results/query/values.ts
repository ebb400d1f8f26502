// Compares cells by what they mean. Strict JMESPath would find "$120.00" neither above 50 nor below it.
import Big from "big.js";
import { ToolError } from "../../core/errors.ts";
import { clip } from "../../core/text.ts";
import { unescaped } from "../../text/escapes.ts";
import { plainly } from "../../text/words.ts";
import { type Amount, amountsIn } from "../table/amounts.ts";
import { ANY_MARK, ANY_ORDER, flagOf, isBlank, type Reading } from "../table/cells.ts";
import { type Column, narrowed } from "../table/columns.ts";
import { compareMoments, dateOfNumber, datesIn, instantOf, type Moment } from "../table/dates.ts";
import { entriesOf, isList, isScalar, type Scalar, type Tree } from "../table/tree.ts";
import { type Cell, explained } from "./cell.ts";

/** A cell that has several meanings, with nothing in the document to choose between them. */
export interface Doubt {
  cell: string;
  conventions: number[];
}

const MAX_NOTES = 8;
const collator = new Intl.Collator("en", { numeric: true });

export function described({ value, column }: Cell): string {
  return `${clip(JSON.stringify(value), 60)}${column ? ` in ${column.name}` : ""}`;
}

export const isEmpty = (value: Tree): boolean => isScalar(value) && isBlank(value);

/** What a text is grouped and compared by. "Late" is "late" and "#1002" is "1002", but "a1B" and "A1b" are two ids. */
export function textKey(value: Scalar): string {
  const text = String(value)
    .trim()
    .replace(/^#(?=\w)/, "");
  return /\d/.test(text) && /[a-z]/.test(text) && /[A-Z]/.test(text) && !/\s/.test(text)
    ? text
    : plainly(unescaped(text));
}

/** A time of day on its own is text, and sorts right only in 24 hours. */
const on24Hours = (text: string): string =>
  text.replace(
    /^(\d\d?)([:\d]*)\s?([ap])m$/i,
    (_, hour, rest, half) => `${(hour % 12) + (/p/i.test(half) ? 12 : 0)}${rest}`,
  );

export function compareKeys(a: number | string, b: number | string): number {
  return typeof a === "number" && typeof b === "number"
    ? a - b
    : collator.compare(on24Hours(String(a)), on24Hours(String(b)));
}

export function scalarIn(cell: Cell): Scalar {
  if (isScalar(cell.value)) return cell.value;
  throw new ToolError(
    `${explained(cell)} ${isList(cell.value) ? "Filter or flatten it" : "Pick one of its fields"}.`,
  );
}

/** The reading of cells in one run of a query. */
export class Values {
  /** The conventions by which a cell with two readings is read. */
  #assumed = 0;
  readonly doubts = new Map<"amount" | "date", Doubt>();
  readonly notes = new Map<unknown, string>();

  /** A convention holds for the whole query, so a second of the same kind cannot be followed. */
  assume(convention: number): void {
    const rivals = (convention & ANY_MARK ? ANY_MARK : ANY_ORDER) & ~convention;
    if (this.#assumed & rivals)
      throw new ToolError("A query has one decimal mark and one order of dates. Ask once for each reading.");
    this.#assumed |= convention;
  }

  /** Each subject is remarked on once. */
  note(text: string, subject: unknown = text): void {
    if (!this.notes.has(subject) && this.notes.size < MAX_NOTES) this.notes.set(subject, text);
  }

  #chosen<Value>(cell: Cell, readings: Reading<Value>[], beside?: Column): Value | undefined {
    const said = readings.length > 1 && readings.find(({ under }) => under & this.#assumed);
    if (said) return said.value;
    const left = narrowed(readings, cell.column ?? beside);
    const kind = (left[0]?.under ?? 0) & ANY_MARK ? "amount" : "date";
    if (left.length > 1 && !this.doubts.has(kind))
      this.doubts.set(kind, { cell: described(cell), conventions: left.map(({ under }) => under) });
    return left[0]?.value;
  }

  #amount(cell: Cell, beside?: Column): Amount | undefined {
    // Version 1.10 comes after 1.9.
    if (typeof cell.value === "string" && /version"?$/i.test((cell.column ?? beside)?.path ?? ""))
      return undefined;
    const amount = this.#chosen(cell, amountsIn(scalarIn(cell)), beside);
    return amount && cell.unit ? { ...amount, unit: cell.unit } : amount;
  }

  #date(cell: Cell, beside?: Column): Moment | undefined {
    return isEmpty(cell.value) ? undefined : this.#chosen(cell, datesIn(scalarIn(cell)), beside);
  }

  /** A word such as "pending" has no value, and is passed over aloud. Anything else that cannot be read stops the query. */
  #passOver(cell: Cell, kind: string): undefined {
    const { value, column } = cell;
    if (value === null || value === "") return undefined;
    const isWord = /^[^\d#]*$/.test(String(value)) && column && column.seen.amounts + column.seen.dates > 0;
    if (!isWord && !isEmpty(value))
      throw new ToolError(`${described(cell)} is not ${kind}, so the query has no sure answer.`);
    this.note(`Cells with no value, such as ${described(cell)}, were passed over.`, column);
    return undefined;
  }

  /** The cell's amount, or undefined if it has none. */
  amount(cell: Cell): Amount | undefined {
    return this.#amount(cell) ?? this.#passOver(cell, "a number");
  }

  #noteText(cell: Cell): void {
    if (cell.column)
      this.note(`${described(cell)} is no amount or date, and was ordered as text.`, cell.column);
  }

  /** Negative if `left` comes first, and undefined if either has no value. */
  order(left: Cell, right: Cell): number | undefined {
    const blank = [left, right].find(({ value }) => isEmpty(value));
    if (blank) return this.#passOver(blank, "a value");
    const dates = [this.#date(left, right.column), this.#date(right, left.column)];
    if (dates[0] || dates[1]) {
      const [a, b] = [left, right].map(
        (cell, at) => dates[at] ?? dateOfNumber(scalarIn(cell)) ?? this.#passOver(cell, "a date"),
      );
      return a && b && compareMoments(a, b);
    }
    const [a, b] = [this.#amount(left, right.column), this.#amount(right, left.column)];
    if (a?.unit && b?.unit && a.unit !== b.unit)
      throw new ToolError(`${described(left)} and ${described(right)} are in different units.`);
    if (a && b) return new Big(a.decimal).cmp(b.decimal);
    if (a || b) return this.#passOver(a ? right : left, "a number");
    this.#noteText(left.column ? left : right);
    return compareKeys(String(left.value), String(right.value));
  }

  equals(left: Cell, right: Cell): boolean {
    const [a, b] = [scalarIn(left), scalarIn(right)];
    if (a === b) return true;
    // A query for 'NA' or 'None' means that word, and not every empty cell.
    const isWord = ({ value, column }: Cell): boolean => !column && /^(?:na|none)$/i.test(String(value));
    if (a === null || b === null || a === "" || b === "")
      return isBlank(a) && isBlank(b) && !isWord(left) && !isWord(right);
    if (typeof a === "boolean" || typeof b === "boolean") return flagOf(a) === flagOf(b);

    const dates = [this.#date(left, right.column), this.#date(right, left.column)];
    if (dates[0] || dates[1]) {
      const [x, y] = [dates[0] ?? dateOfNumber(a), dates[1] ?? dateOfNumber(b)];
      if (x && y) return compareMoments(x, y) === 0;
      const other = x ? right : left;
      if (other.column && /\d/.test(String(other.value))) this.#passOver(other, "a date");
      return false;
    }
    // "0012" and "12" are different codes, and so are "RM100" and "100".
    const areCodes = [a, b].every(
      (value) => typeof value === "string" && /^(?:\+\d{7})?[a-z\d]+$/i.test(value),
    );
    const [x, y] = areCodes ? [] : [this.#amount(left, right.column), this.#amount(right, left.column)];
    if (x && y) return new Big(x.decimal).eq(y.decimal) && (x.unit === y.unit || !x.unit || !y.unit);
    return textKey(a) === textKey(b);
  }

  /** Strict JMESPath takes a zero, and the word "false", for true. */
  isTrue(cell: Cell): boolean {
    const { value, column } = cell;
    if (!isScalar(value)) return !entriesOf(value).next().done;
    if (isBlank(value) || value === false) return false;
    if (!column) return true;
    // A column of words that is never empty would be true in every row.
    if (column.seen.texts > 0 && column.values.size <= 3 && column.filled === column.parent?.seen.records)
      this.note(
        `${described(cell)} is not known to mean yes or no. Compare it with the word itself.`,
        column,
      );
    const isZero = amountsIn(value).some((amount) => Number(amount.value.decimal) === 0);
    return !isZero && !(column.seen.texts === 0 && flagOf(value) === false);
  }

  /** The spellings of a cell for a test on text. A date is also in ISO 8601, so that it starts with "2026-11". */
  spellings(cell: Cell, wanted: string): string[] {
    const written = scalarIn(cell);
    if (written === null) return [];
    const isIso = /^\d{4}(?:-|$)/.test(wanted);
    const date = isIso && (this.#date(cell) ?? (wanted.includes("-") && dateOfNumber(written)));
    return [plainly(unescaped(String(written))), ...(date ? [date.local] : [])];
  }

  /** What a cell is sorted by: its instant, its amount or its text. It is undefined if the cell has no value. */
  sortKey(cell: Cell): { key: number | string; amount?: Amount } | undefined {
    const { amounts = 0, dates = 0 } =
      typeof cell.value === "number" && cell.key === undefined ? {} : (cell.column?.seen ?? {});
    const date = this.#date(cell) ?? (dates > 0 ? dateOfNumber(scalarIn(cell)) : undefined);
    if (date) return { key: instantOf(date) };
    if (dates > 0 || isEmpty(cell.value)) return this.#passOver(cell, "a date");
    const amount = /^\d{16,}$/.test(String(cell.value)) ? null : this.#amount(cell);
    if (amount) return { key: Number(amount.decimal), amount };
    if (amount === undefined && amounts > 0 && !/version"?$/i.test(cell.column?.path ?? ""))
      return this.#passOver(cell, "a number");
    this.#noteText(cell);
    return { key: String(cell.value) };
  }
}
