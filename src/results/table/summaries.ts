// Exports mix their own totals in with the rows, and a sum that counted those would come out double. A label
// alone does not settle it, since Total also sells petrol, so the row must also add up or lack what rows have.
import { amountsIn } from "./amounts.ts";
import { COMMA, isBlank, POINT } from "./cells.ts";
import { datesIn } from "./dates.ts";
import { type Entry, entriesOf, isScalar, type Key, Large, type Scalar, type Tree } from "./tree.ts";

const TOTAL =
  "(?:grand |sub-? ?|sous-)?(?:totals?|totale|totaal|totalt|totaux)|sum|summ[ae]|suma|gesamt(?:summe|betrag|ergebnis)?|(?:zwischen|end)summe|insgesamt|razem|celkem|toplam|итого|всего|合计|合計|总计|小计|小計|합계";
const EXACT = new RegExp(
  `^[\\s*=#-]*(?:${TOTAL})(?: (?:amount|due|général|general))?(?: ?\\(.*\\))?[\\s:*=.-]*$`,
  "iu",
);
const LOOSE = new RegExp(`^[\\s*=#-]*(?:${TOTAL})(?!\\p{L})|(?<!\\p{L})(?:${TOTAL})[\\s:*]*$`, "iu");
const BALANCE =
  /^(?:(?:opening|closing|beginning|ending|starting|previous) balance|(?:balance )?(?:brought|carried) forward|balance [bc]\/?f(?:wd)?\b|(?:anfangs|end|schluss)saldo|(?:alter|neuer) kontostand|saldo (?:inicial|final|anterior)|(?:ancien|nouveau) solde)(?! (?!as of|on |at |per |vom |am |au |al )\p{L})/iu;
/** These are figures about the table when they open a row. */
const STATISTIC =
  /^(?:(?:current |available |final )?balance|saldo|solde|kontostand|average|count|row count|number of \p{L}+|anzahl)[\s:]*$/iu;
const MAX_LABEL_CHARS = 80;
/** A cell that this share of the rows fill is one that a real row has. */
const USUAL_SHARE = 0.95;
/** With fewer, as in 10, 20 and 30, the last row adds up by chance too often. */
const MIN_UNLABELLED_ROWS = 4;
const MARKS = [POINT, COMMA];

export interface Summaries {
  /** The places of the rows that sum up others. */
  places: Set<Key>;
  /** A row that may or may not be one. */
  doubt?: { row: Tree; isCounted: boolean };
}

type Cell = [Key, Scalar];

function cellsOf(row: Tree): Cell[] {
  const isFilled = (entry: Entry): entry is Cell => isScalar(entry[1]) && !isBlank(entry[1]);
  return row instanceof Large ? [] : [...entriesOf(row).filter(isFilled)];
}

const says = (pattern: RegExp, cells: Cell[]): boolean =>
  cells.some(([, cell]) => typeof cell === "string" && cell.length <= MAX_LABEL_CHARS && pattern.test(cell));

/** Each amount under both decimal marks, since the column's own is not known yet. */
function figuresOf(cells: Cell[]): [name: string, value: number][] {
  return cells.flatMap(([key, cell]) =>
    amountsIn(cell).flatMap(({ under, value }) =>
      MARKS.filter((mark) => mark & under).map((mark): [string, number] => [
        `${mark}${key}`,
        Number(value.decimal),
      ]),
    ),
  );
}

class Sums {
  rows = 0;
  readonly #sums = new Map<string, number>();

  add(figures: [string, number][]): void {
    this.rows++;
    for (const [name, value] of figures) this.#sums.set(name, (this.#sums.get(name) ?? 0) + value);
  }

