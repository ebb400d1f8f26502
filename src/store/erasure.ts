import { and, eq, inArray, isNull, lt, or, type SQL, sql } from "drizzle-orm";
import { sha256 } from "../core/json.ts";
import { isRehearsal } from "../core/rehearsal.ts";
import { guardsOf } from "../rules/judge.ts";
import { amountsIn } from "../rules/totals.ts";
import { searchKeyOf } from "./case-words.ts";
import type { Database } from "./database.ts";
import { uncount } from "./figures.ts";
import { rulesInForce } from "./rules.ts";
import {
  articleGaps,
  cases,
  caseWords,
  claims,
  erasedCustomers,
  erasures,
  mails,
  notes,
  ruleChanges,
  rules,
  spending,
} from "./schema.ts";

/** How much an erasure removed. */
export interface Erased {
  events: number;
  blobs: number;
  notes: number;
  rules: number;
}

type Rows = Pick<Erased, "notes" | "rules">;

async function deleteRows(
  db: Database,
  which: { notes: SQL | undefined; rules: SQL | undefined; claims: SQL | undefined },
): Promise<Rows> {
  const [goneNotes, , goneRules] = await db.batch([
    db.delete(notes).where(which.notes).returning({ key: notes.key }),
    db
      .delete(ruleChanges)
      .where(inArray(ruleChanges.ruleId, db.select({ id: rules.id }).from(rules).where(which.rules))),
    db.delete(rules).where(which.rules).returning({ id: rules.id }),
    db.delete(claims).where(which.claims),
  ]);
  return { notes: goneNotes.length, rules: goneRules.length };
}

/**
 * A write goes on counting after its case, toward totals and against a repeat, and so does a denial. What stays of it
 * is the hashes of its key and its customer, its tool, its time and its amounts.
 */
async function keepRemains(db: Database, caseId: string, now: number): Promise<void> {
  const counts = sql`(+state in ('done', 'running', 'unknown') or (+state = 'denied' and (customer_id is not null or is_shared)))`;
  const found = isRehearsal(caseId)
    ? []
    : await db
        .select()
        .from(claims)
        .where(and(eq(claims.caseId, caseId), counts));
  if (found.length === 0) return;
  const customerId = found.find((claim) => claim.customerId !== null)?.customerId ?? undefined;
  const standing = await rulesInForce(db, { caseId, customerId }, now);
  const summed = standing.flatMap(guardsOf).flatMap(({ total }) => total?.of ?? []);
  for (const { id, state, values } of found) {
    await db
      .update(claims)
      .set({
        id: sql`lower(hex(randomblob(16)))`,
        caseId: "",
        customerId: customerId === undefined ? null : await sha256(customerId),
        state: state === "running" ? "unknown" : state,
        values: values && state !== "denied" ? amountsIn(values, summed) : null,
        decided: null,
      })
      .where(eq(claims.id, id));
  }
}

/** A hold on the customer or the whole shop outlives the case that it was placed through. */
export async function deleteCaseRows(db: Database, caseId: string, now: number): Promise<Rows> {
  const onlyHere = or(eq(rules.scope, "case"), and(eq(rules.scope, "customer"), isNull(rules.customerId)));
  await keepRemains(db, caseId, now);
  const gone = await deleteRows(db, {
    notes: eq(notes.caseId, caseId),
    rules: and(eq(rules.caseId, caseId), onlyHere),
    claims: eq(claims.caseId, caseId),
  });
  await db.batch([
    db.delete(mails).where(eq(mails.caseId, caseId)),
    db.delete(articleGaps).where(eq(articleGaps.caseId, caseId)),
  ]);
  await db.update(rules).set({ caseId: null }).where(eq(rules.caseId, caseId));
  return gone;
}

export async function deleteRule(db: Database, id: string): Promise<void> {
  await db.batch([
    db.delete(ruleChanges).where(eq(ruleChanges.ruleId, id)),
    db.delete(rules).where(eq(rules.id, id)),
  ]);
}

/** Takes the customer's words out of the lists, and has the sweep wake the case until its row is gone. */
export async function blankIndexRow(db: Database, caseId: string): Promise<void> {
  await db.batch([
    db
      .update(cases)
      .set({ subject: null, customerName: null, waitingSince: null, wakeAt: 0 })
      .where(eq(cases.id, caseId)),
    db.delete(caseWords).where(eq(caseWords.searchKey, await searchKeyOf(caseId))),
  ]);
}

/** Last of all: while the row is there, the sweep and a customer's erasure can still find the case. */
export async function deleteIndexRow(db: Database, caseId: string, staysInSums = false): Promise<void> {
  await db.batch([...uncount(db, caseId, staysInSums), db.delete(cases).where(eq(cases.id, caseId))]);
}

export async function beginCustomerErasure(db: Database, customerId: string, at: number): Promise<void> {
  await db.batch([
    db.insert(erasures).values({ customerId }).onConflictDoNothing(),
    db
      .insert(erasedCustomers)
      .values({ hash: await sha256(customerId), at })
      .onConflictDoUpdate({ target: erasedCustomers.hash, set: { at } }),
  ]);
}

export async function forgetErasedCustomers(db: Database, erasedBefore: number): Promise<void> {
  await db.delete(erasedCustomers).where(lt(erasedCustomers.at, erasedBefore));
}

export async function finishCustomerErasure(db: Database, customerId: string): Promise<Rows> {
  const gone = await deleteRows(db, {
    notes: and(eq(notes.scope, "customer"), eq(notes.owner, customerId)),
    rules: eq(rules.customerId, customerId),
    claims: or(
      eq(claims.customerId, customerId),
      and(eq(claims.customerId, await sha256(customerId)), sql`+state = 'denied'`),
    ),
  });
  await db.batch([
    db.delete(spending).where(eq(spending.payer, await sha256(customerId))),
    db.delete(erasures).where(eq(erasures.customerId, customerId)),
  ]);
  return gone;
}

export function unfinishedErasures(db: Database, limit: number): Promise<{ customerId: string }[]> {
  return db.select().from(erasures).limit(limit);
}
