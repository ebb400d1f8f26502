import { isFields } from "../core/json.ts";
import type { Comparison, Scalar, Where } from "../core/rule.ts";
import { REDACTED } from "../text/copies.ts";
import { asciiDigit } from "../text/words.ts";

type Condition = Where[string];

/** Every value at a dotted path, through any arrays on the way. Undefined stands for one that is left out. */
export function valuesAt(value: unknown, path: string): unknown[] {
  if (Array.isArray(value))
    return value.length > 0 ? value.flatMap((item) => valuesAt(item, path)) : [undefined];
  if (path === "") return [value];
  if (!isFields(value)) return [undefined];
  const [head = "", ...rest] = path.split(".");
  // A key with a dot in it must not hide the nested field of the same name.
  const found = [
    ...(Object.hasOwn(value, path) ? valuesAt(value[path], "") : []),
    ...(rest.length > 0 && Object.hasOwn(value, head) ? valuesAt(value[head], rest.join(".")) : []),
  ];
  return found.length > 0 ? found : [undefined];
}

/** Each plain value inside an object, with its dotted path. An item of a list is named by its index. */
export function leavesOf(value: object): [string, unknown][] {
  return Object.entries(value).flatMap(([name, inner]): [string, unknown][] => {
    const below = typeof inner === "object" && inner !== null ? leavesOf(inner) : [];
    return below.length > 0 ? below.map(([path, leaf]) => [`${name}.${path}`, leaf]) : [[name, inner]];
  });
}

export function isComparison(condition: Condition): condition is Comparison {
  return isFields(condition);
}

function within(
  value: number,
  { gt = -Infinity, gte = -Infinity, lt = Infinity, lte = Infinity }: Comparison,
): boolean {
  return value > gt && value >= gte && value < lt && value <= lte;
}

/** The runs of letters and of digits in a value, without case, accents, punctuation or leading zeros. */
export function wordsOf(value: unknown): string[] {
  const plain = String(value)
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\p{M}\p{Cf}]/gu, "")
    .replace(/\p{Nd}/gu, asciiDigit);
  return plain.match(/\p{L}+|\d+/gu) ?? [];
}

export const unpadded = (word: string): string => word.replace(/^0+(?=\d)/, "");

/**
 * For holding: true unless the value is clearly something else. `choices` are the field's, if it has a list.
 * With `inPart`, it is also true if one of the two is only a part of the other, as 4417 is of a UUID.
 */
export function mayMeet(
  value: unknown,
  condition: Condition,
  choices: unknown[] = [],
  inPart = false,
): boolean {
  if (value === undefined || value === null || (typeof value === "string" && !value.trim())) return true;
  if (typeof value === "string" && value.includes(REDACTED)) return true;
  if (value instanceof Date)
    return mayMeet([value.toJSON(), value.toJSON()?.slice(0, 10)], condition, [], inPart);
  if (typeof value === "object") {
    const inner = Object.values(value);
    return inner.length === 0 || inner.some((item) => mayMeet(item, condition, [], inPart));
  }
  if (isComparison(condition)) return !Number.isFinite(Number(value)) || within(Number(value), condition);
  // "premium_economy" is no way to write "economy" when the schema offers both.
  const isOtherChoice = (held: Scalar): boolean =>
    choices.includes(value) && choices.includes(held) && wordsOf(value).join("") !== wordsOf(held).join("");
  return [condition]
    .flat()
    .some((held) => !isOtherChoice(held) && (mayEqual(value, held) || (inPart && overlaps(value, held))));
}

/** Words that stand before any id, and so do not tell two apart. */
const ANY_LABEL = /^(orders?|no|nr|num|number|id|ref)$/;

function mayEqual(value: unknown, held: Scalar): boolean {
  // A model may list several ids in one string.
  const listed =
    typeof value === "string" && typeof held !== "boolean"
      ? value.split(/[,;]/).filter((one) => one.trim())
      : [];
  if (listed.length > 1 && listed.some((one) => mayEqual(one, held))) return true;
  if (typeof held === "boolean") return String(value).toLowerCase() !== String(!held);
  if (Number(value) === Number(String(held).replace(/^#/, ""))) return true;
  if (typeof value === "number" && typeof held === "number") return false;
  const [given, wanted] = [wordsOf(value), wordsOf(held)];
  if (unpadded(given.join("")) === unpadded(wanted.join(""))) return true;
  const digits = (words: string[]): string => unpadded(words.filter((word) => /\d/.test(word)).join(""));
  // "order 4417" names 4417, and either may be short for "ORD-4417". "INV-4417" is none of those.
  const isBareNumber = (words: string[]): boolean =>
    digits(words) !== "" && words.every((word) => /\d/.test(word) || ANY_LABEL.test(word));
  const sameNumber =
    ((isBareNumber(given) || isBareNumber(wanted)) && digits(given) === digits(wanted)) ||
    String(Number(value)) === digits(wanted);
  // "1Nx4Qa" is short for "sub_1Nx4Qa".
  const unprefixed = String(held).match(/^\p{L}+[\s_:#-]+(.*\d.*)$/u)?.[1];
  if (unprefixed && wordsOf(unprefixed).join("") === given.join("")) return true;
  return sameNumber;
}

function overlaps(value: unknown, held: Scalar): boolean {
  if (typeof held === "boolean" || (typeof value === "number" && typeof held === "number")) return false;
  const spaced = (item: unknown): string => ` ${wordsOf(item).map(unpadded).join(" ")} `;
  // A held value that lists several, such as "4417 5208" or "Berlin, Munich", may mean any of them.
  const isListed = String(held)
    .split(/[,;]/)
    .some((one) => spaced(one) === spaced(value));
  return (
    isListed ||
    spaced(value).includes(spaced(held)) ||
    (/\d{3}/.test(spaced(value)) && spaced(held).includes(spaced(value)))
  );
}

/** For releasing: true only if the value is the very one, as a string or a number. */
export function meets(value: unknown, condition: Condition): boolean {
  if (isComparison(condition)) return typeof value === "number" && within(value, condition);
  const isId = (item: unknown): boolean => typeof item === "string" || typeof item === "number";
  return [condition]
    .flat()
    .some((wanted) => value === wanted || (isId(value) && isId(wanted) && String(value) === String(wanted)));
}

/** For asking whether to release: true also of another spelling, such as 4417 for "#4417". */
export function nearlyMeets(value: unknown, condition: Condition): boolean {
  const isText = (typeof value === "string" && /\S/.test(value)) || typeof value === "number";
  const hasSpellings = isText && typeof condition !== "boolean" && !isComparison(condition);
  return hasSpellings ? mayMeet(value, condition) : meets(value, condition);
}
