// A column can hold nothing but amounts and still have no sum worth telling. What stands in the way is learned from
// the columns beside it, as far as possible by arithmetic, which holds in any language.
import { clip } from "../../core/text.ts";
import { amountsIn } from "./amounts.ts";
import { isBlank } from "./cells.ts";
import { type Column, narrowed } from "./columns.ts";
import { areEqual } from "./figures.ts";
import { isLabel, isMoney, wordsOf } from "./names.ts";
import { isTotalLabel } from "./summaries.ts";

/** Why a sum may mislead, and the column that a query can use to avoid that. */
export interface Obstacle {
  why: string;
  by?: Column;
}

const MAX_NEIGHBOURS = 60;
const MAX_NAME_CHARS = 60;
/** The share of a balance's steps that other columns must account for. */
const EXPLAINED_SHARE = 0.8;
const BALANCE = /balance|\bbal\b|saldo|solde|kontostand|остаток|running|cumulative/;
const ONE_SIDED = /debit|credit|withdrawal|deposit|\b(?:in|out)$/;
/** Words for money that goes the other way from the rest. */
const REVERSE =
  /^(?:\+|cr|crdt|cr[eé]dito?|credit (?:note|memo)|deposit|income|inflow|incoming|in|(?:partial )?refund|return|payout|haben|gutschrift|erstattung|bij|avoir|abono|ingreso|entrada|приход|возврат|入金|收入)$/i;
const LETTERS = /^(?:[dc]|[sh])$/i;
/** Words for a row that does not count. */
const VOID =
  /^(?:cancell?ed|void(?:ed)?|failed|declined|rejected|revers(?:ed|al)|reverted|refunded|chargeback|storniert)$/i;

function numbersOf(column: Column): number[] {
  return Array.from(column.sample, (cell) =>
    Number(narrowed(amountsIn(cell ?? null), column)[0]?.value.decimal),
  );
}

const wordsIn = ({ sample, values }: Column): string[] => [
  ...new Set(
    [...sample, ...(values ?? [])].flatMap((cell) => (isBlank(cell ?? null) ? [] : String(cell).trim())),
  ),
];

/** If `balance` moves from row to row by the amounts in `movers`, the directions in which it moves. */
function stepsOf(balance: number[], movers: number[][]): Set<number> | undefined {
  // The newest row may be the first or the last.
  for (const shift of [0, 1]) {
    const steps = balance.flatMap((value, at) => {
      const step = value - (balance[at - 1] ?? Number.NaN);
      return step ? [{ step, at: at - shift }] : [];
    });
    const explained = steps.filter(({ step, at }) =>
      movers.some((amounts) => areEqual(Math.abs(amounts[at] ?? 0), Math.abs(step))),
    );
    const sizes = new Set(explained.map(({ step }) => Math.abs(step).toFixed(2)));
    if (sizes.size > 1 && explained.length >= steps.length * EXPLAINED_SHARE)
      return new Set(explained.map(({ step }) => Math.sign(step)));
  }
  return undefined;
}

function sortsByDirection(other: Column): boolean {
  const words = wordsIn(other);
  if (words.length + Math.min(1, other.seen.blanks) < 2) return false;
  return (
    words.some((word) => REVERSE.test(word)) ||
    (words.length === 2 && words.every((word) => LETTERS.test(word))) ||
    (other.seen.amounts === 0 &&
      /\b(?:direction|sign|is (?:debit|credit|refund))\b/.test(wordsOf(other.name)))
  );
}

/** Whether rows that follow one another with the same id always have the same amount. */
function repeatsWith(amounts: number[], { name, sample, seen }: Column): boolean {
  const isId = seen.dates === 0 && (seen.amounts === 0 || isLabel(name) || /order|invoice/i.test(name));
  if (!isId || isMoney(name) || !sample.every((cell) => isBlank(cell) || /^\S*\d\S*$/.test(String(cell))))
    return false;
  const repeats = [...sample.keys()].filter(
    (at) => !isBlank(sample[at] ?? null) && sample[at] === sample[at - 1] && amounts[at],
  );
  return (
    repeats.length > 0 && new Set(amounts).size > 1 && repeats.every((at) => amounts[at] === amounts[at - 1])
  );
}

/** The fields of a column's row, which may lie further out, as `status` does for `totals.gross`. */
function fieldsAround({ parent, name }: Column): Column[] {
  return parent?.fields.has(name) ? [...parent.fields.values(), ...fieldsAround(parent)] : [];
}

