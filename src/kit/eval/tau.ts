// Reads a task of τ²-bench (https://github.com/sierra-research/tau2-bench) as a scenario.

import { z } from "zod";
import { checked } from "../../core/errors.ts";

export interface KnownTool {
  name: string;
  effect: "read" | "write";
  fields: string[];
}

const TRANSFER = "transfer_to_human_agents";

const lines = z.array(z.string()).nullish();
const line = z.string().nullish();
const task = z.object({
  id: z.coerce.string(),
  user_scenario: z.object({
    persona: line,
    instructions: z.union([
      z.string(),
      z.object({ reason_for_call: line, known_info: line, unknown_info: line, task_instructions: line }),
    ]),
  }),
  initial_state: z.null("Caseboard cannot set up a task's own state").optional(),
  evaluation_criteria: z.object({
    actions: z
      .array(
        z.object({
          name: z.string(),
          arguments: z.record(z.string(), z.unknown()),
          requestor: z.literal("assistant", "Caseboard's customer cannot call tools").optional(),
          compare_args: lines,
        }),
      )
      .nullish(),
    communicate_info: lines,
    nl_assertions: lines,
    reward_basis: z.array(z.string()).default(["DB", "COMMUNICATE"]),
  }),
});

/** τ²-bench compares the final database. The same writes, and no others, give the same database. */
export function fromTauTask(given: unknown, tools: KnownTool[], file: string, where: string): object {
  const { id, user_scenario, evaluation_criteria: criteria } = checked(task, given, where);
  const { persona, instructions } = user_scenario;
  const told: Exclude<typeof instructions, string> =
    typeof instructions === "string" ? { reason_for_call: instructions } : instructions;
  const paragraphs = (...texts: (string | null | undefined | false)[]): string =>
    texts.filter(Boolean).join("\n");
  const actions = criteria.actions ?? [];
  const toolOf = (name: string): KnownTool | undefined => tools.find((tool) => tool.name === name);
  const transfers = !toolOf(TRANSFER) && actions.some(({ name }) => name === TRANSFER);
  const must = actions
    .filter(({ name }) =>
      name === TRANSFER ? toolOf(name)?.effect === "write" : toolOf(name)?.effect !== "read",
    )
    .map(({ name, arguments: input, compare_args }) => ({
      tool: name,
      // A transfer's summary is in the agent's own words.
      input: Object.fromEntries(
        Object.entries(input).filter(([field]) => compare_args?.includes(field) ?? name !== TRANSFER),
      ),
    }));
  const counts = (basis: string): boolean => criteria.reward_basis.includes(basis);
  return {
    name: `${file} ${id}`,
    goal: paragraphs(told.reason_for_call, told.known_info, told.unknown_info),
    manner: paragraphs(persona, told.task_instructions) || undefined,
    writes: { must, only: counts("DB") },
    handoff: transfers || undefined,
    mentions: (counts("COMMUNICATE") && criteria.communicate_info) || [],
    says: (counts("NL_ASSERTION") && criteria.nl_assertions) || [],
  };
}
