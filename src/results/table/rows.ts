// Cuts a document into the pieces that a search shows, each under the path that a query would take to it.
import type { Json } from "../../core/json.ts";
import type { Structured } from "./document.ts";
import { entriesOf, isList, isMap, isScalar, itemsOf, Large, pathTo, type Tree } from "./tree.ts";

/** A larger row is taken apart. */
export const MAX_ROW_CHARS = 2_000;
const MAX_SHORT_CHARS = 240;
const MAX_FIELDS_TOGETHER = 100;

/** A row, or one plain value. */
export interface Row {
  path: string;
  value: Json;
  /** A string as it is, and anything else as JSON. */
  text: string;
}

function rowAt(path: string, value: Json): Row {
  return { path: path || "@", value, text: typeof value === "string" ? value : JSON.stringify(value) };
}

/** The outermost parts of a tree that are small enough to show. A large record's short fields stay together. */
function* rowsIn(tree: Tree, path: string, mayBeRow: boolean): Generator<Row> {
  const whole = !(tree instanceof Large) && (mayBeRow || isScalar(tree)) ? rowAt(path, tree) : undefined;
  if (whole && (isScalar(tree) || whole.text.length <= MAX_ROW_CHARS)) {
    yield whole;
    return;
  }
  const isRecord = !isList(tree) && !isMap(tree);
  const short: [string, Json][] = [];
  for (const [key, child] of entriesOf(tree)) {
    const isShort = isRecord && isScalar(child) && String(child).length <= MAX_SHORT_CHARS;
    // A record's list of objects is a table, however small, and each of those is a row.
    const isTable = isRecord && isList(child) && !itemsOf(child).every(isScalar);
    if (isShort && short.length < MAX_FIELDS_TOGETHER) short.push([String(key), child]);
    else yield* rowsIn(child, pathTo(path, key), !isTable);
  }
  if (short.length > 0) yield rowAt(path, Object.fromEntries(short));
}

export function* rowsOf({ root, outside }: Structured): Generator<Row> {
  yield* rowsIn(root, "", false);
  yield* rowsIn(outside, "outside", false);
}
