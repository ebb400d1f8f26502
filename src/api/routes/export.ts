import type { OpenAPIHono } from "@hono/zod-openapi";
import { z } from "@hono/zod-openapi";
import type { Context } from "hono";
import { caseById } from "../../case/api.ts";
import { withoutText } from "../../core/report.ts";
import { casesOf } from "../../services/customer-cases.ts";
import { exportCase, exportCustomer, startRehearsal } from "../../services/export.ts";
import { addresses } from "../fields.ts";
import { type ApiEnv, json, route } from "../route.ts";

function streamed(c: Context, pieces: AsyncGenerator<string>): Response {
  const encoder = new TextEncoder();
  const body = new ReadableStream({
    async pull(controller) {
      const { done, value } = await pieces.next().catch((error: unknown) => {
        throw withoutText(error, "export.failed");
      });
      if (done) controller.close();
      else controller.enqueue(encoder.encode(value));
    },
  });
  return c.body(body, 200, { "Content-Type": "application/json" });
}

export const exportRoutes = [
  route({
    method: "get",
    path: "/v1/cases/{id}/export",
    access: "supervisor",
    summary: "Export a whole case",
    description:
      "Its log, notes, rules, stored results and attachments, for a replay. It holds your prompt and staff's private words, so give a customer their own export instead.",
    responses: { 200: json("The case. Times are in milliseconds.", z.looseObject({ caseId: z.string() })) },
    async handle({ c, env, runtime, params }) {
      const view = await caseById(env, params.id).view();
      return streamed(c, exportCase(env, view, runtime.clock.now()));
    },
  }),
  route({
    method: "get",
    path: "/v1/customers/{id}/export",
    access: "supervisor",
    summary: "Export what to hand to a customer",
    description:
      "Their cases, oldest first, with the messages, files and ratings. It holds no prompt, note, rule, call or unsent draft.",
    query: z.object({ addresses }),
    responses: { 200: json("Files are in base64.", z.looseObject({ customerId: z.string() })) },
    async handle({ c, env, runtime, params, query }) {
      const caseIds = await casesOf(env, params.id, query.addresses);
      return streamed(c, exportCustomer(env, params.id, caseIds, runtime.clock.now()));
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
