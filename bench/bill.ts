import { type Call, promptTokensOf, type TokenUsage } from "../src/kit/simulator/index.ts";

/** Warm: the cache never expires. Cold: two hours pass between turns. Slow: twenty minutes do. */
export const GAP_MS = { warm: 0, slow: 20 * 60_000, cold: 2 * 3_600_000 };
export type Pace = keyof typeof GAP_MS;

interface Totals {
  dollars: number;
  inputTokens: number;
  /** Every request to a model: steps, summaries and checks. */
  calls: number;
}

/** What one run cost, read from the simulator's log. */
export interface Bill extends Totals {
  summaries: number;
  /** The share that went on checking replies, which no peer does. */
  checks: Totals;
  /** The prompt of each step, in tokens. Summary calls are left out. */
  windows: number[];
  /** Wrong facts, a refund that went through, rejected requests. */
  marks: string[];
}

function totalsOf(calls: Call[]): Totals {
  const passes = calls.flatMap(({ usage }): TokenUsage[] => (usage ? (usage.iterations ?? [usage]) : []));
  return {
    dollars: calls.reduce((sum, { dollars }) => sum + dollars, 0),
    inputTokens: passes.reduce((sum, pass) => sum + promptTokensOf(pass), 0),
    calls: calls.length,
  };
}

export function billOf(calls: Call[], marks: string[], summaryCalls: number): Bill {
  const steps = calls.filter(({ request }) => request.model === calls[0]?.request.model);
  const rejected = calls.find((call) => call.error);
  return {
    ...totalsOf(calls),
    checks: totalsOf(calls.filter(({ kind }) => kind === "check")),
    summaries: summaryCalls,
    windows: steps.map(({ usage }) => (usage ? promptTokensOf(usage) : 0)).filter((tokens) => tokens > 0),
    marks: rejected ? [...marks, `a request failed: ${rejected.error}`] : marks,
  };
}

export function withoutChecks({ checks, ...bill }: Bill): Bill {
  return {
    ...bill,
    dollars: bill.dollars - checks.dollars,
    inputTokens: bill.inputTokens - checks.inputTokens,
    calls: bill.calls - checks.calls,
    checks: totalsOf([]),
  };
}
