// The Messages API refuses a whole request over one tool's schema, and servers publish every dialect. What
// cannot be said in the API's is loosened here; the server still checks each call against its own.

import type { JsonSchema } from "../../core/json.ts";
import { canonical, type Fields, isFields, referredTo } from "../../core/json.ts";

const MAX_DEPTH = 32;
const MAX_ROOT_PARTS = 200;
const TYPES: unknown[] = ["object", "array", "string", "number", "integer", "boolean", "null"];
const SCHEMA_MAPS = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
const SCHEMA_LISTS = ["oneOf", "anyOf", "allOf", "prefixItems"];
const SCHEMAS = ["items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else"];
const BOUND = /^(exclusive)?(min|max)(imum|Length|Items|Properties)$/i;

export interface Adapted {
  schema: JsonSchema;
  /** Gives arguments that had to be renamed, such as `$top`, the server's names again. */
  restore(input: Fields): Fields;
}

export function adaptSchema(published: Fields): Adapted {
  const { properties, required, choices } = flatten(published);
  const aliases = aliasesFor([...properties.keys()]);
  const alias = (name: string): string => aliases.get(name) ?? name;
  const hints = choices.map((sets) => `Give ${sets.map((set) => set.map(alias).join(" + ")).join(", or ")}.`);
  const description = [published.description, ...hints].filter((text) => typeof text === "string").join(" ");
  const root = {
    type: "object",
    description: description || undefined,
    properties: Object.fromEntries([...properties].map(([name, schema]) => [alias(name), schema])),
    required: required.length > 0 ? required.map(alias) : undefined,
    additionalProperties: published.patternProperties ? undefined : published.additionalProperties,
    $defs: published.$defs,
    definitions: published.definitions,
  };
  const names = new Map([...aliases].map(([name, renamed]) => [renamed, name]));
  return {
    schema: tidy(root, root, 0) as JsonSchema,
    restore: (input) =>
      Object.fromEntries(Object.entries(input).map(([name, value]) => [names.get(name) ?? name, value])),
  };
}

interface Flat {
  properties: Map<string, unknown>;
  required: string[];
  /** For each oneOf or anyOf, what its branches require beyond `required`. */
  choices: string[][][];
}

/** One object in place of a top-level `$ref`, allOf, oneOf or anyOf. */
function flatten(root: Fields): Flat {
  const variants = new Map<string, Map<string, unknown>>();
  const choices: string[][][] = [];
  let parts = 0;

  function requiredBy(part: unknown): string[] {
    if (!isFields(part) || parts++ > MAX_ROOT_PARTS) return [];
    for (const [name, schema] of Object.entries(isFields(part.properties) ? part.properties : {})) {
      variants.set(name, (variants.get(name) ?? new Map()).set(canonical(schema), schema));
    }
    const required = listOf(part.required).filter((name) => typeof name === "string");
    required.push(...[referredTo(root, part.$ref), ...listOf(part.allOf)].flatMap(requiredBy));
    for (const branches of [part.oneOf, part.anyOf]) {
      const sets = listOf(branches).map(requiredBy);
      required.push(...(sets[0] ?? []).filter((name) => sets.every((set) => set.includes(name))));
      const rest = sets.map((set) => set.filter((name) => !required.includes(name)));
      if (rest.length > 1 && rest.every((set) => set.length > 0)) choices.push(rest);
    }
    return [...new Set(required)];
  }

  const required = requiredBy(root);
  const properties = new Map<string, unknown>();
  for (const [name, distinct] of variants) {
    const anyOf = [...distinct.values()];
    properties.set(name, anyOf.length === 1 ? anyOf[0] : { anyOf });
  }
  return { properties, required, choices };
}

function aliasesFor(names: string[]): Map<string, string> {
  const taken = new Set(names);
  const aliases = new Map<string, string>();
  for (const name of names.filter((each) => !/^[\w.-]{1,64}$/.test(each))) {
    const base = name.replace(/[^\w.-]+/g, "_").slice(0, 58) || "_";
    let alias = base;
    for (let count = 2; taken.has(alias); count++) alias = `${base}${count}`;
    taken.add(alias);
    aliases.set(name, alias);
  }
  return aliases;
}

/** Valid draft 2020-12, without the keywords that a validator would choke on. */
function tidy(schema: unknown, root: Fields, depth: number): Fields | boolean {
  if (typeof schema === "boolean") return schema;
  if (!isFields(schema) || depth > MAX_DEPTH) return {};
  const inner = (child: unknown): Fields | boolean => tidy(child, root, depth + 1);
  const kept: [string, unknown][] = [];
  for (const [written, value] of Object.entries(schema)) {
    const keyword = written === "items" && Array.isArray(value) ? "prefixItems" : written;
    if (value === undefined) continue;
    if (SCHEMA_MAPS.includes(keyword)) {
      const entries = Object.entries(isFields(value) ? value : {});
      const usable = entries.filter(([name]) => keyword !== "patternProperties" || compiles(name));
      kept.push([keyword, Object.fromEntries(usable.map(([name, child]) => [name, inner(child)]))]);
    } else if (SCHEMA_LISTS.includes(keyword)) {
      if (listOf(value).length > 0) kept.push([keyword, listOf(value).map(inner)]);
    } else if (SCHEMAS.includes(keyword)) kept.push([keyword, inner(value)]);
    else if (keyword === "type" && schema.nullable === true && TYPES.includes(value))
      kept.push([keyword, [...new Set([value, "null"])]]);
    else if (isSound(keyword, value, root)) kept.push([keyword, value]);
  }
  return Object.fromEntries(kept);
}

function isSound(keyword: string, value: unknown, root: Fields): boolean {
  if (BOUND.test(keyword)) return typeof value === "number";
  switch (keyword) {
    case "type":
      return [value].flat().every((type) => TYPES.includes(type));
    case "required":
    case "enum":
    case "examples":
      return Array.isArray(value);
    case "title":
    case "description":
    case "format":
      return typeof value === "string";
    case "pattern":
      return typeof value === "string" && compiles(value);
    case "$ref":
      return isFields(referredTo(root, value));
    default:
      return !["$schema", "$id", "id", "nullable"].includes(keyword);
  }
}

function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
