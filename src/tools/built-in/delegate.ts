import { z } from "zod";
import { ToolError } from "../../core/errors.ts";
import { defineBuiltIn } from "./built-in.ts";

const MAX_SUBAGENTS_PER_TURN = 24;

export const delegateTool = defineBuiltIn({
  name: "delegate",
  description:
    "Have a subagent do long reading and return quoted findings. It sees only the task and refs, and cannot write.",
  input: z.object({ task: z.string(), refs: z.array(z.string()).optional() }),
  // A subagent has a time limit of its own, `limits.subagentMs`.
  traits: { atOnce: ({ limits }) => limits.subagentsAtOnce, isSeenThrough: true },
  async run({ task, refs = [] }, { call, sourceOf, runSubagent }) {
    if (!task.trim()) throw new ToolError("Say what the subagent is to find out.");
    if ((call.timesAsked?.tool ?? 1) > MAX_SUBAGENTS_PER_TURN)
      throw new ToolError(`A turn may start ${MAX_SUBAGENTS_PER_TURN} subagents at most.`);
    const unknown = refs.find((ref) => !sourceOf(ref));
    if (unknown !== undefined)
      throw new ToolError(`This case has no text under the ref ${JSON.stringify(unknown)}.`);
    return runSubagent(task, refs);
  },
});
