import { and, type Column, desc, eq, gt, isNull, lt, or, type SQL, sql } from "drizzle-orm";
import type { Rule, RuleScope } from "../core/rule.ts";
import { type Before, type Database, olderThan } from "./database.ts";
import { ruleChanges, rules } from "./schema.ts";

export interface Party {
  caseId: string;
  customerId?: string;
}

export type RuleChange = Omit<typeof ruleChanges.$inferSelect, "id" | "ruleId">;

function standing(now: number): SQL | undefined {
  return and(isNull(rules.releasedAt), or(isNull(rules.expiresAt), gt(rules.expiresAt, now)));
}

function applyingTo({ caseId, customerId }: Party): SQL | undefined {
  // A plus before a column stops SQLite from using its index. The index on scope would walk every customer's rules.
  const customers =
    customerId === undefined
      ? undefined
      : and(eq(rules.customerId, customerId), sql`+${rules.scope} = 'customer'`);
  return or(eq(rules.scope, "all"), eq(rules.caseId, caseId), customers);
}

export function rulesInForce(db: Database, party: Party, now: number) {
  return db
    .select()
    .from(rules)
    .where(and(applyingTo(party), standing(now)))
    .orderBy(sql`+${rules.createdAt}`, rules.id);
}

/** The standing rules that would share the prompt's room with this one: the shop's, or else its party's own. */
export function rulesBeside(
  db: Database,
  { scope, caseId, customerId }: Pick<Rule, "scope" | "caseId" | "customerId">,
  now: number,
): Promise<Rule[]> {
  const own = and(
    applyingTo({ caseId: caseId ?? "", customerId: customerId ?? undefined }),
    sql`+${rules.scope} != 'all'`,
  );
  return db
    .select()
    .from(rules)
    .where(and(scope === "all" ? eq(rules.scope, "all") : own, standing(now)));
}

export interface RuleFilter {
  party?: Party;
  customerId?: string;
  scope?: RuleScope;
  inForce?: boolean;
  before?: Before;
  limit: number;
}

export function listRules(
  db: Database,
  { party, customerId, scope, inForce, before, limit }: RuleFilter,
  now: number,
): Promise<Rule[]> {
  // One party has few rules, so it is quicker to find them by that party's indexes and then sort them.
  // The pluses stop SQLite from walking an index that is already in order.
  const few = party !== undefined || customerId !== undefined;
  const column = (of: Column): SQL => (few ? sql`+${of}` : sql`${of}`);
  const [createdAt, id] = [column(rules.createdAt), column(rules.id)];
  const filters = and(
    party && applyingTo(party),
    customerId === undefined ? undefined : eq(rules.customerId, customerId),
    scope && eq(column(rules.scope), scope),
    inForce === undefined ? undefined : inForce ? standing(now) : sql`not (${standing(now)})`,
    olderThan({ createdAt, id }, before),
  );
  return db.select().from(rules).where(filters).orderBy(desc(createdAt), desc(id)).limit(limit);
}

export function findRule(db: Database, id: string): Promise<Rule | undefined> {
  return db.select().from(rules).where(eq(rules.id, id)).get();
}

export function historyOf(db: Database, id: string): Promise<RuleChange[]> {
  const { action, by, at, change } = ruleChanges;
  return db
    .select({ action, by, at, change })
    .from(ruleChanges)
    .where(eq(ruleChanges.ruleId, id))
    .orderBy(ruleChanges.id);
}

/** D1 has no interactive transactions. In a batch, `changes()` ties the audit row to the statement before it. */
function audited(db: Database, id: string, { action, by, at, change }: RuleChange) {
  return db
    .insert(ruleChanges)
    .select(sql`select null, ${id}, ${action}, ${by}, ${at}, ${JSON.stringify(change)} where changes() > 0`);
}

/** Does nothing if the id is taken. */
export async function insertRule(db: Database, rule: Rule): Promise<void> {
  const { text, tellCustomer, scope, guard, until, expiresAt } = rule;
  const created: RuleChange = {
    action: "created",
    by: rule.author,
    at: rule.createdAt,
    change: { text, tellCustomer, scope, guard, until, expiresAt },
  };
  await db.batch([db.insert(rules).values(rule).onConflictDoNothing(), audited(db, rule.id, created)]);
}

/** Applies a change to that version of a rule. Undefined if it has been edited or released since. */
export async function changeRule(
  db: Database,
  { id, version }: Pick<Rule, "id" | "version">,
  change: RuleChange,
): Promise<Rule | undefined> {
  // What a person may be about to confirm is never replaced by a second proposal.
  const unproposed = change.action === "proposed" ? awaitingProposal : undefined;
  const unchanged = and(eq(rules.id, id), eq(rules.version, version), isNull(rules.releasedAt), unproposed);
  const [changed] = await db.batch([
    db.update(rules).set(change.change).where(unchanged).returning(),
    audited(db, id, change),
  ]);
  return changed[0];
}

const awaitingProposal = sql`${rules.proposal} = '{"state":"pending"}'`;

export function rulesAwaitingProposal(db: Database, createdBefore: number, limit: number): Promise<Rule[]> {
  return db
    .select()
    .from(rules)
    .where(and(isNull(rules.releasedAt), awaitingProposal, lt(rules.createdAt, createdBefore)))
    .limit(limit);
}
