// The questions that no cited article answered. log/fold/questions.ts says which those are.
import { eq, type SQL, sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import type { Period } from "./figures.ts";
import { articleGaps } from "./schema.ts";

export interface Gap {
  /** These three are from the last case that asked. */
  search: string;
  question: string;
  caseId: string;
  /** How many cases asked in vain. */
  count: number;
  lastAt: number;
}

/** When a topic was marked done, or when the article that filled it was undone. */
export type GapMark = { at: number } | { undoneAt: number };

/** The period in which the questions were asked, and each topic's mark. */
export type GapScope = Period & { marks: Record<string, GapMark> };

export type QuestionRow = Omit<typeof articleGaps.$inferSelect, "caseId">;

/** These take the place of all that the case had. */
export async function storeQuestions(db: Database, caseId: string, rows: QuestionRow[]): Promise<void> {
  await db.batch([
    db.delete(articleGaps).where(eq(articleGaps.caseId, caseId)),
    ...rows.map((row) => db.insert(articleGaps).values({ ...row, caseId })),
  ]);
}

/**
 * A topic is closed when it is marked done, and whenever an article answers it. What is asked after that is open.
 * If the article that filled it is undone, the answers until then no longer count.
 */
function stillOpen({ since, until, marks }: GapScope): SQL {
  const marked = (field: "at" | "undoneAt"): SQL =>
    sql`coalesce(json_extract(${JSON.stringify(marks)}, '$."' || gap.topic || '".' || ${field}), 0)`;
  const answeredAt = (topic: SQL): SQL =>
    sql`coalesce((select max(at) from ${articleGaps} where is_answered and topic = ${topic} and at > ${marked("undoneAt")}), 0)`;
  const closedAt = sql`max(${marked("at")}, ${answeredAt(sql`gap.topic`)}, ${answeredAt(sql`gap.question_topic`)})`;
  return sql`(select *, max(${closedAt}) over (partition by topic) as closed_at from ${articleGaps} as gap
    where not is_answered and at >= ${since} and at < ${until}) where at > closed_at`;
}

/** The most asked first. SQLite takes the bare columns from the row that has the `max`. */
export function listGaps(db: Database, scope: GapScope, limit: number): Promise<Gap[]> {
  return db.all(sql`select search, question, case_id as caseId, count(distinct case_id) as count, max(at) as lastAt
    from ${stillOpen(scope)} group by topic order by count desc, lastAt desc limit ${limit}`);
}

/** A query for the ids of the cases that `listGaps` counts for the topic. */
export function casesWithGap({ topic, ...scope }: GapScope & { topic: string }): SQL {
  return sql`(select case_id from ${stillOpen(scope)} and topic = ${topic})`;
}
