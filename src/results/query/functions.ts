// The functions of JMESPath that look at what a cell means or where it stood. The library runs the others.
import { TreeInterpreter } from "@jmespath-community/jmespath";
import Big from "big.js";
import { ToolError } from "../../core/errors.ts";
import { unescaped } from "../../text/escapes.ts";
import { plainly } from "../../text/words.ts";
import { COMMA, DAY_FIRST, MONTH_FIRST, POINT, YEAR_FIRST } from "../table/cells.ts";
import { exactNumber } from "../table/json.ts";
import { isList, type Tree } from "../table/tree.ts";
import {
  type Cell,
  isRecord,
  listOf,
  Made,
  type Member,
  membersOf,
  NOTHING,
  pathOf,
  Room,
  TooLarge,
} from "./cell.ts";
import { literal } from "./dialect.ts";

import { equals, numberOf } from "./operators.ts";
import { Parts } from "./parts.ts";
import type { Run, Scope } from "./run.ts";
import { compareKeys, isEmpty, scalarIn, textKey } from "./values.ts";

/** A query that is wrapped in one of these says how a cell with two readings is meant. */
export const READINGS: Record<string, number> = {
  decimal_point: POINT,
  decimal_comma: COMMA,
  day_first: DAY_FIRST,
  month_first: MONTH_FIRST,
  year_first: YEAR_FIRST,
};

const AVERAGE_DIGITS = 12;
const MAX_GROUPS = 10_000;

/** A function's first argument, and its second, which is worked out for each item if it is written as &key. */
type Work = (first: Cell, second: (item: Cell) => Cell, scope: Scope, at: Cell) => Cell;

/** A field that is a list in each row, as with an order's several prices, counts with all of its values. */
function leavesOf(list: Cell, run: Run): IteratorObject<Cell> {
  return run.itemsOf(list).flatMap((item) => (isList(item.value) ? leavesOf(item, run) : [item]));
}

const adding =
  (name: string, finish: (sum: Big, rows: number) => Big | undefined): Work =>
  (list, _, { run, label, isOneUnit }, at) => {
    const parts = new Parts(run.root);
    for (const cell of leavesOf(list, run)) {
      const amount = run.values.amount(cell);
      if (amount) parts.add(cell, amount);
      else parts.blanks++;
    }
    if (parts.mixture && !isOneUnit)
      throw new ToolError(
        `Amounts in several currencies or units have no one ${name}. ${parts.mixture} Give these sums apart, or filter first. ` +
          "If the values are no money, or are all in one currency after all, wrap the query in one_unit(…).",
      );
    const place = [at.column ? pathOf(at) : "", label].filter(Boolean).join(".");
    run.reportSum(`${place ? `For ${place}, the` : "The"} ${name}`, parts);
    const figure = finish(parts.total.sum, parts.total.rows);
    return figure ? { value: numberOf(figure), unit: parts.unit } : NOTHING;
  };

type Ranked = Cell & { order: number | string };

/** Items with what they are sorted by. One with no value is left out, or it would be taken for the first or the last. */
function* keyed(items: IteratorObject<Cell>, by: (item: Cell) => Cell, run: Run): Generator<Ranked> {
  const parts = new Parts(run.root);
  let blanks = 0;
  for (const item of items) {
    const cell = by(item);
    const { key, amount } = run.values.sortKey(cell) ?? {};
    if (amount) parts.add(cell, amount);
    if (key === undefined) blanks++;
    else yield { ...item, order: key };
  }
  if (blanks > 0) run.values.note(`The ranking left out ${blanks} with no value.`);
  if (parts.mixture)
    run.values.note(
      `Only the numbers were ranked, though they are in several currencies or units. ${parts.mixture}`,
    );
}

const extreme =
  (sign: number, isKeyed: boolean): Work =>
  (list, by, { run }) => {
    let best: Ranked | undefined;
    let ties = 0;
    for (const item of keyed(isKeyed ? run.itemsOf(list) : leavesOf(list, run), by, run)) {
      const order = best ? sign * compareKeys(item.order, best.order) : 1;
      if (order > 0) [best, ties] = [item, 1];
      else if (order === 0) ties++;
    }
    if (isKeyed && ties > 1) run.values.note(`${ties} rows share that value. This is the first.`);
    const amount = best && !isKeyed ? run.values.sortKey(best)?.amount : undefined;
    return amount ? { ...best, value: exactNumber(amount.decimal), unit: amount.unit } : (best ?? NOTHING);
  };

const sorting: Work = (list, by, { run }) => {
  const cells = new Room().keep(keyed(run.itemsOf(list), by, run));
  cells.sort((a, b) => compareKeys(a.order, b.order));
  return listOf(() => cells.values());
};

/** The first spelling names a group. A table that is too large to hold is read again for each. */
const grouping: Work = (list, by, { run }) => {
  const groups = new Map<string, { name: string; places: Set<number> }>();
  run.itemsOf(list).forEach((item, place) => {
    const value = scalarIn(by(item)) ?? "";
    const group = groups.get(textKey(value)) ?? { name: String(value).trim(), places: new Set() };
    group.places.add(place);
    if (groups.set(textKey(value), group).size > MAX_GROUPS) throw new TooLarge();
  });
  let held: Cell[] | undefined;
  try {
    held = new Room().keep(run.itemsOf(list));
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
  }
  const rowsAt = (places: Set<number>): IteratorObject<Cell> =>
    held
      ? places.values().map((place) => held[place] as Cell)
      : run.itemsOf(list).filter((_, place) => places.has(place));
  return {
    value: new Made("groups", () =>
      groups.values().map(({ name, places }): Member => [name, listOf(() => rowsAt(places))]),
    ),
  };
};

