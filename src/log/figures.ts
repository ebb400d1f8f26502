// What one case adds to the desk's statistics. Every figure is defined here and in fold/figures.ts, and nowhere else.
// Each is a whole number, so sums of them can be added to and taken from without drifting.

import { DAY_MS, HOUR_MS, MINUTE_MS } from "../core/limits.ts";
import { awaited } from "./owed.ts";
import type { CaseState } from "./state.ts";

/** By name. A figure that is zero is left out. */
export type Figures = Record<string, number>;

/** Money is counted in billionths of a dollar. */
export const NANOS_PER_DOLLAR = 1e9;

/** The upper ends of the bands that waits and costs are sorted into. One more band holds all that is above. */
const WAIT_SECONDS = [
  10_000,
  30_000,
  MINUTE_MS,
  5 * MINUTE_MS,
  15 * MINUTE_MS,
  HOUR_MS,
  4 * HOUR_MS,
  DAY_MS,
].map((ms) => ms / 1_000);
export const BANDS = { firstReply: WAIT_SECONDS, toPerson: WAIT_SECONDS, cost: [0.01, 0.03, 0.1, 0.3, 1, 3] };
export type Banded = keyof typeof BANDS;

export function bandName(measure: Banded, under: number | undefined): string {
  return `${measure}.${under === undefined ? "more" : `under_${under}`}`;
}

export function bandOf(measure: Banded, value: number): string {
  const under = BANDS[measure].find((end) => value < end);
  return bandName(measure, under);
}

export function addFigures(a: Figures, b: Figures): Figures {
  const sum = { ...a };
  for (const [name, value] of Object.entries(b)) sum[name] = (sum[name] ?? 0) + value;
  return sum;
}

/** Each case has exactly one of these, so they add up to the number of cases. */
function outcomeOf(state: CaseState): "neededPerson" | "resolvedByAgent" | "answeredByAgent" | "unanswered" {
  const { counted, closedAt } = state;
  const isOwed = awaited(state).length > 0;
  // A person who closed a case may have settled it some other way.
  if (counted.sums.everNeededPerson && (!isOwed || closedAt !== undefined)) return "neededPerson";
  if (isOwed || !counted.agentReplied) return "unanswered";
  return closedAt === undefined ? "answeredByAgent" : "resolvedByAgent";
}

export function figuresOf(state: CaseState): Figures {
  const { counted, usage, closedAt, rating } = state;
  const figures = {
    ...counted.sums,
    cases: 1,
    [outcomeOf(state)]: 1,
    "toPerson.waiting": Number(counted.handedOffAt !== undefined && closedAt === undefined),
    ...(rating && { ratings: 1, [`ratings.${rating.score}`]: 1 }),
    [bandOf("cost", usage.dollars)]: 1,
    "sum.inputTokens": usage.inputTokens,
    "sum.cacheReadTokens": usage.cacheReadTokens,
    "sum.cacheWriteTokens": usage.cacheWriteTokens,
    "sum.outputTokens": usage.outputTokens,
  };
  return Object.fromEntries(Object.entries(figures).filter(([, value]) => value !== 0));
}

/** The figures by which a case can be found. Those that start with "sum." are amounts that nearly every case has. */
export function countsIn(figures: Figures): string[] {
  return Object.keys(figures).filter((name) => name !== "cases" && !name.startsWith("sum."));
}
