// Finds what has the form of a card number: a network's prefix and length, the Luhn check digit, and a card's spacing.
// The words around a number are not read, since any of them can stand before a card. A shop declares its own numbers.
import { Rejection } from "../../core/errors.ts";

export interface Span {
  start: number;
  end: number;
}

export interface Card extends Span {
  digits: string;
}

interface Group {
  digits: string;
  end: number;
  /** What stands between this group and the one before. */
  gap: string;
}

type Neighbour = Pick<Group, "digits" | "gap">;

const NETWORKS = [
  /^4(\d{12}|\d{15}|\d{18})$/, // Visa
  /^(5[1-5]|2[2-7])\d{14}$/, // Mastercard
  /^220[0-4]\d{12,15}$/, // Mir
  /^3[47]\d{13}$/, // American Express
  /^3(0[0-5]|[689]\d)\d{11}(\d\d)?$/, // Diners Club
  /^35(2[89]|[3-8]\d)\d{12,15}$/, // JCB
  /^(50|5[6-8]|6[0-7])\d{14,17}$/, // UnionPay, Discover, Maestro, RuPay and Elo
];
const MIN_DIGITS = 13;
const MAX_DIGITS = 19;
/** More than fit in a message. A file with more would take most of a Worker's memory to mask. */
const MAX_CARDS = 75_000;

/** Between a number's groups is a space, a mark or a line break, perhaps a quoted one. */
const GAP = "(?:[ \\t]{1,3}| ?[-.] ?|[/_]|[ -]?\\r?\\n(?:> ?){0,4})";
/** The first digit of a group that enough digits follow. In the middle of a run, a short group starts nothing. */
const POSSIBLE_START = new RegExp(
  `(?<!\\d)(?=\\d{4}|(?<!\\d[ -]))[2-6](?=(?:${GAP}?\\d){${MIN_DIGITS - 1}})`,
  "g",
);
const NEXT_GROUP = new RegExp(`(${GAP}?)(\\d+)`, "y");
const GROUP_BEFORE = new RegExp(`(?<=(\\d{1,5})(${GAP}))`, "y");
/** So far into a long number that it is a list or a code, unless a card has just ended there. */
const DEEP_IN_RUN = /(?<=(?:\d{4,6}[ .-]){4})\d{4,6}[ .-]/y;
/** The digits that follow are those of a phone number. */
const PHONE_BEGUN = /(?<=\+)(?=(?: ?\d){13,15}(?! ?\d))/y;
/** The start of what may be an IBAN, and the rest of it. A postcode can look the same, so its check digits decide. */
const IBAN_BEGUN = /(?<=\b([A-Z]{2}\d\d(?: [A-Z\d]{4}){0,3}) )\d{4}(?: [A-Z\d]{1,4}){1,7}/y;
const EXPIRY_OR_CODE = /[\s,;|(]{0,5}(exp|valid|cvv|cvc|(0[1-9]|1[0-2]) ?\/ ?(20)?[2-4]\d(?![\d/]))/iy;
/** The spacing that is printed on cards. */
const PRINTED = /^(4,4,4,[1-4]|4,4,4,4,[1-3]|4,6,[45]|4,4,5)$/;
/** An expiry date with no slash, and perhaps a security code, typed straight after the number. */
const CARD_DETAILS = /^(0[1-9]|1[0-2])[2-4]\d( \d{3,4})?$/;

function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let place = 0; place < digits.length; place++) {
    const value = Number(digits[digits.length - 1 - place]) * (place % 2 === 0 ? 1 : 2);
    sum += value > 9 ? value - 9 : value;
  }
  return sum % 10 === 0;
}

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

function isInIban(text: string, index: number): boolean {
  const [rest = "", start = ""] = matchAt(IBAN_BEGUN, text, index) ?? [];
  const [head = "", ...groups] = `${start} ${rest}`.split(" ");
  // Other words or numbers may follow it, so it may end after any group.
  return groups.some((_, last) => {
    const characters = [...groups.slice(0, last + 1).join(""), ...head];
    return last >= 3 && BigInt(characters.map((each) => Number.parseInt(each, 36)).join("")) % 97n === 1n;
  });
}

