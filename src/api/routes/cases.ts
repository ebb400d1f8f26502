import { z } from "@hono/zod-openapi";
import { type CaseApi, type CaseView, caseById } from "../../case/api.ts";
import { MAX_RULE_CHARS } from "../../core/limits.ts";
import { byteLength } from "../../core/text.ts";
import { eraseCustomer } from "../../services/erase-customer.ts";
import { listCases } from "../../store/cases.ts";
import { database } from "../../store/database.ts";
import { mint, nameOf } from "../auth.ts";
import { id, messageText, name, optional, wait } from "../fields.ts";
import { caseIdFor } from "../idempotency.ts";
import { CUSTOMER_TOKEN_MS, MAX_METADATA_BYTES, MAX_SUBJECT_CHARS } from "../limits.ts";
import { pageOf, tablePage, tablePaging } from "../paging.ts";
import { iso, presentCase } from "../present.ts";
import { type Call, route } from "../route.ts";
import * as shapes from "../shapes.ts";

const metadata = z
  .record(z.string(), z.unknown())
  .refine(
    (value) => byteLength(JSON.stringify(value)) <= MAX_METADATA_BYTES,
    `At most ${MAX_METADATA_BYTES} bytes`,
  );

async function act(
  call: Call<"id">,
  action: (supportCase: CaseApi, by: string) => Promise<CaseView>,
): Promise<shapes.Case> {
  return presentCase(await action(caseById(call.env, call.params.id), nameOf(call.caller)));
}

export const caseRoutes = [
  route({
    method: "post",
    path: "/v1/cases",
    access: "service",
    summary: "Open a case",
    description: "`token` is for the customer's browser. With `wait`, the answer also has `reply`.",
    query: z.object({ wait }),
    body: z
      .object({
        customerId: optional(id),
        message: optional(messageText.regex(/\S/, "Must not be blank. Leave it out to open an empty case")),
        subject: optional(z.string().max(MAX_SUBJECT_CHARS)),
        metadata: optional(metadata),
        text: z.unknown().optional().openapi({ description: "Refused without `message`, which it is not." }),
      })
      // Other routes call this field `text`. Ignoring that name here would lose the customer's words.
      .refine(({ message, text }) => message !== undefined || !text, {
        path: ["text"],
        error: "Write it as message",
      }),
    example: { customerId: "ada", message: "My lamp arrived broken." },
    status: 201,
    returns: shapes.openedCase,
    async handle({ c, env, runtime, query, body: { message: text, text: _, ...details }, once }) {
      const caseId = caseIdFor(once);
      const supportCase = caseById(env, caseId);
      const message = text === undefined ? undefined : { author: "customer" as const, text };
      const { status } = await supportCase.open({ caseId, ...details, message, once });
      const outcome =
        query.wait === undefined ? { status } : await supportCase.settled(0, query.wait * 1_000);
      const token = await mint(env, { role: "customer", caseId }, runtime.clock.now() + CUSTOMER_TOKEN_MS);
      c.header("Location", `/v1/cases/${caseId}`);
      return { id: caseId, ...outcome, ...token };
    },
  }),
  route({
    method: "get",
    path: "/v1/cases",
    access: "staff",
    summary: "List cases, newest first",
    query: z.object({
      customerId: name.optional(),
      status: shapes.status.optional(),
      withApprovals: z
        .stringbool()
        .optional()
        .openapi({ description: "Only those with a call to decide, whatever their status." }),
      ...tablePaging,
    }),
    returns: pageOf(shapes.listedCase),
    async handle({ env, query: { customerId, status, withApprovals, ...paging } }) {
      const page = await tablePage(paging, (range) =>
        listCases(database(env.DB), { customerId, status, withApprovals, ...range }),
      );
      const items = page.items.map(({ wakeAt: _, ...row }) => ({
        ...row,
        createdAt: iso(row.createdAt),
        updatedAt: iso(row.updatedAt),
      }));
      return { ...page, items };
    },
  }),
  route({
    method: "get",
    path: "/v1/cases/{id}",
    access: "case",
    summary: "Read a case",
    description: "A customer gets only `id` and `status`.",
    returns: z.union([shapes.staffCase, shapes.customerCase]),
    async handle({ env, caller, params }) {
      const view = await caseById(env, params.id).view();
      return caller.role === "customer" ? { id: view.id, status: view.status } : presentCase(view);
    },
  }),
  route({
    method: "post",
    path: "/v1/cases/{id}/handoff",
    access: "staff",
    summary: "Take a case from the agent",
    body: z.object({ reason: optional(z.string().max(MAX_RULE_CHARS)) }),
    returns: shapes.staffCase,
    handle: (call) => act(call, (supportCase, by) => supportCase.handOff(by, call.body.reason, call.once)),
  }),
  route({
    method: "post",
    path: "/v1/cases/{id}/resume",
    access: "staff",
    summary: "Give a case back to the agent",
    returns: shapes.staffCase,
    handle: (call) => act(call, (supportCase, by) => supportCase.resume(by, call.once)),
  }),
  route({
    method: "post",
    path: "/v1/cases/{id}/close",
    access: "staff",
    summary: "Close a case",
    description: "A new message reopens it.",
    returns: shapes.staffCase,
    handle: (call) => act(call, (supportCase, by) => supportCase.close(by, call.once)),
  }),
  route({
    method: "delete",
    path: "/v1/cases/{id}",
    access: "service",
    summary: "Erase a case for good",
    returns: shapes.erased,
    handle: ({ env, params }) => caseById(env, params.id).erase(params.id),
  }),
  route({
    method: "delete",
    path: "/v1/customers/{id}",
    access: "service",
    summary: "Erase a customer's cases, notes and rules for good",
    returns: shapes.erased.extend({ cases: z.int() }),
    handle: ({ env, runtime, params }) => eraseCustomer(runtime, env, params.id),
  }),
];
