import { z } from "@hono/zod-openapi";
import { caseById } from "../../case/api.ts";
import { Rejection } from "../../core/errors.ts";
import { isFields } from "../../core/json.ts";
import { MAX_RULE_CHARS } from "../../core/limits.ts";
import type { Rule } from "../../core/rule.ts";
import { guardSchema, untilSchema } from "../../rules/schema.ts";
import { rulebook } from "../../services/rulebook.ts";
import { describeTools } from "../../services/tool-list.ts";
import type { RuleChange } from "../../store/rules.ts";
import { nameOf } from "../auth.ts";
import { id, name, optional, time } from "../fields.ts";
import { ruleIdFor } from "../idempotency.ts";
import { pageOf, tablePage, tablePaging } from "../paging.ts";
import { iso } from "../present.ts";
import { type Call, route } from "../route.ts";
import * as shapes from "../shapes.ts";

const text = z.string().trim().min(1, "Must not be blank").max(MAX_RULE_CHARS);

const tellCustomer = z
  .string()
  .trim()
  .max(MAX_RULE_CHARS)
  .nullable()
  .transform((words) => words || null)
  .optional()
  .openapi({ description: "The only part of the rule that a reply may repeat." });

/** A null `where`, `total`, `total.of` or `effect` counts as left out. A null anywhere else in a guard is an error. */
function withoutNulls(value: unknown): unknown {
  if (!isFields(value)) return value;
  const { where, effect, total, of, ...rest } = value;
  const given = Object.entries({ where, effect, total: withoutNulls(total), of }).filter(
    ([, field]) => field != null,
  );
  return { ...rest, ...Object.fromEntries(given) };
}

const guard = z.preprocess(withoutNulls, guardSchema);
const until = z.preprocess(withoutNulls, untilSchema);

export const newRule = z.strictObject({
  text,
  tellCustomer,
  guard: guard.nullish().openapi({
    description:
      "Left out, the rule is in plain words and every write needs approval. Null is guidance only.",
  }),
  scope: optional(shapes.scope),
  until: optional(until),
  expiresAt: optional(time),
});
const addressedRule = newRule.extend({ caseId: optional(id), customerId: optional(id) });

const filter = z.object({
  scope: shapes.scope.optional(),
  inForce: z.stringbool().optional(),
  ...tablePaging,
});
const addressedFilter = filter.extend({ caseId: name.optional(), customerId: name.optional() });

function stateOf({ releasedAt, expiresAt, proposal, guard }: Rule, now: number): shapes.Rule["state"] {
  if (releasedAt !== null) return "released";
  if (expiresAt !== null && expiresAt <= now) return "expired";
  if (proposal) return "unconfirmed";
  return guard ? "enforced" : "guidance";
}

/** Nothing is stored when a rule expires. An edit may have revived it since, so it can have expired more than once. */
function withExpiries(
  history: RuleChange[],
  now: number,
): (Omit<RuleChange, "action"> & { action: string })[] {
  let rule: Partial<Rule> = {};
  return history.flatMap((entry, index) => {
    rule = { ...rule, ...entry.change };
    const at = rule.releasedAt ? 0 : (rule.expiresAt ?? 0);
    const hasExpired = at > entry.at && at <= (history[index + 1]?.at ?? now);
    return hasExpired ? [entry, { action: "expired", by: "expiresAt", at, change: {} }] : [entry];
  });
}

async function presentAll({ runtime, env }: Call, rules: Rule[]): Promise<shapes.Rule[]> {
  const book = rulebook(runtime, env);
  const waiting = await book.waitingCases(rules);
  // These run one at a time, so that an MCP server's tools are fetched once and not once for each rule.
  return Array.fromAsync(rules, async (rule) => {
    const state = stateOf(rule, runtime.clock.now());
    return {
      ...rule,
      ...(await book.reach(rule)),
      state,
      waitingCases: state === "released" || state === "expired" ? [] : (waiting.get(rule.id) ?? []),
      createdAt: iso(rule.createdAt),
      expiresAt: iso(rule.expiresAt),
      releasedAt: iso(rule.releasedAt),
    };
  });
}

async function present(call: Call, rule: Rule): Promise<shapes.Rule> {
  return (await presentAll(call, [rule]))[0] as shapes.Rule;
}

/** The response does not wait for the model to propose a guard, because until then the rule holds every write. */
function proposeLater({ c, runtime, env }: Call, rule: Rule): void {
  if (rule.proposal?.state === "pending") c.executionCtx.waitUntil(rulebook(runtime, env).propose(rule.id));
}

async function place(call: Call, fields: z.output<typeof addressedRule>): Promise<shapes.Rule> {
  const { runtime, env, caller, once } = call;
  const rule = await rulebook(runtime, env).place({
    ...fields,
    id: await ruleIdFor(env, once),
    author: nameOf(caller),
  });
  proposeLater(call, rule);
  call.c.header("Location", `/v1/rules/${rule.id}`);
  return present(call, rule);
}

async function list(call: Call, query: z.output<typeof addressedFilter>): Promise<shapes.Page<shapes.Rule>> {
  const { cursor, limit, ...which } = query;
  const book = rulebook(call.runtime, call.env);
  const page = await tablePage({ cursor, limit }, (range) => book.list({ ...which, ...range }));
  return { ...page, items: await presentAll(call, page.items) };
}

