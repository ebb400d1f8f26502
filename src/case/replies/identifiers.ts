// Finds the identifiers and figures in a reply, and tells which of them a case has seen.
// An identifier can only be copied, so code can stop one that is new. A figure may have been worked out.

import { unescaped } from "../../text/escapes.ts";
import { asciiDigit } from "../../text/words.ts";

/** One that is partly hidden, as in "a***a@mail.example", is not an address. */
const ADDRESS =
  /(?<![\w.+%-]|[\w.][*•…]{1,20})[a-z\d][\w.+%-]{0,63}@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){1,8}/gi;

const LABEL = String.raw`[#№] ?|\b(?:[Oo]rder|[Ii]nvoice|[Tt]icket|[Rr]eference|[Cc]ode|[Nn]umber|[Nn][or]\.|I[Dd]|id|ending in)(?: is)?:? `;
const ENDS_IN_LABEL = new RegExp(`(?:${LABEL})$`, "i");
const LABEL_CHARS = 20;
const NUMBER = String.raw`(?<![\d.,])\d{1,20}(?:[.,]\d{1,20}|[ '’]\d{3}(?!\d)){0,6}`;
const CURRENCY = String.raw`\p{Sc}|[円元원]|(?<![A-Za-z])(?:${Intl.supportedValuesOf("currency").join("|")}|Rs\.?|Rp|kr|zł|Kč|Ft|руб)(?![A-Za-z])`;
/**
 * A number that has a currency, a per cent sign or a fraction, or a round one before a word, as in "12500 points".
 * A code such as "1Z9USD12" or "1.2.3" is none.
 */
const AMOUNT = new RegExp(
  [
    String.raw`(?<![A-Z\d])(?:${CURRENCY}) ?${NUMBER}(?![A-Za-z]{0,3}\d)|\p{Sc}${NUMBER}`,
    String.raw`(?<![A-Za-z#+-])${NUMBER} ?(?:${CURRENCY}|%)(?!\d)`,
    String.raw`(?<![\w.,])\d{1,20}(?:,\d{3}){0,6}[.,]\d{1,2}(?![.,]?\d)`,
    String.raw`(?<![\w.,-]|${LABEL})[1-9]\d{3,4}0(?= \p{Ll})`,
  ].join("|"),
  "gu",
);
/** The same day or hour can be written in many ways. */
const DATE_OR_TIME = new RegExp(
  [
    String.raw`(?<![\w.-])(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4})(?!\d|[-.]\d{1,3}(?![\d/.-]))(?:T[\d:.]{2,12}Z?)?`,
    String.raw`(?<![\w.-])(?:\d\d?\.){2}\d\d-(?:\d\d?\.){2}\d\d\b`,
    String.raw`(?<![\w-])\d\d?-?(?:JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)-?(?:20)?\d\d(?![\w-])`,
    String.raw`\d\d?(?::\d\d){1,2}|\b\d\d?(?:[AP]M|h\d\d?m(?:in)?)\b`,
  ].join("|"),
  "g",
);
/** Bold or code may stand between a label and its number, as in "order **4417**". */
const MARKS = /(?<![\w*`])[*`]{1,3}|[*`]{1,3}(?![\w*`])/g;

/** Digits in groups, as in a phone number. The first part is a country's code, which North America writes with no plus. */
const GROUPS =
  /(?<![\w+-])(\+\d{1,3}[ .-]?|1[ .-](?=\d{3}[ .-]\d{3}[ .-]\d{4}))?((?:\(\d{1,5}\)[ .-]?|0\d{2,4} ?\/ ?)?\d{1,12}(?: \d{1,8}){0,8}(?:[.-]\d{1,8}){0,8})(?![\w/-])/g;
/** Fewer digits may be a range, unless a country's code comes first. */
const GROUPED_DIGITS = 9;
const NATIONAL_DIGITS = 6;

/** A hyphen may join a code to an ordinary word, as in "LOYAL15-Gutschein". */
const JOINED_WORD = /\b[A-Z]?[a-z]{2,}-|-[A-Z]?[a-z]{2,}\b/g;
const WORD = new RegExp(String.raw`(?<label>${LABEL}){0,3}(?<word>[a-z\d]+(?:[-_][a-z\d]+)*)`, "gi");
/** These find "HAT136", "4NQLHD", "9f3k2b", "ada_496" and a long number, but not "512GB", "30-day" or "120x60x75". */
const CODE = /[A-Z]-?\d|\d[A-Z]{4}|\d[a-wyz]+\d+[a-wyz]|_\d{3}|\d{5}/;
/** After the word "code", so are "20OFF", "save20" and "FREESHIP". */
const VOUCHER = /\d|^[A-Z]+$/;
const CODE_CHARS = 5;
/** A shorter number is an identifier only if the word before it says so. */
const LABELLED = /^\d{4,}$/;

/** A name with a small number or a year, as in "COVID-19" and "FY2027", or a range of round numbers. */
const EVERYDAY =
  /(?<![\w-])(?:[A-Z]{2,}-\d\d?|[A-Z][A-Z\d]-?20\d\d|[1-9]\d{1,3}00 ?[-–] ?[1-9]\d{1,4}00)(?![\w-])/g;

