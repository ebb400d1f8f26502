import { isFields } from "../../core/json.ts";
import { within } from "../../core/within.ts";
import type { Agent } from "../../define/agent.ts";
import { type Tool, ToolError } from "../../define/tool.ts";
import { type Part, textOf } from "../../log/content.ts";
import type { Answer } from "../../log/events.ts";
import type { Call } from "../../log/state.ts";
import { contains } from "../../results/read/quote.ts";
import type { Assignment, CaseLine } from "../../subagent/assignment.ts";
import { checkedReport } from "../../subagent/findings.ts";
import type { BuiltIn } from "../../tools/built-in/built-in.ts";
import { builtInsOf } from "../../tools/built-in/index.ts";
import type { Toolbox } from "../../tools/toolbox.ts";
import type { Engine } from "../engine.ts";
import { schemaOf } from "../turn/setup.ts";
import { isOverBudget } from "../turn/spending.ts";
import { labelOf } from "./answers.ts";
import { refusal } from "./invoke.ts";
import { runRead } from "./reads.ts";
import { putBlob, sourceOf } from "./results.ts";
import { runBuiltIn } from "./workbench.ts";

/** The child's own deadline comes this much earlier, so that it can report what it has. */
const REPORTING_SHARE = 0.9;

/** A subagent can only read. */
function toolsFor(agent: Agent, toolbox: Toolbox): (Tool | BuiltIn)[] {
  const readers = builtInsOf(agent).filter(
    ({ traits }) => traits.forSubagents && (traits.isOffered?.({ agent, needsToolSearch: false }) ?? true),
  );
  return [...readers, ...toolbox.tools.filter(({ effect }) => effect === "read")];
}

/** The subagent's way back into the case, which keeps guards, secrets and the budget in one place. */
function lineTo(engine: Engine, parent: Call, tools: (Tool | BuiltIn)[], signal: AbortSignal): CaseLine {
  const { journal } = engine;
  // Refs are numbered from the log's length, so that a run after a crash does not reuse the first run's refs.
  let reads = journal.state.seq;
  const seen: Part[] = [];
  return {
    mayCall: async () => !signal.aborted && !isOverBudget(engine),
    async spent(usage) {
      journal.commit([{ type: "model.spent", kind: "subagent", usage }]);
    },
    async callTool(name, inputJson) {
      const input: unknown = JSON.parse(inputJson);
      const tool = tools.find((offered) => offered.name === name);
      if (!tool || !isFields(input) || signal.aborted)
        return { ref: "", text: `Refused: a subagent cannot call ${name}.`, isError: true };
      const call: Call = { ref: `${parent.ref}s${++reads}`, tool: name, input };
      const answered = await engine.traces.call(call, name, async () => {
        const ended =
          "traits" in tool
            ? await runBuiltIn(engine, call, tool, signal, { shown: seen })
            : await runRead(engine, call, tool, signal);
        const answer =
          "outcome" in ended ? ended : refusal("it needs approval, which a subagent cannot ask for.");
        engine.traces.answered(call.ref, answer.outcome);
        return answer;
      });
      seen.push(...answered.content);
      const shown = {
        text: textOf(answered.content) || "A subagent cannot open attachments.",
        isError: answered.outcome !== "done",
      };
      // A query can return any literal, so a quote is checked against the source and never against a page of it.
      if (answered.isCopy || shown.isError)
        return { ...shown, ref: answered.isCopy && typeof input.ref === "string" ? input.ref : "" };
      journal.commit([
        {
          type: "subagent.read",
          parent: parent.ref,
          ref: call.ref,
          tool: name,
          label: labelOf(call),
          ...answered,
        },
      ]);
      return { ...shown, ref: call.ref };
    },
  };
}

export async function runSubagent(
  engine: Engine,
  call: Call,
  { task, refs }: Pick<Assignment, "task" | "refs">,
  toolbox: Toolbox,
  signal: AbortSignal,
): Promise<Answer> {
  const { platform, journal } = engine;
  const agent = platform.agent();
  if (isOverBudget(engine)) throw new ToolError("This case has spent its budget.");
  const tools = toolsFor(agent, toolbox);
  const rules = (await engine.rules.known()).map(({ text }) => text);
  const { subagentMs } = agent.limits;
  const { caseId } = journal.state;
  const assignment = {
    caseId,
    task,
    refs,
    rules,
    model: agent.helperModel,
    models: agent.models,
    tools: tools.map(schemaOf),
    deadlineMs: subagentMs * REPORTING_SHARE,
  };
  await engine.budget.admit();
  const report = await engine.traces.subagent(() =>
    within(platform.clock, subagentMs, signal, (own) =>
      platform.investigate(assignment, lineTo(engine, call, tools, own)),
    ),
  );

  const transcript = await putBlob(engine, `${call.ref}t`, report.transcript).catch(() => undefined);
  const holds = async (ref: string, quote: string): Promise<boolean> => {
    const source = sourceOf(engine, ref);
    return source !== undefined && contains(source, quote);
  };
  const text = await checkedReport(report, holds, transcript ? `${call.ref}t` : "");
  const gaveNothing = report.stopped !== undefined && report.findings.length === 0;
  return { outcome: gaveNothing ? "failed" : "done", content: [{ type: "text", text }], transcript };
}
