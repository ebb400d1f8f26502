// One pass over the rows of a table, in bounded memory, that learns what is usual and remembers what is not.
// It knows no field names: a row is rare when a value, a format, a word, a key, a magnitude or an equality
// between two of its numbers is much less common than is typical for that column.
import { amountsIn } from "../table/amounts.ts";
import {
  entriesOf,
  isList,
  isMap,
  isScalar,
  type Key,
  Large,
  type Scalar,
  type Tree,
} from "../table/tree.ts";

const MAX_COLUMNS = 400;
const MAX_ROW_DEPTH = 8;
const MAX_VALUES = 300;
const MAX_WORDS = 5_000;
/** Over all tallies of one table. */
const MAX_ENTRIES = 40_000;
const MAX_VALUE_CHARS = 120;
const MAX_WORDS_CHARS = 2_000;
const MAX_SAMPLE = 512;
/** How many of a row's numbers are compared with one another. */
const MAX_COMPARED = 6;
const EXAMPLES = 3;
/** A value is rare when it is about ten times less common than the typical one. */
const RARE_BITS = 3.3;
const MIN_OBSERVATIONS = 5;
/** An outlier lies this many times the width of the bulk outside it. */
const OUTLIER_WIDTHS = 2;

/** The number of a row, and the path within it of the value that was observed. */
interface Place {
  row: number;
  at: Key[];
}

/** Where the census is, and what it has room for. The path is copied only for the few values that are remembered. */
interface Cursor extends Place {
  entries: number;
  columns: number;
  isRemembered?: boolean;
}

function placeOf(cursor: Cursor, ...further: Key[]): Place {
  cursor.isRemembered = true;
  return { row: cursor.row, at: [...cursor.at, ...further] };
}

export interface RareRow {
  row: number;
  /** The paths of the values that make it rare, the rarest first. */
  focus: Key[][];
}

interface Oddity {
  bits: number;
  places: Place[];
}

interface Seen {
  count: number;
  places: Place[];
  /** For a cell's value: its number, and the entries for its format and its words. */
  number: number;
  tallied?: (Seen | undefined)[];
}

class Tally {
  /** Undefined once there were too many different values for any to be called rare. */
  seen: Map<string, Seen> | undefined = new Map();
  readonly #maxValues: number;

  constructor(maxValues: number) {
    this.#maxValues = maxValues;
  }

  get total(): number {
    return this.seen?.values().reduce((sum, { count }) => sum + count, 0) ?? 0;
  }

  add(value: string, cursor: Cursor, key?: Key): Seen | undefined {
    if (!this.seen) return undefined;
    let known = this.seen.get(value);
    if (!known && (this.seen.size >= this.#maxValues || cursor.entries <= 0)) {
      cursor.entries += this.seen.size;
      this.seen = undefined;
      return undefined;
    }
    if (!known) {
      cursor.entries--;
      known = { count: 0, places: [], number: Number.NaN, tallied: undefined };
      this.seen.set(value, known);
    }
    if (known.count++ < EXAMPLES)
      known.places.push(key === undefined ? placeOf(cursor) : placeOf(cursor, key));
    return known;
  }

  *oddities(observations = this.total): Generator<Oddity> {
    if (!this.seen || observations < MIN_OBSERVATIONS) return;
    const all = [...this.seen.values()];
    const typicalBits = all.reduce((sum, { count }) => sum + count * Math.log2(count), 0) / this.total;
    const threshold = Math.min(RARE_BITS, Math.log2(observations) - 1);
    const asRare = new Set<number>();
    let mass = 0;
    for (const [count, group] of [...Map.groupBy(all, (seen) => seen.count)].sort(([a], [b]) => a - b)) {
      // Where many rows each have something of their own, as with names, having it is not news.
      for (const { places } of group) {
        const { row } = places[0] as Place;
        if (!asRare.has(row)) mass += count;
        asRare.add(row);
      }
      const bits = Math.min(typicalBits - Math.log2(count), Math.log2(observations / mass));
      if (bits < threshold) return;
      for (const { places } of group) yield { bits, places };
    }
  }
}

class Numbers {
  count = 0;
  /** The highest, and the lowest with their signs turned. The most extreme are first. */
  readonly #extremes: [number, Place][][] = [[], []];
  #sample: number[] = [];
  #stride = 1;

