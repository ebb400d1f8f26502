// Takes words out of what D1 holds of one case and its customer.

import { and, eq, inArray, or, type SQL } from "drizzle-orm";
import type { Guard, Rule } from "../core/rule.ts";
import { differs, type Scrub } from "../log/redaction.ts";
import { searchKeyOf } from "./case-words.ts";
import type { Database } from "./database.ts";
import type { Party } from "./rules.ts";
import { articleGaps, cases, caseWords, claims, notes, ruleChanges, rules } from "./schema.ts";

/**
 * A hold must not grow weaker. A guard loses the conditions that name the words, and so holds more, and an `until`
 * that names them goes, so that only a person ends the rule. The whole shop is not stopped for one case's sake.
 */
function scrubRule<Part extends Partial<Rule>>(rule: Part, scrub: Scrub, isShopWide: boolean): Part {
  const names = (data: unknown): boolean => differs({ data }, scrub({ data }));
  const widened = ({ where, ...guard }: Guard): Guard => {
    const left = Object.entries(where ?? {}).filter(([, condition]) => !names(condition));
    return left.length > 0 ? { ...guard, where: Object.fromEntries(left) } : guard;
  };
  const { text, tellCustomer, guard, until, proposal } = rule;
  const isWidened = !isShopWide && guard && names(guard.where);
  return {
    ...rule,
    ...scrub({ text, tellCustomer }),
    ...(isWidened && { guard: widened(guard) }),
    ...((isWidened || names([until?.where, until?.result])) && until && { until: null }),
    ...(proposal && { proposal: scrubRule(proposal as Partial<Rule>, scrub, isShopWide) }),
  };
}

/** Says how many notes, claims and rules held the words. What the index job writes goes, until it runs again. */
export async function redactRows(db: Database, { caseId, customerId }: Party, scrub: Scrub): Promise<number> {
  const theirs = (table: typeof claims | typeof rules): SQL | undefined =>
    or(eq(table.caseId, caseId), customerId === undefined ? undefined : eq(table.customerId, customerId));
  const onCustomer = and(eq(notes.scope, "customer"), eq(notes.owner, customerId ?? ""));
  const ruleIds = db.select({ id: rules.id }).from(rules).where(theirs(rules));
  const [noteRows, claimRows, ruleRows, changeRows] = await db.batch([
    db
      .select()
      .from(notes)
      .where(or(eq(notes.caseId, caseId), onCustomer)),
    db.select().from(claims).where(theirs(claims)),
    db.select().from(rules).where(theirs(rules)),
    db.select().from(ruleChanges).where(inArray(ruleChanges.ruleId, ruleIds)),
  ]);
  const isShopWide = (ruleId: string): boolean =>
    ruleRows.some(({ id, scope }) => id === ruleId && scope === "all");
  const edits = [
    ...noteRows.flatMap((note) => {
      const left = { ...note, key: scrub(note.key), text: scrub(note.text) };
      const same = and(eq(notes.scope, note.scope), eq(notes.owner, note.owner), eq(notes.key, note.key));
      return differs(note, left)
        ? [[db.delete(notes).where(same), db.insert(notes).values(left).onConflictDoNothing()]]
        : [];
    }),
    ...claimRows.flatMap(({ id, values, decided }) => {
      const left = scrub({ values, decided });
      return differs({ values, decided }, left) ? [db.update(claims).set(left).where(eq(claims.id, id))] : [];
    }),
    ...ruleRows.flatMap(({ id, version, text, tellCustomer, guard, until, proposal }) => {
      const words = { text, tellCustomer, guard, until, proposal };
      const left = scrubRule(words, scrub, isShopWide(id));
      const unedited = and(eq(rules.id, id), eq(rules.version, version));
      // A proposal that is on its way was made from the old words. It is stored only for the version that it read.
      const set = { ...left, version: proposal?.state === "pending" ? version + 1 : version };
      return differs(words, left) ? [db.update(rules).set(set).where(unedited)] : [];
    }),
    ...changeRows.flatMap(({ id, ruleId, change }) => {
      const left = scrubRule(change, scrub, isShopWide(ruleId));
      return differs(change, left)
        ? [db.update(ruleChanges).set({ change: left }).where(eq(ruleChanges.id, id))]
        : [];
    }),
  ];
  await db.batch([
    db.update(cases).set({ subject: null, customerName: null, wakeAt: 0 }).where(eq(cases.id, caseId)),
    db.delete(caseWords).where(eq(caseWords.searchKey, await searchKeyOf(caseId))),
    db.delete(articleGaps).where(eq(articleGaps.caseId, caseId)),
    ...edits.flat(),
  ]);
  return edits.length;
}
