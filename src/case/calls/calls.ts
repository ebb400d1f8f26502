import { isTrial } from "../../core/rehearsal.ts";
import { clip } from "../../core/text.ts";
import type { Agent } from "../../define/agent.ts";
import type { Tool } from "../../define/tool.ts";
import type { Call } from "../../log/state.ts";
import type { BuiltIn, Traits } from "../../tools/built-in/built-in.ts";
import { builtInsOf } from "../../tools/built-in/index.ts";
import type { Toolbox } from "../../tools/toolbox.ts";
import type { Engine } from "../engine.ts";
import { handOff } from "../people/handoff.ts";
import { stopAtWrite } from "../trial.ts";
import { watchForDelay } from "../turn/outage.ts";
import { toolboxOf } from "../turn/setup.ts";
import { askForApproval, declareUnknown } from "../writes/approvals.ts";
import { runWrite } from "../writes/writes.ts";
import { finish, isOpen, saying } from "./answers.ts";
import { signalFor } from "./invoke.ts";
import { runRead } from "./reads.ts";
import { runSubagent } from "./subagents.ts";
import { runBuiltIn } from "./workbench.ts";

const READS_AT_ONCE = 16;

type ToolFor = (call: Call) => Tool | BuiltIn | undefined;

const traitsOf = (tool: ReturnType<ToolFor>): Traits => (tool && "traits" in tool ? tool.traits : {});

/** Answers the next open calls: one that changes something, or else the reads up to the next such call, side by side. */
export async function runCalls(engine: Engine): Promise<void> {
  const { platform, journal } = engine;
  const toolbox = await toolboxOf(engine);
  const tools = [...builtInsOf(platform.agent()), ...toolbox.tools];
  const toolFor: ToolFor = (call) => tools.find(({ name }) => name === call.tool);
  const { calls, customerId } = journal.state;
  const ready = customerId === undefined ? proofsFirst(calls, toolFor) : calls;
  const batch = nextBatch(ready, toolFor, platform.agent());
  // Every call is seen out before a failure is passed on, or the retry would start some a second time.
  const outcomes = await Promise.allSettled(
    batch.map((call) => {
      const tool = toolFor(call);
      return engine.traces.call(call, tool?.name, () => runCall(engine, call, tool, toolbox));
    }),
  );
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

/**
 * The calls that an anonymous case runs next. The check of a code goes first. A call with an `owner` would be refused, so
 * it waits for the project's tools that have none, any of which may identify the customer. Of those the reads go first,
 * so that the writes keep their order when a read does it.
 */
function proofsFirst(calls: Call[], toolFor: ToolFor): Call[] {
  const proof = calls.find((call) => traitsOf(toolFor(call)).identifies);
  if (proof) return [proof];
  const firstOwned = calls.findIndex((call) => toolFor(call)?.owner);
  if (firstOwned < 0) return calls;
  const unowned = (effect: Tool["effect"]): Call[] =>
    calls.filter((call) => {
      const tool = toolFor(call);
      return tool?.effect === effect && !tool.owner && !("traits" in tool);
    });
  const inOrder = [calls.slice(0, firstOwned), unowned("read"), unowned("write")];
  return inOrder.find(({ length }) => length > 0) ?? calls;
}

function nextBatch(calls: Call[], toolFor: ToolFor, agent: Agent): Call[] {
  const batch: Call[] = [];
  for (const call of calls.slice(0, READS_AT_ONCE)) {
    const tool = toolFor(call);
    const traits = traitsOf(tool);
    if (call.started || tool?.effect === "write" || traits.runsAlone)
      return batch.length > 0 ? batch : [call];
    const alike = batch.filter((other) => other.tool === call.tool).length;
    if (alike >= (traits.atOnce?.(agent) ?? READS_AT_ONCE)) break;
    batch.push(call);
  }
  return batch;
}

async function runCall(
  engine: Engine,
  call: Call,
  tool: Tool | BuiltIn | undefined,
  toolbox: Toolbox,
): Promise<void> {
  const { journal } = engine;
  if (call.started && tool?.effect !== "write")
    return declareUnknown(
      engine,
      call,
      "The case restarted while this write was running, and the tool is gone.",
    );
  if (!tool)
    return finish(
      engine,
      call,
      saying("failed", `There is no tool called ${clip(call.tool, 100)}. Nothing was done.`),
    );
  const signal = signalFor(engine, call);
  if ("traits" in tool) {
    // Only a subagent is meant to take long. Any other built-in tool that does is waiting for a store or a service.
    const cancelDelay = watchForDelay(engine);
    const { events, handOffFor, ...answer } = await runBuiltIn(engine, call, tool, signal, {
      runSubagent(task, refs) {
        cancelDelay();
        return runSubagent(engine, call, { task, refs }, toolbox, signal);
      },
    }).finally(cancelDelay);
    if (!isOpen(journal.state, call)) return;
    finish(engine, call, answer, events);
    if (handOffFor !== undefined) handOff(engine, "agent", handOffFor);
    return;
  }
  if (tool.effect === "write" && isTrial(journal.state.caseId)) return stopAtWrite(engine, call);
  if (tool.effect === "write") return runWrite(engine, call, tool, toolbox.tools);

  const ended = await runRead(engine, call, tool, signal);
  if ("outcome" in ended) return finish(engine, call, ended);
  askForApproval(engine, call, { concerns: [ended], facts: {}, rules: [] });
}
