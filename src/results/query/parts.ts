// A sum comes with its parts. Nothing here knows what a cancelled order or a debit is: the rows that went into the
// sum are split by each column that has few values among them, and the reader sees for itself.
import Big from "big.js";
import { clip } from "../../core/text.ts";
import { type Amount, areMixed } from "../table/amounts.ts";
import { isBlank } from "../table/cells.ts";
import type { Column } from "../table/columns.ts";
import { isList, isScalar, type Scalar } from "../table/tree.ts";
import { type Cell, isRecord, membersOf, pathOf } from "./cell.ts";
import {
  codesOf,
  filedUnder,
  hasOwnUnit,
  holdsCurrencies,
  isAdrift,
  mixtureIn,
  nearness,
} from "./currencies.ts";

const MAX_VALUES = 8;
const MAX_CURRENCIES = 200;
const MAX_COLUMNS = 200;
const MAX_NESTING = 3;
const VALUE_CHARS = 40;
/** Among fewer rows, one is often the sum of the others by chance. */
const MIN_TOTALLED_ROWS = 4;
const NAME_CHARS = 200;
const SIGN = "sign";
const UNIT = "written unit";

export type Fact = [name: string, value: Scalar];

/** The plain values of a record, and of the records in it but `skipped`, each under its path from the record. */
export function factsIn(record: Cell, skipped?: Cell, path = "", depth = 0): Fact[] {
  const facts: Fact[] = [];
  for (const [key, member] of membersOf(record).take(MAX_COLUMNS)) {
    if (key === skipped?.key) continue;
    const name = path ? `${path}.${key}` : String(key);
    if (isScalar(member.value)) facts.push([name, member.value]);
    else if (isRecord(member) && !member.column?.seen.maps && depth < MAX_NESTING)
      facts.push(...factsIn(member, undefined, name, depth + 1));
  }
  return facts;
}

const counted = (rows: number): string => `${rows} ${rows === 1 ? "row" : "rows"}`;

class Subtotal {
  rows = 0;
  sum = new Big(0);

  add(amount: Big, rows = 1): this {
    this.rows += rows;
    this.sum = this.sum.plus(amount);
    return this;
  }
}

/** The subtotals by one column. Past a few values they are joined, which still tells filled cells from empty ones. */
class Split {
  readonly byValue = new Map<string, Subtotal>();
  many: Subtotal | undefined;

  add(name: string, value: string, amount: Big): void {
    const { size } = this.byValue;
    const isOneTooMany = !this.many && !this.byValue.has(value) && size >= MAX_VALUES;
    if (isOneTooMany && (size >= MAX_CURRENCIES || !holdsCurrencies(name, [...this.byValue.keys()]))) {
      this.many = this.filled;
      this.byValue.clear();
    }
    const subtotal =
      this.many ?? this.byValue.get(value) ?? this.byValue.set(value, new Subtotal()).get(value);
    subtotal?.add(amount);
  }

  get filled(): Subtotal {
    return (
      this.many ?? this.byValue.values().reduce((all, { sum, rows }) => all.add(sum, rows), new Subtotal())
    );
  }
}

export class Parts {
  readonly total = new Subtotal();
  /** How many cells had no amount. */
  blanks = 0;
  readonly #splits = new Map<string, Split>();
  /** The facts of the records around the last row. The next row mostly has the same records around it. */
  #around = new Map<Cell, Fact[]>();
  #first: Cell | undefined;
  /** The first amount and the last. A program seldom puts a total in its list, but then it stands there. */
  readonly #ends: [Cell, Big][] = [];
  readonly #units = new Set<string>();
  readonly #columns = new Set<Column>();
  readonly #document: Column | undefined;

  constructor({ column }: Cell) {
    this.#document = column;
  }

