// How a rehearsal differs from a real case: its tools are directed from outside, and nothing leaves it.

import type { Env } from "../core/env.ts";
import { Rejection, ToolError } from "../core/errors.ts";
import { MINUTE_MS } from "../core/limits.ts";
import type { Sql } from "../core/ports.ts";
import { isPrefetched } from "../core/prefetch-ref.ts";
import type { Cue, Direction } from "../core/rehearsal.ts";
import { behindMsOf, isRehearsal, isTrial } from "../core/rehearsal.ts";
import type { Agent } from "../define/agent.ts";
import type { ArticleHit } from "../define/knowledge.ts";
import type { Runtime } from "../define/runtime.ts";
import type { ToolContext, Whose } from "../define/tool.ts";
import type { LibraryEnv } from "../knowledge/remote.ts";
import type { Logged } from "../log/events.ts";
import { apply } from "../log/fold.ts";
import type { ClaimChange } from "../log/state.ts";
import { BLANK } from "../log/state.ts";
import { changeClaims } from "../store/claims.ts";
import { Marks } from "../store/marks.ts";
import type { Unsaved } from "./api.ts";
import type { Engine } from "./engine.ts";
import type { ToolRunner } from "./platform.ts";
import { runDirectly } from "./platform.ts";

export interface Surroundings extends Runtime {
  env: Env & LibraryEnv;
  runTool: ToolRunner;
}

/** No deployment has `behindMs`. Northwind adds it to the bindings of its made-up cases, so that they happen days ago. */
type Bindings = Env & { behindMs?(): number };

export function surroundingsOf(runtime: Runtime, env: Bindings, caseId: string, sql: Sql): Surroundings {
  const behindMs = isRehearsal(caseId) ? () => behindMsOf(caseId) : env.behindMs;
  const clock = { ...runtime.clock, now: () => runtime.clock.now() - (behindMs?.() ?? 0) };
  if (!isRehearsal(caseId)) return { ...runtime, clock, env, runTool: runDirectly };
  const agent = rehearsed(runtime.agent(), env, caseId);
  return {
    agent: () => agent,
    clock,
    env: {
      ...env,
      WEBHOOK_URL: undefined,
      unsavedArticle: () => new Marks(sql).get<Unsaved>("unsaved")?.article,
    },
    runTool: (tool, hook, parsed, context, input) =>
      direct(
        env,
        {
          caseId,
          tool: tool.name,
          effect: tool.effect,
          hook,
          input,
          isPrefetch: isPrefetched(context.idempotencyKey),
        },
        () => runDirectly(tool, hook, parsed, context, input),
        context,
      ),
  };
}

function rehearsed(agent: Agent, env: Env, caseId: string): Agent {
  const { context, knowledge, verify } = agent;
  const ownSearch = knowledge?.search;
  const cue = { caseId, tool: "context", effect: "read", hook: "context" } as const;
  const searching = { caseId, tool: "search_articles", effect: "read", hook: "search" } as const;
  const finding = { caseId, tool: "send_code", effect: "read", hook: "find" } as const;
  return {
    ...agent,
    channels: undefined,
    delayMessage: false,
    model: env.CASEBOARD_REHEARSAL_MODEL ?? agent.model,
    effort: (env.CASEBOARD_REHEARSAL_EFFORT as Agent["effort"]) ?? agent.effort,
    // A verdict has to be about that one model.
    fallbackModel: undefined,
    // Many rehearsals share a customer and a day, and somebody is waiting for each at a terminal.
    limits: {
      ...agent.limits,
      dollarsPerCustomerDay: Number.POSITIVE_INFINITY,
      dollarsPerAnonymousDay: Number.POSITIVE_INFINITY,
      dollarsPerDay: isTrial(caseId) ? agent.limits.dollarsPerDay : undefined,
      outageMs: MINUTE_MS,
    },
    context: context && ((given) => direct(env, { ...cue, input: given.customerId }, () => context(given))),
    verify: verify && {
      find: (address, given) =>
        direct(env, { ...finding, input: { address } }, () => verify.find(address, given)) as Whose,
      // The command works the code out for itself, so nothing is sent.
      send() {},
    },
    knowledge: ownSearch
      ? {
          search: (search, given) =>
            direct(env, { ...searching, input: { search }, isPrefetch: given.isPrefetch }, () =>
              ownSearch(search, given),
            ) as Promise<ArticleHit[]>,
        }
      : knowledge,
  };
}

async function direct(env: Env, cue: Cue, run: () => unknown, context?: ToolContext): Promise<unknown> {
  if (isTrial(cue.caseId) && cue.effect === "read") return run();
  if (!env.CASEBOARD_REHEARSAL_URL || isTrial(cue.caseId))
    throw new ToolError("This case is a rehearsal that has ended, so no tool runs in it.");
  const response = await fetch(env.CASEBOARD_REHEARSAL_URL, { method: "POST", body: JSON.stringify(cue) });
  if (!response.ok) throw new Error(`The rehearsal's command answered ${response.status}.`);
  const direction = await response.json<Direction>();
  if ("run" in direction) return run();
  if ("error" in direction)
    throw direction.isCertain ? new ToolError(direction.error) : new Error(direction.error);
  if (direction.identify !== undefined) await context?.identify(direction.identify);
  if (!direction.files?.length) return direction.value;
  const files = new Map(direction.files.map(([standIn, base64]) => [standIn, Uint8Array.fromBase64(base64)]));
  return JSON.parse(JSON.stringify(direction.value), (_, item) => files.get(item) ?? item);
}

/** Starts a rehearsal from these events. Events from a recording keep their `seq` and their time. */
export async function restore(
  { platform, journal }: Engine,
  caseId: string,
  events: Logged[],
): Promise<void> {
  if (!isRehearsal(caseId) || journal.state.seq > 0)
    throw new Rejection(409, "Only a new rehearsal can be restored.");
  // D1 has none of the recording's claims. Each write takes its claim again, and the claims job does the rest.
  const taken: ClaimChange[] = [];
  let state = BLANK;
  for (const event of events) {
    const call = event.type === "write.started" && state.calls.find(({ ref }) => ref === event.ref);
    if (call && event.businessKey) {
      const write = {
        ...event.businessKey,
        tool: call.tool,
        values: { input: call.input, facts: event.facts },
      };
      taken.push({ ref: call.ref, state: "running", seq: event.seq, at: event.at, write });
    }
    state = apply(state, event);
  }
  await changeClaims(platform.db, state, taken);
  journal.commit(
    events.map((event) => (event.type === "claims.shared" ? { ...event, throughSeq: 0 } : event)),
  );
}
