// One run of a query over a document: the lists that it walks, and what the reader of its answer must be told.
import { ToolError } from "../../core/errors.ts";
import { clip } from "../../core/text.ts";
import { type Column, MAX_LISTED, survey } from "../table/columns.ts";
import { readDocument, type Structured } from "../table/document.ts";
import type { Grid, Role } from "../table/grid.ts";
import { isList, isScalar, Large, PARSED_CHARS, type Tree } from "../table/tree.ts";
import { type Cell, explained, isRecord, listOf, Made, membersOf, Room } from "./cell.ts";
import { factsIn, type Parts } from "./parts.ts";
import { Values } from "./values.ts";

/** It bounds the time of a query whose projections multiply. */
const MAX_STEPS = 20_000_000;
const MAX_DESCRIBED_SUMS = 4;
/** For the first sum. Each later one gets half. */
const SUBTOTAL_CHARS = 600;
const BESIDE_CHARS = 400;

export interface Scope {
  run: Run;
  variables: ReadonlyMap<string, Cell>;
  /** The name under which the answer gives what is being worked out. */
  label?: string;
  isInFilter?: boolean;
  /** Whether this part of the query says that its amounts can be added, whatever currency stands beside them. */
  isOneUnit?: boolean;
}

export class Run {
  readonly query: string;
  readonly root: Cell;
  readonly values = new Values();
  readonly filtered = new Set<Column>();
  /** For each column that was compared with a value of the query's, whether any cell had that value. */
  readonly sought = new Map<Column, Map<Tree, boolean>>();
  readonly grids: Grid[] = [];
  readonly #roles: readonly Role[];
  readonly #documents = new Map<Cell, Structured>();
  readonly #sums = new Set<string>();
  readonly #empty = new Set<string>();
  readonly #splitting = new Set<string>();
  /** The records that hold the lists that were walked, where those records are no rows themselves. */
  readonly #holders = new Map<Column | undefined, Cell>();
  #inner: { text: string; root: Cell } | undefined;
  #heldRoot: Cell | undefined;
  #steps = 0;

  constructor(document: Structured, query: string, roles: readonly Role[]) {
    this.query = query;
    this.#roles = roles;
    this.root = this.#enter(document);
  }

  #enter(document: Structured, from?: Cell): Cell {
    if (document.flaw)
      throw new ToolError(
        `No figure from this result would be sure, so use search or a cursor. ${document.flaw}`,
      );
    const rows = document.grid?.rows(this.#roles) ?? document.root;
    const value =
      document.text.length <= PARSED_CHARS && rows instanceof Large ? new Room().hold(rows) : rows;
    const root = { value, column: survey(value, from?.column?.path), parent: from?.parent, key: from?.key };
    if (document.format !== "json" && this.#documents.size < MAX_LISTED) {
      this.#documents.set(root, document);
      if (document.grid) this.grids.push(document.grid);
    }
    return root;
  }

