// A preview is told at the highest level of detail that fits its budget.
import type { Json } from "../../core/json.ts";
import { fits, fittingStart } from "../fit.ts";

const LEAST = {
  firstRows: 0,
  rareRows: 0,
  /** Rows that the conversation names. */
  namedRows: 0,
  /** Of each such row, and of the plain values of a record. The model will want these more than other rows. */
  namedFields: 4,
  /** Columns whose values are counted. */
  counted: 0,
  fields: 4,
  /** Columns of a wide table that are the same in every row. */
  constants: 0,
  /** For the names of the fields that are not shown. */
  nameChars: 60,
  /** Whether a rare row is a list of values under the columns of the first rows, and does not repeat its keys. */
  isTerse: false,
  stringChars: 24,
  depth: 0,
};

export type Detail = typeof LEAST;

/** What a preview gains, most useful first, while it fits. A row that was asked about leads, and then a rare one. */
const MORE: readonly Partial<Detail>[] = [
  { namedRows: 1 },
  { rareRows: 1 },
  { nameChars: 240 },
  { namedFields: 12 },
  { namedFields: 24 },
  { firstRows: 1 },
  { fields: 8, stringChars: 40 },
  { fields: 12 },
  { nameChars: 600 },
  { depth: 1 },
  { namedRows: 2 },
  { namedRows: 3 },
  { namedFields: 48 },
  { counted: 1 },
  { fields: 24, isTerse: true },
  { firstRows: 2 },
  { firstRows: 3 },
  { rareRows: 2 },
  { isTerse: false },
  { constants: 6 },
  { constants: 12 },
  { stringChars: 80 },
  { rareRows: 3 },
  { depth: 3 },
  { counted: 3 },
  { stringChars: 200 },
  { fields: 48, constants: 48, nameChars: 1_500 },
];
/** Of each kind: first, rare and named. */
export const MAX_ROWS = 3;

/** A part of a document that has been read once and can now be told at any level of detail. */
export type Outline = (detail: Detail) => Json;

/** The fullest telling of an outline that fits once `write` has made text of it. */
export function fullest(outline: Outline, write: (told: Json) => string, maxTokens: number): string {
  const isFitting = (detail: Detail): boolean => fits(write(outline(detail)), maxTokens);
  const most: Detail = Object.assign({}, LEAST, ...MORE);
  let best = isFitting(most) ? most : LEAST;
  for (const more of best === most ? [] : MORE)
    if (isFitting({ ...best, ...more })) best = { ...best, ...more };
  return write(
    isFitting(best) ? outline(best) : `${fittingStart(JSON.stringify(outline(best)), maxTokens * 0.8)}…`,
  );
}

/** `{name: {…entries}}`, or nothing when there are no entries. */
export function section(name: string, entries: [string, Json][]): Record<string, Json> {
  return entries.length > 0 ? { [name]: Object.fromEntries(entries) } : {};
}
