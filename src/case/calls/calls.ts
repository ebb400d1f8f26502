import { clip } from "../../core/text.ts";
import type { Tool } from "../../define/tool.ts";
import type { Call } from "../../log/state.ts";
import { BUILT_INS, isBuiltIn } from "../../tools/builtins.ts";
import type { Toolbox } from "../../tools/toolbox.ts";
import { handOff } from "../conversation/handoff.ts";
import type { Desk } from "../journal.ts";
import { toolboxOf } from "../turn/setup.ts";
import { askForApproval, declareUnknown } from "../writes/approvals.ts";
import { runWrite } from "../writes/writes.ts";
import { finish, isOpen, saying } from "./answers.ts";
import { runRead } from "./reads.ts";
import { delegate } from "./subagents.ts";
import { runBuiltIn } from "./workbench.ts";

const READS_AT_ONCE = 16;

function toolFor(toolbox: Toolbox, call: Call): Tool | undefined {
  return (isBuiltIn(call.tool) ? BUILT_INS : toolbox.tools).find(({ name }) => name === call.tool);
}

/** Answers the next open calls: one that changes something, or else the reads up to the next such call, side by side. */
export async function runCalls(desk: Desk): Promise<void> {
  const toolbox = await toolboxOf(desk);
  const runsAlone = (call: Call): boolean =>
    call.started !== undefined ||
    call.tool === "write_note" ||
    call.tool === "hand_off" ||
    toolFor(toolbox, call)?.effect === "write";
  const batch: Call[] = [];
  for (const call of desk.state.calls) {
    const subagents = batch.filter(({ tool }) => tool === "delegate").length;
    const full =
      batch.length >= READS_AT_ONCE ||
      (call.tool === "delegate" && subagents >= desk.agent.limits.subagentsAtOnce);
    if (full || (runsAlone(call) && batch.length > 0)) break;
    batch.push(call);
    if (runsAlone(call)) break;
  }
  // Every call is seen out before a failure is passed on, or the retry would start some a second time.
  const outcomes = await Promise.allSettled(batch.map((call) => runCall(desk, call, toolbox)));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

async function runCall(desk: Desk, call: Call, toolbox: Toolbox): Promise<void> {
  const tool = toolFor(toolbox, call);
  const signal = desk.agentSignal;
  if (tool?.effect === "write") return runWrite(desk, call, tool, toolbox.tools);
  if (call.started)
    return declareUnknown(
      desk,
      call,
      "The case restarted while this write was running, and the tool is gone.",
    );
  if (!tool)
    return finish(
      desk,
      call,
      saying("failed", `There is no tool called ${clip(call.tool, 100)}. Nothing was done.`),
    );
  if (tool.name === "hand_off") {
    if (!isOpen(desk.state, call)) return;
    finish(desk, call, saying("done", "A person has the case, and the customer was told."));
    return handOff(desk, "agent", clip(String(call.input.reason ?? "The agent gave no reason."), 1_000));
  }
  if (tool.name === "delegate") return finish(desk, call, await delegate(desk, call, tool, toolbox, signal));
  if (isBuiltIn(tool.name)) return finish(desk, call, await runBuiltIn(desk, call, tool, signal));

  const ended = await runRead(desk, call, tool, signal);
  if ("outcome" in ended) return finish(desk, call, ended);
  askForApproval(desk, call, [ended], {}, await desk.rules.known());
}
