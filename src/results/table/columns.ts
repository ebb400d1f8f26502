// The shape of a document, and the type of each column. One cell seldom says how it is to be read: "1.200" and
// "12/05/2026" each have two meanings. Its neighbours usually do, so every cell is seen before any is used.
import { amountsIn, isCurrencyCode, isMeasure } from "./amounts.ts";
import { ANY_MARK, ANY_ORDER, COMMA, flagOf, isBlank, type Reading, YEAR_FIRST } from "./cells.ts";
import { datesIn } from "./dates.ts";
import { isMoney, isQuantity } from "./names.ts";
import { entriesOf, isList, isMap, isScalar, pathTo, type Scalar, type Tree } from "./tree.ts";

const MAX_COLUMNS = 4_000;
const MAX_FIELDS = 500;
const MAX_LISTED = 12;
const MAX_LISTED_CHARS = 60;
/** Dates that cross one New Year differ by this much in their years, so it is no sign of which end is the year. */
const NEW_YEAR = 1;
/** Years that are further apart than this seldom stand in one export. */
const MAX_YEARS = 10;
/** Two readings that are no further apart than this are about equally recent. */
const NEAR_YEARS = 5;
/** The first rows of each table are kept, to find out how its columns depend on one another. */
const SAMPLED = { rows: 500, cells: 50_000 };
const CURRENCY = /^(.*?)[\s_-]*(?:currency|ccy|währung|devise|moneda|divisa|valuta|валюта)(?:[\s_-]*code)?$/i;
const UNIT = /^(.*?)[\s_-]*(?:units?(?:[\s_-]*of[\s_-]*measure)?|uom|einheit|unité|unidad)$/i;

/** Everything that stands at one path, such as `orders[].total`. */
export class Column {
  readonly path: string;
  readonly name: string;
  readonly parent: Column | undefined;
  readonly fields = new Map<string, Column>();
  /** The elements of its lists, or the rows of its maps. */
  item: Column | undefined;
  /** Whether there were more fields than could be tracked. */
  isOpen = false;
  readonly seen = { lists: 0, maps: 0, records: 0, blanks: 0, amounts: 0, dates: 0, flags: 0, texts: 0 };
  /** The conventions that all of its cells allow. */
  conventions = ANY_MARK | ANY_ORDER;
  readonly #forms = { hasInteger: false, hasPaddedComma: false, hasMeasure: false };
  readonly #isNamedUnit: boolean;
  /** The first and the last numbers of its dates that are like 26/01/15. */
  readonly #ends = { first: new Set<number>(), last: new Set<number>() };
  /** Set on the root when such dates are not read with the year first, though little speaks against that. */
  mayLeadWithYear = false;
  hasNegative = false;
  /** Its cells in the first rows, each at the number of its row. */
  readonly sample: Scalar[] = [];
  readonly units = new Set<string>();
  /** Its different values, as long as they are few and short. */
  values: Set<Scalar> | undefined = new Set();

  constructor(path: string, name = "", parent?: Column) {
    this.path = path;
    this.name = name;
    this.parent = parent;
    this.#isNamedUnit = name.length <= MAX_LISTED_CHARS && UNIT.test(name);
  }

  get scalars(): number {
    return this.seen.amounts + this.seen.dates + this.seen.flags + this.seen.texts;
  }

  get root(): Column {
    return this.parent?.root ?? this;
  }

