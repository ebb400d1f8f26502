// The desk's statistics in D1. A case's row holds its figures, and `hourly_figures` holds their sums by the hour in
// which the cases opened. The two change in one transaction, so a repeated or late write cannot count a case twice.
import { and, count, eq, gte, isNull, lt, type SQL, sql } from "drizzle-orm";
import { canonical } from "../core/json.ts";
import { HOUR_MS } from "../core/limits.ts";
import { countsIn, type Figures } from "../log/figures.ts";
import type { Database } from "./database.ts";
import { cases, caseWords, hourlyFigures, retiredFigures } from "./schema.ts";

const ROWS_PER_QUERY = 2_000;

/** From `since` up to, but not including, `until`. */
export interface Period {
  since: number;
  until: number;
}

export const ALL_TIME: Period = { since: 0, until: Number.MAX_SAFE_INTEGER };

/** A figure's name as a word in the search index. No word of any text starts with this sign. */
export const figureWord = (name: string): string => `#${name}`;

const storedFigures = (caseId: string): SQL => sql`(select figures from ${cases} where id = ${caseId})`;

const hourOf = (time: SQL): SQL => sql`${time} - ${time} % ${sql.raw(String(HOUR_MS))}`;

/** Adds up rows of `key` and `value` into figures. */
const summed = (terms: SQL): SQL => sql`(select json_group_object(key, total)
  from (select key, sum(value) as total from (${terms}) group by key having total != 0))`;

/** Takes the figures in the case's row out of its hour, and puts these in. It has to run before the row changes. */
function replaceInHour(db: Database, caseId: string, createdAt: SQL, figures: SQL) {
  const hour = hourOf(createdAt);
  const terms = sql`select key, value from json_each((select figures from ${hourlyFigures} where hour = ${hour}))
    union all select key, -value from json_each(${storedFigures(caseId)})
    union all select key, value from json_each(${figures})`;
  return db
    .insert(hourlyFigures)
    .select(sql`select ${hour}, ${summed(terms)} where ${storedFigures(caseId)} is not ${figures}`)
    .onConflictDoUpdate({ target: hourlyFigures.hour, set: { figures: sql`excluded.figures` } });
}

/** The statements to run just before a case's row is stored with these figures. */
export function recount(
  db: Database,
  row: { id: string; createdAt: number; searchKey: number },
  figures: Figures,
) {
  const words = JSON.stringify(countsIn(figures).map(figureWord));
  const noLongerTrue = sql`word glob '#*' and word not in (select value from json_each(${words}))`;
  return [
    replaceInHour(db, row.id, sql`cast(${row.createdAt} as integer)`, sql`${canonical(figures)}`),
    db.delete(caseWords).where(and(eq(caseWords.searchKey, row.searchKey), noLongerTrue)),
  ] as const;
}

/**
 * The statements to run just before a case's row is deleted. With `staysInSums`, the case is still counted, and is
 * also counted as erased.
 */
export function uncount(db: Database, caseId: string, staysInSums: boolean) {
  const createdAt = sql`(select created_at from ${cases} where id = ${caseId})`;
  const left = staysInSums ? sql`json_set(${storedFigures(caseId)}, '$.erased', 1)` : sql`null`;
  const hour = hourOf(createdAt);
  const retired = sql`select key, value from json_each((select figures from ${retiredFigures} where hour = ${hour}))
    union all select key, value from json_each(${left})`;
  return [
    replaceInHour(db, caseId, createdAt, left),
    db.delete(hourlyFigures).where(sql`hour = ${hour} and figures = '{}'`),
    db
      .insert(retiredFigures)
      .select(sql`select ${hour}, ${summed(retired)} where ${left} is not null`)
      .onConflictDoUpdate({ target: retiredFigures.hour, set: { figures: sql`excluded.figures` } }),
  ] as const;
}

/** After a repair, each hour's sums have lost their retired cases. This adds those hours up again. */
export async function recountRetired(db: Database): Promise<void> {
  const terms = sql`select key, value from json_each(retired.figures)
    union all select key, value from ${cases}, json_each(${cases.figures})
      where created_at >= retired.hour and created_at < retired.hour + ${HOUR_MS}`;
  await db.run(
    sql`insert or replace into ${hourlyFigures} select hour, ${summed(terms)} from ${retiredFigures} retired`,
  );
}

/** The sums of each hour that overlaps the period, oldest first. */
export async function* hoursIn(
  db: Database,
  { since, until }: Period,
): AsyncGenerator<typeof hourlyFigures.$inferSelect> {
  for (let from: number | undefined = since - HOUR_MS + 1; from !== undefined; ) {
    const rows: (typeof hourlyFigures.$inferSelect)[] = await db
      .select()
      .from(hourlyFigures)
      .where(and(gte(hourlyFigures.hour, from), lt(hourlyFigures.hour, until)))
      .orderBy(hourlyFigures.hour)
      .limit(ROWS_PER_QUERY);
    yield* rows;
    const last = rows[ROWS_PER_QUERY - 1];
    from = last && last.hour + 1;
  }
}

/** The sums for periods that are only part of an hour, from the cases' own rows, in the order of the periods. */
export async function sumsOfParts(db: Database, parts: Period[]): Promise<Figures[]> {
  if (parts.length === 0) return [];
  const totals = sql`select figure.key, sum(figure.value) as total from ${cases}, json_each(${cases.figures}) as figure
    where created_at >= part.value ->> 'since' and created_at < part.value ->> 'until' group by figure.key`;
  const rows = await db.all<{ figures: string }>(
    sql`select (select json_group_object(key, total) from (${totals})) as figures
      from json_each(${JSON.stringify(parts, ["since", "until"])}) as part order by part.key`,
  );
  return rows.map(({ figures }) => JSON.parse(figures));
}

/** Cases that release 0.1.0 stored, and that have not been woken since. */
export async function countUncounted(db: Database, { since, until }: Period): Promise<number> {
  const isUncounted = and(isNull(cases.figures), gte(cases.createdAt, since), lt(cases.createdAt, until));
  const [row] = await db.select({ cases: count() }).from(cases).where(isUncounted);
  return row?.cases ?? 0;
}
