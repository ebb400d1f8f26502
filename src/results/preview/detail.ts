// A preview is told at the highest level of detail that fits its budget.
import type { Json } from "../../core/json.ts";

export interface Detail {
  firstRows: number;
  rareRows: number;
  /** Rows that the conversation names. */
  namedRows: number;
  /** Of each such row. The model will want all of it, so these come before other rows. */
  namedFields: number;
  /** Columns whose values are counted, and columns that are added up. */
  counted: number;
  summed: number;
  fields: number;
  /** Of each rare row but the first, beside those that make it rare. */
  laterFields: number;
  /** Columns of a wide table that are the same in every row. */
  constants: number;
  /** Whether rare rows repeat their keys, or are lists of values under the columns of the first rows. */
  keyedRare: boolean;
  stringChars: number;
  depth: number;
}

export const LEAST_DETAIL: Detail = {
  firstRows: 0,
  rareRows: 0,
  namedRows: 0,
  namedFields: 4,
  counted: 0,
  summed: 0,
  fields: 4,
  laterFields: 4,
  constants: 0,
  keyedRare: true,
  stringChars: 24,
  depth: 0,
};

/** What a preview gains, most useful first, while it fits. A row that was asked about leads, and then a rare one. */
export const MORE_DETAIL: readonly Partial<Detail>[] = [
  { namedRows: 1 },
  { rareRows: 1 },
  { namedFields: 12 },
  { namedFields: 24 },
  { firstRows: 1 },
  { fields: 8, stringChars: 40 },
  { fields: 12 },
  { depth: 1 },
  { namedRows: 2 },
  { namedRows: 3 },
  { namedFields: 48 },
  { counted: 1 },
  { summed: 1 },
  { fields: 24, keyedRare: false },
  { firstRows: 2 },
  { firstRows: 3 },
  { rareRows: 2 },
  { keyedRare: true },
  { constants: 6 },
  { constants: 12 },
  { laterFields: 12 },
  { stringChars: 80 },
  { rareRows: 3 },
  { depth: 3 },
  { summed: 3 },
  { counted: 3 },
  { stringChars: 200 },
  { fields: 48, laterFields: 48, constants: 48, summed: 6 },
];
export const MAX_FIRST_ROWS = 3;
export const MAX_RARE_ROWS = 3;

/** A part of a document that has been read once and can now be told at any level of detail. */
export type Outline = (detail: Detail) => Json;

/** `{name: {…entries}}`, or nothing when there are no entries. */
export function section(name: string, entries: [string, Json][]): Record<string, Json> {
  return entries.length > 0 ? { [name]: Object.fromEntries(entries) } : {};
}
