// What a part of a query stands for, and the words in which a path that leads nowhere is explained.
import { clip } from "../../core/text.ts";
import { plainly } from "../../text/words.ts";
import { Column } from "../table/columns.ts";
import { pathTo } from "../table/tree.ts";

/** Undefined where nothing is known, as for a literal or the result of `merge`. */
export type Shape = Column | undefined;

const MAX_LISTING_CHARS = 1_200;

/** A field's name without what a model may spell differently: case, accents, spaces and underscores. */
export const bare = (name: string): string => plainly(name).replace(/[^\p{L}\p{N}]/gu, "");

export const isUnknown = ({ seen, scalars }: Column): boolean =>
  seen.lists + seen.maps + seen.records + scalars === 0;
export const innermost = (shape: Shape): Shape => (shape?.seen.lists ? innermost(shape.item) : shape);

export function listOf(item: Shape, kind: "lists" | "maps" = "lists"): Column {
  const list = new Column("");
  list.seen[kind] = 1;
  list.item = item;
  return list;
}

export function contentsOf({ seen, fields, item }: Column): string {
  const listing = (names: Iterable<string>): string =>
    clip(Array.from(names, (name) => pathTo("", name)).join(", "), MAX_LISTING_CHARS);
  if (seen.records > 0) return `an object with the fields ${listing(fields.keys())}`;
  if (seen.maps > 0) return "an object of rows by key, which values() turns into a list";
  if (seen.lists > 0)
    return `a list${item?.fields.size ? ` of rows with the fields ${listing(item.fields.keys())}` : ""}`;
  return "a plain value";
}

export const subject = ({ path }: Column): string => (path === "[]" ? "Each row" : path || "The top level");

/** The nearest column of this name at any depth below `column`. */
export function findBelow(column: Column, name: string): Column | undefined {
  const queue = [column];
  for (const each of queue) {
    const found = each.fields.values().find((field) => bare(field.name) === bare(name));
    if (found) return found;
    queue.push(...each.fields.values(), ...(each.item ? [each.item] : []));
  }
  return undefined;
}
