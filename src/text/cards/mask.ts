// Masks card numbers and their security codes, so that they are never stored or sent to a model.
import { isFields } from "../../core/json.ts";
import { asciiDigit } from "../words.ts";
import { type Card, cardsIn, type Span } from "./numbers.ts";

const CODE_MASK = "[security code]";
/** How far from its card a code may be. It leaves room for a name and an expiry date. */
const BESIDE_CHARS = 160;

const UNUSUAL = /(?![ \-\d])[\p{Nd}\p{Zs}\p{Pd}\p{Cf}−ー]/gu;

/** These names mean a card's code and nothing else. */
const CODE_NAME = "(?:cvv|cvc|ccv|cvn)2?";
/** These also name the codes of doors, lockers and logins, so they count only beside a card. */
const LOOSE_CODE_NAME =
  "csc|cid|cv2|(?<!(?:zip|post|postal|area|promo|error|discount|country|sort)[ _-]?)code|" +
  "(?:security|sec|verification)[ _]?(?:code|number|no|digits|value)?|on the back|" +
  "sicherheitscode|pr[uü]f(?:nummer|ziffer)|cryptogramme|c[oó]digo(?: de segur\\p{L}+)?|codice(?: di sicurezza)?|" +
  "セキュリティコード|安全码";
const LINK = `(?:[^\\p{L}\\d]|(?<!\\p{L})(?:is|are|was|ist|est|es|code|number|no|on|of|the|my|back|card|it|s)(?!\\p{L})){0,24}`;
const CODE = "(?<!\\d)(?<code>\\d{3,4})(?!\\d|[.,/-]\\d)";
const NAMED_CODE = new RegExp(`(?<![a-z])${CODE_NAME}${LINK}${CODE}`, "dgiu");
const LOOSELY_NAMED_CODE = new RegExp(`(?<![a-z])(?:${LOOSE_CODE_NAME})${LINK}${CODE}`, "dgiu");
const CODE_THEN_NAME = new RegExp(
  `(?<![\\d/])${CODE}[ (]{1,2}(?:is (?:the|my) )?(?:${CODE_NAME}|security code|on the back)(?!${LINK}\\d)`,
  "dgiu",
);
/** A table with such a heading holds codes. Its columns are not told apart, so any cell that could be one is masked. */
const CODE_HEADING = new RegExp(
  `(?:^|[\\t;,|"]) ?(?:card )?(?:${CODE_NAME}|security[ _]code) ?(?:$|[\\t;,|"])`,
  "im",
);
const CELL = /(?<=(?:^|[\t;,|"]) {0,9})(?<code>\d{3,4})(?=(?:\.0)? {0,9}(?:$|[\t;,|"]))/dgm;
const GAP = `[\\s,;|/"'-]{1,6}`;
const EXPIRY = `(?:(?:exp|valid)[a-z .:]{0,14})?(?:0?[1-9]|1[0-2]) ?[ /|.,-]? ?(?:20)?[2-4]\\d`;
/**
 * A code with no name follows the number or its expiry date, or has a line to itself. "250 dollars" is none, and nor is
 * the next cell of a table.
 */
const unnamedCode = (digits: string): RegExp =>
  new RegExp(
    `^(?:[^\\d]{1,60}${EXPIRY}${GAP}|[ /-]{1,6}|(?=${GAP}\\d+${GAP}${EXPIRY}(?!\\d))${GAP}|[^]*?\\n(?=\\d+ *(?:[\\r\\n]|$)))(?<code>\\d{${digits}})(?!\\d|\\.\\d|,\\d\\d(?![\\d/])| ?(?:[$€£%]|usd|eur|gbp|dollar|pound|kr|bucks))`,
    "diu",
  );
const UNNAMED_CODE = { amex: unnamedCode("3,4"), other: unnamedCode("3") };

/** The same text, character for character, with every digit, space and dash in its ASCII form. */
function inAscii(text: string): string {
  return text.replace(UNUSUAL, (char) => {
    if (char.length > 1) return char;
    if (/\p{Nd}/u.test(char)) return asciiDigit(char);
    return /[\p{Zs}\p{Cf}]/u.test(char) ? " " : "-";
  });
}

function codeIn(match: RegExpExecArray | null, offset: number): Span[] {
  const [start, end] = match?.indices?.groups?.code ?? [];
  return start === undefined || end === undefined ? [] : [{ start: offset + start, end: offset + end }];
}

/** The codes that count only beside a card. Each pattern reads the text once, however many cards it has. */
function codesBeside(text: string, cards: Card[]): Span[] {
  if (cards.length === 0) return [];
  const matchesBeside = function* (pattern: RegExp): Generator<Span> {
    let next = 0;
    for (const match of text.matchAll(pattern)) {
      while ((cards[next]?.end ?? Infinity) < match.index - BESIDE_CHARS) next++;
      if ((cards[next]?.start ?? Infinity) <= match.index + BESIDE_CHARS) yield* codeIn(match, 0);
    }
  };
  const inCells = CODE_HEADING.test(text) ? matchesBeside(CELL) : [];
  const unnamed = cards.flatMap(({ start, end }) => {
    const pattern = text[start] === "3" ? UNNAMED_CODE.amex : UNNAMED_CODE.other;
    return codeIn(pattern.exec(text.slice(end, end + BESIDE_CHARS)), end);
  });
  return [...matchesBeside(LOOSELY_NAMED_CODE), ...matchesBeside(CODE_THEN_NAME), ...inCells, ...unnamed];
}

/**
 * "4242 4242 4242 4242, CVV 123" becomes "[card ending 4242], CVV [security code]". A number stays if its digits match
 * `notCards`.
 */
export function maskCards(text: string, notCards?: RegExp): string {
  const plain = inAscii(text);
  if (!/\d/.test(plain)) return text;
  // Unlike `test`, `search` keeps no state in a pattern that has the g flag.
  const cards = cardsIn(plain).filter(({ digits }) => !notCards || digits.search(notCards) < 0);
  const codes = [
    // People often send the code in a message of its own.
    ...[...plain.matchAll(NAMED_CODE)].flatMap((match) => codeIn(match, 0)),
    ...codesBeside(plain, cards),
  ];
  const masks = [
    ...cards.map(({ start, end, digits }) => ({ start, end, mask: `[card ending ${digits.slice(-4)}]` })),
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
const LOOSE_CODE_FIELD = new RegExp(`^(?:card[ _-]?)?(?:${CODE_NAME}|${LOOSE_CODE_NAME})$`, "iu");

/** A copy of JSON data with cards masked in its keys, strings and numbers. */
export function maskData<Data>(data: Data, notCards?: RegExp): Data {
  if (typeof data === "string" || typeof data === "number") {
    const masked = maskCards(String(data), notCards);
    return masked === String(data) ? data : (masked as Data);
  }
  if (Array.isArray(data)) return data.map((item) => maskData(item, notCards)) as Data;
  if (!isFields(data)) return data;
  const fields = Object.entries(data).map(([key, value]): [string, unknown] => [
    maskCards(key, notCards),
    maskData(value, notCards),
  ]);
  const hasCard = fields.some(([, value]) => typeof value === "string" && value.includes("[card ending "));
  const isCode = ([key, value]: [string, unknown]): boolean =>
    typeof value !== "object" &&
    /^\d{3,4}$/.test(String(value)) &&
    (hasCard ? LOOSE_CODE_FIELD : CODE_FIELD).test(key);
  return Object.fromEntries(fields.map((field) => (isCode(field) ? [field[0], CODE_MASK] : field))) as Data;
}
