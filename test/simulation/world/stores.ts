import { readdirSync, readFileSync } from "node:fs";
import type { SqlValue } from "../../../src/core/ports.ts";
import { Injected } from "./globals.ts";
import { type Caller, call } from "./network.ts";
import type { Run } from "./run.ts";
import { Sqlite } from "./sqlite.ts";

const MIGRATIONS = readdirSync("migrations")
  .filter((name) => name.endsWith(".sql"))
  .sort()
  .map((name) => readFileSync(`migrations/${name}`, "utf8"));
/** Far below R2's thousand, so that listing takes several pages. */
const KEYS_PER_PAGE = 3;

/** D1 and R2, which all cases share. */
export class Stores {
  readonly rows: Sqlite;
  readonly blobs = new Map<string, Uint8Array>();
  readonly downUntil = { d1: 0, r2: 0 };
  readonly failedAt = { d1: 0, r2: 0 };
  /** The chance that Time Travel can go back to just before any one query. It can always go back to an empty D1. */
  copyRate = 0;
  /** From a rollback until the operator has seen to it. */
  mayBeBehindUntil = 0;
  readonly #copies: Map<string, object[]>[] = [new Map()];
  onRulesWritten = (): void => {};
  readonly #writtenAt = new Map<string, number>();
  readonly #run: Run;

  constructor(run: Run) {
    this.#run = run;
    this.rows = new Sqlite(run);
    for (const migration of MIGRATIONS) this.rows.database.exec(migration);
  }

  #copy(): void {
    this.#copies.push(
      new Map(this.rows.tables().map((name) => [name, this.rows.all(`SELECT * FROM "${name}"`)])),
    );
  }

  /** A recent copy is as likely as all the others, since it loses so little that it is the hardest to notice. */
  goBack(): void {
    const { dice } = this.#run;
    const copy = dice.pick(dice.chance(0.5) ? this.#copies.slice(-3) : this.#copies);
    this.#run.note(
      "fault d1 went back",
      `to copy ${this.#copies.indexOf(copy) + 1} of ${this.#copies.length}`,
    );
    for (const name of this.rows.tables()) {
      this.rows.all(`DELETE FROM "${name}"`);
      for (const values of (copy.get(name) ?? []).map(Object.values))
        this.rows.all(`INSERT INTO "${name}" VALUES (${values.map(() => "?")})`, ...values);
    }
    this.mayBeBehindUntil = Number.POSITIVE_INFINITY;
  }

  #reach<Result>(store: "d1" | "r2", from: Caller, effect: () => Result): Promise<Result> {
    const run = this.#run;
    return call(run, from, () => {
      if (store === "d1" && this.copyRate > 0 && run.dice.chance(this.copyRate)) this.#copy();
      if (run.now >= this.downUntil[store] && !run.strikes(store)) return effect();
      const applied = run.dice.chance(0.4);
      if (applied) Promise.try(effect).catch(() => {});
      this.failedAt[store] = run.now;
      run.note(`fault ${store} ${applied ? "applied but reported failed" : "error"}`);
      throw new Injected("Network connection lost.");
    });
  }

  d1(from: Caller): D1Database {
    const statement = (query: string, values: SqlValue[]) => {
      const execute = () => {
        try {
          const results = this.rows.all<object>(query, ...values);
          if (/^(insert into|update) "rules"/.test(query)) this.onRulesWritten();
          return { results };
        } catch (error) {
          // That one is how the keeper learns that the stamp is not as it expected.
          this.#run.expect(/failed: stamp.at/.test(String(error)), "no bugs thrown", `${error}: ${query}`);
          throw error;
        }
      };
      const all = () => this.#reach("d1", from, execute);
      const raw = async () => (await all()).results.map(Object.values);
      return { execute, all, raw, run: all, bind: (...bound: SqlValue[]) => statement(query, bound) };
    };
    return {
      prepare: (query: string) => statement(query, []),
      batch: (statements: ReturnType<typeof statement>[]) =>
        this.#reach("d1", from, () => this.rows.transaction(() => statements.map((each) => each.execute()))),
    } as unknown as D1Database;
  }

  r2(from: Caller): R2Bucket {
    const run = this.#run;
    return {
      put: (key: string, body: string | Uint8Array) =>
        this.#reach("r2", from, () => {
          run.expect(
            run.now - (this.#writtenAt.get(key) ?? 0) >= 1_000,
            "limits",
            `Two writes in a second to ${key}`,
          );
          this.#writtenAt.set(key, run.now);
          this.blobs.set(key, typeof body === "string" ? new TextEncoder().encode(body) : body);
        }),
      get: (key: string, options?: { range: { offset: number; length: number } }) =>
        this.#reach("r2", from, () => {
          const { offset = 0, length = Number.POSITIVE_INFINITY } = options?.range ?? {};
          const bytes = this.blobs.get(key)?.slice(offset, offset + length);
          return bytes ? { body: ReadableStream.from([bytes]), arrayBuffer: async () => bytes.buffer } : null;
        }),
      list: ({ prefix, cursor = "" }: { prefix: string; cursor?: string }) =>
        this.#reach("r2", from, () => {
          const keys = [...this.blobs.keys()].filter((key) => key.startsWith(prefix) && key > cursor).sort();
          return {
            objects: keys.slice(0, KEYS_PER_PAGE).map((key) => ({ key })),
            truncated: keys.length > KEYS_PER_PAGE,
            cursor: keys[KEYS_PER_PAGE - 1],
          };
        }),
      delete: (keys: string | string[]) =>
        this.#reach("r2", from, () => {
          for (const key of [keys].flat()) this.blobs.delete(key);
        }),
    } as unknown as R2Bucket;
  }
}
