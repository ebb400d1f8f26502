import { dayOf } from "../../core/limits.ts";
import type { Engine } from "../engine.ts";

/** The daily limit that this case shares with its customer's other cases, or with all anonymous ones. */
export function sharedLimit({ platform, journal }: Engine): number {
  const { dollarsPerCustomerDay, dollarsPerAnonymousDay } = platform.agent().limits;
  return journal.state.customerId === undefined ? dollarsPerAnonymousDay : dollarsPerCustomerDay;
}

/** Says which spending limit has been reached, if one has. */
export function limitReached(engine: Engine): string | undefined {
  const { platform, journal, spending } = engine;
  const { usage, budgetFromDollars, renewedOnDay, customerId } = journal.state;
  const { dollarsPerCase, dollarsPerDay } = platform.agent().limits;
  if (usage.dollars - budgetFromDollars >= dollarsPerCase)
    return `The case has spent its $${dollarsPerCase}.`;
  // A person who gives a case back after a spending limit means it to go on, so today only its own limit holds.
  if (renewedOnDay === dayOf(platform.clock.now())) return undefined;
  const { payer, everyone } = spending.totals;
  if (payer >= sharedLimit(engine)) {
    const whose = customerId === undefined ? "Anonymous cases" : "This customer's cases";
    return `${whose} have spent their $${sharedLimit(engine)} for today.`;
  }
  return dollarsPerDay && everyone >= dollarsPerDay
    ? `The desk has spent its $${dollarsPerDay} for today.`
    : undefined;
}

/** Asked before every model call: the turn's, a check's, a summary's and a subagent's. */
export function isOverBudget(engine: Engine): boolean {
  return limitReached(engine) !== undefined;
}
