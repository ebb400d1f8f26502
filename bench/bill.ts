import { type Call, promptTokensOf, type TokenUsage } from "../src/kit/simulator/index.ts";

/** Warm: the cache never expires. Cold: two hours pass between turns. Slow: twenty minutes do. */
export const GAP_MS = { warm: 0, slow: 20 * 60_000, cold: 2 * 3_600_000 };
export type Pace = keyof typeof GAP_MS;

/** What one run cost, read from the simulator's log. */
export interface Bill {
  dollars: number;
  inputTokens: number;
  summaries: number;
  /** Every request to a model: steps, summaries and checks. */
  calls: number;
  /** The share of `calls` and `dollars` that went on checking replies, which no peer does. */
  checks: { calls: number; dollars: number };
  /** The prompt of each step, in tokens. Summary calls are left out. */
  windows: number[];
  /** Wrong facts, a refund that went through, rejected requests. */
  marks: string[];
}

const dollarsOf = (calls: Call[]): number => calls.reduce((sum, { dollars }) => sum + dollars, 0);

export function billOf(calls: Call[], marks: string[], summaryCalls: number): Bill {
  const passes = calls.flatMap(({ usage }): TokenUsage[] => (usage ? (usage.iterations ?? [usage]) : []));
  const steps = calls.filter(({ request }) => request.model === calls[0]?.request.model);
  const rejected = calls.find((call) => call.error);
  const checks = calls.filter(({ kind }) => kind === "check");
  return {
    dollars: dollarsOf(calls),
    checks: { calls: checks.length, dollars: dollarsOf(checks) },
    inputTokens: passes.reduce((sum, pass) => sum + promptTokensOf(pass), 0),
    summaries: summaryCalls,
    calls: calls.length,
    windows: steps.map(({ usage }) => (usage ? promptTokensOf(usage) : 0)).filter((tokens) => tokens > 0),
    marks: rejected ? [...marks, `a request failed: ${rejected.error}`] : marks,
  };
}
