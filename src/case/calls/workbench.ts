import { ToolError } from "../../core/errors.ts";
import type { Fields } from "../../core/json.ts";
import { within } from "../../core/within.ts";
import type { Part } from "../../log/content.ts";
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

/** Runs a built-in tool, for the agent or for a subagent. `shown` is what the caller has in its window. */
export async function runBuiltIn(
  engine: Engine,
  call: Call,
  tool: BuiltIn,
  signal: AbortSignal,
  runSubagent: Workbench["runSubagent"],
  shown: Part[] = shownIn(engine.journal.state),
): Promise<BuiltInAnswer> {
  const { traits, timeoutMs } = tool;
  try {
    const input = await tool.parse(call.input);
    const toolbox = await toolboxOf(engine);
    const run = (own: AbortSignal): Promise<BuiltInAnswer> =>
      tool.run(input, workbenchFor(engine, tool, { call, toolbox, runSubagent, shown, signal: own }));
    const answer = await (traits.isSeenThrough
      ? run(signal)
      : within(engine.platform.clock, timeoutMs, signal, run));
    return { ...answer, ...traits.result };
  } catch (error) {
    return { ...failure(engine, call, error), ...traits.result };
  }
}

/** The input with which a built-in tool is worth calling for these words, before the model is asked. */
export async function foreseenInput(
  engine: Engine,
  call: Call,
  tool: BuiltIn,
  text: string,
  signal: AbortSignal,
): Promise<Fields | undefined> {
  const given = { call, toolbox: await toolboxOf(engine), runSubagent: noSubagents, signal };
  return tool.traits.foresee?.(
    text,
    workbenchFor(engine, tool, { ...given, shown: shownIn(engine.journal.state) }),
  );
}

export function noSubagents(): never {
  throw new ToolError("Only the agent itself can start a subagent.");
}

function workbenchFor(
  engine: Engine,
  tool: BuiltIn,
  given: Pick<Workbench, "call" | "toolbox" | "runSubagent" | "shown" | "signal">,
): Workbench {
  const { platform, journal } = engine;
  const { env, db, sql, clock } = platform;
  return {
    ...given,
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
    present: (value) => present(engine, given.call.ref, tool, value),
    withdraw: (ref) => withdraw(engine, ref),
    async callProject(work) {
      await engine.budget.admit();
      return within(clock, PROJECT_MS, given.signal, (own) => {
        const { identify: _, ...context } = contextFor(engine, given.call, own);
        return work(context);
      });
    },
    identify: (customerId) => contextFor(engine, given.call, given.signal).identify(customerId),
  };
}
