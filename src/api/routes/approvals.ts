import { z } from "@hono/zod-openapi";
import { caseById, noneIfGone } from "../../case/api.ts";
import { isDraftId } from "../../core/approval-id.ts";
import type { Env } from "../../core/env.ts";
import { Rejection } from "../../core/errors.ts";
import { MAX_RULE_CHARS } from "../../core/limits.ts";
import { listCases } from "../../store/cases.ts";
import { database } from "../../store/database.ts";
import { authorise, nameOf } from "../auth.ts";
import { messageText, name, optional } from "../fields.ts";
import { pageOf, tablePage, tablePaging } from "../paging.ts";
import { presentCard } from "../present.ts";
import { route } from "../route.ts";
import * as shapes from "../shapes.ts";

async function pendingIn(env: Env, caseId: string): Promise<shapes.Approval[]> {
  const approvals = await caseById(env, caseId).approvals();
  return approvals.map((approval) => presentCard(caseId, approval));
}

function partsOf(id: string): [caseId: string, inCase: string] {
  const [, caseId, inCase] = id.match(/^(.+)\.([^.]+)$/) ?? [];
  if (!caseId || !inCase) throw new Rejection(404, `There is no approval ${id}.`);
  return [caseId, inCase];
}

export const approvalRoutes = [
  route({
    method: "get",
    path: "/v1/approvals",
    access: "staff",
    summary: "List the calls that wait for a person",
    description: "Without `caseId`, across cases, newest case first. `limit` then counts cases.",
    query: z.object({ caseId: name.optional(), ...tablePaging }),
    returns: pageOf(shapes.approval),
    async handle({ env, query: { caseId, ...paging } }) {
      if (caseId) return { items: await pendingIn(env, caseId), nextCursor: null };
      const page = await tablePage(paging, (range) =>
        listCases(database(env), { withApprovals: true, ...range }),
      );
      const pending = await Promise.all(page.items.map(({ id }) => pendingIn(env, id).catch(noneIfGone)));
      return { ...page, items: pending.flat() };
    },
  }),
  route({
    method: "get",
    path: "/v1/approvals/{id}/facts",
    access: "staff",
    summary: "Ask a card's tool for its facts as they are now",
    description: "The card keeps those that it was raised with. `facts` is null if the tool fails.",
    returns: z.object({ facts: shapes.approval.shape.facts.nullable() }),
    async handle({ env, params }) {
      const [caseId, inCase] = partsOf(params.id);
      return { facts: await caseById(env, caseId).currentFacts(inCase) };
    },
  }),
  route({
    method: "post",
    path: "/v1/approvals/{id}",
    access: "staff",
    summary: "Decide a call or a draft reply",
    description:
      "`approve` or `deny`. For a write whose outcome is unknown, `happened` or `did_not_happen`. Approving a write that a rule refuses is a 409, and the card stays.",
    body: z.strictObject({
      decision: shapes.decision,
      reason: optional(z.string().trim().max(MAX_RULE_CHARS)).openapi({
        description: "The model is told it. A reply may repeat only what is inside `<say>…</say>`.",
      }),
      text: optional(messageText).openapi({
        description: "With `approve` on a draft reply, what to send in its place.",
      }),
      input: optional(shapes.approval.shape.input).openapi({
        description:
          "With `approve` on a call, the whole input to run it with. If the tool's schema, owner or guard refuses it, that is a 422 and the card stays. If it brings facts or concerns that the card did not show, it gets a new card.",
      }),
      seenSeq: optional(z.int()).openapi({
        description: "The card's `seq`. If the customer has written since, approving is a 409.",
      }),
    }),
    example: { decision: "deny", reason: "The return window ended in November." },
    returns: shapes.decided,
    async handle({ env, caller, params: { id }, body: { decision, reason, seenSeq, text, input }, once }) {
      const [caseId, inCase] = partsOf(id);
      if (decision !== "deny" && !isDraftId(inCase)) authorise(caller, "supervisor");
      const ruling = {
        decision,
        by: nameOf(caller),
        reason: reason?.toWellFormed() || undefined,
        seenSeq,
        input,
        text: text?.toWellFormed(),
      };
      const { status } = await caseById(env, caseId).decide(inCase, ruling, once);
      return { id, caseId, decision, status };
    },
  }),
];
