// Exports mix their own totals in with the rows, and a sum that counted those would come out double. A label
// alone does not settle it, since Total also sells petrol, so the row must also add up or lack what rows have.
import { datesIn } from "./dates.ts";
import { type Cell, cellsOf, figuresOf, Sums } from "./figures.ts";
import { isLabel } from "./names.ts";
import { entriesOf, type Key, type Tree } from "./tree.ts";
import { findUnlabelled, type Verdict } from "./unlabelled.ts";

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

const says = (pattern: RegExp, cells: Cell[]): boolean =>
  cells.some(([, cell]) => typeof cell === "string" && cell.length <= MAX_LABEL_CHARS && pattern.test(cell));

export const isTotalLabel = (text: string): boolean => EXACT.test(text.replace("_", " "));

const isDated = (cells: Cell[]): boolean => cells.some(([, cell]) => datesIn(cell).length > 0);
/** A ticket about a closing balance has a number, but no amount. */
const hasAmount = (cells: Cell[]): boolean =>
  figuresOf(cells.filter(([key]) => !isLabel(String(key)))).length > 0;

/** "Total" counts wherever it stands, and "Total for May" only at the start of a row that has no date. */
function isLabelled(cells: Cell[]): boolean {
  return says(LOOSE, cells) && (says(EXACT, cells) || (says(LOOSE, cells.slice(0, 1)) && !isDated(cells)));
}

/** `isReport` is for CSV and HTML, which are laid out for people. A program's rows go only if they add up. */
function findLabelled(table: Tree, isReport: boolean): Map<Key, Verdict> {
  const found = new Map<Key, Verdict>();
  const isStatistic = (cells: Cell[]): boolean => isReport && says(STATISTIC, cells.slice(0, 1));
  const isBalance = (cells: Cell[]): boolean => isReport && says(BALANCE, cells) && hasAmount(cells);
  const isMarked = (cells: Cell[]): boolean => isBalance(cells) || isStatistic(cells) || says(LOOSE, cells);
  if (!entriesOf(table).some(([, row]) => isMarked(cellsOf(row)))) return found;

  const all = new Sums();
  const filled = new Map<Key, number>();
  const dated = new Map<Key, number>();
  let lastPlace = -1;
  for (const [place, row] of entriesOf(table)) {
    const cells = cellsOf(row);
    if (isBalance(cells) || isStatistic(cells) || isLabelled(cells)) continue;
    lastPlace = Number(place);
    all.add(figuresOf(cells));
    for (const [key] of cells) filled.set(key, (filled.get(key) ?? 0) + 1);
    for (const [key] of cells.filter((cell) => isDated([cell]))) dated.set(key, (dated.get(key) ?? 0) + 1);
  }
  const usual = (counts: Map<Key, number>): Key[] =>
    [...counts.keys()].filter((key) => (counts.get(key) ?? 0) >= (all.rows - 1) * USUAL_SHARE);
  const [usualKeys, dateKeys] = [usual(filled), usual(dated)];
  const isSparse = (cells: Cell[]): boolean =>
    usualKeys.some((key) => !cells.some(([own]) => own === key)) ||
    cells.some((cell) => dateKeys.includes(cell[0]) && !isDated([cell]));

  let group = new Sums();
  const above = new Sums();
  for (const [place, row] of entriesOf(table)) {
    const cells = cellsOf(row);
    const figures = figuresOf(cells);
    const isAtFoot = Number(place) > lastPlace && all.rows > 0;
    const addsUp = (least: number): boolean =>
      [all, group, above].some((sums) => sums.rows >= least && sums.matches(figures).length > 0);
    let verdict: Verdict | undefined;
    if (isBalance(cells)) verdict = "sure";
    // "Balance" is also the payment that follows a deposit.
    else if (isStatistic(cells))
      verdict = isSparse(cells) || (isAtFoot && !isDated(cells)) ? "sure" : "possible";
    else if (isLabelled(cells)) {
      const leads = says(EXACT, cells.slice(0, 1)) && figures.length > 0;
      const isSum = addsUp(leads ? 1 : 2);
      if (isSum && (isSparse(cells) || isAtFoot || says(LOOSE, cells.slice(0, 1)))) verdict = "sure";
      // "Kim Sum" is a customer, though her city is missing.
      else if (isReport && isSparse(cells)) verdict = says(EXACT, cells) || isAtFoot ? "sure" : "possible";
      else if (leads && !isDated(cells)) verdict = isReport && isAtFoot ? "likely" : "possible";
    } else if (says(LOOSE, cells) && isReport && addsUp(2)) verdict = "sure";
    // Such as the shipping and the tax between an invoice's subtotal and its total.
    else if (isReport && found.get(Number(place) - 1) === "sure" && cells.length <= 2)
      verdict = isSparse(cells) && !isDated(cells) ? "sure" : undefined;
    if (verdict) found.set(place, verdict);
    if (verdict && verdict !== "possible") group = new Sums();
    else if (!isLabelled(cells)) for (const sums of [group, above]) sums.add(figures);
  }
  return found;
}

/** The rows of a table that sum up others, or may, by their places. */
export function findSummaries(table: Tree, isReport: boolean): Map<Key, Verdict> {
  const labelled = findLabelled(table, isReport);
  const others = entriesOf(table).filter(([place]) => (labelled.get(place) ?? "possible") === "possible");
  return new Map([...labelled, ...findUnlabelled(others)]);
}
