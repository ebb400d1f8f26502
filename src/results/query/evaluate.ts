// Runs a query within an isolate's memory. The library evaluates everything that can be held. This file only
// follows a path into a document that cannot be, and passes its rows to the library one at a time.
import { register, TreeInterpreter, TYPE_ANY } from "@jmespath-community/jmespath";
import { ToolError } from "../../core/errors.ts";
import type { Json } from "../../core/json.ts";
import {
  type Entry,
  entriesOf,
  isList,
  isScalar,
  itemsOf,
  Large,
  largeList,
  sizeOf,
  type Tree,
  treeOf,
} from "../table/tree.ts";
import { literal, type Node } from "./dialect.ts";

/** What a query may hold at once, counted as by `weightOf`. */
const MAX_HELD_BYTES = 24 * 1024 * 1024;
/** What a query may build in all. It bounds the time of one whose projections multiply. */
const MAX_BUILT_BYTES = 64 * MAX_HELD_BYTES;
const CALL = "caseboard_call";
const METER = "caseboard_meter";

// The library's own way of extension is a named function. These take the code to run as their first argument.
for (const name of [CALL, METER]) {
  const run = ([work, ...values]: unknown[]): Json => (work as (...values: unknown[]) => Json)(...values);
  register(name, run, [{ types: [TYPE_ANY], variadic: true }], { override: true });
}

/** A node that passes the values of `children` to `work`. */
export function calling(work: (...values: Json[]) => Json, children: Node[], name = CALL): Node {
  return { type: "Function", name, children: [literal(work), ...children] };
}

function tooLarge(): never {
  throw new ToolError(
    `This query needs more than the ${MAX_HELD_BYTES / 1024 / 1024} MB of memory that a query may hold. ` +
      "Filter or pick fields first, as in max(orders[].total) or sort_by(orders[?late], &total), or use search.",
  );
}

/** Roughly the heap that `value` takes, or a figure past the limit as soon as it is known to be over. */
function weightOf(value: unknown): number {
  if (typeof value === "string") return 24 + value.length * 2;
  if (typeof value !== "object" || value === null) return 16;
  let bytes = 56;
  for (const item of Array.isArray(value) ? value : Object.values(value)) {
    bytes += weightOf(item);
    if (bytes > MAX_HELD_BYTES) break;
  }
  return bytes;
}

/** Wraps nodes so that a query such as `[@,@]|[@,@]|…` is stopped before it builds something enormous. */
export function newMeter(): (node: Node) => Node {
  let builtBytes = 0;
  const weigh = (value: Json): Json => {
    const bytes = weightOf(value);
    builtBytes += bytes;
    if (builtBytes > MAX_BUILT_BYTES) throw new ToolError("This query takes too long. Make it simpler.");
    return bytes > MAX_HELD_BYTES ? tooLarge() : value;
  };
  return (node) => calling(weigh, [node], METER);
}

/** All of a tree as plain JSON, if it fits. */
export function hold(tree: Tree, room = { bytes: MAX_HELD_BYTES }): Json {
  if (tree instanceof Large) {
    if (tree.isList) return Array.from(itemsOf(tree), (item) => hold(item, room));
    const entries = tree
      .entries()
      .map(([key, value]): Entry => [hold(key, room) as string, hold(value, room)]);
    return treeOf(false, [...entries]) as Json;
  }
  room.bytes -= weightOf(tree);
  return room.bytes < 0 ? tooLarge() : tree;
}

export function evaluate(node: Node, tree: Tree): Tree {
  if (!(tree instanceof Large)) return TreeInterpreter.search(node, tree) as Json;
  switch (node.type) {
    case "Current":
    case "Identity":
      return tree;
    case "Literal":
      return node.value as Json;
    case "Field":
      return tree.isList ? null : (tree.entries().find(([key]) => key === node.name)?.[1] ?? null);
    case "Index": {
      const index = node.value < 0 ? sizeOf(tree) + node.value : node.value;
      return tree.entries().find(([key]) => key === index)?.[1] ?? null;
    }
    case "Slice": {
      if (!tree.isList || (node.step ?? 1) !== 1) break;
      const { start, stop } = TreeInterpreter.computeSliceParams(sizeOf(tree), node);
      return largeList(() => itemsOf(tree).take(stop).drop(start));
    }
    case "Subexpression":
    case "IndexExpression":
    case "Pipe":
      return evaluate(node.right, evaluate(node.left, tree));
    case "Flatten": {
      const list = evaluate(node.child, tree);
      return isList(list)
        ? largeList(() => itemsOf(list).flatMap((item) => (isList(item) ? itemsOf(item) : [item])))
        : null;
    }
    case "Projection":
    case "ValueProjection":
    case "FilterProjection": {
      const base = evaluate(node.left, tree);
      if (!(base instanceof Large)) return evaluate({ ...node, left: literal(base) }, null);
      if (base.isList === (node.type === "ValueProjection")) return null;
      return largeList(() =>
        itemsOf(base)
          .filter((item) => node.type !== "FilterProjection" || evaluate(node.condition, item) === true)
          .map((item) => evaluate(node.right, item))
          .filter((item) => item !== null),
      );
    }
    case "MultiSelectList":
    case "MultiSelectHash": {
      const room = { bytes: MAX_HELD_BYTES };
      const entries = node.children.map(
        (child, at): Entry =>
          child.type === "KeyValuePair"
            ? [child.name, hold(evaluate(child.value, tree), room)]
            : [at, hold(evaluate(child, tree), room)],
      );
      return treeOf(node.type === "MultiSelectList", entries);
    }
    case "Function": {
      const values = node.children.map((child) =>
        child.type === "ExpressionReference" ? null : evaluate(child, tree),
      );
      const [first = null, second = null] = values;
      if (node.name === METER && second instanceof Large) return second;
      if (first instanceof Large && values.length === 1) {
        if (node.name === "length") return sizeOf(first);
        if (node.name === "keys" && !first.isList)
          return largeList(() => first.entries().map(([key]) => key));
        if (node.name === "values" && !first.isList) return largeList(() => itemsOf(first));
      }
      const room = { bytes: MAX_HELD_BYTES };
      const children = node.children.map((child, at) =>
        child.type === "ExpressionReference" ? child : literal(hold(values[at] ?? null, room)),
      );
      return evaluate({ ...node, children }, null);
    }
  }
  return evaluate(node, hold(tree));
}

/** A tree as compact JSON, in pieces. Only as much is computed as is read. */
export function* written(tree: Tree): Generator<string> {
  if (isScalar(tree) || !(tree instanceof Large || Array.isArray(tree))) {
    yield JSON.stringify(tree);
    return;
  }
  const [open, close] = isList(tree) ? "[]" : "{}";
  let separator = "";
  yield open as string;
  for (const [key, value] of entriesOf(tree)) {
    yield typeof key === "string" ? `${separator}${JSON.stringify(key)}:` : separator;
    yield* written(value);
    separator = ",";
  }
  yield close as string;
}
