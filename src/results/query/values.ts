// Compares and adds cells by what they mean. Strict JMESPath would find "$120.00" neither above 50 nor below it.
import Big from "big.js";
import { ToolError } from "../../core/errors.ts";
import type { Json } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import { unescaped } from "../../text/escapes.ts";
import { plainly } from "../../text/words.ts";
import { type Amount, amountsIn, areMixed } from "../table/amounts.ts";
import { ANY_MARK, flagOf, isBlank, type Reading, YEAR_FIRST } from "../table/cells.ts";
import { type Column, narrowed } from "../table/columns.ts";
import { compareMoments, dateOfNumber, datesIn, instantOf, type Moment } from "../table/dates.ts";
import { exactNumber } from "../table/json.ts";
import { isMoney } from "../table/names.ts";
import { isScalar, type Scalar } from "../table/tree.ts";

/** A value and where it stands. A value that the query itself gives has no column. */
export interface Cell {
  value: Json;
  column: Column | undefined;
}

/** A cell that has several meanings, with nothing in the document to choose between them. */
export interface Doubt {
  cell: string;
  conventions: number[];
}

const MAX_NOTES = 4;
const collator = new Intl.Collator("en", { numeric: true });

export const nameOf = (column: Column): string => column.path.replace(/^\[\]\./, "") || "the result";

function described({ value, column }: Cell): string {
  return `${clip(JSON.stringify(value), 60)}${column ? ` in ${nameOf(column)}` : ""}`;
}

const isEmpty = (value: Json): boolean => isScalar(value) && isBlank(value);
const holdsFlags = ({ column }: Cell): boolean =>
  Boolean(column && column.seen.flags > 0 && column.seen.texts === 0);
export const numberOf = (big: Big): Json => exactNumber(big.toFixed());

/** One run of a query over typed cells. */
export class Values {
  /** The conventions by which a doubtful cell is read in this run. */
  readonly #guess: number;
  readonly doubts = new Map<"amount" | "date", Doubt>();
  readonly notes = new Map<unknown, string>();

  constructor(guess: number) {
    this.#guess = guess;
  }

  note(subject: unknown, text: string): void {
    if (!this.notes.has(subject) && this.notes.size < MAX_NOTES) this.notes.set(subject, text);
  }

  #chosen<Value>(cell: Cell, readings: Reading<Value>[], beside?: Column): Value | undefined {
    const left = narrowed(readings, cell.column ?? beside);
    if (left.length < 2) return left[0]?.value;
    const conventions = left.map(({ under }) => under);
    const kind = conventions.some((under) => under & ANY_MARK) ? "amount" : "date";
    if (!this.doubts.has(kind)) this.doubts.set(kind, { cell: described(cell), conventions });
    return (left.find(({ under }) => under & this.#guess) ?? left[0])?.value;
  }

  #scalar(cell: Cell): Scalar {
    if (isScalar(cell.value)) return cell.value;
    const advice = Array.isArray(cell.value)
      ? "a list. Filter or flatten it"
      : "an object. Pick one of its fields";
    throw new ToolError(`${described(cell)} is ${advice}.`);
  }

