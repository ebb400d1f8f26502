import type { Sql } from "../core/ports.ts";

/** Small values that are not history: cursors, receipts for repeated requests, the tombstone. */
export class Marks {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  create(): void {
    this.#sql.all(
      "CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    );
    this.#sql.all(
      "CREATE TABLE IF NOT EXISTS jobs (name TEXT PRIMARY KEY, attempts INTEGER NOT NULL, not_before INTEGER NOT NULL) WITHOUT ROWID",
    );
  }

  exists(): boolean {
    return this.#sql.all("SELECT 1 FROM sqlite_master WHERE name = 'marks'").length > 0;
  }

  get<Value>(name: string): Value | undefined {
    const [row] = this.#sql.all<{ value: string }>("SELECT value FROM marks WHERE name = ?", name);
    return row && JSON.parse(row.value);
  }

  set(name: string, value: unknown): void {
    this.#sql.all("INSERT OR REPLACE INTO marks VALUES (?, ?)", name, JSON.stringify(value));
  }

  /** Every mark whose name starts so. */
  all<Value>(prefix: string): [string, Value][] {
    return this.#sql
      .all<{ name: string; value: string }>("SELECT name, value FROM marks WHERE name GLOB ?", `${prefix}*`)
      .map(({ name, value }) => [name, JSON.parse(value)]);
  }

  delete(name: string): void {
    this.#sql.all("DELETE FROM marks WHERE name = ?", name);
  }
}
