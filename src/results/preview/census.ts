// One pass over the rows of a table, in bounded memory, that learns what is usual and remembers what is not.
// It knows no field names: a row is rare when a value, a format, a word, a set of keys, a magnitude or an
// equality between two of its numbers is much less common than is typical for that column.
import { amountsIn } from "../table/amounts.ts";
import { type Column, narrowed } from "../table/columns.ts";
import { entriesOf, isScalar, type Key, type Scalar, type Tree } from "../table/tree.ts";

const MAX_COLUMNS = 400;
const MAX_ROW_DEPTH = 8;
const MAX_VALUES = 300;
const MAX_WORDS = 5_000;
/** Over all tallies of one table. */
const MAX_ENTRIES = 40_000;
const MAX_VALUE_CHARS = 120;
const MAX_WORDS_CHARS = 2_000;
const MAX_SAMPLE = 512;
const EXAMPLES = 3;
/** A value is rare when it is about ten times less common than the typical one. */
const RARE_BITS = 3.3;
const MIN_OBSERVATIONS = 5;
/** An outlier lies this many times the width of the bulk outside it. */
const OUTLIER_WIDTHS = 2;

/** The number of a row, and the path within it of the value that was observed. */
export interface Place {
  row: number;
  at: Key[];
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
}

class Tally {
  total = 0;
  /** Undefined once there were too many different values for any to be called rare. */
  seen: Map<string, Seen> | undefined = new Map();
  readonly #maxValues: number;
  readonly #room: { entries: number };

  constructor(maxValues: number, room: { entries: number }) {
    this.#maxValues = maxValues;
    this.#room = room;
  }

  add(value: string, place: Place): void {
    if (!this.seen) return;
    this.total++;
    const known = this.seen.get(value);
    if (known) {
      if (known.count++ < EXAMPLES) known.places.push(place);
    } else if (this.seen.size < this.#maxValues && this.#room.entries > 0) {
      this.#room.entries--;
      this.seen.set(value, { count: 1, places: [place] });
    } else {
      this.#room.entries += this.seen.size;
      this.seen = undefined;
    }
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
  /** The most extreme first. */
  readonly lowest: [number, Place][] = [];
  readonly highest: [number, Place][] = [];
  #sample: number[] = [];
  #stride = 1;

  add(value: number, place: Place): void {
    if (this.count++ % this.#stride === 0 && this.#sample.push(value) === MAX_SAMPLE) {
      this.#sample = this.#sample.filter((_, index) => index % 2 === 0);
      this.#stride *= 2;
    }
    keepExtreme(this.lowest, value, place, -1);
    keepExtreme(this.highest, value, place, 1);
  }

  *oddities(): Generator<Oddity> {
    if (this.count < MIN_OBSERVATIONS * 2) return;
    const sorted = this.#sample.toSorted((a, b) => a - b);
    const trim = Math.ceil(sorted.length / 20);
    const [low = 0, high = 0] = [sorted[trim], sorted.at(-1 - trim)];
    for (const [value, place] of [...this.highest, ...this.lowest]) {
      // A column with one usual value has no width; its tally of values speaks for it.
      const widths = high > low ? Math.max(value - high, low - value) / (high - low) : 0;
      if (widths < OUTLIER_WIDTHS) continue;
      yield { bits: Math.min(RARE_BITS + Math.log2(widths), Math.log2(this.count)), places: [place] };
    }
  }
}

function keepExtreme(kept: [number, Place][], value: number, place: Place, sign: number): void {
  const last = kept[EXAMPLES - 1];
  if (last && sign * value <= sign * last[0]) return;
  const index = kept.findIndex(([other]) => sign * value > sign * other);
  kept.splice(index < 0 ? kept.length : index, 0, [value, place]);
  if (last) kept.pop();
}

/** What the census has seen of one column. */
export class Profile {
  readonly values: Tally;
  readonly formats: Tally;
  readonly words: Tally;
  readonly numbers = new Numbers();
  /** How often the column was present at all, and where first. */
  readonly presence: Seen = { count: 0, places: [] };
  readonly children = new Set<Profile>();

  constructor(room: { entries: number }) {
    this.values = new Tally(MAX_VALUES, room);
    this.formats = new Tally(MAX_VALUES, room);
    this.words = new Tally(MAX_WORDS, room);
  }

  /** Whether each of `rows` rows has the same plain value here. */
  isConstant(rows: number): boolean {
    const [value = "", ...others] = this.values.seen?.keys() ?? [];
    const isAlike = others.length === 0 && this.formats.seen?.size === 1 && value.length < MAX_VALUE_CHARS;
    return isAlike && this.values.seen?.get(value)?.count === rows;
  }

  /** Notes that the column is present in a form such as "number" or an object's list of keys. */
  seeFormat(format: string, place: Place): void {
    if (this.presence.count++ < EXAMPLES) this.presence.places.push(place);
    this.formats.add(format, place);
  }

  seeNumber(value: number, place: Place, written = String(value)): void {
    this.seeFormat(value > 0 ? "positive" : value < 0 ? "negative" : "zero", place);
    this.values.add(written, place);
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) this.numbers.add(value, place);
  }

  seeText(value: string, place: Place): void {
    const head = value.slice(0, MAX_VALUE_CHARS);
    this.values.add(head, place);
    const isPhrase = /[ \u3000-\u9fff]/.test(head);
    this.seeFormat(isPhrase ? "phrase" : head.replace(/[\p{L}\p{N}]+/gu, "a"), place);
    if (this.words.seen) this.seeWords(value, place);
  }