  #amount(cell: Cell, beside?: Column): Amount | undefined {
    // Version 1.10 comes after 1.9.
    if (/version/i.test((cell.column ?? beside)?.name ?? "") && typeof cell.value === "string")
      return undefined;
    return this.#chosen(cell, amountsIn(this.#scalar(cell)), beside);
  }

  #date(cell: Cell, beside?: Column): Moment | undefined {
    const readings = isEmpty(cell.value) ? [] : datesIn(this.#scalar(cell));
    const other = cell.column?.root.mayLeadWithYear && readings.find(({ under }) => under === YEAR_FIRST);
    if (other)
      this.note(
        "year",
        `${described(cell)} was read with its year last. If this source puts the year first, it is ${other.value.local.slice(0, 10)}, and this answer may be wrong.`,
      );
    return this.#chosen(cell, readings, beside);
  }

  /** A word such as "pending" has no value, and is passed over aloud. Anything else that cannot be read stops the query. */
  #passOver(cell: Cell, kind: string): undefined {
    const { value, column } = cell;
    if (value === null || value === "") return undefined;
    const isWord = /^[^\d#]*$/.test(String(value)) && column && column.seen.amounts + column.seen.dates > 0;
    if (!isWord && !isEmpty(value))
      throw new ToolError(`${described(cell)} is not ${kind}, so the query has no sure answer.`);
    this.note(column, `Cells with no value, such as ${described(cell)}, were passed over.`);
    return undefined;
  }

  /** The cell's amount, or undefined if it has none. */
  amount(cell: Cell): Amount | undefined {
    return this.#amount(cell) ?? this.#passOver(cell, "a number");
  }

  #noteUnits(column: Column | undefined): void {
    if (column && areMixed(column.units))
      this.note(
        column.units,
        `${nameOf(column)} mixes ${unitsIn(column.units)}. Only the numbers were used.`,
      );
  }

  #noteText(cell: Cell, isCompared = false): void {
    // A few words that repeat, such as "low" and "urgent", may have an order of their own.
    const isRank = cell.column?.values && cell.column.values.size < cell.column.scalars;
    if (cell.column && (isCompared || isRank || /\d/.test(String(cell.value))))
      this.note(cell.column, `${described(cell)} is no amount or date, and was ordered as text.`);
  }

  /** Negative if `left` comes first, and undefined if either has no value. */
  order(left: Cell, right: Cell): number | undefined {
    const blank = [left, right].find(({ value }) => isEmpty(value));
    if (blank) return this.#passOver(blank, "a value");
    const dates = [this.#date(left, right.column), this.#date(right, left.column)];
    if (dates[0] || dates[1]) {
      const [a, b] = [left, right].map(
        (cell, at) => dates[at] ?? dateOfNumber(this.#scalar(cell)) ?? this.#passOver(cell, "a date"),
      );
      return a && b && compareMoments(a, b);
    }
    const [a, b] = [this.#amount(left, right.column), this.#amount(right, left.column)];
    if (a && b) {
      if (!left.column || !right.column || a.unit !== b.unit) this.#noteUnits(left.column ?? right.column);
      if (a.unit && b.unit && a.unit !== b.unit)
        throw new ToolError(`${described(left)} and ${described(right)} are in different units.`);
      return new Big(a.decimal).cmp(b.decimal);
    }
    if (a || b) return this.#passOver(a ? right : left, "a number");
    this.#noteText(left.column ? left : right, true);
    return compareKeys(String(left.value), String(right.value));
  }

  equals(left: Cell, right: Cell): boolean {
    const [a, b] = [left.value, right.value];
    if (a === b) return true;
    if (!isScalar(a) && !isScalar(b)) return JSON.stringify(a) === JSON.stringify(b);
    // A query for 'NA' or 'None' means that word, and not every empty cell.
    const isWord = ({ value, column }: Cell): boolean => !column && /^(?:na|none)$/i.test(String(value));
    if (a === null || b === null || a === "" || b === "")
      return isEmpty(a) && isEmpty(b) && !isWord(left) && !isWord(right);
    // Where a field is sometimes plain and sometimes not, a list is simply not equal.
    if ([left, right].some(({ value, column }) => !isScalar(value) && column?.scalars)) return false;
    const [first, second] = [this.#scalar(left), this.#scalar(right)];
    if (typeof a === "boolean" || typeof b === "boolean") {
      this.#noteNoFlag(typeof a === "boolean" ? right : left);
      return flagOf(first) === flagOf(second);
    }

    const dates = [this.#date(left, right.column), this.#date(right, left.column)];
    if (dates[0] || dates[1]) {
      const [x, y] = [dates[0] ?? dateOfNumber(first), dates[1] ?? dateOfNumber(second)];
      if (x && y) return compareMoments(x, y) === 0;
      const other = x ? right : left;
      if (other.column && /\d/.test(String(other.value))) this.#passOver(other, "a date");
      return false;
    }
    // "0012" and "12" are different codes, and "a1B" and "A1b" may be different ids.
    // Outside a column of money, "RM100" and "12E3" are codes too.
    const code = isMoney((left.column ?? right.column)?.name ?? "") ? /^\d+$/ : /^(?:\+\d{7})?[a-z\d]+$/i;
    const areCodes = [a, b].every((value) => typeof value === "string" && code.test(value));
    const [x, y] = areCodes ? [] : [this.#amount(left, right.column), this.#amount(right, left.column)];
    if (x && y) return new Big(x.decimal).eq(y.decimal) && (x.unit === y.unit || !x.unit || !y.unit);
    const [p = "", q = ""] = [a, b].map((value) => String(value).trim());
    return (
      p === q ||
      (!(/\d/.test(p) && /[a-z]/.test(p) && /[a-z]/.test(q) && !/\s/.test(p)) &&
        plainly(unescaped(p)) === plainly(unescaped(q)))
    );
  }

  #noteNoFlag(cell: Cell): void {
    if (cell.column && !isEmpty(cell.value) && flagOf(this.#scalar(cell)) === undefined)
      this.note(
        cell.column,
        `${described(cell)} is not known to mean yes or no. Compare it with the word itself.`,
      );
  }

  /** Strict JMESPath takes a zero, and the word "false", for true. */
  isTrue(cell: Cell): boolean {
    const { value, column } = cell;
    if (!isScalar(value)) return Object.keys(value).length > 0;
    // A column of words that is never empty would be true in every row.
    if (
      column?.values &&
      column.seen.texts > 0 &&
      column.seen.blanks === 0 &&
      column.scalars === column.parent?.seen.records
    )
      this.#noteNoFlag(cell);
    const isZero = column && amountsIn(value).some((amount) => Number(amount.value.decimal) === 0);
    return !isBlank(value) && !isZero && (holdsFlags(cell) ? flagOf(value) : value) !== false;
  }

  /** The spellings of a cell for a test on text. A date is also in ISO 8601, so that it starts with "2026-11". */
  spellings(cell: Cell, wanted: string): string[] {
    if (cell.value === null) return [];
    const isIso = /^\d{4}(?:-|$)/.test(wanted);
    const written = this.#scalar(cell);
    const date = isIso
      ? (this.#date(cell) ?? (wanted.includes("-") ? dateOfNumber(written) : undefined))
      : undefined;
    return [plainly(unescaped(String(written))), ...(date ? [date.local] : [])];
  }

  /** The exact sum, and how many amounts went into it. */
  total(values: Json[], column: Column | undefined): { sum: Big; count: number } {
    const units = new Set<string>();
    let [sum, count] = [new Big(0), 0];
    for (const value of values) {
      const amount = this.amount({ value, column });
      if (!amount) continue;
      // A number that the query worked out from a cell has lost that cell's unit.
      if (typeof value === "number") this.#noteUnits(column);
      [sum, count] = [sum.plus(amount.decimal), count + 1];
      if (!units.has(amount.unit) && areMixed(units.add(amount.unit)))
        throw new ToolError(
          `Amounts in ${unitsIn(units)} cannot be added, as with ${described({ value, column })}. Filter with contains() first.`,
        );
    }
    if (count === 0) this.note("empty", "There was nothing to add up.");
    return { sum, count };
  }

  /** Keys that sort these values, undefined for those without one, and whether they are amounts. */
  sortKeys(
    values: Json[],
    column: Column | undefined,
  ): { keys: (number | string | undefined)[]; areAmounts: boolean } {
    const cells = (): IteratorObject<Cell> => values.values().map((value) => ({ value, column }));
    if (cells().some((cell) => this.#date(cell))) {
      const keyOf = (cell: Cell): number | undefined => {
        const date = this.#date(cell) ?? dateOfNumber(this.#scalar(cell)) ?? this.#passOver(cell, "a date");
        return date && instantOf(date);
      };
      return { keys: Array.from(cells(), keyOf), areAmounts: false };
    }
    const isLongId = (value: Json): boolean => typeof value === "string" && /^\d{16,}$/.test(value);
    if (cells().some((cell) => this.#amount(cell)) && !values.some(isLongId)) {
      this.#noteUnits(column);
      return {
        keys: Array.from(cells(), (cell) => this.amount(cell)).map(
          (amount) => amount && Number(amount.decimal),
        ),
        areAmounts: true,
      };
    }
    for (const cell of cells().filter(({ value }) => !isLongId(value))) this.#noteText(cell);
    return { keys: values.map((value) => (isEmpty(value) ? undefined : String(value))), areAmounts: false };
  }
}

/** A time of day on its own is text, and sorts right only in 24 hours. */
const on24Hours = (text: string): string =>
  text.replace(
    /^(\d\d?)([:\d]*)\s?([ap])m$/i,
    (_, hour, rest, half) => `${(hour % 12) + (/p/i.test(half) ? 12 : 0)}${rest}`,
  );

export function compareKeys(a: number | string, b: number | string): number {
  return typeof a === "number" ? a - Number(b) : collator.compare(on24Hours(a), on24Hours(String(b)));
}

export function unitsIn(units: ReadonlySet<string>): string {
  return [...units].map((unit) => unit || "no unit").join(" and ");
}
