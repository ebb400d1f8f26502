// Every request carries the standing rules, so too many of them would leave no room for the case itself.

import { Rejection } from "../core/errors.ts";
import { MAX_RULES_TOKENS } from "../core/limits.ts";
import type { Rule } from "../core/rule.ts";
import { isMereNote } from "../core/rule.ts";
import type { Agent } from "../define/agent.ts";
import { fieldsIn, isForAnyTool } from "../rules/fields.ts";
import type { Database } from "../store/database.ts";
import { rulesBeside } from "../store/rules.ts";
import { standingRules } from "../window/rule-text.ts";
import { estimateTokens } from "../window/tokens.ts";

function roomTokens({ limits }: Agent): number {
  return Math.min(MAX_RULES_TOKENS, Math.floor(limits.windowTokens / 4));
}

function tokensOf(rules: Rule[]): number {
  return estimateTokens(standingRules(rules.filter((rule) => !isMereNote(rule))));
}

function isStopSwitch({ guard, scope }: Rule): boolean {
  return (
    scope === "all" && guard !== null && isForAnyTool(guard) && !guard.total && fieldsIn(guard).length === 0
  );
}

/** Refuses a rule that does not fit. The stop switch always fits, and so does a note, whose writer would never learn of it. */
export async function checkRoom(db: Database, agent: Agent, rule: Rule, now: number): Promise<void> {
  if (isStopSwitch(rule) || rule.isNote) return;
  const before = await rulesBeside(db, rule, now);
  const after = tokensOf([...before.filter(({ id }) => id !== rule.id), rule]);
  if (after <= Math.max(roomTokens(agent), tokensOf(before))) return;
  throw new Rejection(
    409,
    `The standing rules for ${rule.scope === "all" ? "the shop" : "one customer"} may take ${roomTokens(agent).toLocaleString("en")} tokens together, and this one does not fit. Release or shorten some first.`,
    "text",
  );
}

/** An earlier release, or a smaller `limits.windowTokens`, can leave more shop-wide rules than fit. */
export async function roomProblems(db: Database, agent: Agent, now: number): Promise<string[]> {
  const rules = await rulesBeside(db, { scope: "all", caseId: null, customerId: null }, now);
  return tokensOf(rules.filter((rule) => !isStopSwitch(rule))) > roomTokens(agent)
    ? ["The shop-wide rules take more room than their limit, and crowd every case. Release some."]
    : [];
}
