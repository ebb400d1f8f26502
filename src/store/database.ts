import { type Column, type SQL, sql } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import type { Env } from "../core/env.ts";

export type Database = DrizzleD1Database;

export function database(env: Env): Database {
  return drizzle(env.DB);
}

/** The last row of the page before. */
export interface Before {
  createdAt: number;
  id: string;
}

export function olderThan(
  table: { createdAt: Column | SQL; id: Column | SQL },
  before: Before | undefined,
): SQL | undefined {
  return before && sql`(${table.createdAt}, ${table.id}) < (${before.createdAt}, ${before.id})`;
}
