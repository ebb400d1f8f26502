import { type AnyNode, parseExpressionAt } from "acorn";
import { isFields } from "../core/json.ts";
import type { Tool } from "../define/tool.ts";

// Calling `facts` to see what it returns would need a real input, and would miss a fact that only some inputs
// have. Its source can be read, though, and neither bundling nor minifying changes an object's keys.

const read = new WeakMap<object, string[] | undefined>();

/** The names of a tool's facts. Undefined if only a call can tell. */
export function factNamesOf({ facts, factNames }: Tool): readonly string[] | undefined {
  if (factNames || !facts) return factNames ?? [];
  if (!read.has(facts)) read.set(facts, keysReturnedBy(String(facts)));
  return read.get(facts);
}

function keysReturnedBy(source: string): string[] | undefined {
  const body = bodyOf(`(${source})`) ?? bodyOf(`({${source}})`);
  const keys = body && (body.type === "BlockStatement" ? returnsIn(body) : [body]).flatMap(keysOf);
  return keys?.length && keys.every((key) => key !== undefined) ? [...new Set(keys)] : undefined;
}

/** Of a function, or of an object's only method. */
function bodyOf(source: string): AnyNode | undefined {
  try {
    const node = parseExpressionAt(source, 0, { ecmaVersion: "latest", sourceType: "module" });
    const [method] = node.type === "ObjectExpression" ? node.properties : [];
    const found = method?.type === "Property" ? method.value : node;
    return found.type === "FunctionExpression" || found.type === "ArrowFunctionExpression"
      ? found.body
      : undefined;
  } catch {
    return undefined;
  }
}

/** What a function returns, leaving out the functions inside it. */
function returnsIn(node: unknown): AnyNode[] {
  if (Array.isArray(node)) return node.flatMap(returnsIn);
  if (!isFields(node) || /Function/.test(String(node.type))) return [];
  if (node.type === "ReturnStatement") return node.argument ? [node.argument as AnyNode] : [];
  return returnsIn(Object.values(node));
}

/** Undefined stands for keys that the source does not show. */
function keysOf(node: AnyNode): (string | undefined)[] {
  if (node.type === "ConditionalExpression") return [node.consequent, node.alternate].flatMap(keysOf);
  if (node.type !== "ObjectExpression") return [undefined];
  return node.properties.map((property) => {
    if (property.type !== "Property" || property.computed) return undefined;
    const { key } = property;
    return key.type === "Identifier" ? key.name : key.type === "Literal" ? String(key.value) : undefined;
  });
}