/** A column of amounts, and the other columns of its rows. */
interface Setting {
  column: Column;
  amounts: number[];
  beside: Column[];
  numeric: Column[];
}

const nameOf = ({ name }: Column): string => clip(name, MAX_NAME_CHARS);
const kindsIn = (column: Column): string => `${nameOf(column)} (${wordsIn(column).slice(0, 6).join(", ")})`;

function asBalance({ column, amounts, numeric }: Setting): Obstacle | undefined {
  const words = wordsOf(column.name);
  if (BALANCE.test(words) && !/\b(?:due|open|outstanding)\b/.test(words))
    return { why: "is a balance. If it runs from row to row, its sum means nothing" };
  return (
    stepsOf(amounts, numeric.map(numbersOf)) && { why: "is a running balance, so its sum means nothing" }
  );
}

function asUnsigned({ column, amounts, beside, numeric }: Setting): Obstacle | undefined {
  if (column.hasNegative || ONE_SIDED.test(wordsOf(column.name))) return undefined;
  const why = "has no signs, so debits and credits are added alike";
  const direction = beside.find(sortsByDirection);
  if (direction) return { by: direction, why: `${why}. ${kindsIn(direction)} tells them apart` };
  const pairs = beside.filter(({ values, seen }) => values?.size === 2 && seen.amounts + seen.dates === 0);
  const balance = numeric.find((other) => stepsOf(numbersOf(other), [amounts])?.size === 2);
  if (balance) return { by: pairs[0], why: `${why}, though ${nameOf(balance)} moves both ways by it` };
  // A dated statement, in any language, tends to have its word for the direction right beside the amount.
  const fields = fieldsAround(column);
  const sorter = pairs.find(
    (other) =>
      Math.abs(fields.indexOf(other) - fields.indexOf(column)) === 1 &&
      other.seen.texts > 2 &&
      other.seen.blanks === 0 &&
      !/stat[eu]|text|name|payee|descr/i.test(other.name),
  );
  return sorter && beside.some(({ seen }) => seen.dates > 0)
    ? { by: sorter, why: `has no signs, and ${kindsIn(sorter)} may tell debits from credits` }
    : undefined;
}

function withVoidRows({ beside }: Setting): Obstacle | undefined {
  const by = beside.find(
    (other) => wordsIn(other).length > 1 && wordsIn(other).some((word) => VOID.test(word)),
  );
  return by && { by, why: `is added over all of ${kindsIn(by)}, though some may not count` };
}

/** The totals of a table are taken out when it is read, but not those of a list inside each row. */
function withInnerTotals({ column, beside }: Setting): Obstacle | undefined {
  if (column.path.split("[]").length <= 2) return undefined;
  const by = beside.find((other) => wordsIn(other).some(isTotalLabel));
  return by && { by, why: `is added over all of ${kindsIn(by)}, though some may be totals` };
}

function asRepeated({ amounts, beside }: Setting): Obstacle | undefined {
  // Two lines of one order often have the same small quantity.
  if (amounts.every((amount) => Number.isInteger(amount) && amount < 10)) return undefined;
  const id = beside.find((other) => repeatsWith(amounts, other));
  return (
    id && { why: `is the same in rows that share their ${nameOf(id)}, so it may be added more than once` }
  );
}

function asUnitPrice({ column: { name }, numeric }: Setting): Obstacle | undefined {
  if (!/price|preis|prix|precio/i.test(name) || /total|line(?! ?item)|gesamt/i.test(name)) return undefined;
  const by = numeric.find(
    (other) => /qty|quantit|menge|cantidad/i.test(other.name) && numbersOf(other).some((count) => count > 1),
  );
  return by && { by, why: `may be the price of one, and is not multiplied by ${nameOf(by)}` };
}

export function obstacleTo(column: Column): Obstacle | undefined {
  if (column.seen.amounts === 0) return undefined;
  const beside = fieldsAround(column)
    .filter((other) => other !== column && other.scalars > 0)
    .slice(0, MAX_NEIGHBOURS);
  const numeric = beside.filter(({ seen }) => seen.amounts > seen.texts);
  const setting = { column, amounts: numbersOf(column), beside, numeric };
  return [asBalance, asUnsigned, withVoidRows, withInnerTotals, asRepeated, asUnitPrice]
    .values()
    .map((check) => check(setting))
    .find(Boolean);
}
