import type { Guard, ToolField, Until, WriteTool } from "caseboard/client";
import { count, words } from "../format.ts";
import { fieldWords } from "../money.ts";
import { fieldsOf } from "../tools.ts";
import { conditionsOf, OPERATORS, priced, shownValue, type Where } from "./conditions.ts";

function whereWords(where: Where, fields: ToolField[]): string {
  const byField = Map.groupBy(conditionsOf(where), ({ field }) => field);
  const clauses = [...byField].map(([field, lines]) => {
    const tests = lines.map((line) => `${OPERATORS[line.operator]} ${shownValue(line, fields)}`);
    return `${fieldWords(field)} ${tests.join(lines[0]?.operator === "is" ? " or " : " and ")}`;
  });
  return clauses.join(", and ");
}

function when(where: Where | undefined, fields: ToolField[]): string {
  return Object.keys(where ?? {}).length > 0 ? ` when ${whereWords(where ?? {}, fields)}` : "";
}

const quoted = (tool: string): string => `“${words(tool)}”`;

export const periodWords = (hours: number): string =>
  hours > 24 && hours % 24 === 0 ? count(hours / 24, "day") : count(hours, "hour");

function totalWords({ of, gt, per, hours }: NonNullable<Guard["total"]>, fields: ToolField[]): string {
  const what = of ? `total ${fieldWords(of)}` : "number of such calls";
  const limit = shownValue({ field: of ?? "", value: gt }, fields);
  return `if it would take ${per === "shop" ? "the shop's" : "one customer's"} ${what} past ${limit} in ${periodWords(hours)}`;
}

export function guardWords({ tool, where, total, effect }: Guard, tools: WriteTool[]): string {
  const names = [tool].flat();
  const fields = priced(fieldsOf(tools, names), conditionsOf(where));
  const which = names.includes("*") ? "any write" : names.map(quoted).join(" or ");
  return `${effect === "approve" ? "Ask a person before" : "Refuse"} ${which}${when(where, fields)}${total ? `, ${totalWords(total, fields)}` : ""}.`;
}

/** Without conditions of its own, a release takes the guard's values. It does not take the guard's bounds. */
export function calledWith({ where }: Until, guard: Guard | null): Where {
  const values = Object.entries(guard?.where ?? {}).filter(
    ([, wanted]) => typeof wanted !== "object" || Array.isArray(wanted),
  );
  return where ?? Object.fromEntries(values);
}

export function untilWords(until: Until, guard: Guard | null, tools: WriteTool[]): string {
  const { tool, result } = until;
  const called = calledWith(until, guard);
  const call =
    Object.keys(called).length > 0
      ? `, in a call where ${whereWords(called, fieldsOf(tools, tool))}`
      : ", whatever it was asked about";
  return `Released when ${quoted(tool)} answers that ${whereWords(result, [])}${call}.`;
}
