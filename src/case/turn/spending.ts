import type { Desk } from "../journal.ts";

/** Asked before every model call: the turn's, a summary's and a subagent's. */
export function isOverBudget({ state, agent }: Desk): boolean {
  return state.usage.dollars - state.budgetFromDollars >= agent.limits.dollarsPerCase;
}