interface Identifier {
  written: string;
  /** Its letters and digits. */
  key: string;
  /** It may be the end of a longer number, as a card's last digits or a phone number without its country's code is. */
  mayEndAnother: boolean;
  /** Everyday words have its form too, and no label says that it is an identifier. */
  isDoubtful?: boolean;
}

/** Runs of letters and runs of digits. An identifier is the same however these are spaced, joined or cased. */
const piecesOf = (text: string): string[] => text.toLowerCase().match(/\d+|[a-z]+/g) ?? [];
/** Without what cannot be seen or only escapes a mark, and with the digits of every script as 0 to 9. */
const plain = (text: string): string =>
  text
    .normalize("NFKC")
    .replace(/\p{Default_Ignorable_Code_Point}|\\(?=\p{P})/gu, "")
    .replace(/[^\P{Nd}\d]/gu, asciiDigit)
    .replaceAll("‐", "-");
const addressesIn = (text: string): string[] => text.toLowerCase().match(ADDRESS) ?? [];

function identifiersIn(reply: string): Identifier[] {
  const found: Identifier[] = [];
  const rest = reply
    .replace(ADDRESS, ";")
    .replace(MARKS, "")
    .replace(DATE_OR_TIME, ";")
    .replace(EVERYDAY, (written, at: number, text: string) => {
      if (ENDS_IN_LABEL.test(text.slice(Math.max(0, at - LABEL_CHARS), at))) return written;
      found.push({ written, key: piecesOf(written).join(""), mayEndAnother: false, isDoubtful: true });
      return ";";
    })
    .replace(AMOUNT, ";")
    .replace(GROUPS, (written, country: string | undefined, national: string) => {
      const digits = piecesOf(national).join("");
      const isOneNumber = country
        ? digits.length >= NATIONAL_DIGITS
        : digits.length >= GROUPED_DIGITS && !/^\d+$|^\d{7}/.test(national);
      if (!isOneNumber) return written;
      found.push({ written, key: digits.replace(/^0+(?=.)/, ""), mayEndAnother: true });
      return ";";
    });
  for (const { groups: { label = "", word = "" } = {} } of rest.replace(JOINED_WORD, ";").matchAll(WORD)) {
    const key = piecesOf(word).join("");
    const isCode =
      key.length >= CODE_CHARS && (CODE.test(word) || (/^code/i.test(label) && VOUCHER.test(word)));
    if (isCode || (label && LABELLED.test(word)))
      found.push({ written: word, key, mayEndAnother: /^ending/i.test(label) });
  }
  return found;
}

/** Takes out of `wanted` what the text holds. The work is one look-up for each piece and each length of key. */
function crossOff(wanted: Map<string, Identifier>, text: string): void {
  const lengths = new Set(wanted.keys().map(({ length }) => length));
  const pieces = piecesOf(text);
  const joined = pieces.join("");
  const edges = new Set([0]);
  let end = 0;
  for (const piece of pieces) {
    end += piece.length;
    edges.add(end);
    for (const length of lengths) {
      const key = joined.slice(Math.max(0, end - length), end);
      if (wanted.has(key) && (edges.has(end - length) || wanted.get(key)?.mayEndAnother)) wanted.delete(key);
    }
  }
}

function unseenIn(reply: string, texts: Iterable<string>, areDoubtful: boolean): string[] {
  const addresses = new Set(areDoubtful ? [] : addressesIn(plain(reply)));
  const sought = identifiersIn(plain(reply)).filter(({ isDoubtful = false }) => isDoubtful === areDoubtful);
  const others = new Map(sought.map((each) => [each.key, each]));
  if (addresses.size + others.size === 0) return [];
  for (const text of texts) {
    const read = plain(unescaped(text));
    if (addresses.size > 0) for (const address of addressesIn(read)) addresses.delete(address);
    if (others.size > 0) crossOff(others, read);
    if (addresses.size + others.size === 0) break;
  }
  return [...addresses, ...others.values().map(({ written }) => written)];
}

/** The mail addresses, phone numbers, codes and long numbers in a reply that none of the texts holds, as written. */
export const unseenIdentifiers = (reply: string, texts: Iterable<string>): string[] =>
  unseenIn(reply, texts, false);

/** The same for what may as well be an everyday word. Only a reader can tell "COVID-19" from "SAVE-19". */
export const unseenLookalikes = (reply: string, texts: Iterable<string>): string[] =>
  unseenIn(reply, texts, true);

/** A last group of three digits is thousands, and any other is a fraction. */
function hundredthsOf(number: string): number {
  const [, whole = "", fraction = ""] = number.match(/^(.*?)(?:[.,](\d{1,2}|\d{4,}))?\D*$/) ?? [];
  return Math.round(Number(`${whole.replace(/\D/g, "")}.${fraction}`) * 100);
}

/** The amounts and rates in a reply that none of the texts holds, either as they are or in cents. */
export function unseenAmounts(reply: string, texts: Iterable<string>): string[] {
  const wanted = new Map(
    plain(reply)
      .match(AMOUNT)
      ?.map((written) => [hundredthsOf(written), written]),
  );
  if (wanted.size === 0) return [];
  for (const text of texts) {
    for (const [number] of text.matchAll(/\d{1,20}(?:[.,]\d{1,20}){0,6}/g)) {
      wanted.delete(hundredthsOf(number));
      wanted.delete(Number(number));
    }
    if (wanted.size === 0) break;
  }
  return [...wanted.values()];
}
