// Which of D1's tables have a second copy, and the SQL that moves their rows. It all follows from the schema, so a new
// table or column is copied without a word here.
import { getTableConfig, type SQLiteTable } from "drizzle-orm/sqlite-core";
import * as schema from "./schema.ts";

/** Each case writes these from its log, and can do so again. */
const FOLLOWS_FROM_CASES: SQLiteTable[] = [
  schema.cases,
  schema.caseWords,
  schema.hourlyFigures,
  schema.articleGaps,
  schema.failingModels,
];

export interface Query {
  sql: string;
  params?: unknown[];
}

/** A row of D1 as the keeper holds it. `key` and `body` are JSON. */
export type CopiedRow = Pick<typeof schema.uncopied.$inferSelect, "name" | "key" | "body">;

const TABLES = new Map(
  Object.values(schema)
    .filter((table) => ![...FOLLOWS_FROM_CASES, schema.stamp, schema.uncopied].includes(table))
    .map((table) => {
      const { name, columns, primaryKeys } = getTableConfig(table);
      const key = primaryKeys[0]?.columns ?? columns.filter(({ primary }) => primary);
      return [name, { key: key.map(({ name }) => name), columns: columns.map(({ name }) => name) }];
    }),
);
export const COPIED = [...TABLES.keys()];

/** Of a case's row only the id is copied, so that a repair can find the case. */
export const CASE_IDS = "cases";
const shapeOf = (name: string): { key: string[]; columns: string[] } =>
  TABLES.get(name) ?? { key: ["id"], columns: [] };

const keyOf = (name: string, row: string): string =>
  `json_array(${shapeOf(name).key.map((column) => `${row}."${column}"`)})`;

/** It adds one column at a time, because D1 lets a function take only 32 arguments. */
const bodyOf = (name: string, row: string): string =>
  shapeOf(name).columns.reduce(
    (json, column) => `json_set(${json}, '$.${column}', ${row}."${column}")`,
    "'{}'",
  );

/** The copied table that a statement changes, if there is one. */
export function changedBy({ sql }: Query): string | undefined {
  const name = /^\s*(?:insert(?: or \w+)? into|update(?: or \w+)?|delete from) "?(\w+)/i.exec(sql)?.[1];
  return COPIED.find((copied) => copied === name);
}

/**
 * Puts triggers around the queries, which note each row that they change in `uncopied`. The triggers last only for
 * the one transaction, so no migration trips over them, and damage done to D1 by hand never reaches the copy.
 */
export function noting(queries: Query[]): { before: Query[]; after: Query[] } {
  const triggers = [...new Set(queries.flatMap((query) => changedBy(query) ?? []))].flatMap((name) => {
    const note = (row: string, body: string): string =>
      `INSERT INTO uncopied SELECT NULL, at, '${name}', ${keyOf(name, row)}, ${body} FROM stamp`;
    const [gone, stored] = [note("old", "NULL"), note("new", bodyOf(name, "new"))];
    const moved = `${gone} WHERE ${keyOf(name, "old")} != ${keyOf(name, "new")}; ${stored}`;
    return Object.entries({ INSERT: stored, UPDATE: moved, DELETE: gone }).map(([verb, steps]) => ({
      create: `CREATE TRIGGER "${verb} ${name}" AFTER ${verb} ON "${name}" BEGIN ${steps}; END`,
      drop: `DROP TRIGGER "${verb} ${name}"`,
    }));
  });
  return {
    before: triggers.map(({ create }) => ({ sql: create })),
    after: triggers.map(({ drop }) => ({ sql: drop })),
  };
}

/** The next rows of a table, as `CopiedRow`s with their `rowid`. */
export function reading(name: string, afterRowid: number, limit: number): Query {
  const fields = `rowid AS rowid, '${name}' AS name, ${keyOf(name, name)} AS key, ${bodyOf(name, name)} AS body`;
  return {
    sql: `SELECT ${fields} FROM "${name}" WHERE rowid > ? ORDER BY rowid LIMIT ?`,
    params: [afterRowid, limit],
  };
}

/** A column that is newer than the copy of a row gets its default. */
export function storing(name: string, rows: CopiedRow[]): Query {
  const { columns } = shapeOf(name);
  return {
    sql: `INSERT OR REPLACE INTO "${name}" (${columns.map((column) => `"${column}"`)})
      SELECT ${columns.map((column) => `value ->> '${column}'`)} FROM json_each(?)`,
    params: [`[${rows.map(({ body }) => body)}]`],
  };
}
