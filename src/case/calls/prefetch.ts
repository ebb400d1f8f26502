// Reads that are made for a customer's message before the model is asked. They stand in the window as calls that the
// model had made, so it saves a round, and pointers, clearing and recall treat them like any other.

import { canonical, isFields } from "../../core/json.ts";
import { prefetchRef } from "../../core/rehearsal.ts";
import { report, traceOf } from "../../core/report.ts";
import { clip } from "../../core/text.ts";
import { within } from "../../core/within.ts";
import { isToolError, type ToolEnv, ToolError } from "../../define/tool.ts";
import { textOf } from "../../log/content.ts";
import type { Answer, CaseEvent } from "../../log/events.ts";
import { type Call, isSameCall } from "../../log/state.ts";
import { apiEditsWindow } from "../../window/native.ts";
import { estimateTokens } from "../../window/tokens.ts";
import type { Engine } from "../engine.ts";
import { factsOf } from "../facts.ts";
import { toolboxOf } from "../turn/setup.ts";
import { answerWith, labelOf } from "./answers.ts";
import { refusal } from "./invoke.ts";
import { runRead } from "./reads.ts";
import { roomTokens } from "./results.ts";

/** The customer waits for these reads, and the model can make any that they miss. */
const PREFETCH_MS = 3_000;
const MAX_READS = 12;

export interface Fetched {
  call: Call;
  answer: Answer;
}

/** Runs the project's `prefetch` on the customer's unread messages. Nothing is logged yet, so a crash runs it again. */
export async function prefetch(engine: Engine, agentSignal: AbortSignal): Promise<Fetched[]> {
  const { platform, journal } = engine;
  const { state } = journal;
  const hook = platform.agent().prefetch;
  const messages = state.inbox
    .filter((item) => item.kind === "message")
    .filter(({ author }) => author === "customer");
  if (!hook || messages.length === 0) return [];
  const { tools } = await toolboxOf(engine);
  const reads: { call: Call; answer?: Answer; value: Promise<unknown> }[] = [];

  function read(name: string, input: unknown, signal: AbortSignal): Promise<unknown> {
    const tool = tools.find((each) => each.name === name && each.effect === "read");
    if (!tool || !isFields(input))
      throw new TypeError(`prefetch needs a read tool and its input, and got ${clip(name, 100)}.`);
    const call: Call = {
      ref: prefetchRef(state.counts.messages, reads.length + 1),
      tool: name,
      input: JSON.parse(JSON.stringify(input)),
    };
    const earlier = reads.find((made) => isSameCall(made.call, call));
    if (earlier) return earlier.value;
    if (reads.length >= MAX_READS)
      throw new RangeError(`prefetch may make ${MAX_READS} reads for one message.`);
    let returned: unknown;
    const made: (typeof reads)[number] = {
      call,
      value: runRead(engine, call, tool, signal, (value) => {
        returned = value;
      }).then((ended) => {
        made.answer =
          "outcome" in ended ? ended : refusal("it needs approval, which prefetch cannot ask for.");
        if (made.answer.outcome !== "done") throw new ToolError(textOf(made.answer.content));
        return returned;
      }),
    };
    reads.push(made);
    return made.value;
  }

  const failed = (error: unknown): void => {
    if (!agentSignal.aborted && !isToolError(error))
      report("warn", "prefetch.failed", { caseId: state.caseId, ...traceOf(error) });
  };
  const text = messages.map((message) => message.text).join("\n\n");
  await within(platform.clock, PREFETCH_MS, agentSignal, async (signal) => {
    const own = <Result>(name: string, input: unknown): Promise<Result> => {
      const value = Promise.try(read, name, input, signal) as Promise<Result>;
      // The hook need not wait for a read, and one that fails unheeded is no fault.
      value.catch(() => {});
      return value;
    };
    await Promise.try(hook, {
      ...factsOf(state),
      text,
      env: platform.env as ToolEnv,
      signal,
      read: own,
    }).catch(failed);
    await Promise.allSettled(reads.map(({ value }) => value));
  }).catch(failed);
  return reads.flatMap(({ call, answer }) => (answer ? [{ call, answer }] : []));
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
  // Two pointers can look alike, and differ in a row that neither shows.
  const earlier = journal.log.find(shown.ref);
  return (
    !blob ||
    (earlier?.type === "tool.answered" && blob.etag !== undefined && earlier.blob?.etag === blob.etag)
  );
}
