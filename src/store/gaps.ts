// Searches that have led to no article being read. A row is made by a search, and taken away by a read.
import { and, desc, eq, gte, lt, sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import type { Period } from "./figures.ts";
import { articleGaps } from "./schema.ts";

export interface Gap {
  /** As it was last worded. */
  search: string;
  /** How many cases searched for it in vain. */
  count: number;
  lastAt: number;
  /** The last of those cases. */
  caseId: string;
}

export async function openGap(db: Database, gap: typeof articleGaps.$inferInsert): Promise<void> {
  await db.insert(articleGaps).values(gap).onConflictDoNothing();
}

/** Takes away the case's searches that offered any of these articles. */
export async function closeGaps(db: Database, caseId: string, readIds: string[]): Promise<void> {
  const offeredOne = sql`exists (select 1 from json_each(${articleGaps.offered}) as offered
    join json_each(${JSON.stringify(readIds)}) as opened using (value))`;
  await db.delete(articleGaps).where(and(eq(articleGaps.caseId, caseId), offeredOne));
}

/** Works out the topics of a case's searches again. */
export async function regroupGaps(
  db: Database,
  caseId: string,
  topicOf: (search: string) => string,
): Promise<void> {
  const own = eq(articleGaps.caseId, caseId);
  for (const { ref, search, topic } of await db.select().from(articleGaps).where(own)) {
    if (topic === topicOf(search)) continue;
    await db
      .update(articleGaps)
      .set({ topic: topicOf(search) })
      .where(and(own, eq(articleGaps.ref, ref)));
  }
}

/** The most asked first. SQLite takes the bare columns from the row that has the `max`. */
export function listGaps(db: Database, { since, until }: Period, limit: number): Promise<Gap[]> {
  const count = sql<number>`count(distinct ${articleGaps.caseId})`;
  const lastAt = sql<number>`max(${articleGaps.at})`;
  return db
    .select({ search: articleGaps.search, count, lastAt, caseId: articleGaps.caseId })
    .from(articleGaps)
    .where(and(gte(articleGaps.at, since), lt(articleGaps.at, until)))
    .groupBy(articleGaps.topic)
    .orderBy(desc(count), desc(lastAt))
    .limit(limit);
}

/** A query for the ids of the cases that searched for the topic in vain during the period. */
export function casesWithGap(db: Database, { topic, since, until }: Period & { topic: string }) {
  return db
    .select({ id: articleGaps.caseId })
    .from(articleGaps)
    .where(and(gte(articleGaps.at, since), lt(articleGaps.at, until), eq(articleGaps.topic, topic)));
}
