import { desc, eq, sql } from "drizzle-orm";
import { nameKey } from "../core/text.ts";
import type { Person } from "../define/staff.ts";
import type { Database } from "./database.ts";
import { people } from "./schema.ts";

export type PersonRow = typeof people.$inferSelect;

/** Records that a person was given a token, and returns how often their tokens have been revoked so far. */
export async function recordSignIn(db: Database, { name, role }: Person, at: number): Promise<number> {
  const latest = { name, role, signedInAt: at, isRemoved: false };
  const [row] = await db
    .insert(people)
    .values({ key: nameKey(name), ...latest })
    .onConflictDoUpdate({ target: people.key, set: latest })
    .returning({ revocations: people.revocations });
  return row?.revocations ?? 0;
}

export async function revocationsOf(db: Database, name: string): Promise<number> {
  const row = await db
    .select({ revocations: people.revocations })
    .from(people)
    .where(eq(people.key, nameKey(name)))
    .get();
  return row?.revocations ?? 0;
}

export function findPerson(db: Database, name: string): Promise<PersonRow | undefined> {
  return db
    .select()
    .from(people)
    .where(eq(people.key, nameKey(name)))
    .get();
}

/** Ends a person's tokens, and may take them off the team. It returns nothing if nobody of that name ever had a token. */
export async function revoke(
  db: Database,
  name: string,
  by: string,
  at: number,
  isRemoved?: true,
): Promise<PersonRow | undefined> {
  const [row] = await db
    .update(people)
    .set({ revocations: sql`${people.revocations} + 1`, revokedAt: at, revokedBy: by, isRemoved })
    .where(eq(people.key, nameKey(name)))
    .returning();
  return row;
}

export function listPeople(db: Database, limit: number): Promise<PersonRow[]> {
  return db
    .select()
    .from(people)
    .where(eq(people.isRemoved, false))
    .orderBy(desc(people.signedInAt))
    .limit(limit);
}
