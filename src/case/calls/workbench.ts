import { within } from "../../core/within.ts";
import type { Call } from "../../log/state.ts";
import type { BuiltIn, BuiltInAnswer, Workbench } from "../../tools/built-in/built-in.ts";
import type { Toolbox } from "../../tools/toolbox.ts";
import { attachmentFor } from "../conversation/attachments.ts";
import type { Engine } from "../engine.ts";
import { toolboxOf } from "../turn/setup.ts";
import { withdraw } from "../writes/decisions.ts";
import { failure } from "./invoke.ts";
import { archiveOf, attachmentOf, pageTokens, present, roomTokens, sourceOf } from "./results.ts";
/** Runs a built-in tool, for the agent or for a subagent. */
export async function runBuiltIn(
  engine: Engine,
  call: Call,
  tool: BuiltIn,
  signal: AbortSignal,
  runSubagent: Workbench["runSubagent"],
): Promise<BuiltInAnswer> {
  const { traits, timeoutMs } = tool;
  try {
    const input = await tool.parse(call.input);
    const workbench = workbenchFor(engine, call, tool, await toolboxOf(engine), runSubagent);
    const run = (): Promise<BuiltInAnswer> => tool.run(input, workbench);
    const answer = await (traits.isSeenThrough
      ? run()
      : within(engine.platform.clock, timeoutMs, signal, run));
    return { ...answer, ...traits.result };
  } catch (error) {
    return { ...failure(engine, call, error), ...traits.result };
  }
}

function workbenchFor(
  engine: Engine,
  call: Call,
  tool: BuiltIn,
  toolbox: Toolbox,
  runSubagent: Workbench["runSubagent"],
): Workbench {
  const { platform, journal } = engine;
  const { env, db, sql } = platform;
  return {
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
    now: platform.clock.now(),
    call,
    toolbox,
    archive: archiveOf(engine),
    pageTokens: pageTokens(engine),
    roomTokens: roomTokens(engine),
    erasureSignal: journal.erasureSignal,
    sourceOf: (ref) => sourceOf(engine, ref),
    attachmentOf(ref) {
      const named = attachmentOf(engine, ref);
      return named && attachmentFor(engine, named.ref, "customer");
    },
    present: (value) => present(engine, call.ref, tool, value),
    withdraw: (ref) => withdraw(engine, ref),
    runSubagent,
  };
}
