import { ToolError } from "../../core/errors.ts";
import { within } from "../../core/within.ts";
import type { Call } from "../../log/state.ts";
import type { BuiltIn, BuiltInAnswer, Workbench } from "../../tools/built-in/built-in.ts";
import { shownIn } from "../../window/articles.ts";
import type { Engine } from "../engine.ts";
import { attachmentFor } from "../messages/attachments.ts";
import { toolboxOf } from "../turn/setup.ts";
import { withdraw } from "../writes/decisions.ts";
import { contextFor, failure } from "./invoke.ts";
import { archiveOf, attachmentOf, pageTokens, present, roomTokens, sourceOf } from "./results.ts";

const PROJECT_MS = 30_000;

/** Unless it says otherwise, a caller has the case's own window, and cannot start a subagent. */
type Caller = Partial<Pick<Workbench, "runSubagent" | "shown">>;

/** Runs a built-in tool, for the agent, a subagent or a prefetch. */
export async function runBuiltIn(
  engine: Engine,
  call: Call,
  tool: BuiltIn,
  signal: AbortSignal,
  caller?: Caller,
): Promise<BuiltInAnswer> {
  const { traits, timeoutMs } = tool;
  try {
    const input = await tool.parse(call.input);
    const run = async (own: AbortSignal): Promise<BuiltInAnswer> =>
      tool.run(input, await workbenchFor(engine, call, tool, own, caller));
    const answer = await (traits.isSeenThrough
      ? run(signal)
      : within(engine.platform.clock, timeoutMs, signal, run));
    return { ...answer, ...traits.result };
  } catch (error) {
    return { ...failure(engine, call, error), ...traits.result };
  }
}

function noSubagents(): never {
  throw new ToolError("Only the agent itself can start a subagent.");
}

export async function workbenchFor(
  engine: Engine,
  call: Call,
  tool: BuiltIn,
  signal: AbortSignal,
  caller?: Caller,
): Promise<Workbench> {
  const { platform, journal } = engine;
  const { env, db, sql, clock } = platform;
  return {
    toolbox: await toolboxOf(engine),
    runSubagent: noSubagents,
    shown: shownIn(journal.state),
    ...caller,
    call,
    signal,
    agent: platform.agent(),
    env,
    db,
    sql: {
      transaction: (work) => sql.transaction(work),
      all(query, ...values) {
        journal.erasureSignal.throwIfAborted();
        return sql.all(query, ...values);
      },
    },
    get state() {
      return journal.state;
    },
    now: clock.now(),
    clock,
    archive: archiveOf(engine),
    pageTokens: pageTokens(engine),
    roomTokens: roomTokens(engine),
    erasureSignal: journal.erasureSignal,
    sourceOf: (ref) => sourceOf(engine, ref),
    attachmentOf(ref) {
      const named = attachmentOf(engine, ref);
      if (named && "fromTool" in named) return named;
      return named && attachmentFor(engine, named.ref, "customer");
    },
    present: (value) => present(engine, call.ref, tool, value),
    withdraw: (ref) => withdraw(engine, ref),
    async callProject(work) {
      await engine.budget.admit();
      return within(clock, PROJECT_MS, signal, (own) => {
        const { identify: _, ...context } = contextFor(engine, call, own);
        return work(context);
      });
    },
    identify: (customerId) => contextFor(engine, call, signal).identify(customerId),
  };
}
