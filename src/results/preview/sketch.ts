import type { Json } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import {
  type Entry,
  entriesOf,
  isList,
  isMap,
  isScalar,
  type Key,
  Large,
  sizeOf,
  type Tree,
} from "../table/tree.ts";
import type { Detail } from "./detail.ts";

const MAX_KEY_CHARS = 60;
const LARGE_CHARS = 1_000_000;

export const keyText = (key: Key): string => clip(String(key), MAX_KEY_CHARS);

export function charsOf(tree: Tree): number {
  if (tree instanceof Large) return LARGE_CHARS;
  return typeof tree === "string" ? tree.length : JSON.stringify(tree).length;
}

/** Plain values come first, since they are cheap and say the most, and empty ones last. */
export const rankOf = ([, value]: Entry): number =>
  value === null || value === "" ? 2 : Number(!isScalar(value));

/** A value cut down to `detail`. What lies at the `focus` paths is always kept. */
export function sketch(tree: Tree, detail: Detail, focus: Key[][] = [], depth = detail.depth): Json {
  if (isScalar(tree))
    return typeof tree === "string" ? clip(tree, detail.stringChars * (focus.length > 0 ? 3 : 1)) : tree;
  const inside = (key: Key): Key[][] => focus.filter((path) => path[0] === key).map((path) => path.slice(1));
  const told = ([key, value]: Entry): [string, Json] => [
    keyText(key),
    sketch(value, detail, inside(key), depth - 1),
  ];
  const isShort = charsOf(tree) <= detail.stringChars * (depth < 0 ? 1 : 2);

  // Elements of a list, and rows of a map, are alike: one stands for the rest.
  const areAlike = isList(tree) || isMap(tree);
  const entries = entriesOf(tree);
  let shown: Entry[];
  if (areAlike) {
    const examples = isShort ? detail.fields : Number(depth > 0 && focus.length === 0);
    shown = [...entries.filter(([key], at) => at < examples || inside(key).length > 0)];
  } else {
    const all = [...entries];
    const chosen = all
      .toSorted((a, b) => rankOf(a) - rankOf(b))
      .slice(0, depth < 0 && !isShort && focus.length === 0 ? 0 : detail.fields);
    shown = all.filter((entry) => chosen.includes(entry) || inside(entry[0]).length > 0);
  }
  const more = sizeOf(tree) - shown.length;
  if (shown.length === 0 && more > 0) return `${more} ${areAlike ? "items" : "fields"}`;
  if (isList(tree)) return [...shown.map((entry) => told(entry)[1]), ...(more ? [`… ${more} more`] : [])];
  return Object.fromEntries([...shown.map(told), ...(more ? [["…", `${more} more`]] : [])]);
}
