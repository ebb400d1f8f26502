import type { BusinessKey, Claim, WriteValues } from "../../core/claim.ts";
import type { Fields } from "../../core/json.ts";
import { canonical } from "../../core/json.ts";
import { within } from "../../core/within.ts";
import type { Tool } from "../../define/tool.ts";
import { businessKeyOf, defaultKey, unspelled } from "../../rules/business-key.ts";
import { hasInput } from "../../rules/fields.ts";
import { obstructs } from "../../rules/history.ts";
import type { History } from "../../rules/totals.ts";
import { isOwn } from "../../rules/totals.ts";
import { leavesOf } from "../../rules/values.ts";
import type { Engine } from "../engine.ts";

export async function keyOf(
  { platform }: Engine,
  tool: Tool,
  input: Fields,
  parsed: unknown,
  signal: AbortSignal,
): Promise<BusinessKey> {
  const key = tool.key
    ? await within(platform.clock, tool.timeoutMs, signal, () => tool.key?.(parsed))
    : defaultKey(tool, input, parsed);
  return businessKeyOf(tool, key);
}

/**
 * Any deploy may have changed what a tool's key gives, so a stored key that differs proves nothing. This works out
 * today's key for each of the customer's claims, and gives the write's key to those that are, or may be, the same action.
 */
export async function withTodaysKeys(
  engine: Engine,
  { tool, input, tools, businessKey }: { tool: Tool; input: Fields; tools: Tool[]; businessKey: BusinessKey },
  history: History,
): Promise<Claim[]> {
  const { key, subject } = businessKey;
  return Array.fromAsync(history.claims, async (claim): Promise<Claim> => {
    const isThisTools = claim.tool === tool.name;
    const isOtherTools = !isThisTools && tools.some(({ name }) => name === claim.tool);
    const bears = !isOtherTools && isOwn(history, claim) && obstructs(claim, false, history.now);
    // An erased case's claim has no input left to read.
    if (!bears || !claim.values || !claim.caseId || claim.key === key) return claim;
    const today = await subjectToday(engine, tool, claim.values, claim.subject);
    if (today !== undefined) return today === subject ? { ...claim, key } : claim;
    // A tool that is gone was another action, unless there is a sign that this one has taken its place.
    return isThisTools || sharesAValue(claim.values.input, input)
      ? { ...claim, key, isDoubtful: true }
      : claim;
  });
}

/** The subject that today's tool gives an earlier write, or undefined if it cannot read that write. */
async function subjectToday(
  engine: Engine,
  tool: Tool,
  { input, parsed = input }: WriteValues,
  stored: string | null,
): Promise<string | undefined> {
  const subjectOf = (parse: () => unknown): Promise<string | undefined> =>
    within(engine.platform.clock, tool.timeoutMs, engine.journal.erasureSignal, async (signal) => {
      return (await keyOf(engine, tool, input, await parse(), signal)).subject;
    }).catch(() => undefined);
  const today = await subjectOf(() => tool.parse(input));
  // A schema may quietly drop a field that it no longer has, and the key would then say nothing of the old write.
  const isReadWhole = !tool.schema.properties || Object.keys(input).every((field) => hasInput(tool, field));
  if (today !== undefined && isReadWhole) return today;
  // An unchanged tool may fail to read it too, as when a date in it has passed. Its key then comes out as it was stored.
  return (today ?? (await subjectOf(() => parsed))) === stored ? stored : undefined;
}

function sharesAValue(old: Fields, input: Fields): boolean {
  const valuesIn = (fields: Fields): string[] =>
    leavesOf(fields).map(([, value]) => canonical(unspelled(value)));
  return !new Set(valuesIn(old)).isDisjointFrom(new Set(valuesIn(input)));
}
