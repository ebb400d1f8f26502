import { z } from "@hono/zod-openapi";
import { caseById } from "../../case/api.ts";
import { MAX_COMMENT_CHARS } from "../../core/limits.ts";
import { optional } from "../fields.ts";
import { route } from "../route.ts";
import * as shapes from "../shapes.ts";

export const ratingRoutes = [
  route({
    method: "post",
    path: "/v1/cases/{id}/rating",
    access: "customer",
    summary: "Rate a case",
    description: "A later rating replaces an earlier one. It reopens nothing, and the agent is not shown it.",
    body: z.object({
      score: shapes.rating.shape.score,
      comment: optional(z.string().trim().max(MAX_COMMENT_CHARS)),
    }),
    example: { score: 5, comment: "Quick and kind." },
    returns: shapes.rating,
    handle: ({ env, params, body: { score, comment }, once }) =>
      caseById(env, params.id).rate({ score, comment: comment || undefined }, once),
  }),
];
