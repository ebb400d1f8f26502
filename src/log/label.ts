import { clip } from "../core/text.ts";
import type { Call } from "./state.ts";

/** A call in one short line, for stubs, the brief, notices and recall. */
export function labelOf({ tool, input }: Pick<Call, "tool" | "input">): string {
  return clip(`${tool} ${JSON.stringify(input)}`, 200);
}

/** A field in cents with its value, any other name or string, or a piece of JSON's punctuation. */
const TOKEN = /"(\w+?)(?:_cents|Cents)":(-?\d+)(?=[,}])|"((?:[^"\\]|\\.)*)"?(:)?|[{}[\],]/g;
const MARKS: Record<string, string> = { "{": "(", "[": "(", "}": ")", "]": ")", ",": ", " };

const spaced = (name: string): string => name.replaceAll("_", " ");

/**
 * A label for a person to read, such as "issue refund (order id 4417, amount 89.00)". It does not parse the JSON,
 * because a long label is cut short.
 */
export function inWords(label: string): string {
  const [, tool = "", input = ""] = label.match(/^(\S*) ?(.*)$/s) ?? [];
  const currency = input.match(/"currency":"([a-z]{3})"/i)?.[1] ?? "USD";
  const { maximumFractionDigits: decimals = 2 } = new Intl.NumberFormat("en", {
    style: "currency",
    currency,
  }).resolvedOptions();
  const details = input.replace(TOKEN, (mark, sum, cents, text, colon) => {
    if (sum) return `${spaced(sum)} ${(Number(cents) / 10 ** decimals).toFixed(decimals)}`;
    if (text === undefined) return MARKS[mark] ?? mark;
    const plain = text.replace(/\\[nrt]|\\(.)/g, (_: string, escaped = " ") => escaped);
    return colon ? `${spaced(plain)} ` : plain;
  });
  return details === "()" ? spaced(tool) : `${spaced(tool)} ${details}`;
}
