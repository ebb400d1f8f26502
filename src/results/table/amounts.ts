import { ANY_MARK, COMMA, MAX_CELL_CHARS, POINT, type Reading, tidied } from "./cells.ts";
import type { Scalar } from "./tree.ts";

export interface Amount {
  /** Such as "-1200.50". It is text so that sums can be exact. */
  decimal: string;
  /** A currency, a measure, or a mark for credit or debit. Amounts in different units cannot be added. */
  unit: string;
}

const CODES = new Set(Intl.supportedValuesOf("currency"));
const SIGNS: Record<string, string> = { $: "USD", US$: "USD", "€": "EUR", "£": "GBP" };
const CURRENCY = /^(?:[A-Z]{0,3} ?\p{Sc}|kr|rs|s?fr|zł|kč|ft|lei|rp|rm|tl|euros?|руб|р|грн|元|円|원)\.?$/iu;
const MEASURE = /^(?:%|k?g|lbs?|oz|[kcm]?m|mi|m?l|pcs|kwh|[kmg]b|min|h|days?|pts)$/i;
const PARTS =
  /^([^\d]*?)((?:\d|(?<![\p{L}])[.,](?=\d))(?:[\d.,'’ ]*\d)?)(e[+-]?\d{1,2})?(?:[.,]-{1,2}|\.(?!\S))?([^\d]*)$/iu;

export const isCurrency = (name: string): boolean => CODES.has(name) || CURRENCY.test(name);

/** The currency that a cell such as "usd" or "€" names. */
export function currencyIn(cell: string): string | undefined {
  const name = cell.toUpperCase();
  return CODES.has(name) || /^[A-Z]{0,2}\p{Sc}$/u.test(name) ? (SIGNS[name] ?? name) : undefined;
}

/** Thousands come in threes, or in twos before the last three as in India. */
const numberPattern = (group: string, mark: string): RegExp =>
  new RegExp(
    `^(\\d*|[1-9]\\d{0,2}(?:[${group}'’ ]\\d{3})+|[1-9]\\d?(?:[${group}]\\d\\d)+[${group}]\\d{3})(?:[${mark}](\\d+))?$`,
  );
const MARKS = [
  { under: POINT, pattern: numberPattern(",", ".") },
  { under: COMMA, pattern: numberPattern(".", ",") },
];

/** The unit that the text around a number names. Undefined if it is something else, as in "SKU 100". */
function unitOf(before: string, after: string): string | undefined {
  if (!after && Object.hasOwn(SIGNS, before)) return SIGNS[before];
  const [, rest = "", side = ""] = /^(.*?) ?((?<![a-z])(?:CR|DR|DB))?\.?$/i.exec(after) ?? [];
  if ((before && !isCurrency(before)) || (rest && !isCurrency(rest) && !MEASURE.test(rest))) return undefined;
  // In "$1.5m" and "1.5M" the letter stands for millions, and not for metres.
  if (/^MM?$/.test(rest) || (before && rest && !isCurrency(rest))) return undefined;
  const name = rest || before;
  return `${SIGNS[name] ?? name} ${side.toUpperCase()}`.trim();
}

/** The amounts that a cell can stand for. There are two when it is like "1.200", and none when it is no amount. */
export function amountsIn(cell: Scalar): Reading<Amount>[] {
  if (typeof cell === "number") return [{ under: ANY_MARK, value: { decimal: String(cell), unit: "" } }];
  if (typeof cell !== "string" || cell.length > MAX_CELL_CHARS || !/[\d０-９]/.test(cell)) return [];
  // Most cells are settled by a glance, which matters when there are a million of them.
  if (/^-?\d+$/.test(cell)) return [{ under: ANY_MARK, value: { decimal: cell, unit: "" } }];
  if (/^-?\d+\.\d\d?$/.test(cell)) return [{ under: POINT, value: { decimal: cell, unit: "" } }];
  // "TRY-1042" is an id, though TRY is a currency. No currency but the euro is written as a long word.
  if (/\d[-/:]\d|^[a-z]+-\d+$|^(?!euro)[a-z]{4}/i.test(cell)) return [];
  const [, before = "", digits, exponent = "", after = ""] = PARTS.exec(tidied(cell)) ?? [];
  if (!digits) return [];
  const signs = (before + after).replace(/[^-+()]/g, "");
  const bare = (affix: string): string => affix.replace(/[-+()]/g, "").trim();
  const unit = before || after ? unitOf(bare(before), bare(after)) : "";
  if (unit === undefined || !["", "+", "-", "()"].includes(signs)) return [];
  if (signs === "()" && !before.includes("(")) return [];

  const sign = signs === "-" || signs === "()" ? "-" : "";
  const readings = MARKS.flatMap(({ under, pattern }): Reading<Amount>[] => {
    const [matched, whole = "", fraction] = pattern.exec(digits) ?? [];
    if (!matched) return [];
    const decimal = `${sign}${whole.replace(/\D/g, "") || 0}${fraction ? `.${fraction}` : ""}${exponent}`;
    return [
      { under, value: { decimal, unit }, isUsual: !fraction && under === POINT && /[$£¥₹]/.test(before) },
    ];
  });
  const [first, second] = readings;
  return first && first.value.decimal === second?.value.decimal ? [{ ...first, under: ANY_MARK }] : readings;
}

/** Whether amounts in these units cannot be added. A bare number goes with any one currency, but not with "CR". */
export function areMixed(units: ReadonlySet<string>): boolean {
  const named = [...units].filter(Boolean);
  return named.length > 1 || (units.size > 1 && named.some((unit) => /\b(?:CR|DR|DB)$|%/.test(unit)));
}
