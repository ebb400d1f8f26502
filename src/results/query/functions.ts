// The operators and functions of JMESPath that look at what a cell means. The library runs all the others.
import { TreeInterpreter } from "@jmespath-community/jmespath";
import Big from "big.js";
import { ToolError } from "../../core/errors.ts";
import type { Json } from "../../core/json.ts";
import { unescaped } from "../../text/escapes.ts";
import { plainly } from "../../text/words.ts";
import type { Node } from "./dialect.ts";
import { type Cell, compareKeys, nameOf, numberOf, type Values } from "./values.ts";

/** For a list, `column` is that of its items. For `&key`, it is the key's. */
export type Operation = (values: Values, first: Cell, second: Cell) => Json;

const AVERAGE_DIGITS = 12;

function listIn({ value }: Cell): Json[] {
  if (Array.isArray(value)) return value;
  throw new ToolError("That function takes a list, such as [].amount.");
}

/** A field that is a list in each row, as with an order's several prices, counts with all of its values. */
const allIn = (cell: Cell): Json[] => listIn(cell).flat(3) as Json[];
const keysIn = (list: Cell, by: Cell): Json[] =>
  listIn(list).map((item) => TreeInterpreter.visit(by.value as unknown as Node, item) as Json);

const ordering =
  (holds: (order: number) => boolean): Operation =>
  (values, left, right) => {
    const order = values.order(left, right);
    return order === undefined ? null : holds(order);
  };

const arithmetic =
  (work: (a: Big, b: Big) => Big, needsOneUnit = false): Operation =>
  (values, ...cells) => {
    const [a, b] = cells.map((cell) => values.amount(cell));
    if (needsOneUnit && a?.unit && b?.unit && a.unit !== b.unit)
      throw new ToolError(`${cells.map(({ value }) => value).join(" and ")} are in different units.`);
    if (a && b) return numberOf(work(new Big(a.decimal), new Big(b.decimal)));
    values.note("blank", "Arithmetic on a blank cell gives null. Write (field || 0) to count a blank as 0.");
    return null;
  };

const unary =
  (work: (value: Big) => Big): Operation =>
  (values, cell) => {
    const amount = values.amount(cell);
    return amount ? numberOf(work(new Big(amount.decimal))) : null;
  };

const textTest =
  (holds: (text: string, wanted: string) => boolean): Operation =>
  (values, cell, { value }) => {
    const wanted = plainly(unescaped(String(value)));
    return values.spellings(cell, wanted).some((text) => holds(text, wanted));
  };

/** The place of the largest or smallest value. */
function extreme(
  values: Values,
  all: Json[],
  { column }: Cell,
  sign: number,
): { at: number; ties: number; amount?: number } {
  const { keys, areAmounts } = values.sortKeys(all, column);
  let [at, ties] = [-1, 0];
  for (const [index, key] of keys.entries()) {
    if (key === undefined) continue;
    const order = at < 0 ? 1 : sign * compareKeys(key, keys[at] as typeof key);
    if (order > 0) [at, ties] = [index, 1];
    else if (order === 0) ties++;
  }
  return { at, ties, amount: areAmounts ? (keys[at] as number) : undefined };
}

const most =
  (sign: number): Operation =>
  (values, list) => {
    const all = allIn(list);
    const { at, amount } = extreme(values, all, list, sign);
    return amount ?? all[at] ?? null;
  };

const mostBy =
  (sign: number): Operation =>
  (values, list, by) => {
    const { at, ties } = extreme(values, keysIn(list, by), by, sign);
    if (ties > 1)
      values.note(
        "ties",
        `${ties} rows share that ${by.column ? nameOf(by.column) : "value"}. This is the first.`,
      );
    return listIn(list)[at] ?? null;
  };

/** Rows without a value are left out, or one would be taken for the first or the last. */
function sorted(values: Values, items: Json[], keyValues: Json[], { column }: Cell): Json[] {
  const { keys } = values.sortKeys(keyValues, column);
  const places = [...keys.keys()].filter((at) => keys[at] !== undefined);
  if (places.length < items.length)
    values.note("unsorted", `The sort left out ${items.length - places.length} with no value.`);
  return places.sort((a, b) => compareKeys(keys[a] ?? 0, keys[b] ?? 0)).map((at) => items[at] ?? null);
}

const contains = textTest((text, wanted) => text.includes(wanted));
const divided = (a: Big, b: Big): Big => a.div(b).prec(15);

export const OPERATORS: Record<string, Operation> = {
  EQ: (values, left, right) => values.equals(left, right),
  NE: (values, left, right) => !values.equals(left, right),
  GT: ordering((order) => order > 0),
  GTE: ordering((order) => order >= 0),
  LT: ordering((order) => order < 0),
  LTE: ordering((order) => order <= 0),
  Plus: arithmetic((a, b) => a.plus(b), true),
  Minus: arithmetic((a, b) => a.minus(b), true),
  Star: arithmetic((a, b) => a.times(b)),
  Multiply: arithmetic((a, b) => a.times(b)),
  Divide: arithmetic(divided),
  Div: arithmetic((a, b) => a.div(b).round(0, Big.roundDown)),
  Modulo: arithmetic((a, b) => a.mod(b)),
};

export const FUNCTIONS: Record<string, Operation> = {
  sum: (values, list) => numberOf(values.total(allIn(list), list.column).sum),
  avg(values, list) {
    const { sum, count } = values.total(allIn(list), list.column);
    return count > 0 ? numberOf(sum.div(count).prec(AVERAGE_DIGITS)) : null;
  },
  max: most(1),
  min: most(-1),
  max_by: mostBy(1),
  min_by: mostBy(-1),
  sort: (values, list) => sorted(values, listIn(list), listIn(list), list),
  sort_by: (values, list, by) => sorted(values, listIn(list), keysIn(list, by), by),
  group_by(_, list, by) {
    // As in a comparison, "Late" and "late" are one value, but two ids are not. The first spelling names the group.
    const names = new Map<string, string>();
    const keys = keysIn(list, by).map((value) => {
      const written = String(value).trim();
      const key = /\d/.test(written) ? written : plainly(written);
      return names.get(key) ?? (names.set(key, written).get(key) as string);
    });
    return Object.fromEntries(Map.groupBy(listIn(list), (_item, at) => keys[at])) as Json;
  },
  to_number: unary((value) => value),
  abs: unary((value) => value.abs()),
  floor: unary((value) => value.round(0, value.lt(0) ? Big.roundUp : Big.roundDown)),
  ceil: unary((value) => value.round(0, value.lt(0) ? Big.roundDown : Big.roundUp)),
  contains: (values, cell, wanted) =>
    Array.isArray(cell.value)
      ? cell.value.some((value) => values.equals({ ...cell, value }, wanted))
      : contains(values, cell, wanted),
  starts_with: textTest((text, wanted) => text.startsWith(wanted)),
  ends_with: textTest((text, wanted) => text.endsWith(wanted)),
};
