// As much of PDF's syntax as it takes to find a file's pages: numbers, names, references and dictionaries.
// The reader only moves forward, so any file takes time in proportion to its size.

export class Reference {
  readonly number: number;

  constructor(number: number) {
    this.number = number;
  }
}

export interface Dictionary {
  [name: string]: Value | undefined;
}

/** A name keeps its slash. Strings and arrays are passed over, and read as their opening bracket. */
export type Value = number | string | Reference | Dictionary | null;

const MAX_DEPTH = 100;
const START = /(?<!\d)(\d{1,10})[\s\0]+\d{1,5}[\s\0]*obj|trailer/g;
const TOKEN = /<<|>>|<[^<>]*>?|[[\](]|%[^\r\n]*|\/[^\s\0()<>[\]{}/%]*|[^\s\0()<>[\]{}/%]+/g;
const REST_OF_REFERENCE = /[\s\0]+\d{1,5}[\s\0]+R/y;

export function isDictionary(value: Value | undefined): value is Dictionary {
  return typeof value === "object" && value !== null && !(value instanceof Reference);
}

export class PdfReader {
  readonly #bytes: Uint8Array;
  /** One character for each byte. */
  readonly #text: string;
  #at = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#text = new TextDecoder("latin1").decode(bytes);
  }

  /** Moves to the next object and gives its number, or to the next trailer. */
  nextStart(): number | "trailer" | undefined {
    const start = this.#match(START);
    return start && (start[1] ? Number(start[1]) : "trailer");
  }

  value(depth = 0, token = this.#token()): Value {
    if (token === undefined || token === "null" || depth > MAX_DEPTH) return null;
    if (token === "<<") return this.#dictionary(depth + 1);
    if (token === "[") for (const item of this.#tokensUntil("]")) this.value(depth + 1, item);
    if (!/^\+?\d+$/.test(token)) return token;
    return this.#match(REST_OF_REFERENCE) ? new Reference(Number(token)) : Number(token);
  }

  /** The data that follows a dictionary, if any does. Its stated length may be wrong, or be a reference. */
  stream(length: Value | undefined): Uint8Array | undefined {
    if (!this.#match(/[\s\0]*stream *\r?\n?/y)) return undefined;
    const from = this.#at;
    const stated = typeof length === "number" ? from + length : from;
    const isRight = this.#text.slice(stated, stated + 20).includes("endstream");
    const end = this.#text.indexOf("endstream", isRight ? stated : from);
    this.#at = end < 0 ? this.#text.length : end;
    return this.#bytes.subarray(from, this.#at);
  }

  /** The objects of an object stream. It lists their numbers and offsets, which count from `first`. */
  *packed(first: number): Generator<[number, Value]> {
    for (const [, number, offset] of this.#text.slice(0, first).matchAll(/(\d{1,10})\s{1,9}(\d{1,10})/g)) {
      this.#at = Math.max(this.#at, first + Number(offset));
      yield [Number(number), this.value()];
    }
  }

  #dictionary(depth: number): Dictionary {
    const dictionary: Dictionary = Object.create(null);
    for (const name of this.#tokensUntil(">>")) dictionary[name.slice(1)] = this.value(depth);
    return dictionary;
  }

  *#tokensUntil(closing: string): Generator<string> {
    for (let token = this.#token(); token && token !== closing && token !== "endobj"; token = this.#token())
      yield token;
  }

  #token(): string | undefined {
    let token: string | undefined;
    do token = this.#match(TOKEN)?.[0];
    while (token?.startsWith("%"));
    if (token === "(") this.#passString();
    return token;
  }

  /** A string may hold escaped brackets, and pairs of plain ones. */
  #passString(): void {
    for (let open = 1; open > 0 && this.#at < this.#text.length; this.#at++) {
      const character = this.#text[this.#at];
      if (character === "\\") this.#at++;
      else if (character === "(") open++;
      else if (character === ")") open--;
    }
  }

  /** A search that finds nothing has reached the end. A sticky pattern that does not match moves nothing. */
  #match(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#text) ?? undefined;
    if (match) this.#at = pattern.lastIndex;
    else if (!pattern.sticky) this.#at = this.#text.length;
    return match;
  }
}
