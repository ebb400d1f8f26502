// Holds the ids, amounts and addresses in a summary against the text that it summarises.

const WORD = /[A-Za-z\d]+(?:[-_.,@/:][A-Za-z\d]+)*/g;
const squash = (word: string): string =>
  word
    .toLowerCase()
    .replace(/[^a-z\d]/g, "")
    .replace(/^0+/, "");
/** "1,234.50", "1.234,50" and 1234.5 are one amount, to the cent. */
function amountOf(word: string): string {
  const plain = /,\d\d?$/.test(word) ? word.replaceAll(".", "").replace(",", ".") : word.replaceAll(",", "");
  return /^\d{1,12}(\.\d+)?$/.test(plain) ? `=${Number(plain).toFixed(2)}` : word;
}
/** "Q1" and "B2B" are words. */
const isIdentifier = (word: string): boolean =>
  word.includes("@") || /\d{3}/.test(squash(word)) || /^[A-Z]+(-\d|\d\d)/.test(word);
/** A phone number, or an amount whose thousands are spaced. */
const SPACED_NUMBER = /\b\d{1,4}(?:\)?[ \u00a0\u202f-]\(?\d{3,4}){1,5}(?:[.,]\d\d?)?\b/g;
const joined = (number: string): string => number.replace(/[^\d.,]/g, "");

/** The ways in which a summary may write a word of its source. */
function spellingsOf(word: string): string[] {
  const forms = [word, ...word.split(/[,/:]/), ...word.split(/[-_.,@/:]/), ...word.split(/\D+/)];
  // Cents become dollars. A card goes by its last four digits, and a phone without its country.
  if (/^\d{3,12}$/.test(word)) forms.push(`${word.slice(0, -2)}.${word.slice(-2)}`);
  if (/^\d{10,}$/.test(word)) forms.push(word.slice(-4), word.slice(-10));
  return [...forms.map(squash), ...amountsIn(word).map(amountOf)];
}

const CURRENCY_CODES = Intl.supportedValuesOf("currency").join("|");
const UNIT = new RegExp(String.raw`^(?:${CURRENCY_CODES})|(?<=\d)[A-Za-z]+$`, "g");

/** The digits inside an id, a date or a time are no amount: "RF-94" does not bear out "$94". */
function amountsIn(word: string): string[] {
  const bare = word.replace(UNIT, "");
  const numbers = [
    bare,
    ...bare.split(/^[\d.]+-[\d.]+$/.test(bare) ? "-" : /,|(?<=[A-Za-z]):|\/(?=[A-Za-z])/),
  ];
  // A whole number may be in cents.
  return [
    ...numbers,
    ...numbers.filter((number) => /^\d+$/.test(number)).map((cents) => (Number(cents) / 100).toFixed(2)),
  ];
}

/** V8 ignores a `(?-i:…)` group once an isolate has compiled many expressions, so one of mixed case is spelt out. */
const inAnyCase = (words: string): string =>
  words.replace(/\p{Ll}/gu, (letter) => `[${letter}${letter.toUpperCase()}]`);

/** Most codes count only in capitals, since "try" and "all" are codes too. */
const CURRENCY = String.raw`\p{Sc}|(?<![A-Za-z])(?:${CURRENCY_CODES}|${inAnyCase("usd|eur|gbp|chf|kr|zł|kč")})(?![A-Za-z])`;
const NUMBER = String.raw`\d+(?:[.,]\d+|[ \u00a0\u202f]\d{3}(?!\d))*`;
/** A number that is plainly money or a measure, and so names nothing. */
const AMOUNT = new RegExp(
  String.raw`(?:${CURRENCY}) ?(${NUMBER})|(?<![\w.,-])(${NUMBER}) ?(?:${CURRENCY}|(?:${inAnyCase("dollars|euros?|pounds|cents")})\b|${inAnyCase("руб")}|[元円원])`,
  "gu",
);
const NOT_FOUND = "[an amount that the transcript does not show]";

/** What a text holds, in every spelling that a summary may give it. */
export class Figures {
  readonly #known: Set<string>;

  constructor(source: string) {
    // An escaped line break would otherwise glue its letter to the id after it.
    const text = source.replace(/\\[nrt]/g, " ");
    const words = new Set([...(text.match(WORD) ?? []), ...(text.match(SPACED_NUMBER) ?? []).map(joined)]);
    this.#known = new Set([...words].flatMap(spellingsOf));
  }

  /** The summary, with a mark in place of each amount that is neither in the source nor worked out from it. */
  strikeAmounts(summary: string): string {
    const worth = (number: string): string => amountOf(joined(number));
    const found = Array.from(summary.matchAll(AMOUNT), ([, before, after]) => worth(before ?? after ?? ""));
    const sourced = found.filter((amount) => this.#known.has(amount));
    const sound = new Set([...sourced, ...workedOutFrom(sourced)]);
    // The point in "1.249 €" may mark the thousands.
    const isSound = (number: string): boolean =>
      sound.has(worth(number)) || this.#known.has(worth(number.replace(/\.(?=\d{3}$)/, "")));
    return summary.replace(AMOUNT, (whole, before, after) => (isSound(before ?? after) ? whole : NOT_FOUND));
  }

  /** An id, an address or another long number that the source does not hold, if there is one. Amounts are left alone. */
  inventedIn(passage: string): string | undefined {
    const isKnown = (word: string): boolean =>
      !isIdentifier(word) || this.#known.has(squash(word)) || this.#known.has(amountOf(word));
    // "212-line", "15.1GB", "order-4417" and "HAT123-HAT456" are made of known pieces. "C-119" is not "C" and "119".
    const piecesOf = (word: string): string[] =>
      word.split(
        /^\d/.test(word) ? /[-/:]|(?<=\d)(?=[a-z]+$)/i : /[/:]|(?<=[a-z]{4})-|(?<=\d)-(?=[A-Z]+\d{3})/,
      );
    return passage
      .replace(AMOUNT, " ")
      .replace(/\b100 ?%/g, "")
      .replace(SPACED_NUMBER, (number) =>
        isKnown(joined(number)) && isIdentifier(joined(number)) ? "" : number,
      )
      .match(WORD)
      ?.find((word) => !isKnown(word) && !piecesOf(word).every(isKnown));
  }
}

/** The totals of neighbouring amounts, and the differences between neighbours. Any wider choice would fit by chance. */
function workedOutFrom(amounts: string[]): string[] {
  const values = amounts.map((amount) => Number(amount.slice(1)));
  const results = values.flatMap((first, start) => {
    let total = first;
    const totals = values.slice(start + 1).map((value) => {
      total += value;
      return total;
    });
    return [...totals, Math.abs(first - (values[start + 1] ?? 0))];
  });
  return results.map((value) => `=${value.toFixed(2)}`);
}
