import { z } from "zod";
import { isRejection } from "../core/errors.ts";
import type { Guard, Proposal, RuleScope, Scalar, Until, Where } from "../core/rule.ts";
import { clip } from "../core/text.ts";
import type { Tool } from "../define/tool.ts";
import type { ModelRequest } from "../log/content.ts";
import { checkGuard, checkUntil } from "./checks.ts";
import { fieldsOf } from "./fields.ts";
import { meaningsIn } from "./paths.ts";
import { guardSchema } from "./schema.ts";
import { isComparison } from "./values.ts";

const answer = z.strictObject({
  tools: z.array(z.string()),
  conditions: z.array(
    z.strictObject({
      field: z.string(),
      operator: z.enum(["equals", "gt", "gte", "lt", "lte"]),
      value: z.string(),
    }),
  ),
  total: z
    .strictObject({
      of: z.string().nullable(),
      gt: z.number(),
      per: z.enum(["customer", "shop"]),
      hours: z.number(),
    })
    .nullish(),
  effect: z.enum(["deny", "approve"]),
  until: z.strictObject({ tool: z.string(), resultField: z.string(), equals: z.string() }).nullable(),
  tellCustomer: z.string().nullish(),
});

const INSTRUCTIONS = `A supervisor gave a support agent a rule, in any language. Propose the guard that enforces it. A person will check it.
- tools: the write tools that the rule restricts, ["*"] for all of them, or [] if it restricts none, as with a remark or advice on tone.
- conditions: all must hold for a call to be restricted. Use only fields that those tools have, in the field's own units. \
Several "equals" on one field mean any of them.
- total: for a limit on several calls together, such as "at most $200 a day for a customer", and otherwise null. \
A call is restricted when it would take the sum of the field "of" past "gt", in that field's own units, over the last "hours", "per" one customer or the whole shop. \
To limit the number of calls, make "of" null. Conditions then pick the calls that count, so do not repeat the limit there.
- effect: "approve" if the rule asks for a person's consent, otherwise "deny".
- until: the tool, and the field and value of its result, that end the rule. Null if the rule names no such check.
- tellCustomer: what the rule says to tell the customer, if anything, as a sentence to say to them in the rule's own words and language. All else in a rule stays private. \
Null unless the rule plainly addresses them to the customer: a message for a colleague is not one, and nor is staff's reason.
When in doubt about how far a restriction goes, restrict more. A warning that names no action restricts none.`;

/** The user message is JSON: `{rule, tools: [{name, effect, description, fields, meanings}]}`. */
export function proposalRequest(text: string, tools: Tool[], model: string): ModelRequest {
  const described = tools.map((tool) => ({
    name: tool.name,
    effect: tool.effect,
    description: clip(tool.description, 300),
    fields: fieldsOf(tool),
    meanings: Object.fromEntries(
      [...meaningsIn(tool.schema)].map(([field, meaning]) => [field, clip(meaning, 200)]),
    ),
  }));
  const { $schema: _, ...schema } = z.toJSONSchema(answer);
  return {
    model,
    max_tokens: 8_000,
    system: `${INSTRUCTIONS}\nAnswer with one JSON object alone, of this schema: ${JSON.stringify(schema)}`,
    messages: [{ role: "user", content: JSON.stringify({ rule: text, tools: described }) }],
  };
}

function scalar(text: string): Scalar {
  return /^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : text;
}

/** Throws unless the reply is a guard over real tools and fields. */
export function readProposal(reply: unknown, tools: Tool[], scope: RuleScope): Proposal {
  const { tools: names, conditions, total, effect, until, ...rest } = answer.parse(reply);
  const tellCustomer = rest.tellCustomer?.trim() || undefined;
  if (names.length === 0) return { state: "none", tellCustomer };
  const where: Where = {};
  for (const { field, operator, value } of conditions) {
    const earlier = Object.hasOwn(where, field) ? where[field] : undefined;
    const bounds = earlier !== undefined && isComparison(earlier) ? earlier : undefined;
    if (operator !== "equals") where[field] = { ...bounds, [operator]: Number(value) };
    else
      where[field] =
        earlier === undefined || isComparison(earlier) ? scalar(value) : [earlier, scalar(value)].flat();
  }
  const guard = guardSchema.parse({
    tool: names.length === 1 ? names[0] : names,
    ...(conditions.length > 0 && { where }),
    ...(total && { total: { ...total, of: total.of ?? undefined } }),
    effect,
  });
  checkGuard(guard, tools);
  const release = until && { tool: until.tool, result: { [until.resultField]: scalar(until.equals) } };
  return {
    state: "proposed",
    guard,
    tellCustomer,
    ...(release && isUsable(release, guard, tools, scope) && { until: release }),
  };
}

/** A guard is still worth proposing when its release condition is not. */
function isUsable(until: Until, guard: Guard, tools: Tool[], scope: RuleScope): boolean {
  try {
    checkUntil(until, { guard, proposal: null, scope }, tools);
    return true;
  } catch (error) {
    if (isRejection(error)) return false;
    throw error;
  }
}