  match(figures: [string, number][]): boolean {
    return figures.some(
      ([name, value]) => value !== 0 && Math.abs((this.#sums.get(name) ?? 0) - value) < 0.005,
    );
  }

  /** Whether each of a row's amounts is a sum, under either decimal mark. */
  matchAll(figures: [string, number][]): boolean {
    const byCell = Map.groupBy(figures, ([name]) => name.slice(1));
    return this.rows > 1 && byCell.size > 0 && byCell.values().every((readings) => this.match(readings));
  }
}

const isDated = (cells: Cell[]): boolean => cells.some(([, cell]) => datesIn(cell).length > 0);
const hasText = (cells: Cell[]): boolean => cells.some(([, cell]) => amountsIn(cell).length === 0);

/** "Total" counts wherever it stands, and "Total for May" only at the start of a row that has no date. */
function isLabelled(cells: Cell[]): boolean {
  return says(LOOSE, cells) && (says(EXACT, cells) || (says(LOOSE, cells.slice(0, 1)) && !isDated(cells)));
}

/**
 * Finds totals by their figures, wherever they stand and whatever they are called. A row that adds up those above it
 * is one if it mentions a total. If it only has fewer cells than the row before, it may be one.
 */
function findUnlabelled(table: Tree, found: Summaries): void {
  const [all, afterFirst] = [new Sums(), new Sums()];
  let group = new Sums();
  let first: { row: Tree; cells: Cell[] } | undefined;
  let width = 0;
  for (const [place, row] of entriesOf(table)) {
    const cells = cellsOf(row);
    if (found.places.has(place) || isLabelled(cells)) {
      group = new Sums();
      continue;
    }
    const figures = figuresOf(cells);
    const mentionsTotal = says(LOOSE, cells);
    if ((mentionsTotal || cells.length < width) && (group.matchAll(figures) || all.matchAll(figures))) {
      if (mentionsTotal) found.places.add(place);
      else found.doubt ??= { row, isCounted: true };
      group = new Sums();
      continue;
    }
    for (const sums of first ? [all, group, afterFirst] : [all, group]) sums.add(figures);
    first ??= { row, cells };
    width = cells.length;
  }
  if (first && first.cells.length < width && afterFirst.matchAll(figuresOf(first.cells)))
    found.doubt ??= { row: first.row, isCounted: true };
}

/** `isReport` is for CSV and HTML, which are laid out for people. A program's rows go only if they add up. */
export function findSummaries(table: Tree, isReport: boolean): Summaries {
  const found: Summaries = { places: new Set() };
  if (!isReport && !entriesOf(table).some(([, row]) => isLabelled(cellsOf(row)))) return found;

  const all = new Sums();
  const filled = new Map<Key, number>();
  let last = { place: -1, row: null as Tree, addsUp: false };
  let hasLabels = false;
  for (const [place, row] of entriesOf(table)) {
    const cells = cellsOf(row);
    if (isReport && (says(BALANCE, cells) || says(STATISTIC, cells.slice(0, 1)))) found.places.add(place);
    else if (isLabelled(cells)) hasLabels = true;
    else {
      const figures = figuresOf(cells);
      last = { place: Number(place), row, addsUp: all.rows > 1 && all.match(figures) };
      all.add(figures);
      for (const [key] of cells) filled.set(key, (filled.get(key) ?? 0) + 1);
    }
  }
  const usualKeys = [...filled.keys()].filter(
    (key) => (filled.get(key) ?? 0) >= (all.rows - 1) * USUAL_SHARE,
  );
  const isSparse = (cells: Cell[]): boolean => usualKeys.some((key) => !cells.some(([own]) => own === key));

  // The last row may be a total with no label, or with one in a language that is not listed here.
  const lastCells = isReport && all.rows > 2 ? cellsOf(last.row) : [];
  if (last.addsUp && says(LOOSE, lastCells)) found.places.add(last.place);
  else if (lastCells.length > 0 && !isDated(lastCells)) {
    const isDoubtful = last.addsUp
      ? all.rows > MIN_UNLABELLED_ROWS && !hasLabels
      : isSparse(lastCells) && !hasText(lastCells);
    if (last.addsUp && isSparse(lastCells)) found.places.add(last.place);
    else if (isDoubtful) found.doubt = { row: last.row, isCounted: true };
  }

  let group = new Sums();
  for (const [place, row] of hasLabels ? entriesOf(table) : []) {
    const cells = cellsOf(row);
    const figures = figuresOf(cells);
    if (!isLabelled(cells)) {
      // Such as the shipping and the tax between an invoice's subtotal and its total.
      const isInFoot =
        isReport && found.places.has(Number(place) - 1) && cells.length <= 2 && isSparse(cells);
      if (isInFoot && !isDated(cells)) found.places.add(place);
      else if (!found.places.has(place)) group.add(figures);
      continue;
    }
    const leads = says(EXACT, cells.slice(0, 1)) && figures.length > 0;
    const isAtFoot = Number(place) > last.place && all.rows > 0;
    const addsUp = [all, group].some((sums) => sums.rows > (leads ? 0 : 1) && sums.match(figures));
    const isSure = isSparse(cells)
      ? isReport || addsUp
      : addsUp && (isAtFoot || says(LOOSE, cells.slice(0, 1)));
    const isLikely = isReport && leads && isAtFoot && !isDated(cells);
    if (!isSure && leads && !isDated(cells)) found.doubt ??= { row, isCounted: !isLikely };
    if (isSure || isLikely) {
      found.places.add(place);
      group = new Sums();
    } else group.add(figures);
  }
  if (isReport) findUnlabelled(table, found);
  return found;
}
