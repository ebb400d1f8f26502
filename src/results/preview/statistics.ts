// The counts and totals of a preview. The model repeats them to a customer, so one that is in any doubt is left
// out: a query can then say what stands in its way.
import Big from "big.js";
import type { Json } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import { obstacleTo } from "../table/addition.ts";
import { amountsIn, areMixed } from "../table/amounts.ts";
import { type Column, narrowed } from "../table/columns.ts";
import { exactNumber } from "../table/json.ts";
import { isLabel, isMoney, isQuantity, wordsOf } from "../table/names.ts";
import { entriesOf, isScalar, type Tree } from "../table/tree.ts";
import type { Census } from "./census.ts";

const MAX_COUNTED_VALUES = 6;
const LABEL_CHARS = 40;
const MAX_TOTALLED = 40;
const MAX_TOLD = 6;
/** Whole numbers may be ids or codes, so they are added only under a name that says what they count. */
const COUNTS =
  /\b(?:count|items|units|pieces|stock|points|fees?|tax|net|gross|refund|discount|shipping|k?g|grams|minutes|seconds|hours|days|ms|bytes)\b/;
/** Names of columns whose sum would mean nothing. */
const LEVELS =
  /balance|\bbal\b|saldo|solde|kontostand|остаток|running|cumulative|rate|percent|rating|score|\bunit\b|average|\b(?:lat|lon|lng|latitude|longitude)\b/;

/** A column's path from its row. */
function labelOf(column: Column, rows: Column): string {
  const path = column.path.slice(rows.path.length).replace(/^\.|\[\]$/g, "");
  return clip(column.parent === rows ? column.name : path || "@", LABEL_CHARS * 2);
}

/** How often each value occurs, for the usual columns that have few, the most lopsided first. */
export function countsOf(census: Census, rows: Column, rowCount: number): [string, Json][] {
  return [...census.profiles]
    .flatMap(([column, { values, numbers }]) => {
      const { seen, total } = values;
      if (typeof column === "string" || !seen || total < rowCount / 2) return [];
      if (seen.size < 2 || seen.size > Math.min(MAX_COUNTED_VALUES, total / 3)) return [];
      const counts = [...seen]
        .map(([value, { count }]) => [clip(value, LABEL_CHARS), count] as const)
        .sort((a, b) => b[1] - a[1]);
      const topShare = (counts[0]?.[1] ?? 0) / total;
      // Long values may be the same once clipped, and a query takes "Late" and "late" for one value.
      const areDistinct = new Set(counts.map(([value]) => value.trim().toLowerCase())).size === seen.size;
      const isDull = numbers.count > 0 && topShare < 0.9;
      return areDistinct && !isDull
        ? [{ name: labelOf(column, rows), told: Object.fromEntries(counts), topShare }]
        : [];
    })
    .sort((a, b) => b.topShare - a.topShare)
    .map(({ name, told }) => [name, told]);
}

interface Total {
  sum: Big;
  min: number;
  max: number;
  areIntegers: boolean;
}

/** Adds up the columns that hold nothing but amounts in one unit. */
export class Totals {
  readonly #rows: Column;
  readonly #totals = new Map<Column, Total>();

  constructor(rows: Column) {
    this.#rows = rows;
    this.#choose(rows);
  }

  #choose(column: Column): void {
    const { amounts, lists, maps, records } = column.seen;
    const isPure = amounts > 1 && amounts === column.scalars && lists + maps + records === 0;
    const isOneUnit = !areMixed(column.units) && !column.mixedCurrency && !column.mixedMeasure;
    const isNamed = column === this.#rows || (wordsOf(column.name) !== "" && !isLabel(column.name));
    if (isPure && isOneUnit && isNamed && this.#totals.size < MAX_TOTALLED)
      this.#totals.set(column, {
        sum: new Big(0),
        min: Number.POSITIVE_INFINITY,
        max: Number.NEGATIVE_INFINITY,
        areIntegers: true,
      });
    for (const child of [...column.fields.values(), column.item]) if (child) this.#choose(child);
  }

  see(tree: Tree, column: Column | undefined = this.#rows): void {
    if (!isScalar(tree)) {
      for (const [key, value] of entriesOf(tree)) {
        const child = (typeof key === "string" && column.fields.get(key)) || column.item;
        if (child) this.see(value, child);
      }
      return;
    }
    const total = this.#totals.get(column);
    const [amount, other] = total ? narrowed(amountsIn(tree), column) : [];
    if (!total || !amount) return;
    const value = Number(amount.value.decimal);
    // A leading zero or ten digits make a code or a time, and no amount.
    if (other || /^(?:0\d+|\d{10,})$|e\+\d\d$/i.test(String(tree))) this.#totals.delete(column);
    total.sum = total.sum.plus(amount.value.decimal);
    total.min = Math.min(total.min, value);
    total.max = Math.max(total.max, value);
    total.areIntegers &&= !/\D/.test(String(tree));
  }

  /** Money comes first. */
  told(): [string, Json][] {
    const rank = ([column, { areIntegers }]: [Column, Total]): number =>
      Number(isMoney(column.name)) * 2 + Number(!areIntegers) - Number(LEVELS.test(wordsOf(column.name))) * 3;
    return [...this.#totals]
      .filter(([column, { min, max, areIntegers }]) => {
        const { name, seen } = column;
        const words = wordsOf(name);
        const isKnown = isMoney(name) || isQuantity(name) || COUNTS.test(words) || LEVELS.test(words);
        const isSerial = seen.amounts >= 5 && max - min === seen.amounts - 1;
        return !areIntegers || ((isKnown || column === this.#rows) && min < max && !isSerial);
      })
      .sort((a, b) => rank(b) - rank(a))
      .slice(0, MAX_TOLD)
      .map(([column, { sum, min, max }]) => {
        const hasSum = !LEVELS.test(wordsOf(column.name)) && !column.units.has("%") && !obstacleTo(column);
        return [
          labelOf(column, this.#rows),
          { min, max, ...(hasSum && { sum: exactNumber(sum.toFixed()) }) },
        ];
      });
  }
}
