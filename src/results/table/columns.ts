// The shape of a document, and how each column is written. One cell seldom says how it is to be read: "1.200" and
// "12/05/2026" each have two meanings. Its neighbours usually do, so every cell is seen before any is used.
import { amountsIn } from "./amounts.ts";
import { ANY_MARK, ANY_ORDER, COMMA, flagOf, isBlank, type Reading, YEAR_FIRST } from "./cells.ts";
import { datesIn } from "./dates.ts";
import { entriesOf, isList, isMap, isScalar, pathTo, type Scalar, type Tree } from "./tree.ts";

const MAX_COLUMNS = 4_000;
const MAX_FIELDS = 500;
export const MAX_LISTED = 12;
/** Days vary more than years do. Numbers that vary this much more than others are the days. */
const TELLING_SPREAD = 5;

const spread = (numbers: Set<number>): number => Math.max(...numbers) - Math.min(...numbers);

/** Everything that stands at one path, such as `orders[].total`. */
export class Column {
  readonly path: string;
  readonly parent: Column | undefined;
  readonly fields = new Map<string, Column>();
  /** The elements of its lists, or the rows of its maps. */
  item: Column | undefined;
  /** Whether there were more fields than could be tracked. */
  isOpen = false;
  readonly seen = { lists: 0, maps: 0, records: 0, amounts: 0, dates: 0, flags: 0, texts: 0 };
  /** The conventions that all of its cells allow. */
  conventions = ANY_MARK | ANY_ORDER;
  /** Its first different values. There is one more than is listed, to show that the list goes on. */
  readonly values = new Set<Scalar>();
  readonly #forms = { hasInteger: false, hasPaddedComma: false };
  /** The first and the last numbers of its dates that are like 26/01/15. */
  readonly #ends = { first: new Set<number>(), last: new Set<number>() };

  constructor(path: string, parent?: Column) {
    this.path = path;
    this.parent = parent;
  }

  get name(): string {
    return this.path.replace(/^\[\]\./, "") || "the result";
  }

  get root(): Column {
    return this.parent?.root ?? this;
  }

  /** How many of its values are not blank. */
  get filled(): number {
    return Object.values(this.seen).reduce((sum, count) => sum + count);
  }

  /** Nearly every 15/01/26 could have its year first, unless that would spread the dates over many more years. */
  get endsWithYear(): boolean {
    return spread(this.#ends.first) > spread(this.#ends.last) + TELLING_SPREAD;
  }

  see(cell: Scalar): void {
    if (isBlank(cell)) return;
    if (this.values.size <= MAX_LISTED) this.values.add(cell);
    const amounts = amountsIn(cell);
    const dates = amounts.length > 0 ? [] : datesIn(cell);
    const allowed = [...amounts, ...dates].reduce((bits, { under }) => bits | under, 0);
    if (amounts.length > 0) {
      this.seen.amounts++;
      this.conventions &= allowed | ANY_ORDER;
      // As decimals, "1,200" would have lost its zeros or "900" would have gained some. So that comma is for thousands.
      this.#forms.hasInteger ||= typeof cell === "string" && /^\D*[1-9]\d{0,2}\D*$/.test(cell);
      this.#forms.hasPaddedComma ||= amounts.length > 1 && /,\d\d0/.test(String(cell));
      if (this.#forms.hasInteger && this.#forms.hasPaddedComma) this.conventions &= ~COMMA;
    } else if (dates.length > 0) {
      this.seen.dates++;
      this.conventions &= allowed | ANY_MARK;
      const local = dates.find(({ under }) => under === YEAR_FIRST)?.value.local;
      if (local) {
        this.#ends.first.add(Number(local.slice(2, 4)));
        this.#ends.last.add(Number(local.slice(8, 10)));
      }
    } else this.seen[flagOf(cell) === undefined ? "texts" : "flags"]++;
  }
}

/** Reads every cell of a tree. The root's conventions are those that the whole document agrees on. */
export function survey(tree: Tree, path = ""): Column {
  const root = new Column(path);
  const all = [root];
  const added = (parent: Column, childPath: string): Column | undefined => {
    parent.isOpen ||= all.length >= MAX_COLUMNS || parent.fields.size >= MAX_FIELDS;
    return parent.isOpen ? undefined : all[all.push(new Column(childPath, parent)) - 1];
  };
  const walk = (value: Tree, column: Column): void => {
    if (isScalar(value)) {
      column.see(value);
      return;
    }
    // What was a record in one row is not taken for a map in the next.
    const kind = isList(value) ? "lists" : column.seen.records === 0 && isMap(value) ? "maps" : "records";
    column.seen[kind]++;
    if (kind !== "records")
      column.item ??= added(
        column,
        kind === "lists" ? `${column.path}[]` : `${column.path && `${column.path}.`}*`,
      );
    for (const [key, child] of entriesOf(value)) {
      const name = String(key);
      const inner =
        kind === "records"
          ? (column.fields.get(name) ?? added(column, pathTo(column.path, name)))
          : column.item;
      if (inner && kind === "records") column.fields.set(name, inner);
      if (inner) walk(child, inner);
    }
  };
  walk(tree, root);
  for (const column of all) {
    if (column.endsWithYear) column.conventions &= ~YEAR_FIRST;
    if (column.seen.amounts + column.seen.dates > column.seen.texts) root.conventions &= column.conventions;
  }
  return root;
}

/** The readings of a cell that its column leaves open, or failing that the document. More than one is a doubt. */
export function narrowed<Value>(readings: Reading<Value>[], column: Column | undefined): Reading<Value>[] {
  let left = readings;
  for (const { conventions } of column && readings.length > 1 ? [column, column.root] : []) {
    const allowed = left.filter(({ under }) => under & conventions);
    if (allowed.length === 0) return left;
    left = allowed;
    if (left.length === 1) return left;
  }
  if (left.length < 2) return left;
  if (new Set(left.map(({ value }) => JSON.stringify(value))).size === 1) return left.slice(0, 1);
  // That a date with dots has its day before its month does not say where its year is.
  const usual = left.find(({ isUsual }) => isUsual);
  return usual ? left.filter((reading) => reading === usual || reading.under === YEAR_FIRST) : left;
}
