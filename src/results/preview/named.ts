// Finds the rows that a conversation names, so that the preview can answer the question without another call.
// A word names a row when few rows hold it. So do words that are each common but meet in few rows, as in "oak lamp".

import { unescaped } from "../../text/escapes.ts";
import { isFiller, pairsOf, plainly } from "../../text/words.ts";
import { amountsIn } from "../table/amounts.ts";
import type { Scalar } from "../table/tree.ts";
import { MAX_ROWS } from "./detail.ts";

const MAX_TERMS = 1_000;
const MAX_GROUPS = 500;
const MAX_CELL_CHARS = 400;
const MAX_REMEMBERED = 5_000;
const NO_TERMS: readonly string[] = [];
/** An id, an address or an amount is one word, with its inner marks. */
const WORD = /[\p{L}\p{N}]+(?:[-_.,@/][\p{L}\p{N}]+)*/gu;

/** The telling words of a text, alone and in pairs. Small whole numbers are in every table, so they name nothing. */
function termsIn(text: string): string[] {
  const words = plainly(text).match(WORD) ?? [];
  const single = words.flatMap((word) => {
    if (!/\d/.test(word)) return word.length > 2 && !isFiller(word) ? [word] : [];
    if (/^[\d.,]+$/.test(word)) {
      const amounts = /[.,]/.test(word) || word.length > 2 ? amountsIn(word) : [];
      return amounts.map(({ value }) => value.decimal.replace(/\.0+$|(\.\d*[1-9])0+$/, "$1"));
    }
    // People write C118 or just 4417 for C-118 and ORD-4417.
    return [word.replace(/[-_]/g, ""), ...(word.match(/\d{4,}$/) ?? [])];
  });
  const isTelling = (word: string): boolean => /^\p{L}{3}/u.test(word) && !isFiller(word);
  return [...single, ...pairsOf(words).flatMap((pair) => (pair.every(isTelling) ? [pair.join(" ")] : []))];
}

interface Group {
  terms: string[];
  count: number;
  rows: number[];
}

export class NamedRows {
  readonly #wanted: Set<string>;
  /** The rows, by the set of wanted terms that they hold. */
  readonly #groups = new Map<string, Group>();
  /** Passes every cell that could hold a wanted term, and few others, for far less than it costs to be sure. */
  readonly #mayHold: RegExp;
  readonly #remembered = new Map<string, string[]>();
  #rows = 0;

  constructor(about: string) {
    this.#wanted = new Set(termsIn(about).slice(-MAX_TERMS));
    // A word is spelt one way. Of an id or an amount, the last three digits before any mark stay together.
    const anchors = [...this.#wanted].map(
      (term) => /\d{1,3}(?!\d)/.exec(term)?.[0] ?? /[a-z]+/.exec(term)?.[0] ?? "&",
    );
    this.#mayHold = new RegExp([...new Set(anchors), "[^ -~]|[&\\\\]"].join("|"), "i");
  }

  #termsOf(cell: Scalar): readonly string[] {
    const text = String(cell ?? "").slice(0, MAX_CELL_CHARS);
    if (!this.#mayHold.test(text)) return NO_TERMS;
    const known = this.#remembered.get(text);
    if (known) return known;
    const terms = termsIn(unescaped(text)).filter((term) => this.#wanted.has(term));
    if (this.#remembered.size < MAX_REMEMBERED) this.#remembered.set(text, terms);
    return terms;
  }

  /** Returns whether the row may turn out to be named. */
  see(row: number, cells: () => Scalar[]): boolean {
    this.#rows++;
    const found: string[] = [];
    for (const cell of this.#wanted.size > 0 ? cells() : [])
      for (const term of this.#termsOf(cell)) found.push(term);
    if (found.length === 0) return false;
    const terms = found.length > 1 ? [...new Set(found)].sort() : found;
    const group = this.#groups.get(terms.join()) ?? { terms, count: 0, rows: [] };
    if (this.#groups.size < MAX_GROUPS) this.#groups.set(terms.join(), group);
    return group.count++ < MAX_ROWS && group.rows.push(row) > 0;
  }

  /** Whether a cell is one of those that were named. */
  holds(cell: Scalar): boolean {
    return this.#termsOf(cell).length > 0;
  }

  /** The best first. Rows that share their terms with too many others are not named by them. */
  best(): number[] {
    const groups = [...this.#groups.values()];
    const holding = (terms: string[]): number =>
      groups.reduce(
        (sum, group) => sum + (terms.every((term) => group.terms.includes(term)) ? group.count : 0),
        0,
      );
    const weightOf = (term: string): number =>
      Math.log(this.#rows / holding([term])) * (/\d/.test(term) ? 2 : 1);
    const isTelling = ({ terms }: Group): boolean => terms.length > 1 || /\d|.{4}/.test(terms[0] ?? "");
    return groups
      .filter((group) => isTelling(group) && holding(group.terms) <= MAX_ROWS)
      .map(({ terms, rows }) => ({ rows, weight: terms.reduce((sum, term) => sum + weightOf(term), 0) }))
      .filter(({ weight }) => weight > 0)
      .sort((a, b) => b.weight - a.weight)
      .flatMap(({ rows }) => rows)
      .slice(0, MAX_ROWS);
  }
}
