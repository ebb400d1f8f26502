// Whether one write is of the kind that a guard describes.

import type { WriteValues } from "../core/claim.ts";
import type { Fields } from "../core/json.ts";
import { isFields } from "../core/json.ts";
import type { Guard, Where } from "../core/rule.ts";
import type { Tool } from "../define/tool.ts";
import { fieldsIn, fieldsOf, hasField, hasInput, isForAnyTool } from "./fields.ts";
import { choicesOf } from "./paths.ts";
import type { Spelling } from "./spellings.ts";
import { spellingsOf } from "./spellings.ts";
import { leavesOf, mayMeet, valuesAt } from "./values.ts";

export interface Write extends WriteValues {
  tool: Tool;
}

/** A doubtful match never lets a write through, and never refuses it: it asks a person. */
export type Match = "yes" | "doubtful" | "no";

const isGiven = (value: unknown): boolean => value !== undefined;

/** JSON Schema lets unlisted keys through, and an unlisted `"order.id"` must not pass for the `id` in `order`. */
function declared(input: unknown, tool: Tool): Fields {
  const isListed = ([name]: [string, unknown]): boolean =>
    name.includes(".") ? Object.hasOwn(tool.schema.properties ?? {}, name) : hasInput(tool, name);
  return isFields(input) ? Object.fromEntries(Object.entries(input).filter(isListed)) : {};
}

/** A field's values in the input, the parsed input and the facts, for each of those that has it. */
export function valuesOf({ tool, input, parsed, facts }: Write, field: string): unknown[][] {
  // Only declared input counts, or a model could supply a fact that the tool left out.
  const inputs = hasInput(tool, field) ? [input, parsed].map((one) => declared(one, tool)) : [];
  return [...inputs, facts].map((source) => valuesAt(source, field)).filter((values) => values.some(isGiven));
}

/** The write's fields that a guard's field stands for. A guard that names the tool is taken at its word. */
export function fieldsMeant(guard: Guard, wanted: string, { tool, input, facts }: Write): Spelling[] {
  const exists = (field: string): boolean => hasField(tool, field) || valuesAt(facts, field).some(isGiven);
  if (!isForAnyTool(guard)) return exists(wanted) ? [{ field: wanted, isSure: true }] : [];
  // Where the schema takes an object with any fields, only the call itself names them.
  const given = leavesOf(input)
    .map(([path]) => path.replace(/\.\d+(?=\.|$)/g, ""))
    .filter(exists);
  const fields = new Set([...fieldsOf(tool), ...given, ...Object.keys(facts)]);
  return spellingsOf(wanted, [...fields]).filter(({ field }) => exists(field));
}

/** The guard's fields that the tool neither declares nor gave as facts. */
export function missingFields(guard: Guard, write: Write): string[] {
  return fieldsIn(guard).filter((field) => fieldsMeant(guard, field, write).length === 0);
}

function matchField(guard: Guard, write: Write, wanted: string, condition: Where[string]): Match {
  const meant = fieldsMeant(guard, wanted, write);
  const given = meant
    .map((spelling) => ({ ...spelling, values: valuesOf(write, spelling.field).flat() }))
    .filter(({ values }) => values.length > 0);
  // A field that is left out may mean any value, such as the whole amount.
  const isLeftOut =
    !given.some(({ isSure }) => isSure) && (meant.length === 0 || meant.some(({ isSure }) => isSure));
  const meets =
    (inPart: boolean) =>
    ({ field, values }: (typeof given)[number]): boolean =>
      values.some((value) => mayMeet(value, condition, choicesOf(write.tool.schema, field), inPart));
  if (isLeftOut || given.filter(({ isSure }) => isSure).some(meets(false))) return "yes";
  return given.some(meets(true)) ? "doubtful" : "no";
}

/** How the write meets the guard's `where`. Missing fields do not count against it. */
export function matchWhere(guard: Guard, write: Write): Match {
  const matches = Object.entries(guard.where ?? {}).map(([field, condition]) =>
    matchField(guard, write, field, condition),
  );
  return matches.includes("no") ? "no" : matches.includes("doubtful") ? "doubtful" : "yes";
}

/** How the write meets the guard, leaving its total aside. */
export function matchCall(guard: Guard, write: Write): Match {
  const isNamed = isForAnyTool(guard) || [guard.tool].flat().includes(write.tool.name);
  return isNamed && missingFields(guard, write).length === 0 ? matchWhere(guard, write) : "no";
}
