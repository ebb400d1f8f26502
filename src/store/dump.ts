// An object's SQLite as pages of JSON, for a backup. It takes whatever tables the object has, as they are stored, so a
// backup from an earlier release opens just as that release's storage would.
import type { Sql, SqlValue } from "../core/ports.ts";

/** A page ends once it is past this size. */
const PAGE_CHARS = 2_000_000;
const ROWS_AT_ONCE = 10;
/** The object makes these rows again when it needs them. */
const REMADE = /^(snapshots|jobs|respelled|recall_\w+)$/;

type Row = Record<string, SqlValue>;

export interface Dump {
  /** The statements that make the tables and their indexes. */
  schema: string[];
  rows: [table: string, row: Row][];
  /** Where the next page starts, if there is one. */
  next?: string;
}

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export function dumpOf(sql: Sql, cursor = ":0", except: string[] = []): Dump {
  // A full-text table cannot be read back, and owns other tables whose names begin with its own.
  const parts = sql.all<{ name: string; type: string; made: string }>(
    `SELECT name, type, sql AS made FROM sqlite_master part
      WHERE sql IS NOT NULL AND name NOT GLOB '_*' AND name NOT GLOB 'sqlite_*' AND NOT EXISTS
        (SELECT 1 FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%' AND part.name || '_' GLOB name || '_*')
      ORDER BY type DESC, name`,
  );
  const dump: Dump = { schema: parts.map(({ made }) => made), rows: [] };
  const [fromTable = "", fromRowid] = cursor.split(":");
  let chars = 0;
  for (const { name, type, made } of parts) {
    if (type !== "table" || name < fromTable || REMADE.test(name) || except.includes(name)) continue;
    const table = quoted(name);
    if (/WITHOUT ROWID/i.test(made)) {
      for (const row of sql.all<Row>(`SELECT * FROM ${table}`)) dump.rows.push([name, row]);
      continue;
    }
    const query = `SELECT rowid AS _at, * FROM ${table} WHERE rowid > ? ORDER BY rowid LIMIT ${ROWS_AT_ONCE}`;
    for (let after = name === fromTable ? Number(fromRowid) : 0, more = true; more; ) {
      const rows = sql.all<Row>(query, after);
      for (const { _at, ...row } of rows) {
        if (chars > PAGE_CHARS) return { ...dump, next: `${name}:${after}` };
        dump.rows.push([name, row]);
        chars += JSON.stringify(row).length;
        after = Number(_at);
      }
      more = rows.length === ROWS_AT_ONCE;
    }
  }
  return dump;
}

/** It is safe to repeat. */
export function loadDump(sql: Sql, { schema, rows }: Dump): void {
  sql.transaction(() => {
    for (const made of schema) sql.all(made.replace(/^CREATE (TABLE|(UNIQUE )?INDEX)/, "$& IF NOT EXISTS"));
    for (const [table, row] of rows) {
      const columns = Object.keys(row).map(quoted);
      const insert = `INSERT OR REPLACE INTO ${quoted(table)} (${columns}) VALUES (${columns.map(() => "?")})`;
      sql.all(insert, ...Object.values(row));
    }
  });
}
