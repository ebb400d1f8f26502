import { and, getTableColumns, isNull } from "drizzle-orm";
import { Webhook } from "standardwebhooks";
import type { Env } from "../core/env.ts";
import { BadSetting, describeBadSetting } from "../core/errors.ts";
import { dayOf } from "../core/limits.ts";
import { placementOf } from "../core/placement.ts";
import { messageOf } from "../core/text.ts";
import { within } from "../core/within.ts";
import type { Agent } from "../define/agent.ts";
import { STANDARD_CHANNEL } from "../define/channel.ts";
import { checkedServers } from "../define/mcp.ts";
import type { Runtime } from "../define/runtime.ts";
import type { ToolEnv } from "../define/tool.ts";
import { libraryOf } from "../knowledge/remote.ts";
import { factsAbout, isListed } from "../model/catalogue.ts";
import { connectionOf } from "../model/connection.ts";
import { database } from "../store/database.ts";
import * as schema from "../store/schema.ts";
import { ANONYMOUS, FAILING_SEARCH, modelsFailingAt, spentOn } from "../store/usage.ts";
import { whyBehind } from "./repair.ts";
import { roomProblems } from "./rule-room.ts";

const ANSWER_MS = 5_000;
const BINDINGS = ["CASES", "DB", "BLOBS", "SUBAGENT"] as const;
const ADDRESSES = ["ANTHROPIC_BASE_URL", "WEBHOOK_URL"] as const;
const D1_IS_DOWN = "D1 is down or lacks a migration: run wrangler d1 migrations apply DB --remote.";
const KEEPER_IS_DOWN =
  "D1's second copy does not answer. Replies go on, but writes, notes, rules and mail cannot be stored. After an upgrade it may still be filling. Otherwise, check the status of Durable Objects.";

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

export interface Health {
  /** What keeps the deployment from working. */
  problems: string[];
  /** What it works around, and someone should know of. */
  warnings: string[];
}

export async function healthOf({ agent: current, clock }: Runtime, env: Env): Promise<Health> {
  const agent = current();
  const inTime = <Answer>(ask: () => Promise<Answer>): Promise<Answer> =>
    within(clock, ANSWER_MS, new AbortController().signal, ask);
  const isDown = (ask: () => Promise<unknown>): Promise<boolean> =>
    inTime(ask).then(
      () => false,
      () => true,
    );
  const [inD1, behind, isLibraryDown, isR2Down, spent, failing] = await Promise.all([
    env.DB ? inTime(() => problemsInD1(agent, env)).catch(() => [D1_IS_DOWN]) : [],
    inTime(() => whyBehind(env)).catch(() => KEEPER_IS_DOWN),
    agent.knowledge && env.CASES && isDown(() => libraryOf(env).list({ limit: 1 })),
    env.BLOBS && isDown(() => env.BLOBS.head("health")),
    inTime(() => limitsSpent(agent, env, clock.now())).catch(() => []),
    // If D1 cannot be read, that is among the problems.
    inTime(() => modelsFailingAt(database(env), clock.now())).catch(() => []),
  ]);
  const problems = [...problemsOf(agent, env), ...inD1];
  // A missing binding, or D1 being down, stops the keeper too.
  if (behind && (behind !== KEEPER_IS_DOWN || problems.length === 0)) problems.push(behind);
  const answering = [...new Set([agent.model, agent.fallbackModel ?? agent.model])];
  const failures = failing
    .filter(({ model }) => answering.includes(model))
    .map(({ model, why }) => `The model ${model} is failing. ${why}`);
  const helper = failing.find(({ model }) => model === agent.helperModel && !answering.includes(model));
  const warnings = guessesIn(agent);
  problems.push(...spent);
  if (isLibraryDown)
    problems.push(
      "The help centre is down, so the agent answers without it. Check the status of Durable Objects.",
    );
  if (failing.some(({ model }) => model === FAILING_SEARCH))
    problems.push(
      "The help centre is down, because the agent's knowledge.search fails. `caseboard doctor` says why.",
    );
  if (isR2Down)
    warnings.push("R2 is down, so cases go on without their files and large results. Check its status.");
  if (helper)
    warnings.push(
      `The helper model ${helper.model} is failing, so the main model checks replies. ${helper.why}`,
    );
  (failures.length === answering.length ? problems : warnings).push(...failures);
  return { problems, warnings };
}

