// The amounts of a row, and running sums to hold them against.
import { amountsIn } from "./amounts.ts";
import { COMMA, isBlank, POINT } from "./cells.ts";
import { type Entry, entriesOf, isScalar, type Key, Large, type Scalar, type Tree } from "./tree.ts";

export type Cell = [Key, Scalar];
/** The name is that of the column, after one digit for the decimal mark. */
export type Figure = [name: string, value: number];

const MARKS = [POINT, COMMA];

/** The plain cells of a row that are not empty. */
export function cellsOf(row: Tree): Cell[] {
  const isFilled = (entry: Entry): entry is Cell => isScalar(entry[1]) && !isBlank(entry[1]);
  return row instanceof Large ? [] : [...entriesOf(row).filter(isFilled)];
}

/** Each amount under both decimal marks, since the column's own is not known yet. */
export function figuresOf(cells: Cell[]): Figure[] {
  return cells.flatMap(([key, cell]) =>
    amountsIn(cell).flatMap(({ under, value }) =>
      MARKS.filter((mark) => mark & under).map((mark): Figure => [`${mark}${key}`, Number(value.decimal)]),
    ),
  );
}

export const areEqual = (a: number, b: number, slack = 0): boolean => Math.abs(a - b) < 0.005 + slack;

export class Sums {
  rows = 0;
  readonly #sums = new Map<string, number>();

  add(figures: Figure[]): void {
    this.rows++;
    for (const [name, value] of figures) this.#sums.set(name, (this.#sums.get(name) ?? 0) + value);
  }

  /** The sums of the rows that were added after `earlier` was taken. With no argument, a copy. */
  since(earlier = new Sums()): Sums {
    const later = new Sums();
    later.rows = this.rows - earlier.rows;
    for (const [name, sum] of this.#sums) later.#sums.set(name, sum - (earlier.#sums.get(name) ?? 0));
    return later;
  }

  /** The figures that equal the sum of their column, give or take `slack`. */
  matches(figures: Figure[], slack = 0): Figure[] {
    return figures.filter(
      ([name, value]) => value !== 0 && areEqual(this.#sums.get(name) ?? 0, value, slack),
    );
  }
}