  add(value: number, cursor: Cursor): void {
    if (this.count++ % this.#stride === 0 && this.#sample.push(value) === MAX_SAMPLE) {
      this.#sample = this.#sample.filter((_, index) => index % 2 === 0);
      this.#stride *= 2;
    }
    for (let side = 0; side < 2; side++) {
      const kept = this.#extremes[side] ?? [];
      const size = side === 0 ? value : -value;
      if (kept.length === EXAMPLES && size <= (kept[EXAMPLES - 1]?.[0] ?? 0)) continue;
      kept.push([size, placeOf(cursor)]);
      kept.sort((a, b) => b[0] - a[0]).splice(EXAMPLES);
    }
  }

  *oddities(): Generator<Oddity> {
    if (this.count < MIN_OBSERVATIONS * 2) return;
    const sorted = this.#sample.toSorted((a, b) => a - b);
    const trim = Math.ceil(sorted.length / 20);
    const [low = 0, high = 0] = [sorted[trim], sorted.at(-1 - trim)];
    // A column with one usual value has no width; its tally of values speaks for it.
    if (high === low) return;
    for (const [side, kept] of this.#extremes.entries()) {
      for (const [size, place] of kept) {
        const widths = (size - (side === 0 ? high : -low)) / (high - low);
        if (widths >= OUTLIER_WIDTHS)
          yield { bits: Math.min(RARE_BITS + Math.log2(widths), Math.log2(this.count)), places: [place] };
      }
    }
  }
}

/** Most columns repeat a few values. Once a value is common it is looked at no more, and what it holds is only counted. */
function isCommon(seen: Seen | undefined): boolean {
  if (!seen?.tallied || seen.count <= EXAMPLES) return false;
  for (const other of seen.tallied) if (other) other.count++;
  return true;
}

function remember(seen: Seen | undefined, tallied: Seen["tallied"], number = Number.NaN): void {
  if (seen) Object.assign(seen, { tallied, number });
}

const numberIn = (cell: Scalar): number => Number(amountsIn(cell)[0]?.value.decimal);
const formatOf = (text: string): string =>
  /[ \u3000-\u9fff]/.test(text) ? "phrase" : text.replace(/[^ -/:-@[-`{-~]+/g, "a");
/** Without the pieces of ids, and the short words that may be hexadecimal. */
const WORDS = /\p{sc=Han}|(?<![\p{L}\d])(?![a-f]+\b)\p{L}{2,}(?![\p{L}\d])/gu;
/** The same for ASCII, which is several times faster. */
const ASCII_WORDS = /\b(?![a-f]+\b)[A-Za-z]{2,}\b/g;
const wordsIn = (text: string): string[] =>
  text.slice(0, MAX_WORDS_CHARS).match(/[^ -^`-~]/.test(text) ? WORDS : ASCII_WORDS) ?? [];

/** What the census has seen of one column. */
export class Profile {
  count = 0;
  readonly values = new Tally(MAX_VALUES);
  readonly formats = new Tally(MAX_VALUES);
  /** The words of its texts, or the keys of its objects. */
  readonly words = new Tally(MAX_WORDS);
  readonly numbers = new Numbers();
  readonly fields = new Map<string, Profile>();
  /** The elements of its lists, or the rows of its maps. */
  item: Profile | undefined;
  hasItems: boolean | undefined;
  /** Whether its number is the same as that of each column before it. */
  readonly equalities = new Map<Profile, Tally>();

  /** Whether each of `rows` rows has the same plain value here. */
  isConstant(rows: number): boolean {
    const [[value = "", seen] = []] = this.values.seen ?? [];
    return seen?.count === rows && value.length < MAX_VALUE_CHARS;
  }

  /** Returns the cell's number, or NaN. */
  see(cell: Scalar, cursor: Cursor): number {
    const text = String(cell);
    const seen = this.values.add(text.slice(0, MAX_VALUE_CHARS), cursor);
    const isKnown = text.length <= MAX_VALUE_CHARS && isCommon(seen);
    const number = seen && isKnown ? seen.number : numberIn(cell);
    if (Math.abs(number) <= Number.MAX_SAFE_INTEGER) this.numbers.add(number, cursor);
    if (isKnown) return number;
    const isText = Number.isNaN(number);
    const format = isText
      ? formatOf(text.slice(0, MAX_VALUE_CHARS))
      : number > 0
        ? "1"
        : number < 0
          ? "-1"
          : "0";
    const tallied = [this.formats.add(format, cursor)];
    if (isText && this.words.seen)
      for (const word of wordsIn(text)) tallied.push(this.words.add(word, cursor));
    remember(seen, tallied, number);
    return number;
  }

  *oddities(): Generator<Oddity> {
    yield* this.values.oddities();
    yield* this.formats.oddities();
    yield* this.words.oddities(this.count);
    yield* this.numbers.oddities();
    for (const tally of this.equalities.values()) {
      // Two numbers that happen to agree once are a coincidence.
      yield* tally.oddities().filter(({ places }) => places === tally.seen?.get("different")?.places);
    }
    for (const child of this.fields.values()) yield* child.oddities();
    if (this.item) yield* this.item.oddities();
  }
}

export class Census {
  readonly root = new Profile();
  readonly #cursor: Cursor = { row: 0, at: [], entries: MAX_ENTRIES, columns: MAX_COLUMNS };

  /** Returns whether the row may turn out to be rare. */
  see(row: number, tree: Tree): boolean {
    this.#cursor.row = row;
    this.#cursor.isRemembered = false;
    this.#walk(tree, this.root);
    return this.#cursor.isRemembered;
  }

  /** A line of text is told by its words, and by the numbers at each place in it. */
  seeLine(row: number, text: string, numbers: (readonly [place: string, value: number])[]): void {
    this.#cursor.row = row;
    this.root.count++;
    for (const word of wordsIn(text)) this.root.words.add(word, this.#cursor);
    for (const [place, value] of numbers) this.#field(this.root, place)?.see(value, this.#cursor);
  }

  #field({ fields }: Profile, name: string): Profile | undefined {
    const known = fields.get(name);
    const added = known ? undefined : this.#added();
    if (added) fields.set(name, added);
    return known ?? added;
  }

  /** Past the limit, new columns go unobserved. */
  #added(): Profile | undefined {
    return this.#cursor.columns-- > 0 ? new Profile() : undefined;
  }

  #walk(tree: Tree, profile: Profile): number {
    const cursor = this.#cursor;
    profile.count++;
    if (isScalar(tree)) return profile.see(tree, cursor);
    if (cursor.at.length >= MAX_ROW_DEPTH) return Number.NaN;
    profile.hasItems ??= isMap(tree);
    if (profile.hasItems || isList(tree)) {
      profile.item ??= this.#added();
      for (const [key, value] of entriesOf(tree)) this.#enter(key, value, profile.item);
      return Number.NaN;
    }
    // A record too large to parse is seen only in its first fields.
    const record = (
      tree instanceof Large ? Object.fromEntries(tree.entries().take(MAX_COLUMNS)) : tree
    ) as Record<string, Tree>;
    const keys = Object.keys(record);
    // Finds the line where 3 were ordered and 2 received, though both numbers are common.
    const figures: [Profile, number][] = [];
    // A sum, so that the order of the keys does not matter.
    let keysHash = 0;
    for (const key of keys) {
      const field = this.#field(profile, key);
      const number = this.#enter(key, record[key] ?? null, field);
      keysHash += key.length * 997 + (key.charCodeAt(0) || 0) * key.length;
      if (!field || Number.isNaN(number)) continue;
      for (const [other, its] of figures) {
        const tally = field.equalities.get(other) ?? field.equalities.set(other, new Tally(2)).get(other);
        tally?.add(its === number ? "same" : "different", cursor, key);
      }
      if (figures.push([field, number]) >= MAX_COMPARED) figures.shift();
    }
    const seen = profile.formats.add(String(keysHash), cursor);
    if (!isCommon(seen))
      remember(
        seen,
        keys.map((key) => profile.words.add(key, cursor, key)),
      );
    return Number.NaN;
  }

