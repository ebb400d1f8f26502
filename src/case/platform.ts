import type { Env } from "../core/env.ts";
import type { Sql } from "../core/ports.ts";
import type { Runtime } from "../define/runtime.ts";
import type { Tool, ToolContext } from "../define/tool.ts";
import type { Model } from "../model/client.ts";
import type { Database } from "../store/database.ts";
import type { Assignment, CaseLine, Report } from "../subagent/assignment.ts";
import type { Signal } from "./api.ts";

/** All that a case touches outside its own memory. The Durable Object supplies one, and the fault simulation another. */
export interface Platform extends Runtime {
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
  /** Every call to a project's tool goes through here, so that a replay can answer from a recording. */
  runTool: ToolRunner;
  investigate(assignment: Assignment, line: CaseLine): Promise<Report>;
  broadcast(signal: Signal): void;
  random(): number;
}

/** The functions of a tool that can reach the shop. */
export type ToolHook = "owner" | "guard" | "facts" | "run";
/** `parsed` is what the tool takes, and `input` is the same as the model gave it. */
export type ToolRunner = (
  tool: Tool,
  hook: ToolHook,
  parsed: unknown,
  context: ToolContext,
  input: unknown,
) => unknown;

export const runDirectly: ToolRunner = (tool, hook, parsed, context) =>
  // `owner` is asked only once there is a customer.
  tool[hook]?.(parsed, context as ToolContext & { customerId: string });
