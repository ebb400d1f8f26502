// Comparisons and exact arithmetic.
import Big from "big.js";
import { ToolError } from "../../core/errors.ts";
import type { Amount } from "../table/amounts.ts";
import { exactNumber } from "../table/json.ts";
import { isList, isScalar, type Tree } from "../table/tree.ts";
import { type Cell, isRecord, NOTHING, Room } from "./cell.ts";
import { hasOwnUnit } from "./currencies.ts";
import { Parts } from "./parts.ts";
import type { Run, Scope } from "./run.ts";
import { described, isEmpty } from "./values.ts";

export const numberOf = (big: Big): Tree => exactNumber(big.toFixed());

const ORDERS: Record<string, (order: number) => boolean> = {
  GT: (order) => order > 0,
  GTE: (order) => order >= 0,
  LT: (order) => order < 0,
  LTE: (order) => order <= 0,
};

export function equals(left: Cell, right: Cell, run: Run): boolean {
  if (!isScalar(left.value) && !isScalar(right.value)) {
    const [a, b] = [left, right].map(({ value }) => JSON.stringify(new Room().hold(value)));
    return a === b;
  }
  if (!isScalar(left.value) && isEmpty(right.value)) return false;
  // In [?lines.sku == 'x'], any of the lines will do.
  if (isList(left.value)) return run.itemsOf(left).some((item) => equals(item, right, run));
  if (isRecord(left) && left.column?.values.size) return false;
  const isEqual = run.values.equals(left, right);
  if (left.column && !right.column && !right.parent && !isEmpty(right.value)) {
    const sought = run.sought.get(left.column) ?? new Map<Tree, boolean>();
    run.sought.set(left.column, sought.set(right.value, isEqual || sought.get(right.value) === true));
  }
  return isEqual;
}

export function compare(name: string, left: Cell, right: Cell, run: Run): boolean | null {
  const holds = ORDERS[name];
  if (!holds) return equals(left, right, run) === (name === "EQ");
  if (isList(left.value)) return run.itemsOf(left).some((item) => compare(name, item, right, run));
  const order = run.values.order(left, right);
  return order === undefined ? null : holds(order);
}

const OPERATORS: Record<string, (a: Big, b: Big) => Big> = {
  Plus: (a, b) => a.plus(b),
  Minus: (a, b) => a.minus(b),
  Star: (a, b) => a.times(b),
  Multiply: (a, b) => a.times(b),
  Divide: (a, b) => a.div(b).prec(15),
  Div: (a, b) => a.div(b).round(0, Big.roundDown),
  Modulo: (a, b) => a.mod(b),
};

/** The unit that is written in the cell, or else the currency of its row. */
function unitOf(cell: Cell, amount: Amount, { root }: Run): string | undefined {
  return amount.unit || new Parts(root).add(cell, amount).unit;
}

/** Why two amounts cannot be added or set off, if they cannot. */
function mismatchOf(left: Cell, a: Amount, right: Cell, b: Amount, run: Run): string | undefined {
  const [x, y] = [unitOf(left, a, run), unitOf(right, b, run)];
  if (x && y) return x === y ? undefined : `They are in different units, ${x} and ${y}.`;
  return x || y ? undefined : new Parts(run.root).add(left, a).add(right, b).mixture;
}

/** The result stays with its row and its currency, so that a sum of such results is checked as their cells would be. */
export function arithmetic(operator: string, left: Cell, right: Cell, { run, isOneUnit }: Scope): Cell {
  const [a, b] = [run.values.amount(left), run.values.amount(right)];
  if (!a || !b) {
    run.values.note("Arithmetic on a blank cell gives null. Write (field || 0) to count a blank as 0.");
    return NOTHING;
  }
  const mismatch = /Plus|Minus/.test(operator) && !isOneUnit && mismatchOf(left, a, right, b, run);
  if (mismatch)
    throw new ToolError(
      `${described(left)} and ${described(right)} cannot be added. ${mismatch} If they can after all, wrap the query in one_unit(…).`,
    );
  const isRightMoney = right.column && (!left.column || (hasOwnUnit(left) && !hasOwnUnit(right)));
  const { column, parent } = isRightMoney ? right : left;
  const unit = operator === "Divide" && b.unit ? "" : isRightMoney ? b.unit || a.unit : a.unit || b.unit;
  const work = OPERATORS[operator] as (a: Big, b: Big) => Big;
  return { value: numberOf(work(new Big(a.decimal), new Big(b.decimal))), column, parent, unit };
}
