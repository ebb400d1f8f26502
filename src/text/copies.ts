// Finds the copies of some words. On its way through a case a text is escaped, quoted, respaced and cut short, so a
// copy is seldom the same characters.

/** What stands in the place of words that were taken out. */
export const REDACTED = "[redacted]";

export interface Phrase {
  words: string;
  /** With these, only a copy that stands between the two patterns counts. */
  between?: [string, string];
}

/** Less than this, beside an ellipsis, is not taken for a copy that was cut short. */
const MIN_CUT_LETTERS = 4;
/** No copy that has lost its start is longer. */
const MAX_TAIL_LETTERS = 2_000;

const GAP = String.raw`(?:\s|\\{1,16}[nrt]|%20|&nbsp;|(?<=(?:\n|\\n)[> ]{0,8})>){1,1000}`;
const BACKSLASHES = String.raw`(?:\\|%5c){0,16}`;
/** The runtime's own marks. Text that could not be told from the customer's would be worse than any word in them. */
const MARKS = String.raw`\[redacted\]|</?caseboard>`;
const OTHER_FORMS: Record<string, string[]> = {
  '"': ["&quot;", String.raw`""(?=\w)`],
  "'": ["&apos;"],
  "&": ["&amp;"],
  "<": ["&lt;"],
  ">": ["&gt;"],
};

const hex = (code = 0): string => code.toString(16);

/** One letter as it is, and as JSON, an address and HTML write it. */
function formsOf(letter: string): string {
  const forms = [...new Set([letter, letter.normalize("NFC"), letter.normalize("NFD")])].flatMap((form) => {
    const codes = [...form].map((char) => char.codePointAt(0));
    return [
      form.replace(/./gs, (unit) => String.raw`\\{1,16}u0*${hex(unit.charCodeAt(0))}`),
      [...new TextEncoder().encode(form)].map((byte) => `%${hex(byte).padStart(2, "0")}`).join(""),
      codes.map((code) => `&#(?:0*${code}|x0*${hex(code)});`).join(""),
      codes.map((code) => String.raw`\u{${hex(code)}}`).join(""),
    ];
  });
  return `(?:${[...(OTHER_FORMS[letter] ?? []), ...forms].join("|")})`;
}

/** Where a pattern ends, if it matches at `at`. */
function endOf(pattern: RegExp, text: string, at: number): number | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

/** A pattern for each letter. The words are read with those same patterns, so they always match themselves. */
function lettersOf(given: string): RegExp[] {
  const words = given.toWellFormed().trim();
  const gap = new RegExp(GAP, "iuy");
  const known = new Map<string, RegExp>();
  const next = /\P{M}\p{M}{0,8}|\p{M}/uy;
  const letters: RegExp[] = [];
  for (let at = 0; at < words.length; ) {
    const letter = words.slice(at, endOf(next, words, at));
    if (!known.has(letter)) known.set(letter, new RegExp(BACKSLASHES + formsOf(letter), "iuy"));
    const pattern = endOf(gap, words, at) ? gap : letter === "\\" ? undefined : known.get(letter);
    if (pattern) letters.push(pattern);
    at = (pattern && endOf(pattern, words, at)) ?? at + 1;
  }
  return letters;
}

type Span = [start: number, end: number];

function finderOf({ words, between: [before, after] = ["", ""] }: Phrase): (text: string) => Span[] {
  const letters = lettersOf(words);
  if (letters.length === 0) return () => [];
  const opening = letters.slice(0, MIN_CUT_LETTERS).map(({ source }) => source);
  const starts = new RegExp(`(${MARKS})|${opening.join("")}|(?<=…)[^]`, "giu");
  const [isAfter, isBefore, isCut] = [`(?<=${before})`, after, String.raw`\\*…`].map(
    (source) => new RegExp(source, "uy"),
  ) as [RegExp, RegExp, RegExp];

  /** The end of a copy that starts at `start` with the letter `from`. */
  function endOfCopy(text: string, start: number, from: number): number | undefined {
    let [at, index] = [start, from];
    for (; index < letters.length; index++) {
      const end = endOf(letters[index] as RegExp, text, at);
      if (end === undefined) break;
      at = end;
    }
    const hasEnded = endOf(index === letters.length ? isBefore : isCut, text, at) !== undefined;
    return hasEnded && index - from >= Math.min(MIN_CUT_LETTERS, letters.length) ? at : undefined;
  }

  function endAt(text: string, start: number): number | undefined {
    let end = endOf(isAfter, text, start) === undefined ? undefined : endOfCopy(text, start, 0);
    if (text[start - 1] === "…" && !before)
      for (let from = Math.max(1, letters.length - MAX_TAIL_LETTERS); !end && from < letters.length; from++)
        end = endOfCopy(text, start, from);
    return end;
  }

  return (text) => {
    const copies: Span[] = [];
    starts.lastIndex = 0;
    for (let found = starts.exec(text); found; found = starts.exec(text)) {
      const { index, 0: start, 1: mark = "" } = found;
      const end = endAt(text, index) ?? index;
      const isCopy = end > index + mark.length;
      if (isCopy) copies.push([index, end]);
      starts.lastIndex = isCopy ? end : index + (mark || ([...start][0] ?? " ")).length;
    }
    return copies;
  };
}

/** The numbers of a text that opens like JSON, but for those inside its strings. */
function* numbersIn(text: string): Generator<Span, undefined> {
  if (!/^\s*(?:\{\s*"|\[\s*[-\d[{"])/.test(text)) return;
  let isQuoted = false;
  for (const { index, 0: token, 1: number } of text.matchAll(/\\.|"|(-?\d[\d.e+-]+)(\s*[,\]}])?/gi))
    if (token === '"') isQuoted = !isQuoted;
    else if (number && number !== token && !isQuoted) yield [index, index + number.length];
}

/** Gives a function that takes every copy of these phrases out of a text. Letter case does not count. */
export function remover(
  phrases: Phrase[],
  standIn = (_copy: string): string => REDACTED,
): (text: string) => string {
  const finders = phrases.map(finderOf);
  return (text) => {
    let [left, done] = ["", 0];
    const numbers = numbersIn(text);
    let number: Span | undefined = [0, 0];
    // Copies may overlap, so all are found before any goes.
    for (const [start, end] of finders
      .flatMap((find) => find(text))
      .sort((a, b) => a[0] - b[0] || b[1] - a[1])) {
      if (end <= done) continue;
      while (number && number[1] < end) number = numbers.next().value;
      if (number && done <= number[0] && number[0] <= start) {
        // The whole number becomes a string, so that the JSON can still be read. Its quotes take the room of two digits.
        left += `${text.slice(done, number[0])}"${standIn(text.slice(number[0] + 2, number[1]))}"`;
        done = number[1];
      } else {
        left += text.slice(done, start) + standIn(text.slice(Math.max(start, done), end));
        done = end;
      }
    }
    return left + text.slice(done);
  };
}
