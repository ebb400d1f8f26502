import { isFields, type Json } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import { entriesOf, isScalar, type Key, scalarsOf, type Tree } from "../table/tree.ts";
import { Census, type Profile } from "./census.ts";
import { type Detail, MAX_ROWS, type Outline, section } from "./detail.ts";
import { NamedRows } from "./named.ts";
import { charsOf, keyText, sketch } from "./sketch.ts";

export interface Row {
  /** Its place, as a search gives it. */
  label: string;
  value: Tree;
  /** The id that it is filed under, where the table is an object. */
  key?: string;
  /** Its own line, where the table is text. */
  text?: string;
}

const MAX_KEPT_CHARS = 1_000_000;
const WIDE_COLUMNS = 12;
const CHARS_PER_FIELD = 16;
const MAX_COUNTED_VALUES = 6;
const VALUE_CHARS = 40;

/** Rows with the same keys are told as one list of columns and a list of values each. */
function firstRows(rows: Json[]): Record<string, Json> {
  const objects = rows.filter((row): row is Record<string, Json> => isFields(row));
  const shapes = new Set(objects.map((row) => JSON.stringify(Object.keys(row))));
  if (rows.length < 2 || objects.length < rows.length || shapes.size > 1)
    return rows.length > 0 ? { first: rows } : {};
  return { columns: Object.keys(objects[0] ?? {}), first: objects.map((row) => Object.values(row)) };
}

function* pathsOf(tree: Tree, named: NamedRows, path: Key[] = []): Generator<Key[]> {
  if (!isScalar(tree))
    for (const [key, value] of entriesOf(tree)) yield* pathsOf(value, named, [...path, key]);
  else if (named.holds(tree)) yield path;
}

/** The fields that `shown` does not name, such as "refund(in 240),lines[{sku,qty}]", so that a query needs no guess. */
function unnamedIn({ fields, item, count }: Profile, shown: string): string {
  const names = [...fields].flatMap(([key, field]) => {
    const inner = unnamedIn(field, shown);
    if (!inner && shown.includes(JSON.stringify(keyText(key)))) return [];
    return `${keyText(key)}${field.count < count ? `(in ${field.count})` : ""}${inner && (field.item ? inner : `{${inner}}`)}`;
  });
  const inItems = item && unnamedIn(item, shown);
  return [...names, ...(inItems ? [`[{${inItems}}]`] : [])].join();
}

/** How often each value occurs, for the usual columns that have few, the most lopsided first. */
function countsIn(
  profile: Profile,
  rows: number,
  path = "",
): { name: string; told: Json; topShare: number }[] {
  const { seen, total } = profile.values;
  const counts = Array.from(
    seen ?? [],
    ([value, { count }]) => [clip(value, VALUE_CHARS), count] as const,
  ).sort((a, b) => b[1] - a[1]);
  const topShare = (counts[0]?.[1] ?? 0) / total;
  // Long values may be the same once clipped, and a query takes "Late" and "late" for one value.
  const areDistinct = new Set(counts.map(([value]) => value.trim().toLowerCase())).size === counts.length;
  const areFew =
    counts.length > 1 && counts.length <= Math.min(MAX_COUNTED_VALUES, total / 3) && total >= rows / 2;
  const isDull = profile.numbers.count > 0 && topShare < 0.9;
  return [
    ...(areFew && areDistinct && !isDull
      ? [{ name: path || "@", told: Object.fromEntries(counts), topShare }]
      : []),
    ...[...profile.fields].flatMap(([key, field]) =>
      countsIn(field, rows, `${path && `${path}.`}${keyText(key)}`),
    ),
    ...(profile.item ? countsIn(profile.item, rows, `${path}[]`) : []),
  ].sort((a, b) => b.topShare - a.topShare);
}