export function cardsIn(text: string): Card[] {
  const cards: Card[] = [];
  for (const { index: start } of text.matchAll(POSSIBLE_START)) {
    const lastEnd = cards.at(-1)?.end;
    if (lastEnd !== undefined && start < lastEnd) continue;
    const followsCard = lastEnd === start - 1;
    if (!followsCard && matchAt(DEEP_IN_RUN, text, start)) continue;
    const [, digits = "", gap = ""] = (!followsCard && matchAt(GROUP_BEFORE, text, start)) || [];
    const card = cardAt(text, start, { digits, gap });
    if (card && cards.push(card) > MAX_CARDS)
      throw new Rejection(413, "This holds too many card numbers to mask.");
  }
  return cards;
}

/** The groups of digits from `index` on, until they hold `wanted` digits or the number ends. */
function groupsFrom(text: string, index: number, wanted: number): Group[] {
  const groups: Group[] = [];
  for (let [end, count] = [index, 0]; count < wanted; ) {
    const [, gap = "", digits] = matchAt(NEXT_GROUP, text, end) ?? [];
    if (!digits) break;
    end += gap.length + digits.length;
    count += digits.length;
    groups.push({ gap, digits, end });
  }
  return groups;
}

const digitsOf = (groups: Group[], gap = ""): string => groups.map(({ digits }) => digits).join(gap);
const isCardNumber = (digits: string): boolean =>
  NETWORKS.some((network) => network.test(digits)) && passesLuhn(digits);

/**
 * The card that begins at `start`, if one does. `previous` is the group just before it, and may be empty. The shortest
 * wins, or a card with its three-digit code would sometimes pass as one of 19 digits.
 */
function cardAt(text: string, start: number, previous: Neighbour): Card | undefined {
  const run = groupsFrom(text, start, MAX_DIGITS);
  for (const [last, { end }] of run.entries()) {
    const groups = run.slice(0, last + 1);
    const digits = digitsOf(groups);
    if (digits.length < MIN_DIGITS || !isCardNumber(digits) || !isGroupedAsCard(groups)) continue;
    const rest = groupsFrom(text, end, 15);
    // Digits that end in a card's own spacing may be an order's number and then a card.
    const startsNumber = isBreak(previous, groups) || (PRINTED.test(shapeOf(groups)) && rest.length === 0);
    const standsAlone =
      startsNumber &&
      endsNumber(rest, groups) &&
      !matchAt(PHONE_BEGUN, text, start) &&
      !isInIban(text, start);
    if (standsAlone || matchAt(EXPIRY_OR_CODE, text, end)) return { start, end, digits };
  }
}

const shapeOf = (groups: Group[]): string => groups.map(({ digits }) => digits.length).join();

/** As printed, in one piece, in pairs or single digits, or with a space missed or out of place. */
function isGroupedAsCard(groups: Group[]): boolean {
  const shape = shapeOf(groups);
  if (groups.length === 1 || PRINTED.test(shape)) return true;
  if (groups.slice(1).some(({ gap }) => gap !== " " && gap !== "-")) return false;
  return (
    /^(1(,1)+|2(,2)+(,1)?)$/.test(shape) || groups.every(({ digits }, at) => digits.length >= (at ? 3 : 4))
  );
}

/** Whether a number is set apart from the digits beside it, by a space and by a change in its spacing. */
function isBreak({ gap, digits }: Neighbour, number: Group[]): boolean {
  if (!gap || gap.includes("\n")) return true;
  const breaksRhythm = gap !== number[1]?.gap || (digits.length !== 4 && PRINTED.test(shapeOf(number)));
  return /[\s_]/.test(gap) && breaksRhythm;
}

/** Whether the digits that follow a number are no part of it, being set apart, its details, or the next card. */
function endsNumber(rest: Group[], number: Group[]): boolean {
  if (!rest[0] || isBreak(rest[0], number)) return true;
  // Spreadsheets and pandas write a whole number with ".0".
  if (rest[0].gap === "." && rest[0].digits === "0") return true;
  const lineEnd = rest.findIndex(({ gap }) => gap.includes("\n"));
  const line = lineEnd < 0 ? rest : rest.slice(0, lineEnd);
  return CARD_DETAILS.test(digitsOf(line, " ")) || isCardNumber(digitsOf(line));
}
