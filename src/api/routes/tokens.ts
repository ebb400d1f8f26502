import { z } from "@hono/zod-openapi";
import { caseById } from "../../case/api.ts";
import { Rejection } from "../../core/errors.ts";
import { mint } from "../auth.ts";
import { id, name, optional } from "../fields.ts";
import { CUSTOMER_TOKEN_MS, MAX_TOKEN_MS, SUPERVISOR_TOKEN_MS } from "../limits.ts";
import { iso } from "../present.ts";
import { route } from "../route.ts";
import * as shapes from "../shapes.ts";

export const tokenRoutes = [
  route({
    method: "post",
    path: "/v1/tokens",
    access: "service",
    summary: "Mint a token for one case's customer, or for a named supervisor",
    description:
      "A customer's needs `caseId` and lasts an hour. A supervisor's needs `name` and lasts eight.",
    body: z.object({
      role: z.enum(["customer", "supervisor"]),
      caseId: optional(id),
      name: optional(name),
      ttlSeconds: optional(
        z
          .int()
          .min(1)
          .max(MAX_TOKEN_MS / 1_000),
      ),
    }),
    example: { role: "supervisor", name: "Sam" },
    returns: shapes.token,
    async handle({ env, runtime, body: { role, caseId, name, ttlSeconds } }) {
      const after = (usualMs: number): number =>
        runtime.clock.now() + (ttlSeconds ? ttlSeconds * 1_000 : usualMs);
      if (role === "supervisor") {
        if (!name) throw new Rejection(422, "A supervisor's token needs a name.", "name");
        return mint(env, { role, name }, after(SUPERVISOR_TOKEN_MS));
      }
      if (!caseId) throw new Rejection(422, "A customer's token needs a caseId.", "caseId");
      await caseById(env, caseId).view();
      return mint(env, { role, caseId }, after(CUSTOMER_TOKEN_MS));
    },
  }),
  route({
    method: "get",
    path: "/v1/session",
    access: "anyone signed in",
    summary: "Say whose credential this is",
    returns: shapes.session,
    handle: async ({ caller }) => ({ ...caller, expiresAt: iso(caller.expiresAt) }),
  }),
];
