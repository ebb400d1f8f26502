// Lets a made-up case happen days ago. Locally a Worker and its cases share one isolate, and so this map.
import type { Env } from "caseboard";

/** How far behind a case's clock is. It is forgotten when the story ends, and the case is then in the present. */
export interface Lag {
  ms: number;
}

const lags = new Map<string, Lag>();

export const behindMs = (caseId: string): number => lags.get(caseId)?.ms ?? 0;

/** A case's id is not known until it has opened, so the lag is tied to it when the API first reaches for it. */
export function withLag(env: Env, lag: Lag): Env {
  const getByName: Env["CASES"]["getByName"] = (name, options) => {
    if (lag.ms > 0) lags.set(name, lag);
    else lags.delete(name);
    return env.CASES.getByName(name, options);
  };
  return { ...env, CASES: { getByName } as Env["CASES"] };
}
