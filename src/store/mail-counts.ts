// Counts the day's mail by sender, so that a loop with an autoresponder ends.
import { and, count, eq, lt, sql } from "drizzle-orm";
import { sha256 } from "../core/json.ts";
import type { Database } from "./database.ts";
import { mailCounts } from "./schema.ts";

/** Mails that have the same `key` are counted together. */
export interface Tally {
  key: string;
  limit: number;
}

/**
 * Counts a mail once in each tally, and says whether it is past the limit of any. A mail's place is the order of its row,
 * so mails that arrive together get different places, and one that is delivered again keeps its own.
 */
export async function isPastLimit(
  db: Database,
  day: number,
  fingerprint: string,
  tallies: Tally[],
): Promise<boolean> {
  const rows = await Promise.all(
    tallies.map(async ({ key }) => ({ day, hash: await sha256(key), fingerprint })),
  );
  const places = rows.map(({ hash }) => {
    const inTally = and(eq(mailCounts.day, day), eq(mailCounts.hash, hash));
    const own = sql`(select rowid from ${mailCounts} where ${and(inTally, eq(mailCounts.fingerprint, fingerprint))})`;
    return db
      .select({ place: count() })
      .from(mailCounts)
      .where(and(inTally, sql`rowid <= ${own}`));
  });
  const [, ...counted] = await db.batch([
    db.insert(mailCounts).values(rows).onConflictDoNothing(),
    ...places,
  ]);
  return tallies.some(({ limit }, at) => (counted[at]?.[0]?.place ?? 0) > limit);
}

export async function forgetMailCountsBefore(db: Database, day: number): Promise<void> {
  await db.delete(mailCounts).where(lt(mailCounts.day, day));
}
