import { z } from "zod";
import { clip } from "../../core/text.ts";
import { defineBuiltIn, done } from "./built-in.ts";

export const handOffTool = defineBuiltIn({
  name: "hand_off",
  description: "Give the case to a person. The customer is told for you.",
  input: z.object({ reason: z.string() }),
  traits: { runsAlone: true },
  run: async ({ reason }) => ({
    ...done("A person has the case, and the customer was told."),
    handOffFor: clip(reason.trim() || "The agent gave no reason.", 1_000),
  }),
});