/** A list, an object that files rows under their ids, or the lines of an export with these `columns`. */
export function outlineRows(rows: () => IteratorObject<Row>, about: string, columns?: string[]): Outline {
  const [census, named] = [new Census(), new NamedRows(about)];
  // The rows that may be shown are kept while there is room, which mostly saves reading the table a second time.
  const kept = new Map<number, Row>();
  let [count, keptChars] = [0, 0];
  for (const row of rows()) {
    const { key, value, text } = row;
    const isNotable = [
      census.see(count, value),
      named.see(count, () => scalarsOf(value, key ? [key] : [])),
    ].includes(true);
    if (count < MAX_ROWS || (isNotable && keptChars < MAX_KEPT_CHARS)) {
      kept.set(count, row);
      keptChars += charsOf(text ?? value);
    }
    count++;
  }
  const [asked, rare] = [named.best(), census.rareRows(MAX_ROWS)];
  const missing = [...asked, ...rare.map(({ row }) => row)].filter((at) => !kept.has(at));
  for (const [at, row] of missing.length > 0 ? rows().map((row, at) => [at, row] as const) : [])
    if (missing.includes(at)) kept.set(at, row);
  const mentioned = asked.map((row) => ({
    row,
    focus: [...pathsOf(kept.get(row)?.value ?? null, named).take(MAX_ROWS)],
  }));
  const counts = countsIn(census.root, count);

  // Much of a wide row is often null or the same in all, and would crowd out what tells rows apart.
  const isWide = census.root.fields.size > WIDE_COLUMNS && count > 1;
  const constants = new Map(
    entriesOf(kept.get(0)?.value ?? null).filter(
      ([key]) => isWide && census.root.fields.get(String(key))?.isConstant(count),
    ),
  );
  const varying = (row: Tree): Tree =>
    constants.size > 0 && isFields(row)
      ? (Object.fromEntries(entriesOf(row).filter(([key]) => !constants.has(key))) as Json)
      : row;
  const same = [...constants].filter(([, value]) => value !== null && value !== "");

  const told = (at: number, detail: Detail, focus: Key[][] = []): [string, Json] => {
    const { label, value, text } = kept.get(at) as Row;
    const isShort = text !== undefined && text.length <= detail.fields * CHARS_PER_FIELD;
    return [
      label,
      isShort ? text.toWellFormed() : sketch(varying(value), detail, focus.slice(0, detail.depth + 1)),
    ];
  };

  return (detail) => {
    const first = [...kept.keys()].filter((at) => at < detail.firstRows).map((at) => told(at, detail));
    const wanted = mentioned.slice(0, detail.namedRows);
    const fuller = { ...detail, fields: Math.max(detail.fields, detail.namedFields) };
    const odd = rare
      .slice(0, detail.rareRows)
      .map(({ row, focus }) => told(row, asked.includes(row) ? fuller : detail, focus));
    // A row is told once, unless the first rows show only part of it.
    const isTold = ([label, row]: [string, Json]): boolean =>
      odd.some(([other]) => other === label) ||
      first.some(([, other]) => JSON.stringify(other) === JSON.stringify(row));
    const opening = first.map(([, row]) => row);
    const listed =
      columns && columns.join().length <= detail.nameChars ? { columns, first: opening } : firstRows(opening);
    const terse = ([label, row]: [string, Json]): [string, Json] =>
      detail.isTerse && isFields(row) && String(Object.keys(row)) === String(listed.columns)
        ? [label, Object.values(row) as Json]
        : [label, row];
    const isMap = kept.get(0)?.key !== undefined;
    const shown = {
      [isMap ? "keys" : "rows"]: count,
      ...(isMap && first.length > 0 && { first_keys: first.map(([label]) => label) }),
      ...listed,
      ...section(
        "in_every_row",
        same.slice(0, detail.constants).map(([key, value]) => [keyText(key), sketch(value, detail)]),
      ),
      ...section(
        "counts",
        counts.slice(0, detail.counted).map(({ name, told }) => [name, told]),
      ),
      ...section("rare", odd.map(terse)),
      ...section(
        "mentioned",
        wanted.map(({ row, focus }) => told(row, fuller, focus)).filter((row) => !isTold(row)),
      ),
    };
    const others = unnamedIn(census.root, JSON.stringify(shown));
    return { ...shown, ...(others && { other_fields: clip(others, detail.nameChars) }) };
  };
}
