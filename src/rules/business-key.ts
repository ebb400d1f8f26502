import type { BusinessKey } from "../core/claim.ts";
import { canonical, type Fields, isFields, sha256 } from "../core/json.ts";
import type { Tool } from "../define/tool.ts";
import { unpadded, wordsOf } from "./values.ts";

// When two writes are the same action. A false match costs an approval, and a missed one costs money.

/**
 * The input, less what would make a repeat look new: defaults (one may be the time, or a fresh id),
 * and the unlisted fields that JSON Schema lets through.
 */
export function defaultKey({ schema }: Tool, input: Fields, parsed: unknown): unknown {
  if (!isFields(parsed)) return parsed;
  const { properties = {}, additionalProperties, patternProperties } = schema;
  const isOpenEnded = additionalProperties || patternProperties || Object.keys(properties).length === 0;
  const counts = ([name]: [string, unknown]): boolean => {
    // A field that the schema does not list and the model did not give was made by a transform, so it counts.
    if (!Object.hasOwn(properties, name)) return Boolean(isOpenEnded) || !Object.hasOwn(input, name);
    const { default: usual } = Object(properties[name]);
    return usual === undefined || (name in input && canonical(input[name]) !== canonical(usual));
  };
  return Object.fromEntries(Object.entries(parsed).filter(counts));
}

/** Shorter ones, as in "size 10" or "A1", need their label to say what they are. */
const LABELLED_ID = /^\p{L}+(\d{3,})$/u;

/** A business key with the spelling taken out, so that `"Order #4417"` repeats `4417`. A list counts as a set. */
export function unspelled(key: unknown): unknown {
  const text = JSON.stringify(key ?? null, (_, item) =>
    typeof item === "number" || typeof item === "bigint" ? String(item) : item,
  );
  return JSON.parse(text, (_, item) => {
    // At any depth, a null is a field left out.
    if (isFields(item)) return Object.fromEntries(Object.entries(item).filter(([, value]) => value !== null));
    if (Array.isArray(item)) return [...new Set(item.map(canonical))].sort().map((one) => JSON.parse(one));
    if (typeof item !== "string") return item;
    const number = item.trim() === "" ? Number.NaN : Number(item);
    // A number keeps its sign and its point: 1.5 does not repeat 15.
    if (Math.abs(number) <= Number.MAX_SAFE_INTEGER) return String(number);
    return unpadded(wordsOf(item).join("").replace(LABELLED_ID, "$1")) || item;
  });
}

export async function businessKeyOf(tool: Tool, key: unknown): Promise<BusinessKey> {
  const plain = unspelled(key);
  return {
    key: await sha256(canonical([tool.name, plain])),
    subject: await sha256(canonical(plain)),
    isShared: tool.key !== undefined,
  };
}