export const ruleRoutes = [
  route({
    method: "post",
    path: "/v1/cases/{id}/rules",
    access: "staff",
    summary: "Give the agent a rule from a case",
    description: "By default it covers every case of this case's customer.",
    body: newRule,
    example: { text: "Do not refund order 4417 until the address is checked." },
    status: 201,
    returns: shapes.rule,
    handle: (call) => place(call, { ...call.body, caseId: call.params.id }),
  }),
  route({
    method: "get",
    path: "/v1/cases/{id}/rules",
    access: "staff",
    summary: "List the rules that apply to a case: its own, its customer's and the shop's",
    query: filter,
    returns: pageOf(shapes.rule),
    handle: (call) => list(call, { ...call.query, caseId: call.params.id }),
  }),
  route({
    method: "post",
    path: "/v1/rules",
    access: "staff",
    summary: "Give the agent a rule",
    description: "With neither `customerId` nor `caseId`, it covers the whole shop.",
    body: addressedRule,
    example: {
      text: "Ask before any change for Ada.",
      customerId: "ada",
      guard: { tool: "*", effect: "approve" },
    },
    status: 201,
    returns: shapes.rule,
    async handle(call) {
      const { caseId, customerId, scope = caseId || customerId ? "customer" : "all" } = call.body;
      if (caseId && customerId && customerId !== (await caseById(call.env, caseId).view()).customerId) {
        throw new Rejection(422, "That is not the customer of this case.", "customerId");
      }
      return place(call, { ...call.body, scope });
    },
  }),
  route({
    method: "get",
    path: "/v1/rules",
    access: "staff",
    summary: "List rules, newest first",
    query: addressedFilter,
    returns: pageOf(shapes.rule),
    handle: (call) => list(call, call.query),
  }),
  route({
    method: "get",
    path: "/v1/rules/{id}",
    access: "staff",
    summary: "Read a rule and its history",
    returns: shapes.auditedRule,
    async handle(call) {
      const { rule, history } = await rulebook(call.runtime, call.env).get(call.params.id);
      const dated = withExpiries(history, call.runtime.clock.now()).map(({ action, by, at, change }) => {
        const fields = Object.entries(change).map(([field, value]) =>
          field.endsWith("At") ? [field, iso(value as number | null)] : [field, value],
        );
        return { action, by, at: iso(at), change: Object.fromEntries(fields) };
      });
      return { ...(await present(call, rule)), history: dated };
    },
  }),
  route({
    method: "patch",
    path: "/v1/rules/{id}",
    access: "supervisor",
    summary: "Confirm a rule's proposed guard, or edit the rule",
    description:
      "New `text` puts a rule that has a guard in plain words again, unless `guard` comes with it. Null removes `tellCustomer`, `guard`, `until` or `expiresAt`. With `version`, a rule that has changed since is a 409.",
    body: z.strictObject({
      confirm: optional(z.boolean()),
      text: optional(text),
      tellCustomer,
      guard: guard.nullish(),
      until: until.nullish(),
      expiresAt: time.nullish(),
      version: optional(z.int()),
      scope: optional(z.never("A rule's scope is fixed. Place a new rule and release this one")).openapi({
        type: "null",
        description: "Cannot be changed.",
      }),
    }),
    example: { text: "Ask before any change for Ada, however small." },
    returns: shapes.rule,
    async handle(call) {
      const { version, confirm, ...edits } = call.body;
      if (!confirm && Object.keys(edits).length === 0) {
        throw new Rejection(
          422,
          "Nothing to change. Send confirm, text, tellCustomer, guard, until or expiresAt.",
          "body",
        );
      }
      const change = { ...edits, version, confirm: confirm || undefined };
      const rule = await rulebook(call.runtime, call.env).edit(call.params.id, change, nameOf(call.caller));
      proposeLater(call, rule);
      return present(call, rule);
    },
  }),
  route({
    method: "delete",
    path: "/v1/rules/{id}",
    access: "supervisor",
    summary: "Release a rule",
    description:
      "It stops applying, and stays on record. With `version`, a rule that has changed since is a 409.",
    query: z.object({ version: z.coerce.number().int().optional() }),
    returns: shapes.rule,
    handle: async (call) =>
      present(
        call,
        await rulebook(call.runtime, call.env).release(
          call.params.id,
          nameOf(call.caller),
          call.query.version,
        ),
      ),
  }),
  route({
    method: "post",
    path: "/v1/rules/dismiss",
    access: "supervisor",
    summary: "Dismiss private notes that are not rules",
    description: "Only those whose proposal is `none` are dismissed. The answer lists them.",
    body: z.strictObject({ ids: z.array(name).min(1).max(100) }),
    example: { ids: ["rule_1"] },
    returns: z.object({ dismissed: z.array(z.string()) }),
    handle: async ({ runtime, env, caller, body }) => ({
      dismissed: await rulebook(runtime, env).dismiss(body.ids, nameOf(caller)),
    }),
  }),
  route({
    method: "get",
    path: "/v1/tools",
    access: "staff",
    summary: "List the write tools, with the fields that a guard can name",
    query: z.object({
      withReads: z.stringbool().optional().openapi({ description: "Lists the reads too." }),
    }),
    returns: pageOf(shapes.writeTool),
    handle: async ({ runtime, env, query }) => ({
      items: await describeTools(runtime, env, query.withReads),
      nextCursor: null,
    }),
  }),
];
