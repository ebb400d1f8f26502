// The keeper holds a second copy of whatever in D1 does not follow from a case's log, and the id of every case.
//
// Each change to those tables goes through it, in a transaction that also moves D1's stamp on. The transaction fails if
// the stamp is older than the keeper remembers, so nothing is ever built on a D1 that has gone back. The keeper then puts
// its own rows back at once. The desk stays behind until a repair has had every case write its rows again too.
import type { Clock, Sql } from "../core/ports.ts";
import { isRehearsal } from "../core/rehearsal.ts";
import { report } from "../core/report.ts";
import { messageOf } from "../core/text.ts";
import { CASE_IDS, COPIED, type CopiedRow, noting, type Query, reading, storing } from "./copied.ts";
import { type Dump, dumpOf, loadDump } from "./dump.ts";
import { Marks } from "./marks.ts";

const QUERIES_PER_BATCH = 100;
const ROWS_PER_PAGE = 500;
/** A value may hold 2 MB, and a UTF-16 unit takes up to three bytes. */
const PAGE_CHARS = 500_000;

/** Why D1 cannot be relied on. */
export interface Behind {
  since: number;
  /** The cases up to this id have written their rows again since then. */
  repairedThrough: string;
  restoring?: Restoring;
}

/** A restore brings the files, the library, the keeper's own rows and the cases, in that order, and ends in a repair. */
export interface Restoring {
  backupAt: number;
  hasShared?: true;
  hasCases?: true;
}

interface State {
  /** Tells one desk's backups from another's. */
  deskId: string;
  /** The newest stamp that D1 has confirmed. It is a time, except that it always rises. */
  stamp: number;
  /** The tables that have been read from D1 once, and how far the reading of others has come. */
  copied: string[];
  reading: Record<string, number>;
  /** The tables that are yet to be put back, and the last key of the first that has been. */
  puttingBack?: { names: string[]; after: string };
  behind?: Behind;
}

export type Result = D1Result<Record<string, unknown>>;

/** Requests that arrive while D1 is busy share its next transaction. */
interface Group {
  queries: Query[];
  changes: boolean;
  results: Promise<Result[]>;
}

const STAMP: Query = { sql: "SELECT coalesce(max(at), 0) AS at FROM stamp" };
const stampIn = (result: Result | undefined): number => Number(result?.results[0]?.at);
const fromTheStart = (names: string[]): State["reading"] =>
  Object.fromEntries(names.map((name) => [name, 0]));

export class Keeper {
  readonly #sql: Sql;
  readonly #d1: D1Database;
  readonly #clock: Clock;
  readonly #marks: Marks;
  #queue: Promise<unknown> = Promise.resolve();
  #next: Group | undefined;
  /** After an answer that was lost, D1's stamp can be ahead of both the clock and the state. */
  #leastStamp = 0;

  constructor(sql: Sql, d1: D1Database, clock: Clock) {
    this.#sql = sql;
    this.#d1 = d1;
    this.#clock = clock;
    this.#marks = new Marks(sql);
  }

  exists(): boolean {
    return this.#marks.exists();
  }

  /** Runs the queries as one transaction, on tables that have not gone back. With `stamps`, even a read moves the stamp. */
  async run(queries: Query[], stamps = false): Promise<{ results: Result[]; behind?: Behind }> {
    if (!this.#next || this.#next.queries.length > QUERIES_PER_BATCH) {
      const next: Group = {
        queries: [],
        changes: false,
        results: this.#inTurn(() => {
          if (this.#next === next) this.#next = undefined;
          return this.#send(next.queries, next.changes);
        }),
      };
      this.#next = next;
    }
    const to = this.#next.queries.push(...queries);
    this.#next.changes ||= stamps || queries.some(({ sql }) => !/^\s*select/i.test(sql));
    const results = (await this.#next.results).slice(to - queries.length, to);
    return { results, behind: this.#state.behind };
  }

  /** Remembers a case, and stamps what it has written to D1. It returns the `seq` of the case's row at that moment. */
  async enlist(caseId: string): Promise<{ seq: number; behind?: Behind }> {
    const { results, behind } = await this.run(
      [{ sql: "SELECT seq FROM cases WHERE id = ?", params: [caseId] }],
      true,
    );
    if (!isRehearsal(caseId)) this.#keep([{ name: CASE_IDS, key: JSON.stringify([caseId]), body: "{}" }]);
    return { seq: Number(results[0]?.results[0]?.seq ?? 0), behind };
  }

  /** The next cases in the order of their ids, erased ones too. D1 may know of one that has yet to enlist. */
  async casesAfter(after: string, limit: number): Promise<string[]> {
    const listed = { sql: "SELECT id FROM cases WHERE id > ? ORDER BY id LIMIT ?", params: [after, limit] };
    const inD1 = (await this.run([listed])).results[0]?.results.map(({ id }) => String(id)) ?? [];
    const own = this.#rowsAfter(CASE_IDS, JSON.stringify([after]), limit).map(
      ({ key }) => JSON.parse(key)[0],
    );
    return [...new Set([...inD1, ...own])].sort().slice(0, limit);
  }

