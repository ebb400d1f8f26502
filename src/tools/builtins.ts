import { z } from "zod";
import { MAX_NOTE_CHARS, MINUTE_MS } from "../core/limits.ts";
import { type BuiltInName, defineTool, type Tool } from "../define/tool.ts";

// Every case pays for these words in every request, so they are few. The case runs the tools: see case/builtins.ts.

const BUILT_IN_INPUTS = {
  read_result: z.object({
    ref: z.string(),
    cursor: z.string().optional(),
    search: z.string().optional(),
    query: z.string().optional(),
  }),
  recall: z.object({ search: z.string() }),
  write_note: z.object({
    key: z.string().min(1).max(100),
    text: z.string().max(MAX_NOTE_CHARS),
    scope: z.enum(["case", "customer"]).optional(),
  }),
  read_notes: z.object({}),
  find_tools: z.object({ search: z.string() }),
  delegate: z.object({ task: z.string().min(1), refs: z.array(z.string()).optional() }),
  hand_off: z.object({ reason: z.string() }),
} satisfies Record<BuiltInName, z.ZodObject>;

export type BuiltInInput<Name extends BuiltInName> = z.output<(typeof BUILT_IN_INPUTS)[Name]>;

const DESCRIPTIONS: Record<BuiltInName, string> = {
  read_result:
    "Read what a ref holds: a page from a cursor, the rows that match a search, or a JMESPath query.",
  recall: "Search all of this case's messages and results, including those no longer shown.",
  write_note:
    "Keep a fact for this case, or for the customer's later cases. The same key replaces it; empty text deletes it.",
  read_notes: "Read the notes on this case and customer.",
  find_tools: "Load more tools by keywords. If none fits, try other words.",
  delegate:
    "Have a subagent do long reading and return quoted findings. It sees only the task and refs, and cannot write.",
  hand_off: "Give the case to a person. The customer is told for you.",
};

export const BUILT_INS: Tool[] = Object.entries(BUILT_IN_INPUTS).map(([name, input]) =>
  defineTool({
    name,
    description: DESCRIPTIONS[name as BuiltInName],
    input,
    effect: "read",
    timeoutMs: 2 * MINUTE_MS,
    run() {
      throw new Error(`${name} runs only inside a case.`);
    },
  }),
);

export function isBuiltIn(name: string): name is BuiltInName {
  return Object.hasOwn(BUILT_IN_INPUTS, name);
}
