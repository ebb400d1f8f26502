import type { Env } from "../core/env.ts";
import type { Sql } from "../core/ports.ts";
import type { Runtime } from "../define/runtime.ts";
import type { Connection, Model } from "../model/client.ts";
import type { Database } from "../store/database.ts";
import type { Assignment, CaseLine, Report } from "../subagent/assignment.ts";
import type { Signal } from "./api.ts";

/** All that a case touches outside its own memory. The Durable Object supplies one, and the fault simulation another. */
export interface World extends Runtime {
  env: Env;
  sql: Sql;
  db: Database;
  model: Model;
  /** Resolves once everything written to `sql` would survive a crash. */
  sync(): Promise<void>;
  alarm: {
    get(): Promise<number | null>;
    /** Called with no await after a commit, so the two are stored together. */
    set(at: number | undefined): void;
  };
  investigate(assignment: Assignment, line: CaseLine): Promise<Report>;
  broadcast(signal: Signal): void;
  random(): number;
}

export function connectionOf(env: Env): Connection {
  return { apiKey: env.ANTHROPIC_API_KEY, baseUrl: env.ANTHROPIC_BASE_URL };
}