  /** A string that the query reaches into may hold a document of its own. */
  opened(cell: Cell): Cell {
    const { value } = cell;
    if (typeof value !== "string" || !/\n|^\s*[[{<]/.test(value)) return cell;
    if (this.#inner?.text !== value) {
      const document = readDocument(value);
      this.#inner = { text: value, root: document.format === "text" ? cell : this.#enter(document, cell) };
    }
    return this.#inner.root;
  }

  outsideOf(root: Cell): Cell | undefined {
    const value = this.#documents.get(root)?.outside;
    return value === undefined ? undefined : { value, column: survey(value, "outside") };
  }

  step(): void {
    if (++this.#steps > MAX_STEPS) throw new ToolError("This query takes too long. Make it simpler.");
  }

  /** A value that is read again and again is worked out once. */
  held(cell: Cell): Cell {
    if (!(cell.value instanceof Made)) return { ...cell, value: new Room().hold(cell.value) };
    const cells = cell.value.isList ? new Room().keep(this.itemsOf(cell)) : undefined;
    return cells ? listOf(() => cells.values()) : cell;
  }

  get heldRoot(): Cell {
    this.#heldRoot ??= this.held(this.root);
    return this.#heldRoot;
  }

  /** XML cannot say that an element which occurs once might have repeated. */
  isLoneElement(cell: Cell): boolean {
    const isOwn = ([root, { format }]: [Cell, Structured]): boolean =>
      format === "xml" && root.column === cell.column?.root;
    return isRecord(cell) && this.#documents.entries().some(isOwn);
  }

  /** The values of a list or an object. */
  membersOf(cell: Cell): IteratorObject<Cell> {
    if (cell.column && !/\[\]|\*/.test(cell.column.path))
      for (let holder = cell.parent; holder; holder = holder.parent) this.#holders.set(holder.column, holder);
    return membersOf(cell).map(([, member]) => {
      this.step();
      return member;
    });
  }

  itemsOf(from: Cell): IteratorObject<Cell> {
    const cell = this.opened(from);
    const { value, column } = cell;
    if (isList(value) || column?.seen.maps || (value instanceof Made && value.isGroups))
      return this.membersOf(cell);
    if (value === null || value === "") return [].values();
    if (column?.seen.lists || this.isLoneElement(cell)) return [cell].values();
    throw new ToolError(`${explained(cell)} It is not a list.`);
  }

  flattened(list: Cell): IteratorObject<Cell> {
    return this.itemsOf(list).flatMap((item) => (isList(item.value) ? this.itemsOf(item) : [item]));
  }

  /** The first few sums are described in full. Of the rest, only the columns that split them are named. */
  reportSum(figure: string, parts: Parts): void {
    const isEmpty = parts.total.rows === 0;
    const told = isEmpty ? this.#empty : this.#sums;
    if (told.size < MAX_DESCRIBED_SUMS)
      told.add(parts.describe(figure, SUBTOTAL_CHARS / (told.size > 0 ? 2 : 1)));
    else if (!isEmpty) for (const name of parts.splitting) this.#splitting.add(name);
  }

  #beside(): string[] {
    const around = [...this.#documents].flatMap(
      ([root, { format }]) => (format === "xml" && this.outsideOf(root)) || [],
    );
    const holders = [...this.#holders.values(), ...around].filter(isRecord);
    const facts = new Map(holders.flatMap((holder) => factsIn(holder, undefined, holder.column?.path)));
    // A flag or a count says more about the list than a long string does.
    const told = [...facts]
      .sort((a, b) => String(a[1]).length - String(b[1]).length)
      .map(([name, value]) => `${name} = ${clip(JSON.stringify(value), 60)}`)
      .join("; ");
    return told ? [`Beside the list: ${clip(told, BESIDE_CHARS)}.`] : [];
  }

  /** What to tell the reader, with what could make the answer wrong first. */
  notes(): string[] {
    const unmatched = [...this.sought].flatMap(([{ name, values }, found]) => {
      const missing = [...found.keys().filter((value) => !found.get(value))].map((value) =>
        JSON.stringify(value),
      );
      const held = [...values].filter(isScalar).map((value) => clip(JSON.stringify(value), 40));
      const holds =
        held.length > MAX_LISTED
          ? `values such as ${held.slice(0, 3).join(", ")}`
          : `only ${held.join(", ") || "blanks"}`;
      return missing.length > 0
        ? `No row that was tested has ${missing.join(" or ")} in ${name}, which holds ${holds}.`
        : [];
    });
    const blanks = [...this.filtered].flatMap(({ name, filled, parent }) => {
      const rows = parent?.seen.records ?? 0;
      return filled < rows
        ? `${name}, which the query filters on, is empty in ${rows - filled} of the ${rows} rows.`
        : [];
    });
    const others = clip([...this.#splitting].join(", "), BESIDE_CHARS);
    return [
      ...this.values.notes.values(),
      ...unmatched,
      ...blanks,
      ...new Set(this.#documents.values().flatMap(({ notes }) => notes)),
      ...this.#beside(),
      ...this.#sums,
      ...this.#empty,
      ...(others ? [`In the other sums, the rows differ in ${others}.`] : []),
    ];
  }
}
