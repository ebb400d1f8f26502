import { z } from "zod";
import { findTools } from "../search.ts";
import { defineBuiltIn, done } from "./built-in.ts";

export const findToolsTool = defineBuiltIn({
  name: "find_tools",
  description: "Load more tools by keywords. If none fits, try other words.",
  input: z.object({ search: z.string() }),
  // Clearing a result would unload the tools that it refers to.
  traits: { isOffered: ({ needsToolSearch }) => needsToolSearch, result: { isCopy: true, staysWhole: true } },
  async run({ search }, { toolbox, state }) {
    const names = findTools(toolbox, search).map(({ name }) => name);
    if (names.length === 0) return done("No tool matches. Try other words.");
    // The API takes references only when they are alone in a result.
    if (state.setup?.toolReferences)
      return done(names.map((name) => ({ type: "tool_reference", tool_name: name })));
    return { ...done(`Now loaded: ${names.join(", ")}.`), found: names };
  },
});
