// Finds an export's totals without reading their labels, and so in any language. Rows are sorted by their shape:
// which cells hold an amount, a date, a code or words. Totals share a shape that lacks something, and most rows of
// that shape equal the sum of the rows between them. With only one of those two signs, a row is in doubt.
import { datesIn } from "./dates.ts";
import { areEqual, type Cell, cellsOf, type Figure, figuresOf, Sums } from "./figures.ts";
import { isLabel } from "./names.ts";
import { type Entry, isList, type Key, type Tree } from "./tree.ts";

/** A "likely" total is left out and a "possible" one is counted. Either way the reader is told of the doubt. */
export type Verdict = "sure" | "likely" | "possible";

type Form = "amount" | "date" | "code" | "words";

/** Rows of further shapes are taken for ordinary ones. */
const MAX_SHAPES = 500;
const MAX_TOTALS = 100_000;
/** A cell is usual when all rows have it but this share, or but two. */
const UNUSUAL_SHARE = 0.05;
/** An equality is seldom chance when the sum has this many significant digits, or this many rows go into it. */
const TELLING = { digits: 3, rows: 4 };

/** How strongly one equality speaks against chance. Those of several rows are added. */
const [WEAK, STRONG, PRECISE] = [1, 2, 3];
/** A spreadsheet adds its rows before it rounds them, so its total may be a little off. */
const ROUNDING = 0.02;

interface Row {
  place: Key;
  figures: Figure[];
  /** Those of the row above. */
  above: Figure[];
}

/** The rows of one shape. */
interface Shape {
  forms: Map<Key, Form>;
  places: Key[];
  sums: Sums;
  last: Row;
  /** The sums of the table as they stood after `last`. */
  upToLast?: Sums;
  /** Its rows that equal a sum of other rows, even of a single one. */
  adding: Set<Key>;
  evidence: number;
}

/** A row of any shape that equals the sum of the rows since the last such row, or of all above it. */
interface Lookalike {
  place: Key;
  shape: Shape;
  evidence: number;
  isOfAll: boolean;
  rowsAbove: number;
}

function formOf([key, cell]: Cell, amounts: ReadonlySet<string>): Form {
  if (amounts.has(String(key))) return "amount";
  if (datesIn(cell).length > 0) return "date";
  return /^\S*\d\S*$/.test(String(cell).slice(0, 80)) ? "code" : "words";
}

/** Zero unless the row equals the sum of several others. */
function evidenceOf({ figures, above }: Row, sums: Sums, slack = 0): number {
  const matches = sums.rows > 1 ? sums.matches(figures, slack) : [];
  if (matches.length === 0) return 0;
  const digitsOf = (value: number): number => String(Math.abs(value)).replace(/\D|^[0.]+|0+$/g, "").length;
  // One, two and three of the same article add up too, however odd its price is.
  const isMultiple = ([name, value]: Figure): boolean => {
    const step = value - (above.find(([other]) => other === name)?.[1] ?? 0);
    return [2, 3].some((count) => areEqual(step * count, value));
  };
  const columns = (those: Figure[]): number => new Set(those.map(([name]) => name.slice(1))).size;
  const isWhole = columns(matches) === columns(figures);
  if (matches.some((figure) => digitsOf(figure[1]) >= TELLING.digits && !isMultiple(figure)))
    return isWhole || sums.rows > 2 ? PRECISE : STRONG;
  // Small counts, such as 1, 1 and 2, add up all the time.
  const areSmall = matches.every(([, value]) => Number.isInteger(value) && Math.abs(value) < 10);
  if (!isWhole) return areSmall ? 0 : WEAK;
  if (sums.rows >= TELLING.rows) return STRONG;
  return areSmall && sums.rows === 2 ? 0 : WEAK;
}

const isIdentity = (form: Form | undefined): boolean => form === "date" || form === "code";

/** Sorts the rows by shape, and holds each against the sums around it. */
class Walk {
  readonly shapes = new Map<string, Shape>();
  readonly lookalikes: Lookalike[] = [];
  readonly #subtotals = new Sums();
  readonly #all = new Sums();
  readonly #labels = new Map<Key, boolean>();
  #group = new Sums();
  /** The sums of the table as they stood when the shape last changed. */
  #runStart = new Sums();
  /** The shape of the row that was seen last. */
  previous: Shape | undefined;
  #latestTotals: Shape | undefined;
  /** Whether the first row is a header, as in a spreadsheet's list of lists. */
  headerPlace: Key | undefined;

