// Every format is read into one kind of tree. It is plain JSON, except that a list or object too large to
// parse is produced one entry at a time, because 20 MB of small rows would take several times that in heap.
import { isFields, type Json } from "../../core/json.ts";

/** A part of a document up to this size is simply parsed. */
export const PARSED_CHARS = 256 * 1024;
/** A list this long is a table. A shorter one may be a few parts that each hold a table. */
export const MIN_TABLE_ROWS = 5;
const MAX_RECORD_FIELDS = 500;
const SAMPLED_ENTRIES = 48;

export type Key = string | number;
export type Entry = [key: Key, value: Tree];
export type Tree = Json | Large;
export type Scalar = string | number | boolean | null;

/** A table, and what else its document holds. */
export interface Sheet {
  root: Tree;
  /** What is no row: titles, account details, the export's own totals, the XML around the rows. */
  outside: Tree;
  /** What the reader of a figure must know. */
  notes: string[];
  /** Why no figure about the rows can be trusted. */
  flaw?: string;
}

export class Large {
  readonly isList: boolean;
  readonly entries: () => IteratorObject<Entry>;

  constructor(isList: boolean, entries: () => IteratorObject<Entry>) {
    this.isList = isList;
    this.entries = entries;
  }
}

export const isScalar = (tree: Tree): tree is Scalar => typeof tree !== "object" || tree === null;
export const isList = (tree: Tree): boolean => (tree instanceof Large ? tree.isList : Array.isArray(tree));

export function largeList(items: () => IteratorObject<Tree>): Large {
  return new Large(true, () => items().map((item, index) => [index, item]));
}

export function entriesOf(tree: Tree): IteratorObject<Entry> {
  if (tree instanceof Large) return tree.entries();
  return Array.isArray(tree) ? tree.entries() : Object.entries(isFields(tree) ? tree : {}).values();
}

export const itemsOf = (tree: Tree): IteratorObject<Tree> => entriesOf(tree).map(([, item]) => item);
export const sizeOf = (tree: Tree): number => entriesOf(tree).reduce((count) => count + 1, 0);

/** Whether an object files rows of one kind under their ids, rather than being one record. */
export function isMap(tree: Tree): boolean {
  if (isScalar(tree) || isList(tree)) return false;
  const opening = [...entriesOf(tree).take(MAX_RECORD_FIELDS + 1)];
  if (opening.length < MIN_TABLE_ROWS || opening.length > MAX_RECORD_FIELDS)
    return opening.length > MAX_RECORD_FIELDS;
  const sample = opening.slice(0, SAMPLED_ENTRIES);
  const hasIds = sample.every(([key]) => /\d{3}|^\d+$|@/.test(String(key)));
  if (sample.some(([, value]) => isScalar(value))) return hasIds && opening.length > SAMPLED_ENTRIES;
  const firstKeys = new Set(sample.map(([, value]) => entriesOf(value).find(() => true)?.[0]));
  return hasIds || (firstKeys.size === 1 && !firstKeys.has(0));
}

/** The plain values anywhere in a tree. */
export function scalarsOf(tree: Tree, found: Scalar[] = []): Scalar[] {
  if (isScalar(tree)) found.push(tree);
  else for (const item of tree instanceof Large ? itemsOf(tree) : Object.values(tree)) scalarsOf(item, found);
  return found;
}

/** `key` as the next step of the JMESPath `path`. */
export function pathTo(path: string, key: Key): string {
  if (typeof key === "number") return `${path}[${key}]`;
  return `${path && `${path}.`}${/^[A-Za-z_]\w*$/.test(key) ? key : JSON.stringify(key)}`;
}