  /** The first rows of a table as they were last copied, by their columns' names. It works while D1 is down. */
  async copiesOf(name: string): Promise<Record<string, unknown>[]> {
    return this.exists()
      ? this.#rowsAfter(name, "", ROWS_PER_PAGE).map(({ body }) => JSON.parse(body ?? "{}"))
      : [];
  }

  async standing(): Promise<Pick<State, "deskId" | "behind">> {
    await this.run([]);
    const { deskId, behind } = this.#state;
    return { deskId, behind };
  }

  /** D1 may have been damaged without going back. Rows that only it has are copied first, so that none is lost. */
  beginRepair(): Promise<void> {
    return this.#inTurn(async () => {
      await this.#send([], true);
      if (!this.#state.behind) this.#fallBehind({ reading: fromTheStart([CASE_IDS, ...COPIED]) });
    });
  }

  /** Notes how far a repair has come, or without `through` that it is over, unless D1 has gone back again meanwhile. */
  repaired({ since }: Behind, through?: string): Promise<Behind | undefined> {
    return this.#inTurn(async () => {
      await this.#send([], true);
      const { behind } = this.#state;
      if (behind?.since === since)
        this.#change({ behind: through === undefined ? undefined : { ...behind, repairedThrough: through } });
      return this.#state.behind;
    });
  }

  /** Notes how far a restore has come, and has D1 follow the rows that it has brought. */
  restored(restoring: Restoring): Promise<void> {
    return this.#inTurn(async () => this.#fallBehind({}, { restoring }));
  }

  async dump(cursor?: string): Promise<Dump> {
    await this.run([]);
    return dumpOf(this.#sql, cursor, ["marks"]);
  }

  load(dump: Dump, backupAt: number): Promise<void> {
    return this.#inTurn(async () => {
      loadDump(this.#sql, dump);
      if (!dump.next) this.#fallBehind({}, { restoring: { backupAt, hasShared: true } });
    });
  }

  get #state(): State {
    if (!this.exists())
      this.#sql.transaction(() => {
        this.#marks.create();
        this.#marks.set("state", { deskId: crypto.randomUUID(), stamp: 0, copied: [], reading: {} });
        this.#sql.all("CREATE TABLE copies (name TEXT, key TEXT, body TEXT, PRIMARY KEY (name, key))");
      });
    return this.#marks.get("state") as State;
  }

  #change(change: Partial<State>): void {
    this.#marks.set("state", { ...this.#state, ...change });
  }

  #fallBehind(change: Partial<State> = {}, why: Partial<Behind> = {}): void {
    const { behind } = this.#state;
    const since = Math.max(this.#clock.now(), (behind?.since ?? 0) + 1);
    this.#change({
      behind: { ...behind, since, repairedThrough: "", ...why },
      puttingBack: { names: COPIED, after: "" },
      ...change,
    });
  }

  #inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  /** The queries wait until the copy is whole and D1 agrees with it. Each step towards that is stored, so none is repeated. */
  async #send(queries: Query[], changes: boolean): Promise<Result[]> {
    for (;;) {
      const { copied, reading, puttingBack, stamp } = this.#state;
      const unread = [CASE_IDS, ...COPIED].filter((name) => !copied.includes(name) || name in reading);
      if (unread.length > 0) await this.#read(unread);
      else if (puttingBack) await this.#putBack(puttingBack);
      else {
        const [found, ...read] = changes ? [] : await this.#batch([STAMP, ...queries]);
        const results = stampIn(found) === stamp ? read : await this.#stamped(queries, noting(queries));
        if (results) return results;
      }
    }
  }

  /** Copies a page of each of these tables. That is how the copy begins, and how a new table joins it. */
  async #read(names: string[]): Promise<void> {
    const { copied, reading: before } = this.#state;
    const pages = await this.#stamped(names.map((name) => reading(name, before[name] ?? 0, ROWS_PER_PAGE)));
    if (!pages) return;
    const after: State["reading"] = {};
    for (const { results } of pages) {
      const rows = results as (CopiedRow & { rowid: number })[];
      this.#keep(rows, "IGNORE");
      const last = rows[ROWS_PER_PAGE - 1];
      if (last) after[last.name] = last.rowid;
    }
    this.#change({
      reading: after,
      copied: [...new Set([...copied, ...names.filter((name) => !after[name])])],
    });
  }

  async #putBack({ names: [name = "", ...rest], after }: NonNullable<State["puttingBack"]>): Promise<void> {
    const rows = this.#rowsAfter(name, after, ROWS_PER_PAGE);
    const page: CopiedRow[] = [];
    let chars = 0;
    for (const row of rows) {
      if (chars > PAGE_CHARS) break;
      chars += row.body?.length ?? 0;
      page.push(row);
    }
    const emptying = after ? [] : [{ sql: `DELETE FROM "${name}"` }];
    if (!(await this.#stamped([...emptying, storing(name, page)]))) return;
    const last = chars > PAGE_CHARS || page.length === ROWS_PER_PAGE ? page.at(-1) : undefined;
    const left = last ? { names: [name, ...rest], after: last.key } : { names: rest, after: "" };
    this.#change({ puttingBack: left.names.length > 0 ? left : undefined });
  }

  /** Returns nothing if the stamp was not as expected, in which case the queries did not run and may be tried again. */
  async #stamped(queries: Query[], { before, after } = noting([])): Promise<Result[] | undefined> {
    const known = this.#state.stamp;
    const stamp = Math.max(this.#clock.now(), known + 1, this.#leastStamp);
    const clearing = (through: number): Query => ({
      sql: "DELETE FROM uncopied WHERE stamp <= ?",
      params: [through],
    });
    // The column takes no null, which ends the transaction. One that a crashed keeper sent finds a later stamp.
    const sql = `INSERT OR REPLACE INTO stamp SELECT 1, iif(at >= ? AND at < ?, ?, NULL) FROM (${STAMP.sql})`;
    const opening = [{ sql, params: [known, stamp, stamp] }, clearing(known), ...before];
    const closing = [...after, { sql: "SELECT name, key, body FROM uncopied ORDER BY id" }];
    const results = await this.#batch([...opening, ...queries, ...closing]).catch((error: unknown) => {
      if (!messageOf(error).includes("NOT NULL constraint failed: stamp.at")) throw error;
    });
    if (!results) return void (await this.#compare(stamp));
    const changed = results.at(-1)?.results as CopiedRow[];
    this.#sql.transaction(() => {
      this.#keep(changed);
      this.#change({ stamp });
    });
    // The key of a deleted row may name a customer who is being erased. Other rows can wait for the next transaction.
    if (changed.some(({ body }) => body === null)) await this.#batch([clearing(stamp)]).catch(() => {});
    return results.slice(opening.length, -closing.length);
  }

  async #compare(stamp: number): Promise<void> {
    const found = stampIn((await this.#batch([STAMP]))[0]);
    this.#leastStamp = found + 1;
    if (found >= this.#state.stamp) return;
    report("error", "d1.behind", { ms: this.#state.stamp - found });
    this.#fallBehind({ reading: {} });
    await this.#batch([
      { sql: "INSERT OR REPLACE INTO stamp VALUES (1, ?)", params: [stamp] },
      { sql: "DELETE FROM uncopied" },
    ]);
  }

  #batch(queries: Query[]): Promise<Result[]> {
    return this.#d1.batch(queries.map(({ sql, params = [] }) => this.#d1.prepare(sql).bind(...params)));
  }

  #keep(rows: CopiedRow[], onConflict: "REPLACE" | "IGNORE" = "REPLACE"): void {
    for (const { name, key, body } of rows) {
      if (body === null) this.#sql.all("DELETE FROM copies WHERE name = ? AND key = ?", name, key);
      else this.#sql.all(`INSERT OR ${onConflict} INTO copies VALUES (?, ?, ?)`, name, key, body);
    }
  }

  #rowsAfter(name: string, key: string, limit: number): CopiedRow[] {
    return this.#sql.all(
      "SELECT * FROM copies WHERE name = ? AND key > ? ORDER BY key LIMIT ?",
      name,
      key,
      limit,
    );
  }
}
