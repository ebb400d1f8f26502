import { z } from "@hono/zod-openapi";
import { caseById } from "../../case/api.ts";
import { nameOf } from "../auth.ts";
import { optional } from "../fields.ts";
import { presentCase } from "../present.ts";
import { json, route } from "../route.ts";
import * as shapes from "../shapes.ts";

/** The routes for what wakes the agent when the customer has not written. */
export const updateRoutes = [
  route({
    method: "post",
    path: "/v1/cases/{id}/updates",
    access: "service",
    summary: "Tell the agent news from the shop",
    description: "It wakes the agent as data, and reopens a closed case. The customer never sees it.",
    body: z.object({ text: optional(z.string()), data: z.unknown().optional() }),
    example: { text: "The replacement was delivered.", data: { order: "4417" } },
    responses: { 202: json("Stored", shapes.accepted) },
    handle: async ({ c, env, params, body, once }) =>
      c.json(await caseById(env, params.id).update({ ...body, once }), 202),
  }),
  route({
    method: "delete",
    path: "/v1/cases/{id}/follow-ups/{ref}",
    access: "staff",
    summary: "Cancel a follow-up",
    description: "A case lists its follow-ups in `followUps`.",
    returns: shapes.staffCase,
    handle: async ({ env, caller, params }) =>
      presentCase(await caseById(env, params.id).cancelFollowUp(params.ref, nameOf(caller))),
  }),
];
