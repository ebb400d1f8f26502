// The rule editor's fields, from a rule and back to a change of it.
import type { Guard, Rule, RuleChange, ToolField, Until, WriteTool } from "caseboard/client";
import { words } from "../format.ts";
import { fieldsOf } from "../tools.ts";
import { type Condition, conditionsOf, priced, typedNumber, whereOf } from "./conditions.ts";

export const ANY_WRITE = "*";

/** `field` is what is added up, and is blank to count calls. */
export type TotalForm = Omit<Condition, "operator"> & Pick<NonNullable<Guard["total"]>, "per" | "hours">;

export interface RuleForm {
  text: string;
  tellCustomer: string;
  /** The editor has said that the guard, untouched, is right for the new words too. */
  stillFits: boolean;
  effect: "deny" | "approve" | "none";
  tools: string[];
  where: Condition[];
  total: TotalForm | null;
  untilTool: string;
  /** Null takes the guard's values. An empty list is any call at all. */
  untilWhere: Condition[] | null;
  untilResult: Condition[];
  expiry: string;
}

/** An edit under way. It holds only the fields that were touched, so a colleague's change to the others is kept. */
export interface Edit {
  /** The rule as its editor last read it. */
  base: Rule;
  changes: Partial<RuleForm>;
}

/** A time as a `datetime-local` input wants it. */
function localTime(time: string | null): string {
  if (!time) return "";
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** What a model would let the customer be told. It stays private until a person confirms it. */
export function proposedMessage({ proposal }: Pick<Rule, "proposal">): string | undefined {
  return proposal && "tellCustomer" in proposal ? proposal.tellCustomer : undefined;
}

/** The guard and the release that the form starts from. */
export function startingGuard({ guard, until, proposal }: Rule): Pick<Rule, "guard" | "until"> {
  const proposed = proposal?.state === "proposed" ? proposal : undefined;
  return { guard: proposed?.guard ?? guard, until: until ?? proposed?.until ?? null };
}

export function formOf({ base, changes }: Edit): RuleForm {
  const { guard, until } = startingGuard(base);
  const total = guard?.total;
  return {
    text: base.text,
    tellCustomer: base.tellCustomer ?? proposedMessage(base) ?? "",
    stillFits: false,
    effect: base.state === "guidance" ? "none" : (guard?.effect ?? "deny"),
    tools: guard ? [guard.tool].flat() : [],
    where: conditionsOf(guard?.where),
    total: total ? { field: total.of ?? "", value: total.gt, per: total.per, hours: total.hours } : null,
    untilTool: until?.tool ?? "",
    untilWhere: until?.where ? conditionsOf(until.where) : null,
    untilResult: conditionsOf(until?.result),
    expiry: localTime(base.expiresAt),
    ...changes,
  };
}

function totalOf({ field, value, typed, per, hours }: TotalForm, fields: ToolField[]): Guard["total"] {
  if (typed?.trim() === "") throw new Error("Say how large the total may be.");
  return {
    of: field || undefined,
    gt: typed === undefined ? Number(value) : typedNumber(typed, field, fields),
    per,
    hours,
  };
}

/** Throws, in words for the editor, if the form does not make a guard yet. */
export function guardOf(form: RuleForm, tools: WriteTool[]): { guard: Guard | null; until: Until | null } {
  const { effect, untilTool, untilWhere } = form;
  if (effect === "none") return { guard: null, until: null };
  if (form.tools.length === 0) throw new Error("Choose what the rule holds.");
  const fields = priced(fieldsOf(tools, form.tools), form.where);
  const guard = {
    tool: form.tools.includes(ANY_WRITE) ? ANY_WRITE : form.tools,
    where: whereOf(form.where, fields),
    total: form.total ? totalOf(form.total, fields) : undefined,
    effect,
  };
  if (!untilTool) return { guard, until: null };
  const result = whereOf(form.untilResult, []);
  if (!result) throw new Error(`Say what “${words(untilTool)}” must answer for the rule to be released.`);
  const where = untilWhere ? (whereOf(untilWhere, fieldsOf(tools, untilTool)) ?? {}) : undefined;
  return { guard, until: { tool: untilTool, where, result } };
}

export function touchesGuard({ changes }: Edit): boolean {
  return Object.keys(changes).some(
    (field) => !["text", "tellCustomer", "stillFits", "expiry"].includes(field),
  );
}

/** Whether there are new words, above a guard that still holds what the old ones named. */
export function outrunsGuard(edit: Edit): boolean {
  const { text, effect, tools } = formOf(edit);
  const holdsTheSame = !["tools", "where", "total"].some((field) => field in edit.changes);
  return text.trim() !== edit.base.text && effect !== "none" && tools.length > 0 && holdsTheSame;
}

/** Whether saving confirms the guard in the form. New words without one go back to a model for a proposal. */
export function confirmsGuard(edit: Edit): boolean {
  return touchesGuard(edit) || (outrunsGuard(edit) && formOf(edit).stillFits);
}

export function changeOf(edit: Edit, tools: WriteTool[]): RuleChange {
  const form = formOf(edit);
  const confirms = confirmsGuard(edit);
  return {
    version: edit.base.version,
    text: form.text,
    // The box may hold a model's proposal, which a change to the expiry alone must not publish.
    ...((confirms || "tellCustomer" in edit.changes) && { tellCustomer: form.tellCustomer }),
    ...(confirms && (touchesGuard(edit) ? guardOf(form, tools) : startingGuard(edit.base))),
    ...("expiry" in edit.changes && { expiresAt: form.expiry ? new Date(form.expiry).toISOString() : null }),
  };
}
