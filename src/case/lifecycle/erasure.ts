import { MINUTE_MS } from "../../core/limits.ts";
import type { Sql } from "../../core/ports.ts";
import { report } from "../../core/report.ts";
import { suggestionsOf } from "../../knowledge/remote.ts";
import { keeperOf, sureDatabase } from "../../store/database.ts";
import type { Erased } from "../../store/erasure.ts";
import { blankIndexRow, deleteCaseRows, deleteIndexRow } from "../../store/erasure.ts";
import { blobKeys } from "../calls/results.ts";
import type { Engine } from "../engine.ts";
import type { Job } from "../scheduler.ts";
import { lentJob, takeBack, wordsLent } from "./lent.ts";

/** What an instance sent just before it crashed can land after the erasure. D1 gives a query thirty seconds. */
const STRAGGLERS_MS = MINUTE_MS;

export const NOTHING_ERASED: Erased = { events: 0, blobs: 0, notes: 0, rules: 0 };

export function addErased(a: Erased, b: Partial<Erased>): Erased {
  return {
    events: a.events + (b.events ?? 0),
    blobs: a.blobs + (b.blobs ?? 0),
    notes: a.notes + (b.notes ?? 0),
    rules: a.rules + (b.rules ?? 0),
  };
}

function erasedSoFar({ journal }: Engine): Erased {
  return journal.marks.get<Erased>("erased") ?? NOTHING_ERASED;
}

/** What went, for the first caller to see the erasure finished, who may not be the one that began it. */
export function takeCounts(engine: Engine): Erased {
  const erased = erasedSoFar(engine);
  engine.journal.marks.delete("erased");
  return erased;
}

/** Drops the object's tables, but for the marks, the jobs and those named. */
export function dropTables(sql: Sql, ...kept: string[]): void {
  // A virtual table takes its shadow tables with it, so those go first.
  const query = `SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN ('marks', 'jobs')
    AND name NOT GLOB '_*' AND name NOT GLOB 'sqlite_*' ORDER BY sql LIKE 'CREATE VIRTUAL%' DESC`;
  for (const { name } of sql.all<{ name: string }>(query))
    if (!kept.includes(name)) sql.all(`DROP TABLE IF EXISTS "${name}"`);
}

function emptyObject(engine: Engine): Partial<Erased> {
  const { sql } = engine.platform;
  const { seq: events, openedAt } = engine.journal.state;
  if (events > 0) takeBack(engine, { phrases: wordsLent(engine) }, openedAt);
  dropTables(sql);
  sql.all("DELETE FROM marks WHERE name NOT IN ('tombstone', 'erased', 'lent')");
  sql.all("DELETE FROM jobs WHERE name != 'erasure'");
  return { events };
}

/** The tombstone is stored first, so a crash at any later point resumes here. Every step can be repeated. */
export function erasureJob(othersFinished: () => Promise<void>): Job {
  return {
    name: "erasure",
    maxAttempts: Number.POSITIVE_INFINITY,
    dueAt: ({ journal: { tombstone } }) => (tombstone?.finished ? tombstone.againAt : 0),
    giveUp() {},

    async run(engine) {
      const { db, env, sql } = engine.platform;
      const caseId = engine.journal.tombstone?.caseId ?? "";
      const isSecondPass = engine.journal.tombstone?.finished;
      const count = (gone: Partial<Erased>): void => {
        if (!isSecondPass) engine.journal.marks.set("erased", addErased(erasedSoFar(engine), gone));
      };
      // A job that is still running could put back what is about to go.
      await othersFinished();
      sql.transaction(() => count(emptyObject(engine)));
      engine.journal.forget();
      await blankIndexRow(db, caseId);
      for await (const keys of blobKeys(env, caseId)) {
        await env.BLOBS.delete(keys);
        count({ blobs: keys.length });
      }
      await suggestionsOf(env).forget(caseId);
      count(await deleteCaseRows(sureDatabase(env), caseId, engine.platform.clock.now()));
      while (lentJob.dueAt(engine) !== undefined) await lentJob.run(engine);
      await deleteIndexRow(db, caseId, engine.journal.tombstone?.staysInSums);
      await keeperOf(env).enlist(caseId);
      if (isSecondPass) return engine.journal.markErased({ caseId, finished: true });
      engine.journal.markErased({
        caseId,
        finished: true,
        againAt: engine.platform.clock.now() + STRAGGLERS_MS,
      });
      report("info", "case.erased", { caseId, ...erasedSoFar(engine) });
    },
  };
}
