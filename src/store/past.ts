import { and, desc, eq, gt, gte, isNotNull, ne, notExists, or, sql } from "drizzle-orm";
import type { Past } from "../window/past.ts";
import type { Database } from "./database.ts";
import { cases, claims, erasures } from "./schema.ts";

const RECENT_CASES = 5;
const RECENT_WRITES = 10;

/** The newest of a customer's other cases, and of the writes that were asked for in any of them. */
export async function pastOf(db: Database, customerId: string, caseId: string): Promise<Past> {
  const [recent, writes] = await db.batch([
    db
      .select({ at: cases.createdAt, status: cases.status, subject: cases.subject })
      .from(cases)
      .where(and(eq(cases.customerId, customerId), ne(cases.id, caseId), isNotNull(cases.subject)))
      .orderBy(desc(cases.createdAt))
      .limit(RECENT_CASES),
    db
      .select({ at: claims.at, state: claims.state, tool: claims.tool, values: claims.values })
      .from(claims)
      .where(
        and(
          eq(claims.customerId, customerId),
          ne(claims.caseId, caseId),
          isNotNull(claims.values),
          sql`+${claims.state} not in ('held', 'void')`,
        ),
      )
      .orderBy(desc(claims.at))
      .limit(RECENT_WRITES),
  ]);
  return { cases: recent, writes };
}

/** The customer's cases that may have been at work since then, by id. There are none while all are being erased. */
export function casesAtWorkSince(
  db: Database,
  { customerId, since, afterId }: { customerId: string; since: number; afterId: string },
  limit: number,
): Promise<{ id: string }[]> {
  const wasAtWork = or(sql`+${cases.status} != 'closed'`, gte(cases.updatedAt, since));
  const isStaying = notExists(db.select().from(erasures).where(eq(erasures.customerId, customerId)));
  return db
    .select({ id: cases.id })
    .from(cases)
    .where(and(eq(cases.customerId, customerId), gt(sql`+${cases.id}`, afterId), wasAtWork, isStaying))
    .orderBy(sql`+${cases.id}`)
    .limit(limit);
}
