// Exports mix their own totals in with the rows, and a sum that counted those would come out double. Neither a
// label nor arithmetic settles it alone: Total also sells petrol, and a real row can equal the sum of those above.
import { amountsIn } from "./amounts.ts";
import { COMMA, POINT } from "./cells.ts";
import { type GridLine, kindOf, type Layout } from "./header.ts";

const TOTAL =
  "totals?|totale|totaal|totalt|totaux|sum|summ[ae]|suma|gesamt(?:summe|betrag|ergebnis)?|(?:zwischen|end)summe|insgesamt|razem|celkem|toplam|итого|всего|合计|合計|总计|小计|小計|합계";
const IS_LABEL = new RegExp(
  `^[\\s*=#-]*(?:grand |sub-? ?|sous-)?(?:${TOTAL})(?: (?:amount|due|général|general))?(?: ?\\(.*\\))?[\\s:*=.-]*$`,
  "iu",
);
const HAS_LABEL = new RegExp(`(?:${TOTAL})(?![a-z])(?<![a-z]sum)`, "i");
const HALF_A_CENT = 0.005;
/** A spreadsheet adds its rows before it rounds them, so its total may be a little off. */
const ROUNDING = 0.025;

const isId = (cell = ""): boolean => /\d/.test(cell) && kindOf(cell) !== "date";

/** The sums of some rows. Each column has two, one for each decimal mark, since its own is not known yet. */
class Sums {
  readonly #sums: number[] = [];
  readonly #counts: number[] = [];

  add(figures: number[]): void {
    for (let at = 0; at < figures.length; at++) {
      this.#sums[at] = (this.#sums[at] ?? 0) + (figures[at] ?? 0);
      this.#counts[at] = (this.#counts[at] ?? 0) + (figures[at] ? 1 : 0);
    }
  }

  /** How many of these figures are the sum of their column, with at least `least` amounts in it. */
  matches(figures: number[], least: number, slack = HALF_A_CENT): number {
    let count = 0;
    for (let at = 0; at < figures.length; at++) {
      const isSum = Math.abs((figures[at] ?? 0) - (this.#sums[at] ?? 0)) < slack;
      if (figures[at] && isSum && (this.#counts[at] ?? 0) >= least) count++;
    }
    return count;
  }
}

/** Takes the rows of a table in order, and says which are its totals or may be. */
export class Totals {
  readonly #amounts: number[];
  /** The columns that describe most rows. A total has nothing to put in them. */
  readonly #usual: number[];
  readonly #all = new Sums();
  readonly #plain = new Sums();
  #sinceLast = new Sums();
  /** The total that stands above the last lines, as long as those have its shape. */
  #above: string[] | undefined;
  /** A labelled total above all the rows, which can be checked only at the end. */
  #opening: number[] | undefined;

  constructor({ kinds, usual }: Layout) {
    this.#amounts = [...kinds.keys()].filter((at) => kinds[at] === "amount");
    this.#usual = usual.filter((at) => kinds[at] !== "amount");
  }

  #figuresOf(cells: string[]): number[] {
    const figures: number[] = [];
    for (const at of this.#amounts) {
      let [byPoint, byComma] = [0, 0];
      for (const { under, value } of amountsIn(cells[at] ?? "")) {
        if (under & POINT) byPoint = Number(value.decimal);
        if (under & COMMA) byComma = Number(value.decimal);
      }
      figures.push(byPoint, byComma);
    }
    return figures;
  }

  #matches(figures: number[], least: number, slack?: number): number {
    return (
      this.#sinceLast.matches(figures, least, slack) ||
      this.#plain.matches(figures, least, slack) ||
      this.#all.matches(figures, least, slack)
    );
  }

  judge({ cells, text }: GridLine, isFirst: boolean): "total" | "doubtful" | undefined {
    const figures = this.#figuresOf(cells);
    const isSparse = this.#usual.some((at) => !cells[at]);
    const hasLabel = HAS_LABEL.test(text);
    const label = hasLabel ? cells.filter(Boolean).findIndex((cell) => IS_LABEL.test(cell)) : -1;

    // A label is plain when its row lacks something that the others have, or when it opens a row with no date.
    const isLabelled =
      hasLabel && (isSparse || (label === 0 && !cells.some((cell) => kindOf(cell) === "date")));
    if (isLabelled && this.#matches(figures, label < 0 ? 2 : 1) > 0) {
      [this.#sinceLast, this.#above] = [new Sums(), cells];
      return "total";
    }
    if (isLabelled && isFirst) {
      this.#opening = figures;
      return "doubtful";
    }
    // Small counts add up by chance, so a full row must do so in most of its amounts, and have no id of its own.
    const adding = this.#matches(figures, 2, isSparse ? ROUNDING : HALF_A_CENT);
    const addsUp =
      adding > 0 &&
      (isSparse || hasLabel || (adding * 2 > figures.filter(Boolean).length && !isId(cells.find(Boolean))));
    this.#all.add(figures);
    if (addsUp) this.#sinceLast = new Sums();
    else {
      this.#plain.add(figures);
      this.#sinceLast.add(figures);
    }
    // Such are the shipping and the tax below an invoice's subtotal.
    if (this.#above?.some((cell, at) => !cell !== !cells[at]) || !cells.slice(1, -1).includes(""))
      this.#above = undefined;
    const mayBeLabelled = isLabelled || label >= 0 || (hasLabel && HAS_LABEL.test(cells.find(Boolean) ?? ""));
    return addsUp || ((mayBeLabelled || this.#above) && figures.some(Boolean)) ? "doubtful" : undefined;
  }

  /** Whether the first row, now that all are seen, is known to be their total. */
  get opensWithTotal(): boolean {
    return this.#all.matches(this.#opening ?? [], 2) > 0;
  }
}
