// What all cases know together: how much has been spent today, and which models are failing.

import { and, eq, gt, inArray, lt, lte, or, sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import { failingModels, spending } from "./schema.ts";

const EVERYONE = "everyone";
export const ANONYMOUS = "anonymous";
/** A project's own search of the help centre is listed among the failing models, under this name. */
export const FAILING_SEARCH = "knowledge.search";

/** One day's dollars: a payer's, and the whole desk's. */
export interface Totals {
  payer: number;
  everyone: number;
  /** When any case last sent a step, as far as that day's spending shows. */
  deskSpentAt?: number;
}

export type FailingRow = typeof failingModels.$inferSelect;

function totalsIn(rows: (typeof spending.$inferSelect)[]): Totals {
  const desk = rows.find(({ payer }) => payer === EVERYONE);
  return {
    payer: rows.find(({ payer }) => payer !== EVERYONE)?.dollars ?? 0,
    everyone: desk?.dollars ?? 0,
    deskSpentAt: desk?.spentAt ?? undefined,
  };
}

export async function spentOn(db: Database, day: number, payer: string): Promise<Totals> {
  const theirs = and(eq(spending.day, day), inArray(spending.payer, [payer, EVERYONE]));
  return totalsIn(await db.select().from(spending).where(theirs));
}

/** Adds to the day's totals and returns them. A model that has answered the case since it failed is up again. */
export async function addSpending(
  db: Database,
  row: typeof spending.$inferSelect,
  answeredAt: Record<string, number> = {},
): Promise<Totals> {
  const recovered = Object.entries(answeredAt).map(([model, at]) =>
    and(eq(failingModels.model, model), lte(failingModels.at, at)),
  );
  const [rows] = await db.batch([
    db
      .insert(spending)
      .values([row, { ...row, payer: EVERYONE }])
      .onConflictDoUpdate({
        target: [spending.day, spending.payer],
        set: {
          dollars: sql`${spending.dollars} + excluded.dollars`,
          spentAt: sql`max(coalesce(${spending.spentAt}, 0), excluded.spent_at)`,
        },
      })
      .returning(),
    db.delete(failingModels).where(or(sql`false`, ...recovered)),
  ]);
  return totalsIn(rows);
}

export async function forgetSpendingBefore(db: Database, day: number): Promise<void> {
  await db.delete(spending).where(lt(spending.day, day));
}

export async function noteFailingModel(db: Database, row: FailingRow): Promise<void> {
  await db.insert(failingModels).values(row).onConflictDoUpdate({ target: failingModels.model, set: row });
}

export function modelsFailingAt(db: Database, now: number): Promise<FailingRow[]> {
  return db.select().from(failingModels).where(gt(failingModels.expiresAt, now));
}

export async function forgetFailing(db: Database, models: string[]): Promise<void> {
  await db.delete(failingModels).where(inArray(failingModels.model, models));
}
