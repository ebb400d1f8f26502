// Masks card numbers and their security codes, so that they are never stored or sent to a model.
import { isFields } from "../../core/json.ts";
import { headingsOf } from "./columns.ts";
import { CODE_NAME, LOOSE_CODE_NAME, namesCode } from "./labels.ts";
import { type Card, cardsIn, type Span } from "./numbers.ts";

const CODE_MASK = "[security code]";
/** How far from its card a code may be. It leaves room for a name and an expiry date. */
const BESIDE_CHARS = 160;

/** The zero of each script whose digits people type: Arabic, Persian, Devanagari, Bengali, Thai and full width. */
const ZEROS = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50, 0xff10];
const UNUSUAL = /(?![ \-\d])[\p{Nd}\p{Zs}\p{Pd}\p{Cf}−ー]/gu;

const LINK = `(?:[^\\p{L}\\d]|(?<!\\p{L})(?:is|are|was|ist|est|es|code|number|no|on|of|the|my|back|card|it|s)(?!\\p{L})){0,24}`;
const CODE = "(?<!\\d)(?<code>\\d{3,4})(?!\\d|[.,/-]\\d)";
const NAMED_CODE = new RegExp(`(?<![a-z])${CODE_NAME}${LINK}${CODE}`, "dgiu");
const LOOSELY_NAMED_CODE = new RegExp(`(?<![a-z])(?:${LOOSE_CODE_NAME})${LINK}${CODE}`, "dgiu");
const CODE_THEN_NAME = new RegExp(
  `(?<![\\d/])${CODE}[ (]{1,2}(?:is (?:the|my) )?(?:${CODE_NAME}|security code|on the back)(?!${LINK}\\d)`,
  "dgiu",
);
const CELL = /(?<=(?:^|[\t;,|"]) {0,9})(?<code>\d{3,4})(?=(?:\.0)? {0,9}(?:$|[\t;,|"]))/dgm;
const GAP = `[\\s,;|/"'-]{1,6}`;
const EXPIRY = `(?:(?:exp|valid)[a-z .:]{0,14})?(?:0?[1-9]|1[0-2]) ?[ /|.,-]? ?(?:20)?[2-4]\\d`;
/** A code with no name follows the number or its expiry date, or has a line to itself. "250 dollars" is none. */
const unnamedCode = (digits: string): RegExp =>
  new RegExp(
    `^(?:(?:[^\\d]{1,60}${EXPIRY})?${GAP}|[^]*?\\n(?=\\d+ *(?:[\\r\\n]|$)))(?<code>\\d{${digits}})(?!\\d|\\.\\d|,\\d\\d(?![\\d/])| ?(?:[$€£%]|usd|eur|gbp|dollar|pound|kr|bucks))`,
    "diu",
  );
const UNNAMED_CODE = { amex: unnamedCode("3,4"), other: unnamedCode("3") };

/** The same text, character for character, with every digit, space and dash in its ASCII form. */
function plainly(text: string): string {
  return text.replace(UNUSUAL, (char) => {
    if (char.length > 1) return char;
    if (!/\p{Nd}/u.test(char)) return /[\p{Zs}\p{Cf}]/u.test(char) ? " " : "-";
    const zero = ZEROS.find((first) => first <= char.charCodeAt(0) && char.charCodeAt(0) <= first + 9);
    return zero === undefined ? char : String(char.charCodeAt(0) - zero);
  });
}

function codeIn(match: RegExpExecArray | null, offset: number): Span[] {
  const [start, end] = match?.indices?.groups?.code ?? [];
  return start === undefined || end === undefined ? [] : [{ start: offset + start, end: offset + end }];
}

/** The codes that count only beside a card. Each pattern reads the text once, however many cards it has. */
function codesBeside(text: string, cards: Card[], headingAt: (index: number) => string | undefined): Span[] {
  if (cards.length === 0) return [];
  const matchesBeside = function* (pattern: RegExp): Generator<Span> {
    let next = 0;
    for (const match of text.matchAll(pattern)) {
      while ((cards[next]?.end ?? Infinity) < match.index - BESIDE_CHARS) next++;
      if ((cards[next]?.start ?? Infinity) <= match.index + BESIDE_CHARS) yield* codeIn(match, 0);
    }
  };
  // In a table the headings say which cell is the code, so an amount in the next cell is left alone.
  const inColumn = matchesBeside(CELL).filter(({ start }) => namesCode(headingAt(start) ?? ""));
  const unnamed = cards.flatMap(({ start, end }) => {
    const pattern = text[start] === "3" ? UNNAMED_CODE.amex : UNNAMED_CODE.other;
    const found = codeIn(pattern.exec(text.slice(end, end + BESIDE_CHARS)), end);
    return found.length > 0 && headingAt(start) === undefined ? found : [];
  });
  return [...matchesBeside(LOOSELY_NAMED_CODE), ...matchesBeside(CODE_THEN_NAME), ...inColumn, ...unnamed];
}

/** "4242 4242 4242 4242, CVV 123" becomes "[card ending 4242], CVV [security code]". `label` is a field's name. */
export function maskCards(text: string, label?: string): string {
  const plain = plainly(text);
  if (!/\d/.test(plain)) return text;
  const columns = headingsOf(plain);
  const cards = cardsIn(plain, label && !/\p{L}/u.test(text) ? () => label : columns);
  const codes = [
    // People often send the code in a message of its own.
    ...[...plain.matchAll(NAMED_CODE)].flatMap((match) => codeIn(match, 0)),
    ...codesBeside(plain, cards, columns),
  ];
  const masks = [
    ...cards.map(({ start, end, lastFour }) => ({ start, end, mask: `[card ending ${lastFour}]` })),
    ...codes.map((code) => ({ ...code, mask: CODE_MASK })),
  ];
  const pieces: string[] = [];
  let done = 0;
  for (const { start, end, mask } of masks.sort((a, b) => a.start - b.start)) {
    if (start < done) continue;
    pieces.push(text.slice(done, start), mask);
    done = end;
  }
  return pieces.join("") + text.slice(done);
}

const CODE_FIELD = new RegExp(`^(?:card[ _-]?)?${CODE_NAME}$`, "i");

/** A copy of JSON data with cards masked in its keys, strings and numbers. */
export function maskData<Data>(data: Data, label = ""): Data {
  if (typeof data === "string") return maskCards(data, label) as Data;
  if (typeof data === "number") {
    const masked = maskCards(String(data), label);
    return masked === String(data) ? data : (masked as Data);
  }
  if (Array.isArray(data)) return data.map((item) => maskData(item, label)) as Data;
  if (!isFields(data)) return data;
  // In `{order: {id}}` it is the outer key that says what the id is.
  const fields = Object.entries(data).map(([key, value]): [string, unknown] => [
    maskCards(key),
    maskData(value, `${label.slice(-40)} ${key}`),
  ]);
  const hasCard = fields.some(([, value]) => typeof value === "string" && value.includes("[card ending "));
  const isCode = ([key, value]: [string, unknown]): boolean =>
    typeof value !== "object" &&
    /^\d{3,4}$/.test(String(value)) &&
    (hasCard ? namesCode(key) : CODE_FIELD.test(key));
  return Object.fromEntries(fields.map((field) => (isCode(field) ? [field[0], CODE_MASK] : field))) as Data;
}
