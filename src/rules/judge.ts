import { type Fields, isFields } from "../core/json.ts";
import type { Guard, Rule } from "../core/rule.ts";
import type { Tool } from "../define/tool.ts";
import type { Concern } from "../log/events.ts";
import { covered, fieldsOf, hasField, hasInput, untilWhere, writesAmong } from "./fields.ts";
import { choicesOf } from "./paths.ts";
import { mayMeet, meets, valuesAt } from "./values.ts";

export interface Write {
  tool: Tool;
  /** As the model gave it, and as the tool's schema turned it. A hold on either one holds. */
  input: Fields;
  parsed: unknown;
  facts: Fields;
}

/** A concern, and how a card puts it to the person who decides. */
export interface Explained {
  concern: Concern;
  reason: string;
}

export interface Verdict {
  refusedBy: Rule[];
  concerns: Explained[];
}

/** What the standing rules say of one write. `tools` is all that this deployment has. */
export function judge(rules: Rule[], write: Write, tools: Tool[]): Verdict {
  const verdict: Verdict = { refusedBy: [], concerns: [] };
  for (const rule of rules) {
    const { guard, proposal } = rule;
    const proposed = proposal?.state === "proposed" ? proposal.guard : null;
    // An approver saw the facts that the rule compares, and approved no others.
    const compared = Object.keys(guard?.where ?? {}).map((field) => valuesAt(write.facts, field));
    const concern: Concern = { kind: "rule", id: rule.id, version: rule.version, compared };
    const askBecause = (why: string): number =>
      verdict.concerns.push({ concern, reason: `${why}: ${rule.text}` });
    const matched = [guard, proposed].filter((one) => one !== null).filter((one) => matches(one, write));
    const doubted = guard ? doubtedFields(guard, write, tools) : [];
    if (matched.some(({ effect }) => effect !== "approve")) verdict.refusedBy.push(rule);
    else if (proposal) askBecause("A rule in plain words is not confirmed yet");
    else if (matched.length > 0) askBecause("A rule asks for approval");
    else if (guard && isOrphaned(guard, tools))
      askBecause("A rule names a tool or field that no longer exists");
    else if (doubted.length > 0) {
      const valid = [...new Set([...fieldsOf(write.tool), ...Object.keys(write.facts)])].join(", ");
      askBecause(`A rule names ${doubted.join(" and ")}, which this call does not have (it has ${valid})`);
    }
  }
  return verdict;
}

const isGiven = (value: unknown): boolean => value !== undefined;

/** The guard's fields that the tool neither declares nor gave as facts. */
function missingFields({ where = {} }: Guard, { tool, facts }: Write): string[] {
  return Object.keys(where).filter(
    (field) => !hasField(tool, field) && !valuesAt(facts, field).some(isGiven),
  );
}

/** JSON Schema lets unlisted keys through, and an unlisted `"order.id"` must not pass for the `id` in `order`. */
function declared(input: unknown, tool: Tool): Fields {
  const isListed = ([name]: [string, unknown]): boolean =>
    name.includes(".") ? Object.hasOwn(tool.schema.properties ?? {}, name) : hasInput(tool, name);
  return isFields(input) ? Object.fromEntries(Object.entries(input).filter(isListed)) : {};
}

function mayMeetAll({ where = {} }: Guard, { tool, input, parsed, facts }: Write): boolean {
  const inputs = [input, parsed].map((one) => declared(one, tool));
  return Object.entries(where).every(([field, condition]) => {
    // Only declared input counts, or a model could supply a fact that the tool left out.
    const sources = hasInput(tool, field) ? [...inputs, facts] : [facts];
    const given = sources
      .map((source) => valuesAt(source, field))
      .filter((values) => values.some(isGiven))
      .flat();
    const choices = choicesOf(tool.schema, field);
    return given.length === 0 || given.some((value) => mayMeet(value, condition, choices));
  });
}

function matches(guard: Guard, write: Write): boolean {
  const isNamed = [guard.tool].flat().some((name) => name === write.tool.name || name === "*");
  return isNamed && missingFields(guard, write).length === 0 && mayMeetAll(guard, write);
}

/**
 * Missing fields that the guard may have been meant to find here: a misspelt fact, or one that a deploy renamed.
 * They must not let the write through, and a refusal would hide the mistake from staff.
 */
function doubtedFields(guard: Guard, write: Write, tools: Tool[]): string[] {
  const missing = missingFields(guard, write);
  if (missing.length === 0 || !mayMeetAll(guard, write)) return [];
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

/** The rules whose `until` a finished call meets. Pass only rules that stood before the call started. */
export function releasedBy(rules: Rule[], tool: string, input: unknown, result: () => unknown): Rule[] {
  return rules.filter(({ until, guard, proposal }) => {
    // Until a person confirms a guard, nothing says which order the check has to be about.
    if (until?.tool !== tool || (proposal && !until.where)) return false;
    const allMeet = (subject: unknown, where: NonNullable<Guard["where"]>): boolean =>
      Object.entries(where).every(([field, condition]) =>
        valuesAt(subject, field).every((value) => meets(value, condition)),
      );
    return allMeet(input, untilWhere(until, guard)) && allMeet(result(), until.result);
  });
}