const distinct: Work = (list, _, { run }) =>
  listOf(() => {
    const seen = new Set<string>();
    return leavesOf(list, run).filter((cell) => seen.size < seen.add(textKey(scalarIn(cell))).size);
  });

const counting: Work = (cell, _, { run }) => {
  if (typeof cell.value === "string" && run.opened(cell) === cell) return { value: [...cell.value].length };
  if (isRecord(cell) && cell.column && !cell.column.seen.maps) {
    const isLone = run.isLoneElement(cell);
    run.values.note(
      `${cell.column?.name} is one object and not a list${isLone ? "" : ", so that counts its fields"}.`,
    );
    return { value: isLone ? 1 : run.membersOf(cell).reduce((count) => count + 1, 0) };
  }
  let count = 0;
  for (const { value, column } of isRecord(cell) ? run.membersOf(cell) : run.itemsOf(cell)) {
    count++;
    if (!(cell.value instanceof Made) || !column || column.parent?.item) continue;
    if (isList(value))
      run.values.note("That counts one inner list for each row. To count their items, end the path with [].");
    if (isEmpty(value))
      run.values.note(`That counts empty cells of ${column.name}. Filter them out with != null.`);
  }
  return { value: count };
};

const numeric =
  (work: (value: Big, digits: number) => Big): Work =>
  (cell, second, { run }) => {
    const amount = run.values.amount(cell);
    const digits = second(NOTHING).value;
    return amount
      ? { ...cell, value: numberOf(work(new Big(amount.decimal), Number(digits))), unit: amount.unit }
      : NOTHING;
  };

const textTest =
  (holds: (text: string, wanted: string) => boolean): Work =>
  (cell, second, { run }) => {
    const wanted = plainly(unescaped(String(second(NOTHING).value)));
    return { value: run.values.spellings(cell, wanted).some((text) => holds(text, wanted)) };
  };

const includes = textTest((text, wanted) => text.includes(wanted));
const containing: Work = (cell, second, scope, at) =>
  isList(cell.value)
    ? { value: equals(cell, second(NOTHING), scope.run) }
    : includes(cell, second, scope, at);
const averaging = adding("average", (sum, rows) =>
  rows > 0 ? sum.div(rows).prec(AVERAGE_DIGITS) : undefined,
);
const mapping: Work = (list, by, { run }) =>
  listOf(() => run.itemsOf(list).map((item) => ({ parent: item, ...by(item) })));
const pairOf = ([key, cell]: Member): Cell => listOf(() => [{ value: key }, cell].values());

/** The functions by name, each with the way to write it. */
export const FUNCTIONS = new Map<string, [usage: string, work: Work]>([
  ["sum", ["list", adding("sum", (sum) => sum)]],
  ["avg", ["list", averaging]],
  ["length", ["list", counting]],
  ["count", ["list", counting]],
  ["max", ["list", extreme(1, false)]],
  ["min", ["list", extreme(-1, false)]],
  ["max_by", ["list, &field", extreme(1, true)]],
  ["min_by", ["list, &field", extreme(-1, true)]],
  ["sort", ["list", sorting]],
  ["sort_by", ["list, &field", sorting]],
  ["group_by", ["list, &field", grouping]],
  ["distinct", ["list", distinct]],
  ["unique", ["list", distinct]],
  ["map", ["&expression, list", mapping]],
  ["keys", ["object", (cell) => listOf(() => membersOf(cell).map(([value]) => ({ value })))]],
  ["values", ["object", (cell, _, { run }) => listOf(() => run.membersOf(cell))]],
  ["items", ["object", (cell) => listOf(() => membersOf(cell).map(pairOf))]],
  ["to_number", ["value", numeric((value) => value)]],
  ["abs", ["value", numeric((value) => value.abs())]],
  ["floor", ["value", numeric((value) => value.round(0, value.lt(0) ? Big.roundUp : Big.roundDown))]],
  ["ceil", ["value", numeric((value) => value.round(0, value.lt(0) ? Big.roundDown : Big.roundUp))]],
  ["round", ["value, digits", numeric((value, digits) => value.round(digits))]],
  ["starts_with", ["field, 'text'", textTest((text, wanted) => text.startsWith(wanted))]],
  ["ends_with", ["field, 'text'", textTest((text, wanted) => text.endsWith(wanted))]],
  ["contains", ["field, 'text'", containing]],
]);

/** A function that takes its arguments as they are. */
export function plainCall(name: string, cells: Cell[], run: Run): Cell {
  const [cell = NOTHING] = cells;
  if (name === "not_null") return cells.find(({ value }) => !isEmpty(value)) ?? NOTHING;
  if (name === "to_array") return isList(cell.value) ? cell : listOf(() => [cell].values());
  if (name === "reverse" && isList(cell.value))
    return listOf(() => new Room().keep(run.itemsOf(cell)).reverse().values());
  const room = new Room();
  const value = TreeInterpreter.search(
    { type: "Function", name, children: cells.map((each) => literal(room.hold(each.value))) },
    null,
  ) as Tree;
  return { value: room.hold(value), parent: cell.parent };
}
