import { z } from "zod";
import { recall } from "../../results/recall/recall.ts";
import { defineBuiltIn, done } from "./built-in.ts";

export const recallTool = defineBuiltIn({
  name: "recall",
  description: "Search this case's messages and results, even those no longer shown.",
  input: z.object({ search: z.string() }),
  traits: { forSubagents: true, result: { isCopy: true } },
  run: async ({ search }, { sql, archive }) => done(await recall(sql, archive, search)),
});
