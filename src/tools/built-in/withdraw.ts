import { z } from "zod";
import { ToolError } from "../../core/errors.ts";
import { clip } from "../../core/text.ts";
import { defineBuiltIn, done } from "./built-in.ts";

export const withdrawTool = defineBuiltIn({
  name: "withdraw",
  description: "Take back a call that waits for approval, if the customer no longer wants it.",
  input: z.object({ ref: z.string() }),
  traits: {
    runsAlone: true,
    closesTurn: true,
    isOffered: ({ agent }) =>
      Boolean(agent.mcp) || agent.tools.some(({ effect, guard }) => effect === "write" || guard),
  },
  async run({ ref }, { state, withdraw }) {
    if (withdraw(ref)) return done("Withdrawn. That call did not run, and nobody will approve it.");
    const waiting = state.approvals
      .filter(({ kind }) => kind === "approval")
      .map((card) => `${card.ref} ${card.tool}`);
    throw new ToolError(
      `${JSON.stringify(clip(ref, 50))} is not waiting for approval, so this changed nothing. If it has run, it stays done. Waiting now: ${waiting.join(", ") || "nothing"}.`,
    );
  },
});
