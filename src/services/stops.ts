// The rules that stand in the way of every write in the shop, which all staff need to know of.
import type { Guard, Rule } from "../core/rule.ts";
import { isForAnyTool } from "../rules/fields.ts";
import { guardsOf } from "../rules/judge.ts";
import type { Database } from "../store/database.ts";
import { historyOf, listRules } from "../store/rules.ts";

const MAX_SHOP_RULES_READ = 1_000;

/** One that does not refuse is unconfirmed, so every write needs approval. */
type Stop = Pick<Rule, "id" | "version" | "text" | "author" | "createdAt"> & { refuses: boolean };

function refusesAll(guard: Guard): boolean {
  return (
    isForAnyTool(guard) &&
    guard.effect !== "approve" &&
    !guard.total &&
    Object.keys(guard.where ?? {}).length === 0
  );
}

const isStop = ({ guard, proposal }: Partial<Rule>): boolean =>
  Boolean(proposal || (guard && refusesAll(guard)));

/** A rule's own author is whoever last worded it. A stop's is whoever made it a stop, which its history tells. */
async function stopOf(db: Database, rule: Rule): Promise<Stop> {
  const { id, version, text, author, createdAt } = rule;
  const stop = { id, version, text, author, createdAt, refuses: guardsOf(rule).some(refusesAll) };
  let then: Partial<Rule> = {};
  for (const { by, at, change, action } of await historyOf(db, id)) {
    if (!isStop(then) && action !== "proposed") Object.assign(stop, { author: by, createdAt: at });
    then = { ...then, ...change };
  }
  return stop;
}

export async function stopsInForce(db: Database, now: number): Promise<Stop[]> {
  const rules = await listRules(db, { scope: "all", inForce: true, limit: MAX_SHOP_RULES_READ }, now);
  return Promise.all(rules.filter(isStop).map((rule) => stopOf(db, rule)));
}
