// What `caseboard doctor` runs in the Worker, which alone has the secrets and the bindings. It opens no case, runs no
// tool, and sends nothing to a customer.

import { caseById } from "../case/api.ts";
import type { Env } from "../core/env.ts";
import { BadSetting } from "../core/errors.ts";
import { MINUTE_MS } from "../core/limits.ts";
import { clip, messageOf } from "../core/text.ts";
import { within } from "../core/within.ts";
import type { Agent } from "../define/agent.ts";
import { checkedServers } from "../define/mcp.ts";
import type { Runtime } from "../define/runtime.ts";
import type { ToolEnv } from "../define/tool.ts";
import { ModelFailure } from "../model/failure.ts";
import { database } from "../store/database.ts";
import { FAILING_SEARCH, forgetFailing } from "../store/usage.ts";
import { type Health, healthOf } from "./health.ts";
import { CASE_ID, modelProbes, type Probe } from "./model-probes.ts";

const PROBE_MS = MINUTE_MS;
const FORGETTING_MS = 5_000;
const MAX_DETAIL_CHARS = 400;

export interface Diagnosis extends Health {
  passed: string[];
}

export async function diagnose(runtime: Runtime, env: Env): Promise<Diagnosis> {
  const agent = runtime.agent();
  const inTime = <Result>(work: (signal: AbortSignal) => Promise<Result>, ms: number): Promise<Result> =>
    within(runtime.clock, ms, new AbortController().signal, work);
  const probes = [...bindingProbes(env), ...(await projectProbes(agent, env)), ...modelProbes(runtime, env)];
  const tried = await Promise.all(
    probes.map(async (probe) => {
      const found = await inTime(probe.run, PROBE_MS).then(
        (mistakes) => (mistakes ?? []).map((advice) => ({ advice, said: "" })),
        (error: unknown) => [explain(probe, error)],
      );
      return { ...probe, found };
    }),
  );
  const passed = tried.filter(({ found }) => found.length === 0);
  // `/health` remembers a failure for a while, and would report the one that was just mended.
  const mended = passed.flatMap(({ proves }) => proves ?? []);
  await inTime(() => forgetFailing(database(env), mended), FORGETTING_MS).catch(() => {});
  const health = await healthOf(runtime, env);

  // One refused key fails every request, and is reported once.
  const failures = tried.flatMap(({ found, ...probe }) => found.map((each) => ({ ...probe, ...each })));
  const diagnosis = { passed: passed.map(({ name }) => name), ...health };
  for (const [advice, alike] of Map.groupBy(failures, ({ advice }) => advice)) {
    const line = `${alike.map(({ name }) => name).join("; ")}: ${advice} ${alike[0]?.said}`.trim();
    diagnosis[alike.every(({ isOptional }) => isOptional) ? "warnings" : "problems"].push(line);
  }
  return diagnosis;
}

function explain({ advice }: Probe, error: unknown): { advice: string; said: string } {
  const said = clip(messageOf(error), MAX_DETAIL_CHARS);
  if (error instanceof BadSetting) return { advice: "Mend this setting first.", said: `(${said})` };
  if (!(error instanceof ModelFailure) || error.isInvalid) return { advice, said: `(${said})` };
  return {
    advice: error.kind === "passing" ? `${error.why} This may pass, so try again in a minute.` : error.why,
    said: said === error.why ? "" : `(${said})`,
  };
}

/** A binding that is missing is among the problems of `/health`. */
function bindingProbes(env: Env): Probe[] {
  const cases: Probe = {
    name: "The cases' storage",
    advice: "Check that CASES is bound to the class SupportCase, and that new_sqlite_classes lists it.",
    run: async () => void (await caseById(env, CASE_ID).exists()),
  };
  const blobs: Probe = {
    name: "R2",
    advice: "Turn R2 on in the account, and check the bucket that BLOBS names.",
    async run() {
      const key = `${CASE_ID}/${crypto.randomUUID()}`;
      await env.BLOBS.put(key, "");
      await env.BLOBS.delete(key);
    },
  };
  const assets: Probe = {
    name: "The console",
    advice: "Bind node_modules/caseboard/dist/assets as ASSETS, under [assets] in the wrangler config.",
    isOptional: true,
    async run() {
      if (!(await env.ASSETS?.fetch("https://assets.invalid/console/"))?.ok)
        throw new Error("It is not served.");
    },
  };
  return [...(env.CASES ? [cases] : []), ...(env.BLOBS ? [blobs] : []), assets];
}

/** So is a list of channels or servers that cannot be made. */
async function projectProbes({ channels, mcp, knowledge }: Agent, given: Env): Promise<Probe[]> {
  const env = given as ToolEnv;
  const outlets = await Promise.try(() => channels?.(env) ?? []).catch(() => []);
  const servers = await Promise.try(() => checkedServers(mcp?.(env) ?? [])).catch(() => []);
  const search = knowledge?.search;
  const searching: Probe = {
    name: "The help centre's own search",
    advice: "Mend knowledge.search, or the service that it calls.",
    proves: FAILING_SEARCH,
    run: async (signal) =>
      void (await search?.("help", {
        env,
        caseId: CASE_ID,
        customerId: undefined,
        metadata: {},
        signal,
        isPrefetch: false,
      })),
  };
  return [
    ...outlets
      .filter(({ diagnose }) => diagnose)
      .map(
        (channel): Probe => ({
          name: `The channel ${channel.name}`,
          advice: "Check its url and its credentials.",
          run: async (signal) => channel.diagnose?.({ signal }),
        }),
      ),
    ...servers.map(
      (server): Probe => ({
        name: `The MCP server ${server.name}`,
        advice: "It did not list its tools. Check its url and its headers.",
        run: async (signal) =>
          void (await (await import("../tools/mcp/session.ts")).listTools(server, signal)),
      }),
    ),
    ...(search ? [searching] : []),
  ];
}
