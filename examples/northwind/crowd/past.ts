// Lets a made-up case happen days ago. Locally a Worker and its cases share one isolate, and so this map.
import type { Caseboard, Env } from "caseboard";

/** How far behind a case's clock is. It is forgotten when the story ends, and the case is then in the present. */
export interface Lag {
  ms: number;
}

const lags = new Map<string, Lag>();

/** Gives each case its lag. This leans on a detail of the runtime that is not public. */
export function withPast(SupportCase: Caseboard["SupportCase"]): Caseboard["SupportCase"] {
  return class extends SupportCase {
    constructor(ctx: DurableObjectState, env: Env) {
      super(ctx, { ...env, behindMs: () => lags.get(ctx.id.name ?? "")?.ms ?? 0 } as Env);
    }
  };
}

/** A case's id is not known until it has opened, so the lag is tied to it when the API first reaches for it. */
export function withLag(env: Env, lag: Lag): Env {
  const getByName: Env["CASES"]["getByName"] = (name, options) => {
    if (lag.ms > 0) lags.set(name, lag);
    else lags.delete(name);
    return env.CASES.getByName(name, options);
  };
  return { ...env, CASES: { getByName } as Env["CASES"] };
}
