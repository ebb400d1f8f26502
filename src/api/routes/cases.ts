import { z } from "@hono/zod-openapi";
import { type CaseApi, type CaseView, caseById } from "../../case/api.ts";
import { MAX_RULE_CHARS } from "../../core/limits.ts";
import { metadata } from "../../core/metadata.ts";
import { eraseCustomer } from "../../services/erase-customer.ts";
import { authorise, mint, nameOf } from "../auth.ts";
import { addresses, id, messageText, name, optional, seen, wait } from "../fields.ts";
import { caseIdFor } from "../idempotency.ts";
import { CUSTOMER_TOKEN_MS, MAX_REDACTED_CHARS, MAX_SUBJECT_CHARS } from "../limits.ts";
import { presentCase } from "../present.ts";
import { type Call, route } from "../route.ts";
import * as shapes from "../shapes.ts";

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
        mode: optional(shapes.mode).openapi({ description: "By default, the agent's." }),
        text: z.unknown().optional().openapi({ description: "Use `message` here. `text` alone is refused." }),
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
      const token = await mint(env, { role: "customer", caseId }, runtime.clock.now(), CUSTOMER_TOKEN_MS);
      c.header("Location", `/v1/cases/${caseId}`);
      return { id: caseId, ...outcome, ...token };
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
    description:
      "It is assigned to whoever takes it, unless someone has it already. It reopens a closed case, and the customer is then told nothing.",
    query: z.object({ seen }),
    body: z.object({ reason: optional(z.string().max(MAX_RULE_CHARS)) }),
    example: { reason: "I know this customer." },
    returns: shapes.staffCase,
    handle: (call) =>
      act(call, (supportCase, by) => supportCase.handOff(by, call.body.reason, call.once, call.query.seen)),
  }),
  route({
    method: "post",
    path: "/v1/cases/{id}/assign",
    access: "staff",
    summary: "Assign a case to a person, or with null to nobody",
    description: "This does not take the case from the agent. Resuming or closing it ends the assignment.",
    query: z.object({ seen }),
    body: z.object({ assignee: name.nullable() }),
    example: { assignee: "Sam" },
    returns: shapes.staffCase,
    handle: (call) =>
      act(call, (supportCase, by) => supportCase.assign(call.body.assignee, by, call.once, call.query.seen)),
  }),
  route({
    method: "post",
    path: "/v1/cases/{id}/resume",
    access: "staff",
    summary: "Give a case back to the agent",
    description: "It reopens a closed case. A message that nobody had answered then gets its answer.",
    query: z.object({ seen }),
    returns: shapes.staffCase,
    handle: (call) => act(call, (supportCase, by) => supportCase.resume(by, call.once, call.query.seen)),
  }),
  route({
    method: "post",
    path: "/v1/cases/{id}/close",
    access: "staff",
    summary: "Close a case",
    description: "A new message reopens it.",
    query: z.object({ seen }),
    returns: shapes.staffCase,
    handle: (call) => act(call, (supportCase, by) => supportCase.close(by, call.once, call.query.seen)),
  }),
  route({
    method: "post",
    path: "/v1/cases/{id}/mode",
    access: "staff",
    summary: "Make a case a draft, or let it go live",
    description:
      "Going live takes a supervisor, and waits for the desk's switch if that is on. A draft that is already waiting still needs a person to send it.",
    body: z.strictObject({ mode: shapes.mode }),
    example: { mode: "draft" },
    returns: shapes.staffCase,
    handle(call) {
      if (call.body.mode === "live") authorise(call.caller, "supervisor");
      return act(call, (supportCase, by) => supportCase.setMode(call.body.mode, by, call.once));
    },
  }),
  route({
    method: "post",
    path: "/v1/cases/{id}/redactions",
    access: "supervisor",
    summary: "Take words, a message or a file out of a case for good",
    description: `\`[redacted]\` takes their place in the case, in its customer's other cases, and in their notes and rules. \
A write or a draft that holds them and has not gone out is cancelled, and a guard loses any condition that names them, and so holds more. Ids stay, and photos and PDFs are not searched. \
A 503 means that it has begun and will finish by itself.`,
    body: z
      .object({
        text: optional(
          z
            .string()
            .max(MAX_REDACTED_CHARS)
            .refine((text) => text.replace(/\\+[nrt]?|\s/gi, "").length >= 3, "At least three characters"),
        ).openapi({
          description:
            "Every copy of these words goes, whatever its letter case or spacing, even inside a longer word.",
        }),
        ref: optional(name).openapi({
          description: "A message, such as `m3`, with its files, or one file, such as `a1`.",
        }),
      })
      .refine(({ text, ref }) => (text === undefined) !== (ref === undefined), {
        path: ["text"],
        error: "Give either text or ref",
      }),
    example: { text: "hunter2" },
    returns: shapes.redacted,
    handle: ({ env, caller, params, body: { text = "", ref } }) =>
      caseById(env, params.id).redact(ref === undefined ? { text } : { ref }, nameOf(caller)),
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
    description:
      "Their writes go on counting toward totals and against repeats, as hashes and amounts, for 31 days.",
    query: z.strictObject({ addresses }),
    returns: shapes.erased.extend({ cases: z.int() }),
    handle: ({ env, runtime, params, query }) => eraseCustomer(runtime, env, params.id, query.addresses),
  }),
];
