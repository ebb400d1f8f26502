// A rule that could never match would look enforced and hold nothing, so it is rejected when it is placed.

import { Rejection } from "../core/errors.ts";
import type { Guard, Rule, Scalar, Until } from "../core/rule.ts";
import type { Tool } from "../define/tool.ts";
import {
  covered,
  factNamesOf,
  fieldsIn,
  fieldsOf,
  hasInput,
  inputsOf,
  isAboutOneThing,
  mayHaveField,
  untilWhere,
  writesAmong,
} from "./fields.ts";
import { choicesOf, typesOf } from "./paths.ts";
import { namesAnId } from "./spellings.ts";
import { isComparison, mayMeet } from "./values.ts";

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
  const fields = fieldsIn(guard);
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
      unknown === guard.total?.of ? "guard.total.of" : `guard.where.${unknown}`,
    );
  }
  checkChoices(guard, covered(guard, tools));
  checkTypes(guard, covered(guard, tools));
}

/** Words never equal a number, and neither a bound nor a total can apply to true or false. */
function checkTypes({ where = {}, total }: Guard, tools: Tool[]): void {
  const isOnly = (field: string, ...types: string[]): boolean =>
    tools.every(({ schema }) => typesOf(schema, field)?.every((type) => types.includes(type)));
  if (total?.of && isOnly(total.of, "boolean"))
    throw new Rejection(422, `${total.of} is not a number, so it cannot be added up.`, "guard.total.of");
  for (const [field, condition] of Object.entries(where)) {
    const reject = (why: string): never => {
      throw new Rejection(422, `${field} is ${why}`, `guard.where.${field}`);
    };
    const values = isComparison(condition) ? [] : [condition].flat();
    if (
      isOnly(field, "boolean") &&
      (isComparison(condition) || values.some((value) => typeof value !== "boolean"))
    )
      reject("true or false. Write one of those, without quotes.");
    // An id may be written with its label, as in "#4417".
    const isUsable = (value: Scalar): boolean =>
      Number.isFinite(Number(value)) || (namesAnId(field) && /\d/.test(String(value)));
    if (isOnly(field, "number", "integer") && !values.every(isUsable))
      reject(
        'a number. Write it in the field\'s own units, such as 4000, or as a bound, such as {"gt": 4000}.',
      );
  }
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

export function checkUntil(
  until: Until,
  { guard, proposal, scope }: Pick<Rule, "guard" | "proposal" | "scope">,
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
  if (scope === "all" && !isAboutOneThing(until, guard)) {
    throw new Rejection(
      422,
      "The first customer whose check passed would release this rule for the whole shop. Name one order or account in it, or place it on a customer.",
      "until",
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