  #enter(key: Key, tree: Tree, profile: Profile | undefined): number {
    this.#cursor.at.push(key);
    const number = profile ? this.#walk(tree, profile) : Number.NaN;
    this.#cursor.at.pop();
    return number;
  }

  /** The rarest rows first, with one example of each oddity before a second of any. */
  rareRows(limit: number): RareRow[] {
    const rows = new Map<number, RareRow & { bits: number; total: number }>();
    for (const { bits, places } of [...this.root.oddities()].sort((a, b) => b.bits - a.bits)) {
      for (const [example, { row, at }] of places.entries()) {
        if (row === places[example - 1]?.row) continue;
        const found = rows.get(row) ?? { row, focus: [], bits: 0, total: 0 };
        rows.set(row, found);
        found.bits = Math.max(found.bits, example === 0 ? bits : bits / 4);
        found.total += bits;
        const isNew = at.length > 0 && !found.focus.some((path) => path.join() === at.join());
        if (isNew && found.focus.length < EXAMPLES) found.focus.push(at);
      }
    }
    // A row that is odd in several ways wins a near tie.
    const score = (found: { bits: number; total: number }): number => found.bits + Math.log2(found.total) / 2;
    return [...rows.values()].sort((a, b) => score(b) - score(a)).slice(0, limit);
  }
}
