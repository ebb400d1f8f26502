import type { BusinessKey, Claim } from "../../core/claim.ts";
import type { Fields } from "../../core/json.ts";
import { canonical } from "../../core/json.ts";
import { within } from "../../core/within.ts";
import type { Tool } from "../../define/tool.ts";
import { businessKeyOf, defaultKey, unspelled } from "../../rules/business-key.ts";
import { hasInput } from "../../rules/fields.ts";
import { isUnsettled, obstructs } from "../../rules/history.ts";
import { namesAnId } from "../../rules/spellings.ts";
import type { History } from "../../rules/totals.ts";
import { isOwn } from "../../rules/totals.ts";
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
 * A deploy can change a tool's key, its fields or its name, and earlier claims then no longer match by their hash.
 * This gives the write's key to each of the customer's claims that is, or may be, the same action by today's tool.
 */
export async function withTodaysKeys(
  engine: Engine,
  { tool, input, tools, businessKey }: { tool: Tool; input: Fields; tools: Tool[]; businessKey: BusinessKey },
  history: History,
): Promise<Claim[]> {
  const signal = engine.journal.erasureSignal;
  const keyToday = (old: Fields): Promise<BusinessKey> =>
    within(engine.platform.clock, tool.timeoutMs, signal, async () =>
      keyOf(engine, tool, old, await tool.parse(old), signal),
    );
  const mayBeThisTools = (claim: Claim): boolean =>
    claim.tool === tool.name || !tools.some(({ name }) => name === claim.tool);
  const candidates = history.claims.filter(
    (claim) =>
      obstructs(claim, tool.repeatable === true, history.now) &&
      claim.values?.keyedBy !== businessKey.keyedBy &&
      isOwn(history, claim) &&
      mayBeThisTools(claim),
  );
  const same = new Set<Claim>();
  for (const claim of candidates) {
    const old = claim.values?.input;
    if (!old) continue;
    const today = stillHasIds(tool, old) ? await keyToday(old).catch(() => undefined) : undefined;
    if (today ? today.key === businessKey.key : isUnsettled(claim) || sharesAnId(old, input)) same.add(claim);
  }
  return history.claims.map((claim) => (same.has(claim) ? { ...claim, key: businessKey.key } : claim));
}

/** A schema may quietly drop a field that it no longer has, and the key would then say nothing of the old write. */
function stillHasIds(tool: Tool, input: Fields): boolean {
  return (
    !tool.schema.properties || Object.keys(input).every((field) => !namesAnId(field) || hasInput(tool, field))
  );
}

function sharesAnId(old: Fields, input: Fields): boolean {
  const ids = Object.entries(old).flatMap(([field, value]) => (namesAnId(field) ? [value].flat() : []));
  const given = Object.values(input)
    .flat()
    .map((value) => canonical(unspelled(value)));
  return ids.some((id) => given.includes(canonical(unspelled(id))));
}