/** The daily limits that many customers share. One customer's own limit is no fault of the desk's. */
async function limitsSpent({ limits }: Agent, env: Env, now: number): Promise<string[]> {
  const { payer, everyone } = await spentOn(database(env), dayOf(now), ANONYMOUS);
  const spent = (limit: string, whose: string): string[] => [
    `Today's limits.${limit} is spent, so ${whose} go to people until midnight UTC. Raise it if the use is real.`,
  ];
  if (everyone >= (limits.dollarsPerDay ?? Number.POSITIVE_INFINITY))
    return spent("dollarsPerDay", "all cases");
  return payer >= limits.dollarsPerAnonymousDay
    ? spent("dollarsPerAnonymousDay", "cases with no known customer")
    : [];
}

/** Where Caseboard has to guess at a model, or leaves out a setting that the model does not take. */
function guessesIn({ model, fallbackModel = model, helperModel, models, effort }: Agent): string[] {
  const isKnown = (name: string): boolean =>
    Boolean(models[name]?.prices) || isListed(models[name]?.like ?? name);
  const unknown = [...new Set([model, fallbackModel, helperModel])].filter((name) => !isKnown(name));
  return [
    ...unknown.map(
      (name) =>
        `The model ${name} is not listed, so it is billed at the highest prices and runs without newer features. Describe it in the agent's models.`,
    ),
    ...(effort && !factsAbout(model, models).adaptiveThinking
      ? [`effort is not sent, because ${model} is not known to take it.`]
      : []),
  ];
}

/** It names each setting that is wrong, and never gives its value. */
export function problemsOf(agent: Agent, env: Env): string[] {
  const secrets = ["CASEBOARD_KEY", ...(agent.modelClient ? [] : (["ANTHROPIC_API_KEY"] as const))] as const;
  const problems = [
    ...BINDINGS.filter((name) => !env[name]).map(
      (name) => `The binding ${name} is missing. Add it to the wrangler config.`,
    ),
    ...secrets
      .filter((name) => !env[name])
      .map((name) => `The secret ${name} is not set. Run wrangler secret put ${name}.`),
    ...ADDRESSES.filter((name) => env[name] && !/^https?:$/.test(URL.parse(env[name])?.protocol ?? "")).map(
      (name) => `${name} is not an http or https URL.`,
    ),
    ...problemIn(
      () => env.WEBHOOK_SECRET && new Webhook(env.WEBHOOK_SECRET),
      () => "WEBHOOK_SECRET is not base64. Make one with openssl rand -base64 32.",
    ),
    ...problemIn(() => placementOf(env), messageOf),
    // These depend on the environment, so they cannot be checked when the Worker starts.
    ...problemIn(
      () => connectionOf(agent, env),
      (error) => describeBadSetting("modelClient or modelHeaders", error),
    ),
    ...problemIn(
      () => checkedServers(agent.mcp?.(env as ToolEnv) ?? []),
      (error) => describeBadSetting("mcp", error),
    ),
    ...problemIn(
      () => checkChannels(agent, env as ToolEnv),
      (error) => describeBadSetting("channels", error),
    ),
  ];
  if (env.WEBHOOK_URL && !env.WEBHOOK_SECRET)
    problems.push("WEBHOOK_URL is set, and WEBHOOK_SECRET is not. Set both, or neither.");
  return problems;
}

async function problemsInD1(agent: Agent, env: Env): Promise<string[]> {
  // Naming every column finds a migration that was missed. It takes a WHERE, in which they are qualified:
  // SQLite reads a bare "column" that does not exist as a string.
  const reads = Object.values(schema).map((table) =>
    database(env)
      .select()
      .from(table)
      .where(and(...Object.values(getTableColumns(table)).map(isNull)))
      .limit(0),
  );
  await Promise.all(reads);
  return roomProblems(database(env), agent, Date.now());
}
