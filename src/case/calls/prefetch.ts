// Reads that are made for a customer's message before the model is asked. They stand in the window as calls that the
// model had made, so it saves a round, and pointers, clearing and recall treat them like any other.

import { asStored, canonical, isFields } from "../../core/json.ts";
import { prefetchRef } from "../../core/prefetch-ref.ts";
import { report, traceOf } from "../../core/report.ts";
import { clip } from "../../core/text.ts";
import { within } from "../../core/within.ts";
import type { PrefetchHook } from "../../define/hooks.ts";
import { isToolError, type Tool, type ToolEnv, ToolError } from "../../define/tool.ts";
import { textOf } from "../../log/content.ts";
import type { Answer, CaseEvent } from "../../log/events.ts";
import { type Call, isSameCall } from "../../log/state.ts";
import type { BuiltIn } from "../../tools/built-in/built-in.ts";
import { builtInsOf } from "../../tools/built-in/index.ts";
import { apiEditsWindow } from "../../window/native.ts";
import { estimateTokens } from "../../window/tokens.ts";
import type { Engine } from "../engine.ts";
import { factsOf } from "../facts.ts";
import { toolboxOf } from "../turn/setup.ts";
import { answerWith, labelOf } from "./answers.ts";
import { refusal } from "./invoke.ts";
import { runRead } from "./reads.ts";
import { roomTokens } from "./results.ts";
import { runBuiltIn, workbenchFor } from "./workbench.ts";

/** The customer waits for these reads, and the model can make any that they miss. */
const PREFETCH_MS = 3_000;
const MAX_READS = 12;

export interface Fetched {
  call: Call;
  answer: Answer;
}

/** Makes the reads for the customer's unread messages. Nothing is logged yet, so a crash makes them again. */
export async function prefetch(engine: Engine, signal: AbortSignal): Promise<Fetched[]> {
  const { platform, journal } = engine;
  const { inbox, caseId } = journal.state;
  const messages = inbox
    .filter((item) => item.kind === "message")
    .filter(({ author }) => author === "customer");
  const agent = platform.agent();
  const tool = builtInsOf(agent).find(({ traits }) => traits.foresee);
  if (messages.length === 0 || !(tool || agent.prefetch)) return [];
  const text = messages.map((message) => message.text).join("\n\n");
  const fetched: Fetched[] = [];
  // A ToolError is a read that was refused or failed, which is in the log.
  const failed = (error: unknown): void => {
    if (!signal.aborted && !isToolError(error))
      report("warn", "prefetch.failed", { caseId, ...traceOf(error) });
  };
  await within(platform.clock, PREFETCH_MS, signal, (own) =>
    Promise.all([
      tool && foreseenRead(engine, tool, text, fetched, own).catch(failed),
      agent.prefetch && projectsReads(engine, agent.prefetch, text, fetched, own).catch(failed),
    ]),
  ).catch(failed);
  return fetched.toSorted((a, b) => a.call.ref.localeCompare(b.call.ref, "en", { numeric: true }));
}

async function foreseenRead(
  engine: Engine,
  tool: BuiltIn,
  text: string,
  fetched: Fetched[],
  signal: AbortSignal,
): Promise<void> {
  const blank = { ref: prefetchRef(engine.journal.state.counts.messages, 0), tool: tool.name, input: {} };
  const input = await tool.traits.foresee?.(text, await workbenchFor(engine, blank, tool, signal));
  const call = input && { ...blank, input };
  if (call) fetched.push({ call, answer: await runBuiltIn(engine, call, tool, signal) });
}

/** Runs the project's hook, and waits for every read that it started. */
async function projectsReads(
  engine: Engine,
  hook: PrefetchHook,
  text: string,
  fetched: Fetched[],
  signal: AbortSignal,
): Promise<void> {
  const { state } = engine.journal;
  const { tools } = await toolboxOf(engine);
  const reads: { call: Call; value: Promise<unknown> }[] = [];

  async function run(call: Call, tool: Tool): Promise<unknown> {
    let returned: unknown;
    const ended = await runRead(engine, call, tool, signal, (value) => {
      returned = value;
    });
    const answer = "outcome" in ended ? ended : refusal("it needs approval, which prefetch cannot ask for.");
    fetched.push({ call, answer });
    if (answer.outcome !== "done") throw new ToolError(textOf(answer.content));
    return returned;
  }

  function start(name: string, input: unknown): Promise<unknown> {
    const tool = tools.find((each) => each.name === name && each.effect === "read");
    if (!tool || !isFields(input))
      throw new TypeError(`prefetch needs a read tool and its input, and got ${clip(name, 100)}.`);
    const call = {
      ref: prefetchRef(state.counts.messages, reads.length + 1),
      tool: name,
      input: asStored(input),
    };
    const earlier = reads.find((made) => isSameCall(made.call, call));
    if (earlier) return earlier.value;
    if (reads.length >= MAX_READS)
      throw new RangeError(`prefetch may make ${MAX_READS} reads for one message.`);
    const value = run(call, tool);
    reads.push({ call, value });
    return value;
  }

  function read<Result>(name: string, input: unknown): Promise<Result> {
    const value = Promise.try(start, name, input) as Promise<Result>;
    // The hook need not wait for a read, so one that fails unheeded is no fault.
    value.catch(() => {});
    return value;
  }

  try {
    const isFirst = state.counts.steps === 0;
    await hook({ ...factsOf(state), text, isFirst, env: engine.platform.env as ToolEnv, signal, read });
  } finally {
    await Promise.allSettled(reads.map(({ value }) => value));
  }
}

/** Every read is logged. The model is shown those that succeeded, tell it something new, and fit. */
export function prefetchEvents(engine: Engine, fetched: Fetched[]): CaseEvent[] {
  if (fetched.length === 0) return [];
  let leftTokens = roomTokens(engine) / 2;
  const logged = fetched.map(({ call, answer }): Fetched => {
    if (answer.outcome !== "done") return { call, answer };
    if (isInWindow(engine, call, answer)) return { call, answer: { ...answer, isCopy: true } };
    leftTokens -= estimateTokens(textOf(answer.content));
    return { call: leftTokens < 0 ? call : { ...call, toolUseId: `prefetch_${call.ref}` }, answer };
  });
  return [
    { type: "calls.prefetched", calls: logged.map(({ call }) => call) },
    ...logged.flatMap(({ call, answer }) => answerWith(call, answer)),
  ];
}

/** Whether the newest result of the same call that the model can see says the same. */
function isInWindow({ platform, journal }: Engine, call: Call, { content, blob }: Answer): boolean {
  // The API clears results without saying which.
  if (apiEditsWindow(platform.agent().window)) return false;
  const label = labelOf(call);
  const shown = journal.state.window
    .filter((entry) => entry.kind === "result")
    .findLast((entry) => entry.label === label);
  if (!shown || canonical(shown.parts).replaceAll(shown.ref, call.ref) !== canonical(content)) return false;
  if (!blob) return true;
  // Two pointers can look alike, and differ in a row that neither shows.
  const earlier = journal.log.find(shown.ref);
  return earlier?.type === "tool.answered" && blob.etag !== undefined && earlier.blob?.etag === blob.etag;
}
