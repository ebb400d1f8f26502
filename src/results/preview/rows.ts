import { isFields, type Json } from "../../core/json.ts";
import type { Column } from "../table/columns.ts";
import {
  type Entry,
  entriesOf,
  isList,
  isScalar,
  type Key,
  pathTo,
  scalarsOf,
  type Tree,
} from "../table/tree.ts";
import { Census } from "./census.ts";
import { MAX_FIRST_ROWS, MAX_RARE_ROWS, type Outline, section } from "./detail.ts";
import { NamedRows } from "./named.ts";
import { keyText, sketch } from "./sketch.ts";
import { countsOf, Totals } from "./statistics.ts";

const WIDE_COLUMNS = 12;
const MAX_FOCUS = 3;

/** Rows with the same keys are told as one list of columns and a list of values each. */
function firstRows(rows: Json[]): Record<string, Json> {
  const objects = rows.filter((row): row is Record<string, Json> => isFields(row));
  const shapes = new Set(objects.map((row) => JSON.stringify(Object.keys(row))));
  if (rows.length < 2 || objects.length < rows.length || shapes.size > 1) return { first: rows };
  return { columns: Object.keys(objects[0] ?? {}), first: objects.map((row) => Object.values(row)) };
}

function* pathsOf(tree: Tree, named: NamedRows, path: Key[] = []): Generator<Key[]> {
  if (!isScalar(tree))
    for (const [key, value] of entriesOf(tree)) yield* pathsOf(value, named, [...path, key]);
  else if (named.holds(tree)) yield path;
}

/** A list, or an object that files rows under their ids. Figures are given only if they are `sure`. */
export function outlineRows(
  table: Tree,
  column: Column,
  about: string,
  sure: { count: boolean; totals: boolean },
): Outline {
  const keyed = !isList(table);
  const [census, totals, named] = [new Census(), new Totals(column), new NamedRows(about)];
  let count = 0;
  for (const [key, row] of entriesOf(table)) {
    census.see(row, column, { row: count, at: [] });
    totals.see(row);
    named.see(count++, () => scalarsOf(row, keyed ? [key] : []));
  }
  const asked = named.best();
  const rare = census.rareRows(MAX_RARE_ROWS);
  const shownRows = new Set([...Array(MAX_FIRST_ROWS).keys(), ...asked, ...rare.map(({ row }) => row)]);
  const kept = new Map(
    entriesOf(table)
      .take(Math.max(...shownRows) + 1)
      .flatMap((entry, at) => (shownRows.has(at) ? [[at, entry] as const] : [])),
  );
  const counts = sure.totals ? countsOf(census, column, count) : [];
  const sums = sure.totals ? totals.told() : [];

  // Much of a wide row is often null or the same in all, and would crowd out what tells rows apart.
  const isConstant = ([key]: Entry): boolean =>
    Boolean(census.profiles.get(column.fields.get(String(key)) ?? "")?.isConstant(count));
  const constants =
    column.fields.size > WIDE_COLUMNS && count > 1
      ? [...entriesOf(kept.get(0)?.[1] ?? null).filter(isConstant)]
      : [];
  const isEmpty = ([, value]: Entry): number => Number(value === null || value === "");
  constants.sort((a, b) => isEmpty(a) - isEmpty(b));
  const omitted = new Set(constants.map(([key]) => key));
  const namedRows = asked.map((row) => ({
    row,
    focus: [...pathsOf(kept.get(row)?.[1] ?? null, named).take(MAX_FOCUS)],
  }));

  return (detail) => {
    const first = [...kept].filter(([at]) => at < detail.firstRows).map(([, entry]) => entry);
    const listed =
      first.length > 0
        ? firstRows(first.map(([, row]) => sketch(row, detail, [], detail.depth, omitted)))
        : {};
    const told = (at: number, focus: Key[][], fields: number): [string, Json] => {
      const [key, row] = kept.get(at) as Entry;
      const shown = sketch(
        row,
        { ...detail, fields },
        focus.slice(0, detail.depth + 1),
        detail.depth,
        omitted,
      );
      const isTerse =
        !detail.keyedRare &&
        isFields(shown) &&
        JSON.stringify(Object.keys(shown)) === JSON.stringify(listed.columns);
      return [
        keyed ? keyText(key) : pathTo("", key),
        isTerse ? Object.values(shown as Record<string, Json>) : shown,
      ];
    };
    const odd = rare.slice(0, detail.rareRows);
    const wanted = namedRows.slice(0, detail.namedRows);
    const fieldsOf = (row: number, usual: number): number =>
      wanted.some((other) => other.row === row) ? Math.max(usual, detail.namedFields) : usual;
    // A row is told once, unless the first rows show only part of it.
    const isWholeAbove = (row: number): boolean =>
      row < first.length && detail.fields >= Math.min(detail.namedFields, column.fields.size - omitted.size);
    const mentioned = wanted.filter(
      ({ row }) => !isWholeAbove(row) && !odd.some((other) => other.row === row),
    );
    const same = constants
      .slice(0, detail.constants)
      .map(([key, value]): [string, Json] => [keyText(key), sketch(value, detail)]);
    if (same.length < constants.length) same.push(["…", `${constants.length - same.length} more`]);
    return {
      ...(sure.count && { [keyed ? "keys" : "rows"]: count }),
      ...(keyed && first.length > 0 && { first_keys: first.map(([key]) => keyText(key)) }),
      ...listed,
      ...section("in_every_row", same),
      ...section("counts", counts.slice(0, detail.counted)),
      ...section("totals", sums.slice(0, detail.summed)),
      ...section(
        "rare",
        odd.map(({ row, focus }, at) =>
          told(
            row,
            focus,
            fieldsOf(row, at === 0 ? detail.fields : Math.min(detail.fields, detail.laterFields)),
          ),
        ),
      ),
      ...section(
        "mentioned",
        mentioned.map(({ row, focus }) => told(row, focus, fieldsOf(row, detail.fields))),
      ),
    };
  };
}
