import { and, getTableColumns, isNull } from "drizzle-orm";
import { Webhook } from "standardwebhooks";
import type { Env } from "../core/env.ts";
import { BadSetting, describeBadSetting } from "../core/errors.ts";
import type { Agent } from "../define/agent.ts";
import { STANDARD_CHANNEL } from "../define/channel.ts";
import { checkedServers } from "../define/mcp.ts";
import type { ToolEnv } from "../define/tool.ts";
import { database } from "../store/database.ts";
import * as schema from "../store/schema.ts";
import { roomProblems } from "./rule-room.ts";

const BINDINGS = ["CASES", "DB", "BLOBS", "SUBAGENT"] as const;
const SECRETS = ["CASEBOARD_KEY", "ANTHROPIC_API_KEY"] as const;
const ADDRESSES = ["ANTHROPIC_BASE_URL", "WEBHOOK_URL"] as const;

function problemIn(check: () => unknown, describe: (error: unknown) => string): string[] {
  try {
    check();
    return [];
  } catch (error) {
    return [describe(error)];
  }
}

function checkChannels(agent: Agent, env: ToolEnv): void {
  const names = [STANDARD_CHANNEL, ...(agent.channels?.(env) ?? []).map(({ name }) => name)];
  const taken = names.find((name, index) => names.indexOf(name) < index);
  if (taken) throw new BadSetting(`Agent definition: channels: Another channel is called ${taken}.`);
}

/** What keeps this deployment from working, by name and never by value. */
export async function problemsOf(agent: Agent, env: Env): Promise<string[]> {
  const problems = [
    ...BINDINGS.filter((name) => !env[name]).map((name) => `The binding ${name} is missing.`),
    ...SECRETS.filter((name) => !env[name]).map((name) => `The secret ${name} is not set.`),
    ...ADDRESSES.filter((name) => env[name] && !/^https?:$/.test(URL.parse(env[name])?.protocol ?? "")).map(
      (name) => `${name} is not an http or https URL.`,
    ),
    ...problemIn(
      () => env.WEBHOOK_SECRET && new Webhook(env.WEBHOOK_SECRET),
      () => "WEBHOOK_SECRET is not base64.",
    ),
    // These two depend on the environment, so they cannot be checked when the Worker starts.
    ...problemIn(
      () => checkedServers(agent.mcp?.(env as ToolEnv) ?? []),
      (error) => describeBadSetting("mcp", error),
    ),
    ...problemIn(
      () => checkChannels(agent, env as ToolEnv),
      (error) => describeBadSetting("channels", error),
    ),
  ];
  if (env.WEBHOOK_URL && !env.WEBHOOK_SECRET) problems.push("WEBHOOK_URL is set, and WEBHOOK_SECRET is not.");
  if (!env.DB) return problems;
  // Naming every column finds a migration that was missed. It takes a WHERE, in which they are qualified:
  // SQLite reads a bare "column" that does not exist as a string.
  const reads = Object.values(schema).map((table) =>
    database(env.DB)
      .select()
      .from(table)
      .where(and(...Object.values(getTableColumns(table)).map(isNull)))
      .limit(0),
  );
  const readable = await Promise.all(reads).then(Boolean, () => false);
  return readable
    ? [...problems, ...(await roomProblems(database(env.DB), agent, Date.now()))]
    : [...problems, "D1 is down or lacks a migration: run wrangler d1 migrations apply DB."];
}
