import { isFields } from "../../core/json.ts";
import { within } from "../../core/within.ts";
import { type Tool, ToolError } from "../../define/tool.ts";
import { type Call, textOf } from "../../log/state.ts";
import { contains } from "../../results/read.ts";
import type { CaseLine } from "../../subagent/assignment.ts";
import { checkedReport } from "../../subagent/findings.ts";
import { BUILT_INS, type BuiltInInput, isBuiltIn } from "../../tools/builtins.ts";
import type { Toolbox } from "../../tools/toolbox.ts";
import type { Desk } from "../journal.ts";
import { schemaOf } from "../turn/setup.ts";
import { isOverBudget } from "../turn/spending.ts";
import { type Ending, labelOf } from "./answers.ts";
import { failure, refusal } from "./invoke.ts";
import { runRead } from "./reads.ts";
import { putBlob, sourceOf } from "./results.ts";
import { runBuiltIn } from "./workbench.ts";

const MAX_SUBAGENTS_PER_TURN = 24;
/** The child's own deadline comes this much earlier, so that it can report what it has. */
const REPORTING_SHARE = 0.9;

/** Reads only, and no `delegate`: a subagent cannot write, and cannot have subagents. */
function toolsFor(toolbox: Toolbox): Tool[] {
  const readers = BUILT_INS.filter(({ name }) => name === "read_result" || name === "recall");
  return [...readers, ...toolbox.tools.filter(({ effect }) => effect === "read")];
}

/** The subagent's way back into the case, which keeps guards, secrets and the budget in one place. */
function lineTo(desk: Desk, parent: Call, tools: Tool[], signal: AbortSignal): CaseLine {
  // From the log's length, so that a run after a crash does not reuse the first run's refs.
  let reads = desk.state.seq;
  return {
    mayCall: async () => !signal.aborted && !isOverBudget(desk),
    async spent(usage) {
      desk.commit([{ type: "model.spent", kind: "subagent", usage }]);
    },
    async callTool(name, inputJson) {
      const input: unknown = JSON.parse(inputJson);
      const tool = tools.find((offered) => offered.name === name);
      if (!tool || !isFields(input) || signal.aborted)
        return { ref: "", text: `Refused: a subagent cannot call ${name}.`, isError: true };
      const call: Call = { ref: `${parent.ref}s${++reads}`, tool: name, input };
      const ended = isBuiltIn(name)
        ? await runBuiltIn(desk, call, tool, signal)
        : await runRead(desk, call, tool, signal);
      const ending =
        "outcome" in ended ? ended : refusal("it needs approval, which a subagent cannot ask for.");
      const shown = {
        text: textOf(ending.content) || "A subagent cannot open attachments.",
        isError: ending.outcome !== "done",
      };
      // A query can return any literal, so a quote is checked against the source and never against a page of it.
      if (isBuiltIn(name) || shown.isError)
        return { ...shown, ref: name === "read_result" ? String(input.ref) : "" };
      desk.commit([
        {
          type: "subagent.read",
          parent: parent.ref,
          ref: call.ref,
          tool: name,
          label: labelOf(call),
          ...ending,
        },
      ]);
      return { ...shown, ref: call.ref };
    },
  };
}

export async function delegate(
  desk: Desk,
  call: Call,
  tool: Tool,
  toolbox: Toolbox,
  signal: AbortSignal,
): Promise<Ending> {
  const { world, agent } = desk;
  try {
    const { task, refs = [] } = (await tool.parse(call.input)) as BuiltInInput<"delegate">;
    if ((call.nth ?? 1) > MAX_SUBAGENTS_PER_TURN)
      throw new ToolError(`A turn may start ${MAX_SUBAGENTS_PER_TURN} subagents at most.`);
    if (isOverBudget(desk)) throw new ToolError("This case has spent its budget.");
    const unknown = refs.find((ref) => !sourceOf(desk, ref));
    if (unknown !== undefined)
      throw new ToolError(`This case has no text under the ref ${JSON.stringify(unknown)}.`);

    const tools = toolsFor(toolbox);
    const rules = (await desk.rules.known()).map(({ text }) => text);
    const { subagentMs } = agent.limits;
    const { caseId } = desk.state;
    const assignment = {
      caseId,
      task,
      refs,
      rules,
      model: agent.helperModel,
      tools: tools.map(schemaOf),
      deadlineMs: subagentMs * REPORTING_SHARE,
    };
    await desk.admit();
    const report = await within(world.clock, subagentMs, signal, (own) =>
      world.investigate(assignment, lineTo(desk, call, tools, own)),
    );

    const transcript = await putBlob(desk, `${call.ref}t`, report.transcript).catch(() => undefined);
    const holds = async (ref: string, quote: string): Promise<boolean> => {
      const source = sourceOf(desk, ref);
      return source !== undefined && contains(source, quote);
    };
    const text = await checkedReport(report, holds, transcript ? `${call.ref}t` : "");
    const gaveNothing = report.stopped !== undefined && report.findings.length === 0;
    return { outcome: gaveNothing ? "failed" : "done", content: [{ type: "text", text }], transcript };
  } catch (error) {
    return failure(desk, call, error);
  }
}
