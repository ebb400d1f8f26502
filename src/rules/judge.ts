import type { Guard, Rule, Total } from "../core/rule.ts";
import type { Tool } from "../define/tool.ts";
import type { Concern } from "../log/events.ts";
import { covered, fieldsOf, hasField, isAboutOneThing, untilWhere, writesAmong } from "./fields.ts";
import type { Write } from "./matching.ts";
import { matchCall, matchWhere, missingFields } from "./matching.ts";
import type { History, Reckoning } from "./totals.ts";
import { reckon } from "./totals.ts";
import { meets, valuesAt } from "./values.ts";

/** A concern, and how a card puts it to the person who decides. */
export interface Explained {
  concern: Concern;
  reason: string;
}

export interface Verdict {
  refusedBy: Rule[];
  concerns: Explained[];
}

/** What the standing rules say of one write. `tools` is all that this deployment has. With no history, totals are not judged. */
export function judge(rules: Rule[], write: Write, tools: Tool[], history?: History): Verdict {
  const verdict: Verdict = { refusedBy: [], concerns: [] };
  for (const rule of rules) {
    const matches = guardsOf(rule).map((guard) => ({
      ...guard,
      ...matchGuard(guard, write, tools, history),
    }));
    const said = judgeRule(rule, matches, write, tools);
    if (said === REFUSES) verdict.refusedBy.push(rule);
    else if (said) {
      const passed = matches.find(({ match, total }) => total && match !== "no");
      verdict.concerns.push({
        concern: {
          kind: "rule",
          id: rule.id,
          version: rule.version,
          sum: passed?.sum,
          of: passed?.total?.of,
        },
        reason: `${said}: ${rule.text}`,
      });
    }
  }
  return verdict;
}

const REFUSES = Symbol("refuses");

/** The guard that a person set and the one that a model proposed. Both hold. */
export function guardsOf({ guard, proposal }: Rule): Guard[] {
  return [guard, proposal?.state === "proposed" ? proposal.guard : null].filter((one) => one !== null);
}

/** A rule's total, and what it would come to with this write. It is undefined if the write does not count toward one. */
export function totalWith(
  rule: Rule,
  write: Write,
  tools: Tool[],
  history: History,
): (Total & { sum: number }) | undefined {
  for (const guard of guardsOf(rule)) {
    const { sum } = matchGuard(guard, write, tools, history);
    if (guard.total && sum !== undefined) return { ...guard.total, sum };
  }
  return undefined;
}

function matchGuard(guard: Guard, write: Write, tools: Tool[], history: History | undefined): Reckoning {
  const match = matchCall(guard, write);
  if (match === "no" || !guard.total)
    return { match, detail: match === "doubtful" ? "the call is like what it names" : "" };
  const total: Reckoning = history
    ? reckon(guard, guard.total, write, history, tools)
    : { match: "no", detail: "" };
  return total.match === "yes" ? { ...total, match } : total;
}

/** It gives the words with which to ask a person, or nothing if the rule has no objection. */
function judgeRule(
  rule: Rule,
  matches: (Guard & Reckoning)[],
  write: Write,
  tools: Tool[],
): typeof REFUSES | string | undefined {
  const { guard, proposal } = rule;
  if (matches.some(({ match, effect }) => match === "yes" && effect !== "approve")) return REFUSES;
  if (proposal?.state === "none")
    return `A ${rule.isNote ? "private note" : "rule"} seems to restrict nothing, and holds writes until someone confirms that`;
  if (proposal) return "A rule in plain words is not confirmed yet";
  if (!guard) return undefined;

  const [{ match, detail } = { match: "no", detail: "" }] = matches;
  if (match !== "no")
    return `${match === "yes" ? "A rule asks for approval" : "A rule may apply"}${detail && ` (${detail})`}`;
  if (isOrphaned(guard, tools)) return "A rule names a tool or field that no longer exists";
  const doubted = doubtedFields(guard, write, tools);
  if (doubted.length === 0) return undefined;
  const valid = [...new Set([...fieldsOf(write.tool), ...Object.keys(write.facts)])].join(", ");
  return `A rule names ${doubted.join(" and ")}, which this call does not have (it has ${valid})`;
}

/**
 * Missing fields that the guard may have been meant to find here: a misspelt fact, or one that a deploy renamed.
 * They must not let the write through, and a refusal would hide the mistake from staff.
 */
function doubtedFields(guard: Guard, write: Write, tools: Tool[]): string[] {
  const missing = missingFields(guard, write);
  if (missing.length === 0 || matchWhere(guard, write) === "no") return [];
  if ([guard.tool].flat().includes(write.tool.name)) return missing;
  // Under "*", a field that another tool is known to have is no mistake.
  return covered(guard, [write.tool]).length > 0
    ? missing.filter((field) => !writesAmong(tools).some((other) => hasField(other, field)))
    : [];
}

/** A deploy took away what the guard names, and the same action may now go by another name. */
function isOrphaned(guard: Guard, tools: Tool[]): boolean {
  const isGone = (name: string): boolean =>
    name === "*"
      ? covered({ ...guard, tool: "*" }, tools).length === 0
      : !writesAmong(tools).some((tool) => tool.name === name);
  return [guard.tool].flat().some(isGone);
}

/**
 * The rules whose `until` a finished call meets. Pass only rules that stood before the call started. `isSame` says whether
 * a value is the one that the rule names.
 */
export function releasedBy(
  rules: Rule[],
  tool: string,
  input: unknown,
  result: () => unknown,
  isSame = meets,
): Rule[] {
  return rules.filter(({ until, guard, proposal, scope }) => {
    // Until a person confirms a guard, nothing says which order the check has to be about.
    if (until?.tool !== tool || (proposal && !until.where)) return false;
    // Such a rule is rejected now, but an earlier release may have stored one. Only a person releases it.
    if (scope === "all" && !isAboutOneThing(until, guard)) return false;
    const allMeet = (subject: unknown, where: NonNullable<Guard["where"]>): boolean =>
      Object.entries(where).every(([field, condition]) =>
        valuesAt(subject, field).every((value) => isSame(value, condition)),
      );
    return allMeet(input, untilWhere(until, guard)) && allMeet(result(), until.result);
  });
}