  add(cell: Cell, { decimal, unit: written }: Amount): this {
    const amount = new Big(decimal);
    const unit = written || filedUnder(cell);
    if (cell.column) this.#columns.add(cell.column);
    this.#first = this.#first?.column ? this.#first : cell;
    this.total.add(amount);
    this.#units.add(unit);
    this.#ends[Math.min(1, this.#ends.length)] = [cell, amount];
    const facts = new Map<string, Scalar>([
      [SIGN, amount.lt(0) ? "negative" : "positive"],
      [UNIT, unit],
    ]);
    const around = new Map<Cell, Fact[]>();
    for (let [inner, row] = [cell, cell.parent]; row?.parent; [inner, row] = [row, row.parent]) {
      // A row may be a list of cells, as in a spreadsheet's values.
      const isRow = isList(row.value)
        ? inner === cell && typeof row.key === "number"
        : !row.column?.seen.maps;
      if (isRow) around.set(row, this.#around.get(row) ?? factsIn(row, inner));
      // An order and its line may each have a status.
      for (const [name, value] of around.get(row) ?? [])
        facts.set(facts.has(name) ? `${row.column?.name}.${name}` : name, value);
    }
    this.#around = around;
    for (const [name, value] of facts) {
      if (isBlank(value) || (this.#splits.size >= MAX_COLUMNS && !this.#splits.has(name))) continue;
      const split = this.#splits.get(name) ?? this.#splits.set(name, new Split()).get(name);
      split?.add(name, String(value).trim(), amount);
    }
    return this;
  }

  /** The column that gives the currency of the amounts. */
  #currencies(): { name: string; codes: Set<string> } | undefined {
    const first = this.#first;
    if (!first || hasOwnUnit(first)) return undefined;
    return [...this.#splits]
      .map(([name, { byValue }]) => ({ name, values: [...byValue.keys()] }))
      .filter(({ name, values }) => name !== UNIT && holdsCurrencies(name, values))
      .map(({ name, values }) => ({ name, codes: codesOf(values) }))
      .sort((a, b) => nearness(b.name, first) - nearness(a.name, first) || b.codes.size - a.codes.size)[0];
  }

  /** The subtotals by currency or measure if the amounts are in several, or why they may be. */
  get mixture(): string | undefined {
    if (areMixed(this.#units)) return this.#told(UNIT);
    const currencies = this.#currencies();
    if (currencies) return currencies.codes.size > 1 ? this.#told(currencies.name) : undefined;
    const areAdrift =
      this.total.rows > 1 &&
      this.#units.has("") &&
      this.#ends.every(([cell]) => isAdrift(cell) && !hasOwnUnit(cell));
    return areAdrift && this.#document ? mixtureIn(this.#document) : undefined;
  }

  /** The one currency or measure of the amounts. Credits and debits that were added apart can be set off. */
  get unit(): string | undefined {
    const unit = this.#units
      .values()
      .find(Boolean)
      ?.replace(/ ?\b(?:CR|DR|DB)$/, "");
    return this.mixture ? undefined : unit || this.#currencies()?.codes.values().next().value;
  }

  #subtotals(name: string): [string, Subtotal][] {
    const { byValue, many, filled } = this.#splits.get(name) as Split;
    const empty = new Subtotal().add(this.total.sum.minus(filled.sum), this.total.rows - filled.rows);
    const all: [string, Subtotal][] = many ? [["(filled)", many]] : [...byValue];
    return empty.rows > 0 ? [...all, ["(empty)", empty]] : all;
  }

  #told(name: string): string {
    const each = this.#subtotals(name).map(
      ([value, { sum, rows }]) => `${clip(value, VALUE_CHARS)} = ${sum.toFixed()} (${counted(rows)})`,
    );
    return `By ${name}: ${each.join("; ")}.`;
  }

  /** The columns in which the rows differ, with the plainest first: words before numbers, and few values before many. */
  get splitting(): string[] {
    const ranked = [...this.#splits.keys()].flatMap((name) => {
      const values = this.#subtotals(name).map(([value]) => value);
      const areWords = values.some((value) => /^\D{1,24}$/.test(value));
      const areAllDifferent = values.length === this.total.rows;
      // A column with another number or sentence in each row is an id or a remark, and tells nothing.
      if (values.length < 2 || (areAllDifferent && !areWords)) return [];
      return { name, rank: values.length + MAX_VALUES * (Number(!areWords) + Number(areAllDifferent)) };
    });
    return ranked.sort((a, b) => a.rank - b.rank).map(({ name }) => name);
  }

  /** How many rows the figure covers, and its subtotals. `figure` is its name, such as "The sum". The columns that do not fit are named. */
  describe(figure: string, maxChars: number): string {
    const { rows, sum } = this.total;
    if (rows === 0) return `${figure} covers no rows.`;
    const { column, key } = (this.#columns.size === 1 && this.#first) || {};
    const all = column?.parent?.seen.records ?? 0;
    const told = [
      `${figure}${column && key !== undefined ? ` of ${column.name}` : ""} covers ${all > rows ? `${rows} of the ${all} rows` : counted(rows)}.`,
    ];
    if (this.blanks > 0) told.push(`It leaves out ${counted(this.blanks)} with no amount.`);
    const whole =
      rows >= MIN_TOTALLED_ROWS && this.#ends.find(([, amount]) => !sum.eq(0) && amount.times(2).eq(sum));
    if (whole)
      told.push(
        `${pathOf(whole[0]) || "One row"} equals all the others together. If it is their total, the sum is ${whole[1].toFixed()}.`,
      );
    const unsaid: string[] = [];
    const { splitting } = this;
    const [first] = splitting;
    for (const name of splitting) {
      if (name === first || told.join().length + this.#told(name).length <= maxChars)
        told.push(this.#told(name));
      else unsaid.push(name);
    }
    if (unsaid.length > 0) told.push(`They also differ in ${clip(unsaid.join(", "), NAME_CHARS)}.`);
    const same = [...this.#splits].flatMap(([name, { byValue }]) => {
      const [[value = "", subtotal] = []] = byValue;
      return subtotal?.rows === rows && name !== SIGN && /^\D{1,20}$/.test(value) ? `${name} = ${value}` : [];
    });
    if (same.length > 0) told.push(`In all of them: ${clip(same.join("; "), NAME_CHARS)}.`);
    return told.join(" ");
  }
}
