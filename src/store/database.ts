import { type Column, type SQL, sql } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import type { Env } from "../core/env.ts";
import { TryLater } from "../core/errors.ts";
import { findObject, type PlacementEnv } from "../core/placement.ts";
import { changedBy, type Query } from "./copied.ts";
import type { Keeper, Result } from "./keeper.ts";

export type Database = DrizzleD1Database;

/** The keeper is one object of the cases' namespace, so that it takes no new binding. `caseById` refuses this name. */
export const KEEPER_NAME = "caseboard:keeper";

export interface KeeperHost {
  /** It returns an error and does not throw it, since the platform would log that as a crash. */
  keeper(method: keyof Keeper, args: unknown[]): Promise<unknown>;
}

export function keeperOf(env: PlacementEnv): Omit<Keeper, "exists"> {
  return new Proxy({} as Keeper, {
    get:
      (_, method: keyof Keeper) =>
      async (...args: unknown[]) => {
        const host = await findObject<KeeperHost>(env, KEEPER_NAME, (stub) => stub.keeper("exists", []));
        const answer = await host.keeper(method, args);
        if (answer instanceof Error) throw answer;
        return answer;
      },
  });
}

/** For work that relies on D1's lists of cases. While it is behind they may lack a case, or hold words that are gone. */
export async function refuseIfBehind(env: Env): Promise<void> {
  if ((await keeperOf(env).standing()).behind)
    throw new TryLater(
      "D1 is behind, so it may not list every case. Run caseboard repair, and then ask again.",
    );
}

/** D1, in which a change to a table that has a second copy returns only once that copy has it too. */
export function database(env: Env): Database {
  return routed(env, (query) => changedBy(query) !== undefined);
}

/**
 * For a read that permits something, or that a log will keep. It takes one more hop, and never gives a copied row that
 * has gone back. `hear` is told whether the other tables may have.
 */
export function sureDatabase(env: Env, hear?: (isBehind: boolean) => void): Database {
  return routed(env, () => true, hear);
}

/** Gives drizzle the little that it uses of a binding, which sends some transactions by way of the keeper. */
function routed(
  env: Env,
  needsKeeper: (query: Query) => boolean,
  hear?: (isBehind: boolean) => void,
): Database {
  const direct = ({ sql, params = [] }: Query): D1PreparedStatement => env.DB.prepare(sql).bind(...params);
  async function batch(statements: { query: Query }[]): Promise<Result[]> {
    const queries = statements.map(({ query }) => query);
    if (!queries.some(needsKeeper)) return env.DB.batch(queries.map(direct));
    const { results, behind } = await keeperOf(env).run(queries);
    hear?.(behind !== undefined);
    return results;
  }
  function statement(query: Query): object {
    const all = async () => (needsKeeper(query) ? (await batch([{ query }]))[0] : direct(query).all());
    const raw = async () =>
      needsKeeper(query) ? (await all())?.results.map(Object.values) : direct(query).raw();
    return { query, all, run: all, raw, bind: (...params: unknown[]) => statement({ ...query, params }) };
  }
  return drizzle({ prepare: (sql: string) => statement({ sql }), batch } as unknown as D1Database);
}

/** The last row of the page before. */
export interface Before {
  createdAt: number;
  id: string;
}

export function olderThan(
  table: { createdAt: Column | SQL; id: Column | SQL },
  before: Before | undefined,
): SQL | undefined {
  return before && sql`(${table.createdAt}, ${table.id}) < (${before.createdAt}, ${before.id})`;
}