  get rows(): number {
    return this.#all.rows;
  }

  see(place: Key, tree: Tree): void {
    const cells = cellsOf(tree);
    const figures = figuresOf(cells.filter(([key]) => !this.#isLabel(key)));
    const row = { place, figures, above: this.previous?.last.figures ?? [] };
    const amounts = new Set(row.figures.map(([name]) => name.slice(1)));
    const forms = cells.map((cell): [Key, Form] => [cell[0], formOf(cell, amounts)]);
    const name = forms.join();
    if (this.#all.rows === 0 && isList(tree) && forms.every(([, form]) => form === "words"))
      this.headerPlace = place;
    if (!this.shapes.has(name) && this.shapes.size < MAX_SHAPES) {
      const empty = { places: [], sums: new Sums(), adding: new Set<Key>(), evidence: 0 };
      this.shapes.set(name, { ...empty, forms: new Map(forms), last: row });
    }
    const shape = this.shapes.get(name);
    if (shape !== this.previous) this.#turnTo(shape, row);
    // A grand total may follow the last subtotal in the same shape.
    else if (shape?.adding.has(shape.last.place)) this.#hold(shape, row, [shape.sums]);
    const ofAll = evidenceOf(row, this.#all);
    const evidence = Math.max(ofAll, evidenceOf(row, this.#group), evidenceOf(row, this.#subtotals));
    if (evidence > 0 && shape && this.lookalikes.length < MAX_TOTALS) {
      this.lookalikes.push({ place, shape, evidence, isOfAll: ofAll > 0, rowsAbove: this.rows });
      this.#subtotals.add(figures);
      this.#group = new Sums();
    } else if (shape?.adding.has(place) && addsUp(shape)) this.#group = new Sums();
    else this.#group.add(row.figures);
    this.#all.add(row.figures);
    if (!shape) return;
    if (shape.places.length < MAX_TOTALS) shape.places.push(place);
    shape.sums.add(row.figures);
    shape.last = row;
  }

  /** A total may stand above its rows, so the last row of each shape is held against all that follow it. */
  end(): void {
    for (const shape of this.shapes.values())
      if (shape !== this.previous) this.#hold(shape, shape.last, [this.#all.since(shape.upToLast)]);
  }

  #isLabel(key: Key): boolean {
    if (!this.#labels.has(key) && this.#labels.size < MAX_SHAPES) this.#labels.set(key, isLabel(String(key)));
    return this.#labels.get(key) ?? false;
  }

  #turnTo(shape: Shape | undefined, row: Row): void {
    const previous = this.previous;
    const run = this.#all.since(this.#runStart);
    this.#runStart = this.#all.since();
    if (previous) previous.upToLast = this.#runStart;
    this.previous = shape;
    if (!shape) return;
    const between = this.#all.since(shape.upToLast);
    if (shape.upToLast) this.#hold(shape, shape.last, [between]);
    // A grand total is the sum of the subtotals.
    const subtotals = this.#latestTotals && this.#latestTotals !== shape ? [this.#latestTotals.sums] : [];
    this.#hold(shape, row, [between, run, ...subtotals]);
  }

  #hold(shape: Shape, row: Row, candidates: Sums[]): void {
    const evidence = Math.max(...candidates.map((sums) => evidenceOf(row, sums, ROUNDING)));
    const repeatsOne = candidates.some((sums) => sums.rows === 1 && sums.matches(row.figures).length > 0);
    if (!shape.adding.has(row.place)) shape.evidence += evidence;
    if (evidence > 0 || repeatsOne) shape.adding.add(row.place);
    if (evidence > 0) this.#latestTotals = shape;
  }
}

/** The form of each cell that nearly all of these rows have, in the order of the columns. */
function usualForms(shapes: Shape[]): [Key, Form][] {
  const rows = shapes.reduce((sum, { sums }) => sum + sums.rows, 0);
  const cells = shapes
    .toSorted((a, b) => b.sums.rows - a.sums.rows)
    .flatMap(({ forms, sums }) => Array.from(forms, (cell) => ({ cell, count: sums.rows })));
  return [...Map.groupBy(cells, ({ cell }) => cell.join()).values()].flatMap((same) => {
    const count = same.reduce((sum, each) => sum + each.count, 0);
    const isUsual = count > 1 && count * 2 >= rows && rows - count <= Math.max(2, rows * UNUSUAL_SHARE);
    return isUsual && same[0] ? [same[0].cell] : [];
  });
}

const addsUp = ({ evidence, adding, sums }: Shape): boolean => evidence > 0 && adding.size * 2 >= sums.rows;

/** A row with a date or an id of its own may well be real, as when the day's takings are paid out. */
const hasIdentity = ({ forms }: Shape, usual: [Key, Form][]): boolean =>
  usual.some(([key, form]) => isIdentity(form) && forms.get(key) === form);

function verdictOn(shape: Shape, usual: [Key, Form][], isAtFoot: boolean): Verdict | undefined {
  const { forms, evidence, adding } = shape;
  const lacks = usual.filter(([key, form]) => (form === "words" ? !forms.has(key) : forms.get(key) !== form));
  const lacksIdentity = lacks.some(([, form]) => isIdentity(form));
  const isBare = lacks.length > 0 && forms.size > 0 && forms.values().every((form) => form === "amount");
  const isTelling = evidence >= STRONG;
  if (!addsUp(shape)) {
    // An opening balance does not add up, and nor does the total of a list that this one is a page of.
    const [key = "", form] = usual[0] ?? [];
    const lacksItsStart = isIdentity(form) && (form === "date" || lacks.length > 1 || !forms.has(key));
    return isBare || (lacksItsStart && !hasIdentity(shape, usual)) ? "possible" : undefined;
  }
  if (hasIdentity(shape, usual)) {
    if (lacksIdentity && (isTelling || isAtFoot)) return "likely";
    return lacksIdentity || evidence >= 2 * PRECISE ? "possible" : undefined;
  }
  if (isBare || (lacksIdentity && isTelling) || (lacks.length > 0 && adding.size > 1)) return "sure";
  return lacksIdentity || isTelling || (isAtFoot && lacks.length > 0) ? "likely" : "possible";
}

/** Rows add up by chance near the top of a table. An export that has subtotals has them to its end, or nearly so. */
function verdictsOnLookalikes({ lookalikes, rows }: Walk, usual: [Key, Form][]): Map<Key, Verdict> {
  const verdicts = new Map<Key, Verdict>();
  const last = lookalikes.at(-1);
  const rowsBelow = rows - 1 - (last?.rowsAbove ?? 0);
  if (!last) return verdicts;
  const isNearEnd = rowsBelow <= (2 * last.rowsAbove) / lookalikes.length;
  // If the last row is the sum of all the others, those are real.
  const totals = rowsBelow === 0 && last.isOfAll ? [last] : lookalikes;
  const isTelling = rowsBelow === 0 && (totals.length > 1 || last.evidence >= STRONG);
  const arePrecise = totals.every(({ evidence }) => evidence === PRECISE);
  for (const { place, shape, evidence } of totals) {
    const isOwn = hasIdentity(shape, usual);
    if (isTelling && (!isOwn || (arePrecise && totals.length > 1))) verdicts.set(place, "likely");
    else if (isTelling || (isNearEnd && !isOwn) || evidence === PRECISE) verdicts.set(place, "possible");
  }
  return verdicts;
}

/** The rows that are, or may be, no rows of the table. */
export function findUnlabelled(rows: Iterable<Entry>): Map<Key, Verdict> {
  const walk = new Walk();
  for (const [place, row] of rows) walk.see(place, row);
  walk.end();
  const shapes = [...walk.shapes.values()];
  const usual = usualForms(shapes.filter((shape) => !addsUp(shape)));
  const verdicts = verdictsOnLookalikes(walk, usual);

  for (const shape of shapes) {
    const verdict = verdictOn(shape, usual, shape === walk.previous);
    const isListed = shape.places.length === shape.sums.rows;
    if (verdict) for (const place of shape.places) verdicts.set(place, isListed ? verdict : "possible");
  }
  if (walk.headerPlace !== undefined && usual.some(([, form]) => form !== "words"))
    verdicts.set(walk.headerPlace, "possible");
  return verdicts;
}
