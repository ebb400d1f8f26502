import { z } from "zod";
import { type Fields, isFields } from "../../core/json.ts";
import { reject } from "./errors.ts";
import type { MessagesRequest } from "./schema.ts";

const MAX_STRICT_TOOLS = 20;
const MAX_OPTIONAL_PARAMETERS = 24;
const MAX_UNION_PARAMETERS = 16;

const UNSUPPORTED_KEYWORDS = [
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "multipleOf",
  "minLength",
  "maxLength",
  "maxItems",
  "uniqueItems",
  "contains",
  "minProperties",
  "maxProperties",
  "propertyNames",
  "patternProperties",
  "oneOf",
  "not",
  "if",
];
const LOOKAROUND_OR_BACKREFERENCE = /\(\?<?[=!]|\\[1-9]|\\k</;

interface Tally {
  optional: number;
  unions: number;
}

/** Strict tools and the output format compile into one grammar, with limits on the whole. */
export function checkGrammar(body: MessagesRequest): void {
  const tools = body.tools ?? [];
  const strictCount = tools.filter((tool) => tool.strict).length;
  if (strictCount > MAX_STRICT_TOOLS) {
    reject(
      `Too many strict tools (${strictCount}). The maximum number of strict tools supported is ${MAX_STRICT_TOOLS}.`,
    );
  }
  const tally = { optional: 0, unions: 0 };
  for (const [i, tool] of tools.entries()) {
    if (tool.strict && "input_schema" in tool) checkSchema(tool.input_schema, `tools.${i}.custom`, tally);
  }
  const format = body.output_config?.format;
  if (format) checkSchema(format.schema, "output_config.format.schema", tally);
  if (tally.optional > MAX_OPTIONAL_PARAMETERS) {
    reject(
      `Schemas contain too many optional parameters (${tally.optional}; limit ${MAX_OPTIONAL_PARAMETERS}).`,
    );
  }
  if (tally.unions > MAX_UNION_PARAMETERS) {
    reject(
      `Schemas contain too many parameters with union types (${tally.unions}; limit ${MAX_UNION_PARAMETERS}).`,
    );
  }
}

function checkSchema(root: Fields, path: string, tally: Tally): void {
  const open = new Set<Fields>();
  const done = new Set<Fields>();
  const visit = (node: unknown): void => {
    if (!isFields(node) || done.has(node)) return;
    if (open.has(node)) reject(`${path}: recursive schemas are not supported`);
    open.add(node);
    checkKeywords(node, path);
    const properties = Object.entries(isFields(node.properties) ? node.properties : {});
    for (const [name, property] of properties) {
      if (!(Array.isArray(node.required) && node.required.includes(name))) tally.optional += 1;
      if (isFields(property) && (property.anyOf || Array.isArray(property.type))) tally.unions += 1;
      visit(property);
    }
    for (const child of [node.items, node.prefixItems, node.anyOf, node.allOf].flat()) visit(child);
    if (typeof node.$ref === "string") visit(resolve(root, node.$ref, path));
    done.add(node);
  };
  visit(root);
}

function checkKeywords(node: Fields, path: string): void {
  const keyword = UNSUPPORTED_KEYWORDS.find((name) => name in node);
  if (keyword) reject(`${path}: property '${keyword}' is not supported`);
  if (Number(node.minItems) > 1) reject(`${path}: 'minItems' values other than 0 or 1 are not supported`);
  if ([node.type].flat().includes("object") && node.additionalProperties !== false) {
    reject(`${path}: For 'object' type, 'additionalProperties' must be explicitly set to false`);
  }
  if (typeof node.pattern === "string" && LOOKAROUND_OR_BACKREFERENCE.test(node.pattern)) {
    reject(`${path}: lookaround and backreferences are not supported in 'pattern'`);
  }
}

function resolve(root: Fields, ref: string, path: string): unknown {
  const [origin, ...keys] = ref.split("/");
  if (origin !== "#") reject(`${path}: external '$ref' is not supported`);
  const target = keys.reduce<unknown>((node, key) => (isFields(node) ? node[key] : undefined), root);
  return target ?? reject(`${path}: '$ref' ${ref} does not resolve`);
}

export function conforms(json: string, schema: Fields): boolean {
  const validator = z.fromJSONSchema(schema);
  try {
    return validator.safeParse(JSON.parse(json)).success;
  } catch {
    return false;
  }
}
