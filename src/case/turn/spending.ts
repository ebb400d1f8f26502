import type { Engine } from "../engine.ts";

/** Asked before every model call: the turn's, a summary's and a subagent's. */
export function isOverBudget({ platform, journal }: Engine): boolean {
  const { state } = journal;
  const agent = platform.agent();
  return state.usage.dollars - state.budgetFromDollars >= agent.limits.dollarsPerCase;
}
