// Every value in a query knows where it stood in the document. That is how a sum can name its rows, how a cell is
// read by the ways of its column, and how a path that leads nowhere can say what is there.
import { ToolError } from "../../core/errors.ts";
import type { Json } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import type { Column } from "../table/columns.ts";
import { entriesOf, isList, isScalar, type Key, Large, pathTo, type Tree } from "../table/tree.ts";

/** What a query may hold at once, counted as by `Room`. */
const MAX_HELD_BYTES = 24 * 1024 * 1024;
const MAX_LISTING_CHARS = 1_200;

/** A value that the query itself gives has nothing but `value`. */
export interface Cell {
  value: Tree;
  column?: Column;
  /** What holds it. For a figure that was worked out, the row that it was worked out from. */
  parent?: Cell;
  key?: Key;
  /** The currency or measure of a figure that was worked out. */
  unit?: string;
}

export type Member = [key: Key, cell: Cell];

/** A list or an object that the query made. It is computed each time that it is read, so it takes no memory. */
export class Made extends Large {
  readonly members: () => IteratorObject<Member>;
  /** Groups keep their names when something is worked out for each, and otherwise serve as a list. */
  readonly isGroups: boolean;

  constructor(kind: "list" | "object" | "groups", members: () => IteratorObject<Member>) {
    super(kind === "list", () => members().map(([key, cell]) => [key, cell.value]));
    this.members = members;
    this.isGroups = kind === "groups";
  }
}

export const NOTHING: Cell = { value: null };

export function listOf(cells: () => IteratorObject<Cell>): Cell {
  return { value: new Made("list", () => cells().map((cell, at) => [at, cell])) };
}

export function childOf(parent: Cell, key: Key, value: Tree): Cell {
  const column = (typeof key === "string" && parent.column?.fields.get(key)) || parent.column?.item;
  return { value, column, parent, key };
}

export function membersOf(cell: Cell): IteratorObject<Member> {
  if (cell.value instanceof Made) return cell.value.members();
  return entriesOf(cell.value).map(([key, value]) => [key, childOf(cell, key, value)]);
}

export const isRecord = ({ value }: Cell): boolean => !isScalar(value) && !isList(value);

export const pathOf = ({ parent, key }: Cell): string =>
  key === undefined ? "" : pathTo(parent ? pathOf(parent) : "", key);

/** The names of an object's fields, in any of its rows. */
export function namesIn({ value, column }: Cell): string[] {
  return column ? [...column.fields.keys()] : Array.from(entriesOf(value), ([key]) => String(key));
}

/** Says what a value is, for an error. */
export function explained(cell: Cell): string {
  const { value, column } = cell;
  const listing = (names: Iterable<string>): string =>
    clip(Array.from(names, (name) => pathTo("", name)).join(", "), MAX_LISTING_CHARS);
  const subject = !column ? "That" : column.path === "[]" ? "Each row" : column.path || "The top level";
  if (isScalar(value)) return `${subject} is a plain value.`;
  if (isList(value)) {
    const fields = column?.item?.fields;
    return `${subject} is a list${fields?.size ? ` of rows with the fields ${listing(fields.keys())}` : ""}.`;
  }
  return column?.seen.maps
    ? `${subject} is an object of rows by key, which values() turns into a list.`
    : `${subject} is an object with the fields ${listing(namesIn(cell))}.`;
}

/** Counts roughly the heap that a query holds, so that it is stopped before the isolate is. */
export class Room {
  #bytes = MAX_HELD_BYTES;

  /** All of a tree as plain JSON. */
  hold(tree: Tree): Json {
    this.#bytes -= typeof tree === "string" ? 24 + tree.length * 2 : isScalar(tree) ? 16 : 56;
    if (this.#bytes < 0) throw new TooLarge();
    if (isScalar(tree)) return tree;
    const entries = Array.from(entriesOf(tree), ([key, value]) => [key, this.hold(value)] as const);
    if (!(tree instanceof Large)) return tree;
    return tree.isList ? entries.map(([, value]) => value) : Object.fromEntries(entries);
  }

  /** Cells keep their rows alive, so the rows are counted. */
  keep<Kept extends Cell>(cells: IteratorObject<Kept>): Kept[] {
    let last: Tree = null;
    return Array.from(cells, (cell) => {
      const row = cell.parent && !(cell.parent.value instanceof Large) ? cell.parent.value : cell.value;
      this.hold(row === last ? null : row);
      last = row;
      return cell;
    });
  }
}

export class TooLarge extends ToolError {
  constructor() {
    super(
      `This query needs more than the ${MAX_HELD_BYTES / 1024 / 1024} MB of memory that a query may hold. ` +
        "Filter first, as in sort_by(orders[?late], &total), or use max_by, or search.",
    );
  }
}
