import type { Env } from "../../../src/core/env.ts";
import { metered, note } from "./meter.ts";
import type { Outage } from "./protocol.ts";

let outages: Outage[] = [];
let patched = false;

export function startOutage(env: Env, outage: Outage): void {
  outages.push(outage);
  watchBindings(env);
}

export function watchBindings(env: Env): void {
  if (patched) return;
  patched = true;
  // On the prototypes, so that objects which already hold a binding see the outage too.
  const sqlOf = (statement: unknown): string => (statement as { statement: string }).statement;
  intercept("d1", env.DB.prepare("select 1"), ["first", "run", "all", "raw"], sqlOf);
  intercept("d1", env.DB, ["batch"], (_, __, batch) => (batch as unknown[]).map(sqlOf).join(";\n"));
  intercept(
    "r2",
    env.BLOBS,
    ["head", "get", "put", "delete", "list"],
    (_, method, key) => `${method} ${key}`,
  );
}

let realExec: SqlStorage["exec"] | undefined;

/** Returns a way in that no outage or meter sees. */
export function watchSql(sql: SqlStorage): SqlStorage["exec"] {
  if (!realExec) {
    const real = sql.exec;
    realExec = real;
    Object.getPrototypeOf(sql).exec = function (this: SqlStorage, query: string, ...values: unknown[]) {
      if (strikes("sql", query)) throw new Error("Internal error in Durable Object storage.");
      return metered(real.call(this, query, ...values), values);
    };
  }
  return realExec.bind(sql);
}

export function endOutages(): void {
  outages = [];
}

function intercept(
  store: Outage["store"],
  sample: object,
  methods: string[],
  describe: (target: unknown, method: string, argument: unknown) => string,
): void {
  const prototype = Object.getPrototypeOf(sample);
  for (const method of methods) {
    const real = prototype[method];
    prototype[method] = function (this: unknown, ...args: unknown[]): Promise<unknown> {
      const operation = describe(this, method, args[0]);
      note(`${store} ${operation}`);
      const outage = strikes(store, operation);
      if (!outage) return real.apply(this, args);
      if (outage.stalls) return endOf(outage).then(() => real.apply(this, args));
      if (outage.takesMs) return scheduler.wait(outage.takesMs).then(() => real.apply(this, args));
      return Promise.reject(new Error(`${store.toUpperCase()}_ERROR: Network connection lost.`));
    };
  }
}

/** Polled, since a request may not wait on a promise that belongs to another. */
async function endOf(outage: Outage): Promise<void> {
  while (outages.includes(outage)) await scheduler.wait(10);
}

function strikes(store: Outage["store"], operation: string): Outage | undefined {
  const outage = outages.find(
    ({ matching, ...each }) =>
      each.store === store &&
      each.times !== 0 &&
      (!matching || new RegExp(matching.source, matching.flags).test(operation)),
  );
  if (outage?.after) {
    outage.after--;
    return undefined;
  }
  if (outage?.times) outage.times--;
  return outage;
}
