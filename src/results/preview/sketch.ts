import type { Json } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import {
  type Entry,
  entriesOf,
  isList,
  isMap,
  isScalar,
  itemsOf,
  type Key,
  Large,
  type Tree,
} from "../table/tree.ts";
import type { Detail } from "./detail.ts";

const MAX_KEY_CHARS = 60;
const MAX_COUNTED_ENTRIES = 10_000;
const MAX_KEY_DEPTH = 8;
const SAMPLED_ITEMS = 20;

export const keyText = (key: Key): string => clip(String(key), MAX_KEY_CHARS);

function isLongerThan(tree: Tree, chars: number): boolean {
  return tree instanceof Large || JSON.stringify(tree).length > chars;
}

/** The names inside a value that is not shown, such as "{id,lines[{sku,qty}]}", so that a query needs no guess. */
function keysOf(trees: Tree[], depth = 0): string {
  const containers =
    depth < MAX_KEY_DEPTH ? trees.filter((tree) => !isScalar(tree)).slice(0, SAMPLED_ITEMS) : [];
  const [first] = containers;
  if (first === undefined) return "";
  const entries = containers.flatMap((tree) => [...entriesOf(tree).take(SAMPLED_ITEMS)]);
  const inner = (those: Entry[]): string =>
    keysOf(
      those.map(([, value]) => value),
      depth + 1,
    );
  if (isList(first) || isMap(first)) return `[${inner(entries)}]`;
  return `{${Array.from(
    Map.groupBy(entries, ([key]) => key),
    ([key, those]) => keyText(key) + inner(those),
  ).join()}}`;
}

/** A value cut down to `detail`. What lies at the `focus` paths is always kept, and `omitted` fields never. */
export function sketch(
  tree: Tree,
  detail: Detail,
  focus: Key[][] = [],
  depth = detail.depth,
  omitted?: ReadonlySet<Key>,
): Json {
  if (isScalar(tree))
    return typeof tree === "string" ? clip(tree, detail.stringChars * (focus.length > 0 ? 3 : 1)) : tree;
  // Elements of a list, and rows of a map, are alike: one stands for the rest.
  const areAlike = isList(tree) || isMap(tree);
  const isTooDeep = depth < 0 || (depth === 0 && areAlike && !itemsOf(tree).take(1).every(isScalar));
  const isCut = isTooDeep && focus.length === 0 && isLongerThan(tree, detail.stringChars);
  const examples = focus.some((path) => path.length > 0) ? 0 : 1;
  const limit = isCut ? 0 : areAlike && isLongerThan(tree, detail.stringChars * 2) ? examples : detail.fields;
  const shown: [string, Json][] = [];
  let more = 0;
  for (const [key, value] of entriesOf(tree)) {
    if (omitted?.has(key)) continue;
    const inside = focus.filter((path) => path[0] === key).map((path) => path.slice(1));
    if (shown.length + more < limit || inside.length > 0)
      shown.push([keyText(key), sketch(value, detail, inside, depth - 1)]);
    else if (++more >= MAX_COUNTED_ENTRIES && focus.length === 0) break;
  }
  const count = `${more}${more === MAX_COUNTED_ENTRIES && focus.length === 0 ? "+" : ""}`;
  if (isCut) {
    const keys = clip(keysOf([tree]), detail.stringChars * 4);
    return areAlike ? `${count} items ${keys === "[]" ? "" : keys}`.trim() : keys;
  }
  if (isList(tree)) return [...shown.map(([, value]) => value), ...(more ? [`… ${count} more`] : [])];
  return Object.fromEntries(more ? [...shown, ["…", `${count} more`]] : shown);
}
