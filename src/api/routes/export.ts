import type { OpenAPIHono } from "@hono/zod-openapi";
import { z } from "@hono/zod-openapi";
import { caseById } from "../../case/api.ts";
import { withoutText } from "../../core/report.ts";
import { exportCase, startRehearsal } from "../../services/export.ts";
import { type ApiEnv, json, route } from "../route.ts";

export const exportRoutes = [
  route({
    method: "get",
    path: "/v1/cases/{id}/export",
    access: "supervisor",
    summary: "Export a whole case",
    description:
      "Its log, notes, rules, stored results and attachments, for a customer's request or a replay.",
    responses: { 200: json("The case. Times are in milliseconds.", z.looseObject({ caseId: z.string() })) },
    async handle({ c, env, runtime, params }) {
      const pieces = exportCase(env, await caseById(env, params.id).view(), runtime.clock.now());
      const encoder = new TextEncoder();
      const body = new ReadableStream({
        async pull(controller) {
          const { done, value } = await pieces.next().catch((error: unknown) => {
            throw withoutText(error, "export.failed", { caseId: params.id });
          });
          if (done) controller.close();
          else controller.enqueue(encoder.encode(value));
        },
      });
      return c.body(body, 200, { "Content-Type": "application/json" });
    },
  }),
];

/**
 * The route by which `caseboard eval` and `caseboard replay` start a case. They set CASEBOARD_REHEARSAL_URL and send
 * it back as their credential. Anywhere else that variable is unset, and the route answers 404.
 */
export function mountRehearsals(app: OpenAPIHono<ApiEnv>): void {
  app.post("/rehearsals", async (c) => {
    const address = c.env.CASEBOARD_REHEARSAL_URL;
    if (!address || c.req.header("Authorization") !== address) return c.notFound();
    await startRehearsal(c.env, await c.req.json());
    return c.body(null, 204);
  });
}
