// A guard's `where` as lines that a person reads and edits, and back again.
import type { Guard, ToolField } from "caseboard/client";
import { centsIn, decimalsOf, fieldWords, isCurrency, numberIn } from "../money.ts";
import { inCents } from "../tools.ts";

export type Where = NonNullable<Guard["where"]>;
type Scalar = string | number | boolean;

export const OPERATORS = { is: "is", gt: "is above", gte: "is at least", lt: "is below", lte: "is at most" };

/** One line of a `where`. Several `is` lines on one field mean any of their values. */
export interface Condition {
  field: string;
  operator: keyof typeof OPERATORS;
  value: Scalar;
  /** What was typed over `value`. It is read when the rule is saved, as money if the field is in cents. */
  typed?: string;
}

export function conditionsOf(where: Where = {}): Condition[] {
  return Object.entries(where).flatMap(([field, wanted]): Condition[] =>
    typeof wanted === "object" && !Array.isArray(wanted)
      ? Object.entries(wanted).map(([operator, value]) => ({ field, operator, value }) as Condition)
      : [wanted].flat().map((value) => ({ field, operator: "is", value })),
  );
}

/** A tool's field, with the currency that its amounts are in if the rule or the tool settles that. */
export type Field = ToolField & { currency?: string };

/** Gives the fields the currency that a condition names, or else the one that the tool allows. Several must agree in their decimals. */
export function priced(fields: ToolField[], conditions: Condition[]): Field[] {
  const named = conditions
    .filter(({ field }) => field === "currency")
    .map(({ typed, value }) => typed ?? value);
  const allowed = fields.filter(({ name }) => name === "currency").flatMap(({ choices = [""] }) => choices);
  const codes = (named.length > 0 ? named : allowed).map((code) => String(code).trim());
  const isSettled = codes.every(isCurrency) && new Set(codes.map(decimalsOf)).size === 1;
  return isSettled ? fields.map((field) => ({ ...field, currency: codes[0] })) : fields;
}

/** What a line's input holds. */
export function shownValue({ field, value, typed }: Omit<Condition, "operator">, fields: Field[]): string {
  const isSum = inCents(fields, field) && /^-?\d+$/.test(String(value));
  if (typed !== undefined || !isSum) return typed ?? String(value);
  const decimals = decimalsOf(fields[0]?.currency);
  return (Number(value) / 10 ** decimals).toLocaleString("en-US", { minimumFractionDigits: decimals });
}

export function typedNumber(typed: string, field: string, fields: Field[]): number {
  return inCents(fields, field) ? centsIn(typed, fields[0]?.currency) : numberIn(typed);
}

function valuesOf(line: Condition, fields: ToolField[]): Scalar[] {
  const { field, operator, value } = line;
  if (line.typed === undefined && (operator === "is" || typeof value === "number")) return [value];
  const typed = shownValue(line, fields).trim();
  if (!typed) throw new Error(`Give a value for ${fieldWords(field)}.`);
  if (operator !== "is" || inCents(fields, field)) return [typedNumber(typed, field, fields)];
  const choice = fields
    .flatMap((each) => (each.name === field && each.choices) || [])
    .find((each) => String(each) === typed);
  if (choice !== undefined) return [choice];
  if (/^(true|false)$/i.test(typed)) return [/true/i.test(typed)];
  // People list ids on one line, as in "4417, 4418". Words with a comma in them are one value.
  const listed = typed.split(/\s*;\s*|,\s+|(?<=\d{4}),/);
  return listed.every((each) => /^\S*\d\S*$/.test(each)) ? listed : [typed];
}

/** Throws where the lines cannot be one `where`, since dropping a line would change what is held. */
export function whereOf(conditions: Condition[], fields: ToolField[]): Where | undefined {
  const entries = [...Map.groupBy(conditions, ({ field }) => field.trim())].map(([field, lines]) => {
    if (!field) throw new Error("Choose what each condition is about.");
    const operators = new Set(lines.map(({ operator }) => operator));
    if (operators.size === 1 && operators.has("is")) {
      const values = lines.flatMap((line) => valuesOf(line, fields));
      return [field, values.length === 1 ? values[0] : values];
    }
    if (operators.has("is") || operators.size < lines.length)
      throw new Error(`Give ${fieldWords(field)} either values or bounds, and each bound once.`);
    return [field, Object.fromEntries(lines.map((line) => [line.operator, valuesOf(line, fields)[0]]))];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
