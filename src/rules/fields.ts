import type { Guard, Until, Where } from "../core/rule.ts";
import type { Tool } from "../define/tool.ts";
import { formsIn } from "./paths.ts";
import { belongsToOneCustomer, spellingsOf } from "./spellings.ts";
import { isComparison } from "./values.ts";

/** The names of a tool's facts. It is undefined if only a call can tell. */
export function factNamesOf({ facts, factNames }: Tool): readonly string[] | undefined {
  return factNames ?? (facts ? undefined : []);
}

export function inputsOf({ schema }: Tool): string[] {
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
export function mayHaveField(tool: Tool, field: string): boolean {
  if (hasField(tool, field)) return true;
  if (factNamesOf(tool)) return false;
  const bare = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");
  return !inputsOf(tool).some((known) => bare(known) === bare(field));
}

export function writesAmong(tools: Tool[]): Tool[] {
  return tools.filter(({ effect }) => effect === "write");
}

/** The fields that a guard compares or adds up. */
export function fieldsIn({ where = {}, total }: Guard): string[] {
  return [...new Set([...Object.keys(where), ...(total?.of ? [total.of] : [])])];
}

export function isForAnyTool({ tool }: Guard): boolean {
  return [tool].flat().includes("*");
}

/** The write tools that a guard covers, or may cover once their facts are known. */
export function covered(guard: Guard, tools: Tool[]): Tool[] {
  const names = [guard.tool].flat();
  const hasFields = (tool: Tool): boolean =>
    fieldsIn(guard).every((wanted) =>
      spellingsOf(wanted, fieldsOf(tool)).some(({ field }) => mayHaveField(tool, field)),
    );
  return writesAmong(tools).filter(
    (tool) => names.includes(tool.name) || (isForAnyTool(guard) && hasFields(tool)),
  );
}

/** The write tools that a guard on "*" cannot hold, because they lack one of its fields. */
export function unreached(guard: Guard, tools: Tool[]): Tool[] {
  const reached = covered(guard, tools);
  return isForAnyTool(guard) ? writesAmong(tools).filter((tool) => !reached.includes(tool)) : [];
}

/** The guard's own `where` by default. A bound on an amount is dropped: it does not say which order was checked. */
export function untilWhere(until: Until, guard: Guard | null): Where {
  return (
    until.where ??
    Object.fromEntries(Object.entries(guard?.where ?? {}).filter(([, condition]) => !isComparison(condition)))
  );
}

/**
 * Whether an `until` is about one customer's own thing, such as an order. A shop-wide rule's has to be, or the first customer whose
 * check passed would release the rule for everyone.
 */
export function isAboutOneThing(until: Until, guard: Guard | null): boolean {
  return Object.entries(untilWhere(until, guard)).some(
    ([field, value]) => !isComparison(value) && belongsToOneCustomer(field),
  );
}
