import type { JsonSchema } from "../core/json.ts";
import { type Fields, isFields, referredTo } from "../core/json.ts";

/** Definitions that refer to each other can describe any number of paths. */
const MAX_DEPTH = 6;
const MAX_FORMS = 500;

/** One form that a field may take. A path that ends in `.*` stands for fields that are not listed. */
export interface Form {
  path: string;
  schema: Fields;
  /** It only leads to other forms, as a list, a union or a reference does. */
  isWrapper: boolean;
}

const known = new WeakMap<JsonSchema, Form[]>();

/** Every field of an input, dotted where they nest, and through lists, unions and references. */
export function formsIn(root: JsonSchema): Form[] {
  const forms = known.get(root) ?? walk(root);
  known.set(root, forms);
  return forms;
}

function walk(root: JsonSchema): Form[] {
  const forms: Form[] = [];
  // Breadth first, so that it is the deepest fields that go unlisted.
  const queue = [{ schema: root as unknown, names: [] as string[], above: [] as unknown[] }];
  for (const { schema, names, above } of queue) {
    if (!isFields(schema)) continue;
    const path = names.join(".");
    const target = referredTo(root, schema.$ref);
    const variants = [target, schema.items, schema.prefixItems, schema.anyOf, schema.oneOf, schema.allOf]
      .flat()
      .filter(isFields);
    const own = Object.entries(isFields(schema.properties) ? schema.properties : {});
    const isCut =
      above.includes(schema) || queue.length > MAX_FORMS || (own.length > 0 && names.length >= MAX_DEPTH);
    const isOpen = isCut
      ? own.length + variants.length > 0
      : own.length === 0 && ([schema.type].flat().includes("object") || ("$ref" in schema && !target));
    if (path) forms.push({ path, schema, isWrapper: !isCut && variants.length > 0 });
    if (path && isOpen) forms.push({ path: `${path}.*`, schema: {}, isWrapper: false });
    if (isCut) continue;
    const inside = [...above, schema];
    for (const variant of variants) queue.push({ schema: variant, names, above: inside });
    for (const [name, inner] of own) queue.push({ schema: inner, names: [...names, name], above: inside });
  }
  return forms;
}

/** What the schema says of each field, such as its unit or its choices. */
export function meaningsIn(root: JsonSchema): Map<string, string> {
  const meanings = new Map<string, string>();
  for (const { path, schema } of formsIn(root)) {
    const choices = schema.enum ?? ("const" in schema && [schema.const]);
    const parts = [meanings.get(path), schema.description, choices && `One of ${JSON.stringify(choices)}`];
    if (parts.some(Boolean)) meanings.set(path, parts.filter(Boolean).join(" "));
  }
  return meanings;
}

/** The only values that a field takes, if its schema lists them. */
export function choicesOf(root: JsonSchema, field: string): unknown[] | undefined {
  const lists = formsIn(root)
    .filter(({ path, schema, isWrapper }) => path === field && !isWrapper && schema.type !== "null")
    .map(({ schema }) => ("const" in schema ? [schema.const] : schema.enum));
  return lists.length > 0 && lists.every(Array.isArray)
    ? lists.flat().filter((one) => one !== null)
    : undefined;
}

/** The JSON types that a field takes, leaving out null. It is undefined if the schema does not say. */
export function typesOf(root: JsonSchema, field: string): string[] | undefined {
  const types = formsIn(root)
    .filter(({ path, isWrapper }) => path === field && !isWrapper)
    .flatMap(({ schema }) => schema.type)
    .filter((type) => type !== "null");
  return types.length > 0 && types.every((type) => typeof type === "string") ? types : undefined;
}
