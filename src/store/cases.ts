import { and, desc, eq, isNull, lt, ne, sql } from "drizzle-orm";
import { sha256 } from "../core/json.ts";
import type { Status } from "../log/events.ts";
import { type Before, type Database, olderThan } from "./database.ts";
import { cases, claims, erasedCustomers, notes, rules } from "./schema.ts";

export type CaseRow = typeof cases.$inferSelect;

export interface CaseFilter {
  customerId?: string;
  status?: Status;
  withApprovals?: boolean;
  before?: Before;
  limit: number;
}

export function listCases(
  db: Database,
  { customerId, status, withApprovals, before, limit }: CaseFilter,
): Promise<CaseRow[]> {
  const filters = and(
    customerId === undefined ? undefined : eq(cases.customerId, customerId),
    // A status has many cases and the other filters have few, so the plus leaves SQLite their indexes.
    status &&
      (customerId === undefined && !withApprovals
        ? eq(cases.status, status)
        : sql`+${cases.status} = ${status}`),
    withApprovals ? sql`pending_approvals > 0` : undefined,
    olderThan(cases, before),
  );
  return db.select().from(cases).where(filters).orderBy(desc(cases.createdAt), desc(cases.id)).limit(limit);
}

/** One statement, so either an erasure of the customer finds this row or the caller learns of the erasure. */
export async function indexCase(db: Database, row: CaseRow): Promise<{ customerErasedAt: number | null }> {
  const hash = row.customerId === null ? null : await sha256(row.customerId);
  return db
    .insert(cases)
    .values(row)
    .onConflictDoUpdate({ target: cases.id, set: row })
    .returning({
      customerErasedAt: sql<number | null>`(select at from ${erasedCustomers} where hash = ${hash})`,
    })
    .then(([indexed]) => indexed ?? { customerErasedAt: null });
}

/** Closed before that time, and with no unknown write left to settle. */
export function longClosedCases(
  db: Database,
  closedBefore: number,
  limit: number,
): Promise<{ id: string }[]> {
  const longAgo = and(lt(cases.createdAt, closedBefore), lt(cases.updatedAt, closedBefore));
  return db
    .select({ id: cases.id })
    .from(cases)
    .where(and(eq(cases.status, "closed"), longAgo, eq(cases.pendingApprovals, 0)))
    .limit(limit);
}

export function overdueCases(db: Database, dueBefore: number, limit: number): Promise<{ id: string }[]> {
  return db
    .select({ id: cases.id })
    .from(cases)
    .where(lt(cases.wakeAt, dueBefore))
    .orderBy(cases.wakeAt)
    .limit(limit);
}

/** Gives a customer what their case gathered while it was anonymous. */
export async function adopt(db: Database, caseId: string, customerId: string): Promise<void> {
  const theirs = and(eq(notes.caseId, caseId), eq(notes.forCustomer, true));
  const sameKey = sql`${notes.key} in (select ${notes.key} from ${notes} where ${theirs})`;
  await db.batch([
    // A shop-wide rule stays nobody's, or it would be erased with the customer.
    db
      .update(rules)
      .set({ customerId })
      .where(and(eq(rules.caseId, caseId), isNull(rules.customerId), ne(rules.scope, "all"))),
    db
      .update(claims)
      .set({ customerId })
      .where(and(eq(claims.caseId, caseId), isNull(claims.customerId))),
    db.delete(notes).where(and(eq(notes.scope, "customer"), eq(notes.owner, customerId), sameKey)),
    db.update(notes).set({ scope: "customer", owner: customerId, forCustomer: false }).where(theirs),
  ]);
}
