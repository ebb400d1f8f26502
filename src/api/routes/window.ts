import { z } from "@hono/zod-openapi";
import { caseById } from "../../case/api.ts";
import { wait } from "../fields.ts";
import { COMPACT_WAIT_SECONDS } from "../limits.ts";
import { pageOf } from "../paging.ts";
import { iso } from "../present.ts";
import { json, route } from "../route.ts";
import * as shapes from "../shapes.ts";

export const windowRoutes = [
  route({
    method: "get",
    path: "/v1/agent",
    access: "staff",
    summary: "Read the models, triggers and limits that are deployed now",
    returns: shapes.agent,
    async handle({ runtime }) {
      const { model, helperModel, window, limits } = runtime.agent();
      return {
        model,
        helperModel,
        window: {
          inlineTokens: window.inlineTokens,
          clearTrigger: window.clear?.trigger ?? null,
          compactTrigger: window.compact?.trigger ?? null,
        },
        limits: {
          windowTokens: limits.windowTokens,
          dollarsPerCase: limits.dollarsPerCase,
          dollarsPerCustomerDay: limits.dollarsPerCustomerDay,
          dollarsPerAnonymousDay: limits.dollarsPerAnonymousDay,
          dollarsPerDay: limits.dollarsPerDay,
        },
      };
    },
  }),
  route({
    method: "get",
    path: "/v1/cases/{id}/window",
    access: "staff",
    summary: "Read the exact request of a step",
    description: "Without `at`, the request that would be sent now.",
    query: z.object({ at: z.coerce.number().int().min(0).optional() }),
    returns: shapes.window,
    handle: ({ env, params, query }) => caseById(env, params.id).window(query.at),
  }),
  route({
    method: "get",
    path: "/v1/cases/{id}/notes",
    access: "staff",
    summary: "Read the agent's notes on the case and its customer",
    returns: pageOf(shapes.note),
    async handle({ env, params }) {
      const notes = await caseById(env, params.id).notes();
      return { items: notes.map((note) => ({ ...note, updatedAt: iso(note.updatedAt) })), nextCursor: null };
    },
  }),
  route({
    method: "get",
    path: "/v1/cases/{id}/results/{ref}",
    access: "staff",
    summary: "Read a tool result, a message or a subagent's transcript",
    description: "A page as the agent's `read_result` gives it. `query` is JMESPath.",
    query: z.object({ cursor: z.string(), search: z.string(), query: z.string() }).partial(),
    returns: shapes.resultPage,
    async handle({ env, params, query }) {
      const page = JSON.parse(await caseById(env, params.id).read(params.ref, query));
      return { ...page, nextCursor: page.next_cursor ?? null };
    },
  }),
  route({
    method: "post",
    path: "/v1/cases/{id}/compact",
    access: "staff",
    summary: "Compact the history now",
    description: `Waits for the outcome, by default for up to ${COMPACT_WAIT_SECONDS} seconds.`,
    query: z.object({ wait }),
    returns: shapes.compaction,
    responses: { 202: json("Still being summarised", shapes.compaction) },
    async handle({ c, env, params, query, once }) {
      const waitMs = (query.wait ?? COMPACT_WAIT_SECONDS) * 1_000;
      const result = await caseById(env, params.id).compact(waitMs, once);
      return result.outcome === "pending" ? c.json(result, 202) : result;
    },
  }),
];
