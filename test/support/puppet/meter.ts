import { movableClock as clock } from "../../../src/core/movable-clock.ts";

/** What the Worker has used, for the limits that production enforces and a local run does not. */
export interface Reading {
  /** In order: "alarm", "alarm ended", "tool", "d1 <sql>" and "r2 <method> <key>". */
  operations: { at: number; what: string }[];
  /** Of the cases' own SQLite. Bytes are the characters of the text that went in or came out. */
  sql: { rowsRead: number; rowsWritten: number; bytesRead: number; bytesWritten: number };
}

let reading: Reading | undefined;

/** Gives what was used since the last call. Nothing is recorded before the first. */
export function readMeter(): Reading {
  const blank = (): Reading => ({
    operations: [],
    sql: { rowsRead: 0, rowsWritten: 0, bytesRead: 0, bytesWritten: 0 },
  });
  const last = reading ?? blank();
  reading = blank();
  return last;
}

export function stopMeter(): void {
  reading = undefined;
}

export function note(what: string): void {
  reading?.operations.push({ at: clock.now(), what });
}

function charsIn(values: unknown[]): number {
  return values.reduce((sum: number, value) => sum + (typeof value === "string" ? value.length : 0), 0);
}

export function metered<Row extends Record<string, SqlStorageValue>>(
  cursor: SqlStorageCursor<Row>,
  values: unknown[],
): Pick<SqlStorageCursor<Row>, "toArray"> {
  if (!reading) return cursor;
  const rows = cursor.toArray();
  const { sql } = reading;
  sql.rowsRead += cursor.rowsRead;
  sql.rowsWritten += cursor.rowsWritten;
  sql.bytesRead += charsIn(rows.flatMap(Object.values));
  if (cursor.rowsWritten > 0) sql.bytesWritten += charsIn(values);
  return { toArray: () => rows };
}
