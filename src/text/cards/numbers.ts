// Finds card numbers. One long number in ten passes the Luhn check, so that alone would ruin order and tracking
// numbers. A card also has a network's prefix and length, is grouped as a card is, and has no other label.
import { Rejection } from "../../core/errors.ts";
import { type Labels, labelsIn } from "./labels.ts";

export interface Span {
  start: number;
  end: number;
}

export interface Card extends Span {
  lastFour: string;
}

interface Group {
  digits: string;
  end: number;
  /** What stands between this group and the one before. */
  gap: string;
}

type Neighbour = Pick<Group, "digits" | "gap">;

const NETWORKS = [
  /^4\d{15}$/, // Visa
  /^(5[1-5]|2[2-7])\d{14}$/, // Mastercard and Mir
  /^3[47]\d{13}$/, // American Express
  /^3(0[0-5]|[689]\d)\d{11}(\d\d)?$/, // Diners Club
  /^35(2[89]|[3-8]\d)\d{12}$/, // JCB
  /^62\d{14,17}$/, // UnionPay
  /^(50|5[6-8]|6[03-7])\d{14}$/, // Discover, Maestro, RuPay and Elo
];
/** Cards of the other lengths are rare, and barcodes and ids of those lengths are not. IMEIs have 15 digits. */
const RARE_CARD = /^[3-6](\d{12,13}|\d{15,18})$/;
const MIN_DIGITS = 13;
const MAX_DIGITS = 19;
const CONTEXT_CHARS = 120;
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

/** `headingAt` names the column or field that a place in the text belongs to, if any. */
export function cardsIn(text: string, headingAt: (index: number) => string | undefined): Card[] {
  const cards: Card[] = [];
  for (const { index: start } of text.matchAll(POSSIBLE_START)) {
    const lastEnd = cards.at(-1)?.end;
    if (lastEnd !== undefined && start < lastEnd) continue;
    const followsCard = lastEnd === start - 1;
    if (!followsCard && matchAt(DEEP_IN_RUN, text, start)) continue;
    const [, digits = "", gap = ""] = (!followsCard && matchAt(GROUP_BEFORE, text, start)) || [];
    const card = cardAt(text, start, { digits, gap }, headingAt);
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
const isCommon = (digits: string): boolean => NETWORKS.some((network) => network.test(digits));

/** The card that begins at `start`, if one does. `previous` is the group just before it, and may be empty. */
function cardAt(
  text: string,
  start: number,
  previous: Neighbour,
  headingAt: (index: number) => string | undefined,
): Card | undefined {
  const run = groupsFrom(text, start, MAX_DIGITS);
  let rare: Card | undefined;
  let digits = "";
  for (const [last, { digits: more, end }] of run.entries()) {
    digits += more;
    if (digits.length < MIN_DIGITS || digits.length > MAX_DIGITS || !passesLuhn(digits)) continue;
    const groups = run.slice(0, last + 1);
    if (!(isCommon(digits) || RARE_CARD.test(digits)) || !isGroupedAsCard(groups)) continue;

    const isPrinted = PRINTED.test(shapeOf(groups));
    const before = text.slice(Math.max(0, start - CONTEXT_CHARS), start);
    const isApart = isBreak(previous, groups) || (isPrinted && AFTER_ORDER_NUMBER.test(before));
    const standsAlone = isApart && endsNumber(groupsFrom(text, end, 15), groups);
    if (!standsAlone && !isPrinted) continue;

    const after = text.slice(end, end + CONTEXT_CHARS);
    const labels = labelsIn(headingAt(start) ?? before);
    const hasDetails = FOLLOWED_BY_DETAILS.test(after);
    if (!hasDetails && isSomethingElse(before, after, labels, isPrinted)) continue;
    // It takes the label "card", or an expiry date, to mask a rare length or a piece of a longer number.
    const isVouched = hasDetails || labels.label === "card";
    if (!standsAlone && !isVouched) continue;
    const card = { start, end, lastFour: digits.slice(-4) };
    // A common length wins, or a card with its three-digit code would sometimes pass as one of 19 digits.
    if (isCommon(digits)) return card;
    if (isVouched || (isPrinted && digits.length === MAX_DIGITS)) rare = card;
  }
  return rare;
}

const AFTER_ORDER_NUMBER = /\border #?\d{4} $/i;
const FOLLOWED_BY_DETAILS = /^[\s,;|(]{0,5}(exp|valid|cvv|cvc|(0[1-9]|1[0-2]) ?\/ ?(20)?[2-4]\d(?![\d/]))/i;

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
  return CARD_DETAILS.test(digitsOf(line, " ")) || (isCommon(digitsOf(line)) && passesLuhn(digitsOf(line)));
}

/** A phone number, an amount, a bank account, or a piece of a code or an address. */
const PART_BEFORE = /(?<=[+$€£A-Za-z]|[A-Z]{2}-|[\da-f]{4}-|\b[A-Z]{2}\d\d(?: [A-Z]{4})? |:\/\/\S*)/y;
const PART_AFTER = /^([A-Za-z]|-[\da-f]{4})/;

function isSomethingElse(
  before: string,
  after: string,
  { label, speaksOfCard }: Labels,
  isPrinted: boolean,
): boolean {
  if (label === "card") return false;
  if (label === "topic") return !(speaksOfCard || isPrinted);
  if (label === "other") return !(speaksOfCard && isPrinted);
  return matchAt(PART_BEFORE, before, before.length) !== null || PART_AFTER.test(after);
}