  see(cell: Scalar): void {
    if (isBlank(cell)) {
      this.seen.blanks++;
      return;
    }
    if (this.values && (this.values.add(cell).size > MAX_LISTED || String(cell).length > MAX_LISTED_CHARS))
      this.values = undefined;
    this.#forms.hasMeasure ||= this.#isNamedUnit && isMeasure(cell);
    const amounts = amountsIn(cell);
    const dates = amounts.length > 0 ? [] : datesIn(cell);
    const allowed = [...amounts, ...dates].reduce((bits, { under }) => bits | under, 0);
    if (amounts[0]) {
      this.seen.amounts++;
      this.hasNegative ||= amounts[0].value.decimal.startsWith("-");
      this.conventions &= allowed | ANY_ORDER;
      // As decimals, "1,200" would have lost its zeros or "900" would have gained some. So that comma is for thousands.
      this.#forms.hasInteger ||= typeof cell === "string" && /^\D*[1-9]\d{0,2}\D*$/.test(cell);
      this.#forms.hasPaddedComma ||= amounts.length > 1 && /,\d\d0/.test(String(cell));
      if (this.#forms.hasInteger && this.#forms.hasPaddedComma) this.conventions &= ~COMMA;
      if (this.units.size < MAX_LISTED) this.units.add(amounts[0].value.unit);
    } else if (dates[0]) {
      this.seen.dates++;
      this.conventions &= allowed | ANY_MARK;
      const local = dates.find(({ under }) => under === YEAR_FIRST)?.value.local;
      if (local && /^[^-]{8}/.test(String(cell))) {
        this.#ends.first.add(Number(local.slice(2, 4)));
        this.#ends.last.add(Number(local.slice(8, 10)));
      }
    } else this.seen[flagOf(cell) === undefined ? "texts" : "flags"]++;
  }

  /** How likely it is that its dates like 26/01/15 have their year first. */
  get yearFirst(): "likely" | "possible" | "unlikely" | undefined {
    const { first, last } = this.#ends;
    if (first.size === 0) return undefined;
    const spread = (numbers: Set<number>): number => Math.max(...numbers) - Math.min(...numbers);
    // Days vary more than years do. And of two readings that both fit, an export is likelier to be the recent one.
    const lean = spread(last) - spread(first);
    const yearsLater = spread(first) <= MAX_YEARS ? Math.max(...first) - Math.max(...last) : -Infinity;
    if (lean > NEW_YEAR || yearsLater > NEAR_YEARS) return "likely";
    return lean >= -NEW_YEAR || yearsLater >= -NEAR_YEARS ? "possible" : "unlikely";
  }

  /** A column beside this one, or beside a parent, that names more than one currency for it. */
  get mixedCurrency(): Column | undefined {
    // "Converted Currency" speaks for "Converted Amount", and "Currency" for the rest.
    const beside = [...(this.parent?.fields.values() ?? [])];
    const [nearest] = beside
      .map((column) => ({ column, subject: CURRENCY.exec(column.name)?.[1]?.toLowerCase() }))
      .filter(({ subject }) => subject !== undefined && this.name.toLowerCase().startsWith(subject))
      .sort((a, b) => (b.subject?.length ?? 0) - (a.subject?.length ?? 0));
    // A column with any other name, or `currency.code`, is known by the codes that it holds.
    const holdsCodes = ({ name, values }: Column): boolean =>
      (nearest !== undefined || !CURRENCY.test(name)) &&
      Boolean(values?.size && values.values().every(isCurrencyCode));
    const found = nearest
      ? (nearest.column.fields.values().find(holdsCodes) ?? nearest.column)
      : beside.find(holdsCodes);
    if (!found) return this.parent?.mixedCurrency;
    const { values } = found;
    return !values || new Set([...values].map((code) => String(code).toUpperCase())).size > 1
      ? found
      : undefined;
  }

  /** A column beside this one that names more than one measure for it, such as kg and g. */
  get mixedMeasure(): Column | undefined {
    if (this.seen.amounts === 0 || this.units.values().some(Boolean)) return undefined;
    const beside = [...(this.parent?.fields.values() ?? [])];
    return beside.find((column, at) => {
      if (!column.#holdsMeasures) return false;
      // "Weight Unit" speaks for "Weight". "Unit" speaks for the quantities, or else for the nearest number.
      const subject = UNIT.exec(column.name)?.[1]?.toLowerCase();
      const numbers = (columns: Column[]): Column[] => columns.filter(({ seen }) => seen.amounts > 0);
      const nearestFirst = numbers([...beside.slice(0, at).reverse(), ...beside.slice(at)]);
      const named = nearestFirst.filter(({ name }) => subject && name.toLowerCase().startsWith(subject));
      if (named.length > 0) return named.includes(this);
      if (nearestFirst.some(({ name }) => isQuantity(name))) return isQuantity(this.name);
      return (
        this ===
        nearestFirst.find(
          ({ name }) => /^amount$/i.test(name) || !(isMoney(name) || /(?:\b|_)id$/i.test(name)),
        )
      );
    });
  }

  /** Whether its cells name several measures. Under any other name than "Unit", M and L alone are sizes. */
  get #holdsMeasures(): boolean {
    if (!this.values) return this.seen.texts > 0 && this.#forms.hasMeasure;
    const names = [...new Set(this.values.values().map((value) => String(value).trim().toLowerCase()))];
    return (
      names.length > 1 &&
      (this.#forms.hasMeasure || (names.every(isMeasure) && names.some((name) => name.length > 1)))
    );
  }
}

/** Reads every cell of a tree. The root's conventions are those that the whole document agrees on. */
export function survey(tree: Tree, path = ""): Column {
  const root = new Column(path);
  const all = [root];
  const added = (parent: Column, childPath: string, name: string): Column | undefined => {
    parent.isOpen ||= all.length >= MAX_COLUMNS || parent.fields.size >= MAX_FIELDS;
    return parent.isOpen ? undefined : all[all.push(new Column(childPath, name, parent)) - 1];
  };
  let sampled = 0;
  const walk = (value: Tree, column: Column | undefined): void => {
    if (!column) return;
    if (isScalar(value)) {
      column.see(value);
      return;
    }
    // What was a record in one row is not taken for a map in the next.
    const kind = isList(value) ? "lists" : column.seen.records === 0 && isMap(value) ? "maps" : "records";
    column.seen[kind]++;
    for (const [key, child] of entriesOf(value)) {
      const name = String(key);
      if (kind !== "records") {
        column.item ??= added(
          column,
          kind === "lists" ? `${column.path}[]` : `${column.path && `${column.path}.`}*`,
          column.name,
        );
      } else if (!column.fields.has(name)) {
        const field = added(column, pathTo(column.path, name), name);
        if (field) column.fields.set(name, field);
      }
      const field = kind === "records" ? column.fields.get(name) : undefined;
      const isShort = isScalar(child) && String(child).length <= MAX_LISTED_CHARS;
      if (field && isShort && column.seen.records <= SAMPLED.rows && sampled++ < SAMPLED.cells)
        field.sample[column.seen.records - 1] = child;
      walk(child, kind === "records" ? field : column.item);
    }
  };
  walk(tree, root);
  for (const { seen, conventions } of all)
    if (seen.amounts + seen.dates > seen.texts) root.conventions &= conventions;
  // Nearly every 15/01/26 could have its year first. That reading stays open only where the dates point to it.
  const chances = all.flatMap(({ yearFirst }) => yearFirst ?? []);
  if (chances.length > 0 && !chances.includes("likely")) {
    root.mayLeadWithYear = !chances.includes("unlikely") && Boolean(root.conventions & YEAR_FIRST);
    for (const column of all) if (column === root || column.yearFirst) column.conventions &= ~YEAR_FIRST;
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
  const usual = left.find(({ isUsual }) => isUsual);
  const areAlike = new Set(left.map(({ value }) => JSON.stringify(value))).size === 1;
  if (areAlike) return left.slice(0, 1);
  // That a date with dots has its day before its month does not say where its year is.
  return usual ? left.filter((reading) => reading === usual || reading.under === YEAR_FIRST) : left;
}
