import { Rejection } from "../core/errors.ts";
import type { Guard, Rule, Until, Where } from "../core/rule.ts";
import type { Tool } from "../define/tool.ts";
import { choicesOf, formsIn } from "./paths.ts";
import { isComparison, mayMeet } from "./values.ts";

/** The names of a tool's facts. It is undefined if only a call can tell. */
function factNamesOf({ facts, factNames }: Tool): readonly string[] | undefined {
  return factNames ?? (facts ? undefined : []);
}

function inputsOf({ schema }: Tool): string[] {
  return [...new Set(formsIn(schema).map(({ path }) => path))];
}

/** What a rule can name: the fields of the input, dotted where they nest, and the facts that are known. */
export function fieldsOf(tool: Tool): string[] {
  return [...new Set([...inputsOf(tool), ...(factNamesOf(tool) ?? [])])];
}

function isAmong(field: string, fields: string[]): boolean {
  return fields.some(
    (known) => known === field || (known.endsWith(".*") && field.startsWith(known.slice(0, -1))),
  );
}

export function hasInput(tool: Tool, field: string): boolean {
  return isAmong(field, inputsOf(tool));
}

export function hasField(tool: Tool, field: string): boolean {
  return isAmong(field, fieldsOf(tool));
}

/** Where facts are not known by name, one cannot be told from a typo, except for another spelling of an input field. */
function mayHaveField(tool: Tool, field: string): boolean {
  if (hasField(tool, field)) return true;
  if (factNamesOf(tool)) return false;
  const bare = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");
  return !inputsOf(tool).some((known) => bare(known) === bare(field));
}

export function writesAmong(tools: Tool[]): Tool[] {
  return tools.filter(({ effect }) => effect === "write");
}

/** The write tools that a guard covers, or may cover once their facts are known. */
export function covered(guard: Guard, tools: Tool[]): Tool[] {
  const names = [guard.tool].flat();
  const hasFields = (tool: Tool): boolean =>
    Object.keys(guard.where ?? {}).every((field) => mayHaveField(tool, field));
  return writesAmong(tools).filter(
    (tool) => names.includes(tool.name) || (names.includes("*") && hasFields(tool)),
  );
}

function list(names: string[]): string {
  return [...new Set(names)].join(", ") || "none";
}

function toolCalled(name: string, tools: Tool[], kind: string, field: string): Tool {
  const tool = tools.find((candidate) => candidate.name === name);
  if (tool) return tool;
  throw new Rejection(
    422,
    `There is no ${kind} called ${name}. Valid ones: ${list(tools.map((valid) => valid.name))}.`,
    field,
  );
}

export function checkGuard(guard: Guard, tools: Tool[]): void {
  const writes = writesAmong(tools);
  const fields = Object.keys(guard.where ?? {});
  for (const name of [guard.tool].flat()) {
    if (name === "*") {
      if (fields.length === 0 || covered({ ...guard, tool: "*" }, tools).length > 0) continue;
      throw new Rejection(
        422,
        `No write tool has ${fields.join(" and ")}. Valid fields: ${list(writes.flatMap(fieldsOf))}.`,
        "guard.where",
      );
    }
    const tool = toolCalled(name, writes, "write tool", "guard.tool");
    const unknown = fields.find((field) => !mayHaveField(tool, field));
    if (unknown === undefined) continue;
    throw new Rejection(
      422,
      `${name} has no field ${unknown}. Valid ones: ${list(fieldsOf(tool))}.`,
      `guard.where.${unknown}`,
    );
  }
  checkChoices(guard, covered(guard, tools));
}

/** A value that a field cannot take would hold nothing, and say nothing. */
function checkChoices({ where = {} }: Guard, tools: Tool[]): void {
  for (const [field, condition] of Object.entries(where)) {
    const lists = tools.map((tool) =>
      factNamesOf(tool)?.includes(field) ? undefined : choicesOf(tool.schema, field),
    );
    if (isComparison(condition) || lists.includes(undefined)) continue;
    const choices = lists.flat();
    const unknown = [condition].flat().find((held) => !choices.some((choice) => mayMeet(choice, held)));
    if (unknown === undefined) continue;
    throw new Rejection(
      422,
      `${field} is never ${JSON.stringify(unknown)}. Valid values: ${list(choices.map(String))}.`,
      `guard.where.${field}`,
    );
  }
}

/** The guard's own `where` by default. A bound on an amount is dropped: it does not say which order was checked. */
export function untilWhere(until: Until, guard: Guard | null): Where {
  return (
    until.where ??
    Object.fromEntries(Object.entries(guard?.where ?? {}).filter(([, condition]) => !isComparison(condition)))
  );
}

export function checkUntil(
  until: Until,
  { guard, proposal }: Pick<Rule, "guard" | "proposal">,
  tools: Tool[],
): void {
  const tool = toolCalled(until.tool, tools, "tool", "until.tool");
  // It will take the guard that a person confirms, and is checked then.
  if (proposal && !until.where) return;
  if (!guard && !until.where) {
    throw new Rejection(
      422,
      "With no guard to take it from, until needs its own where. Give {} for any call.",
      "until.where",
    );
  }
  const where = untilWhere(until, guard);
  const unknown = Object.keys(where).find((field) => !hasInput(tool, field));
  if (unknown !== undefined) {
    throw new Rejection(
      422,
      `${tool.name} has no field ${unknown}. Give until.where from: ${list(inputsOf(tool))}.`,
      "until.where",
    );
  }
  if (
    !until.where &&
    Object.values(where).some((condition) => Array.isArray(condition) && condition.length > 1)
  ) {
    throw new Rejection(
      422,
      "A check on one of the listed values would release them all. Place a rule for each.",
      "until.where",
    );
  }
}
