import { z } from "@hono/zod-openapi";
import { caseById, type Unsaved } from "../../case/api.ts";
import { trialId } from "../../core/rehearsal.ts";
import type { Rule } from "../../core/rule.ts";
import { articleFields, articleId } from "../../knowledge/article.ts";
import { articleFrom, libraryOf } from "../../knowledge/remote.ts";
import { database } from "../../store/database.ts";
import { rulesInForce } from "../../store/rules.ts";
import { id, messageText, optional } from "../fields.ts";
import { route } from "../route.ts";
import * as shapes from "../shapes.ts";
import { signatureOf } from "./articles.ts";
import { newRule } from "./rules.ts";

/** What guidance is besides its words: it holds no write, is tied to nobody and has no end. */
const GUIDANCE = {
  id: "rule_unsaved",
  version: 1,
  isNote: false,
  caseId: null,
  customerId: null,
  guard: null,
  proposal: null,
  until: null,
  expiresAt: null,
  releasedAt: null,
};

export const trialRoutes = [
  route({
    method: "post",
    path: "/v1/trials",
    access: "supervisor",
    summary: "Try an article or guidance before saving it",
    description:
      "The agent answers `question` twice, as the first message of a new case: as it would today, and with what is unsaved. " +
      "Its reads run, and it stops at the first write. Nothing is sent, listed or counted, except that the model's cost " +
      "goes towards the desk's daily limit. It takes up to 90 seconds.",
    body: z
      .strictObject({
        question: messageText.trim().min(1, "Must not be blank"),
        caseId: optional(id).openapi({
          description: "Asks as this case's customer, with its metadata and rules. The case is only read.",
        }),
        article: optional(articleFields.omit({ file: true }).extend({ id: articleId }).strict()),
        guidance: optional(newRule.pick({ text: true, tellCustomer: true, scope: true })),
      })
      .refine(({ article, guidance }) => article || guidance, {
        path: ["article"],
        error: "Give an article or guidance to try",
      }),
    example: { question: "Do you ship to Norway?", guidance: { text: "Always name the delivery time." } },
    returns: shapes.trial,
    async handle(call) {
      const { env } = call;
      const { question, caseId, article, guidance } = call.body;
      const by = signatureOf(call);
      const real = caseId === undefined ? undefined : await caseById(env, caseId).view();
      const asker = { question, customerId: real?.customerId ?? undefined, metadata: real?.metadata };
      const ask = (unsaved: Unsaved, own = trialId()): Promise<shapes.TrialAnswer> =>
        caseById(env, own).tryOut({ ...asker, caseId: own, unsaved });

      // A trial finds the shop's and its customer's rules for itself, and has to be given those of the real case alone.
      const party = { caseId: caseId ?? "", customerId: asker.customerId };
      const rules = (await rulesInForce(database(env), party, by.updatedAt)).filter(
        ({ scope, customerId }) => scope === "case" || (scope === "customer" && customerId === null),
      );
      const added: Rule[] = (guidance ? [guidance] : []).map(
        ({ text, tellCustomer = null, scope = "all" }) => ({
          ...GUIDANCE,
          ...{ text, tellCustomer, scope, author: by.updatedBy, createdAt: by.updatedAt },
        }),
      );
      const unsaved = {
        article: article && (await articleFrom(libraryOf(env), article.id, { ...article, file: null }, by)),
        rules: [...rules, ...added],
      };
      const [today, changed] = await Promise.all([ask({ rules }), ask(unsaved)]);
      return { today, changed };
    },
  }),
];
