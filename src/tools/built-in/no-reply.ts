import { z } from "zod";
import { ToolError } from "../../core/errors.ts";
import { clip } from "../../core/text.ts";
import { DEBT_KINDS } from "../../log/owed.ts";
import { defineBuiltIn, done } from "./built-in.ts";

export const noReplyTool = defineBuiltIn({
  name: "no_reply",
  description: "End your turn in silence: for an auto-reply, a bare thanks, or news that needs no word.",
  input: z.object({ reason: z.string() }),
  traits: { runsAlone: true },
  async run({ reason }, { state, call }) {
    if (state.calls.some(({ ref, toolUseId }) => toolUseId && ref !== call.ref))
      throw new ToolError("Your turn goes on, because other calls came after this one. Read their results.");
    const answering = state.owed.filter(({ stage }) => stage === "read");
    // A model that has tried to answer a message has judged that it needs an answer.
    const wasStopped = state.rejections.length > 0;
    if (answering.some(({ kind }) => !DEBT_KINDS[kind].allowsSilence || (kind === "message" && wasStopped)))
      throw new ToolError("The customer has not been told where things stand. Reply to them, or hand off.");
    return {
      ...done("Nothing was sent."),
      events: [{ type: "reply.skipped", reason: clip(reason, 1_000) }],
    };
  },
});