  seeWords(value: string, place: Place): void {
    for (const word of value.slice(0, MAX_WORDS_CHARS).match(/\p{sc=Han}|[\p{L}\p{N}]{2,}/gu) ?? []) {
      if (!/\d|^[a-f]+$/.test(word)) this.words.add(word, place);
    }
  }

  *oddities(): Generator<Oddity> {
    yield* this.values.oddities();
    yield* this.formats.oddities();
    yield* this.words.oddities(this.presence.count);
    yield* this.numbers.oddities();
    // A rare key, which says less the more the keys of these objects vary.
    const children = [...this.children].map((child) => child.presence);
    const varietyBits = Math.min(RARE_BITS - 1, Math.log2(this.formats.seen?.size ?? MAX_VALUES) / 2);
    for (const { count, places } of children) {
      const mass = children.reduce((sum, other) => sum + (other.count <= count ? other.count : 0), 0);
      const rows = new Set(
        children.filter((other) => other.count <= count).map((other) => other.places[0]?.row),
      );
      // Several keys that come together, in the same rows, count once.
      const bits = Math.log2(this.presence.count / Math.min(mass, rows.size * count));
      if (count > 0 && bits >= RARE_BITS) yield { bits: bits - varietyBits, places };
    }
  }
}

/** How many of a row's numbers are compared with one another. */
const MAX_COMPARED = 6;

interface Figure {
  profile: Profile;
  value: number;
  place: Place;
}

export class Census {
  readonly #room = { entries: MAX_ENTRIES };
  /** By column, or by any other name for text that has none. */
  readonly profiles = new Map<Column | string, Profile>();
  readonly #equalities = new Map<Profile, Map<Profile, Tally>>();

  /** Past the limit, new columns go unobserved. */
  profile(column: Column | string): Profile | undefined {
    if (!this.profiles.has(column) && this.profiles.size < MAX_COLUMNS)
      this.profiles.set(column, new Profile(this.#room));
    return this.profiles.get(column);
  }

  /** Observes a row, or a value inside one. */
  see(tree: Tree, column: Column | undefined, place: Place): Figure | undefined {
    const profile = column && this.profile(column);
    if (!column || !profile) return undefined;
    if (isScalar(tree)) return this.#seeCell(tree, column, profile, place);
    if (place.at.length >= MAX_ROW_DEPTH) return undefined;
    const figures: Figure[] = [];
    // A sum, so that the order of the keys does not matter.
    let keysHash = 0;
    for (const [key, value] of entriesOf(tree)) {
      const field = typeof key === "string" ? column.fields.get(key) : undefined;
      const figure = this.see(value, field ?? column.item, { row: place.row, at: [...place.at, key] });
      const child = field && this.profiles.get(field);
      if (!child) continue;
      profile.children.add(child);
      keysHash += field.name.length ** 3 + (field.name.charCodeAt(0) || 0);
      if (figure) figures.push(figure);
    }
    this.#compare(figures);
    profile.seeFormat(`keys ${keysHash}`, place);
    return undefined;
  }

  #seeCell(cell: Scalar, column: Column, profile: Profile, place: Place): Figure | undefined {
    const [amount] = column.seen.amounts > 0 ? narrowed(amountsIn(cell), column) : [];
    const value = Number(amount?.value.decimal);
    if (amount) profile.seeNumber(value, place, String(cell));
    else profile.seeText(String(cell), place);
    return amount && { profile, value, place };
  }

  /** Finds the line where 3 were ordered and 2 received, though both numbers are common. */
  #compare(figures: Figure[]): void {
    const compared = figures.slice(-MAX_COMPARED);
    for (const [index, left] of compared.entries()) {
      const tallies = this.#equalities.get(left.profile) ?? new Map<Profile, Tally>();
      this.#equalities.set(left.profile, tallies);
      for (const right of compared.slice(index + 1)) {
        const tally = tallies.get(right.profile) ?? new Tally(2, this.#room);
        tallies.set(right.profile, tally);
        tally.add(left.value === right.value ? "same" : "different", right.place);
      }
    }
  }

  *#oddities(): Generator<Oddity> {
    for (const profile of this.profiles.values()) yield* profile.oddities();
    for (const tallies of this.#equalities.values()) {
      for (const tally of tallies.values()) {
        // Two numbers that happen to agree once are a coincidence.
        const different = tally.seen?.get("different")?.places;
        yield* tally.oddities().filter((oddity) => oddity.places === different);
      }
    }
  }

  /** The rarest rows first, with one example of each oddity before a second of any. */
  rareRows(limit: number): RareRow[] {
    const rows = new Map<number, RareRow & { bits: number; total: number }>();
    for (const { bits, places } of [...this.#oddities()].sort((a, b) => b.bits - a.bits)) {
      for (const [example, { row, at }] of places.entries()) {
        if (row === places[example - 1]?.row) continue;
        const found = rows.get(row) ?? { row, focus: [], bits: 0, total: 0 };
        rows.set(row, found);
        found.bits = Math.max(found.bits, example === 0 ? bits : bits / 4);
        found.total += bits;
        if (found.focus.length < EXAMPLES && !found.focus.includes(at)) found.focus.push(at);
      }
    }
    // A row that is odd in several ways wins a near tie.
    const score = (found: { bits: number; total: number }): number => found.bits + Math.log2(found.total) / 2;
    return [...rows.values()].sort((a, b) => score(b) - score(a)).slice(0, limit);
  }
}
