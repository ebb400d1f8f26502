// What the help centre lacks, and what the helper model proposes for it.
import { z } from "@hono/zod-openapi";
import { Rejection } from "../../core/errors.ts";
import { DAY_MS } from "../../core/limits.ts";
import { articleFields, articleId, audience, NO_VERSION } from "../../knowledge/article.ts";
import { libraryOf, type RemoteLibrary, saveArticle, suggestionsOf } from "../../knowledge/remote.ts";
import { BLANK_MARK, type Content, changed } from "../../knowledge/suggestions.ts";
import { topicOf } from "../../knowledge/terms.ts";
import { database } from "../../store/database.ts";
import { ALL_TIME } from "../../store/figures.ts";
import { listGaps } from "../../store/gaps.ts";
import { wordsOf } from "../../text/words.ts";
import { timeOrDate } from "../fields.ts";
import { check } from "../input.ts";
import { pageOf, tablePaging } from "../paging.ts";
import { iso } from "../present.ts";
import { route } from "../route.ts";
import * as shapes from "../shapes.ts";
import { signatureOf } from "./articles.ts";

const GAPS_MS = 30 * DAY_MS;
const MAX_SEARCH_CHARS = 1_000;
const ID_WORDS = 5;

/** The article as it would be if the suggestion were published now. */
async function ifPublished(library: RemoteLibrary, { title, text, change }: Content) {
  const stored = change && (await library.get(change.articleId));
  const body = stored && changed(stored.body, change.replaces, text);
  return {
    articleId: stored?.id ?? null,
    title: stored?.title ?? title,
    body: body ?? (stored ? `${stored.body}\n\n${text}` : text),
    url: stored?.url ?? null,
    audience: stored?.audience ?? "customer",
    version: stored?.version ?? NO_VERSION,
    syncedFrom: stored ? await library.syncedFrom(stored.id) : null,
    hasBlanks: (stored ? text : title + text).includes(BLANK_MARK),
    isOutdated: change !== undefined && body === undefined,
  };
}

export const improvementRoutes = [
  route({
    method: "get",
    path: "/v1/article-gaps",
    access: "staff",
    summary: "List the questions that no cited article answered",
    description:
      "The most asked first, and by default those of the last 30 days. A gap ends when it is marked done, or when a " +
      "later reply to the same question cites an article. It is back if somebody asks in vain after that.",
    query: z.object({ since: timeOrDate.optional(), until: timeOrDate.optional(), limit: tablePaging.limit }),
    returns: pageOf(shapes.articleGap),
    async handle({ env, runtime, query }) {
      const { since = (query.until ?? runtime.clock.now()) - GAPS_MS, until = ALL_TIME.until, limit } = query;
      const marks = await libraryOf(env).gapMarks();
      const gaps = await listGaps(database(env), { since, until, marks }, limit);
      return { items: gaps.map((gap) => ({ ...gap, lastAt: iso(gap.lastAt) })), nextCursor: null };
    },
  }),
  route({
    method: "post",
    path: "/v1/article-gaps",
    access: "supervisor",
    summary: "Mark a gap done, or take the mark away",
    body: z.strictObject({
      search: z.string().trim().min(1).max(MAX_SEARCH_CHARS),
      done: z.boolean(),
      articleId: articleId.optional().openapi({ description: "The gap is back if this article is undone." }),
    }),
    example: { search: "gift wrapping", done: true },
    returns: z.object({ search: z.string(), done: z.boolean() }),
    async handle({ env, runtime, body: { search, done, articleId } }) {
      await libraryOf(env).markGap(await topicOf(search), done ? runtime.clock.now() : 0, articleId);
      return { search, done };
    },
  }),
  route({
    method: "get",
    path: "/v1/suggestions",
    access: "staff",
    summary: "List the proposed articles, and changes to articles",
    description:
      "The helper model proposes one when staff answer a gap or correct a draft. Those from the most cases come first.",
    query: z.object({ limit: tablePaging.limit }),
    returns: pageOf(shapes.suggestion),
    async handle({ env, query }) {
      const library = libraryOf(env);
      const items = (await suggestionsOf(env).list(query.limit)).map(
        async ({ content, at, ...suggestion }) => ({
          ...suggestion,
          ...(await ifPublished(library, content)),
          from: content.gap ? ("gap" as const) : ("draft" as const),
          question: content.question,
          adds: content.text,
          replaces: content.change?.replaces || null,
          createdAt: iso(at),
        }),
      );
      return { items: await Promise.all(items), nextCursor: null };
    },
  }),
  route({
    method: "post",
    path: "/v1/suggestions/{id}",
    access: "supervisor",
    summary: "Publish a suggestion, as it is or edited, or dismiss it",
    description:
      "Any field of an article takes the place of the suggested one. Publishing marks the suggestion's gap done, unless it is undone.",
    body: z.strictObject({
      decision: z.enum(["publish", "dismiss"]),
      articleId: articleId
        .optional()
        .openapi({ description: "For a new article. By default it is made of the title." }),
      title: z.string().optional(),
      body: z.string().optional(),
      url: z.string().nullish(),
      audience: audience.optional(),
      ifVersion: z.string().optional().openapi({ description: "The `version` that the edits were made to." }),
    }),
    example: { decision: "publish" },
    returns: z.object({ id: z.string(), articleId: z.string().nullable() }),
    async handle(call) {
      const { id } = call.params;
      const { decision, articleId: chosenId, ...edits } = call.body;
      const [library, suggestions] = [libraryOf(call.env), suggestionsOf(call.env)];
      const content = await suggestions.get(id);
      if (!content)
        throw new Rejection(404, "This suggestion has been decided, replaced or erased with its case.");
      if (decision === "dismiss") return suggestions.end(id).then(() => ({ id, articleId: null }));

      const suggested = await ifPublished(library, content);
      if (suggested.isOutdated && edits.body === undefined)
        throw new Rejection(
          409,
          "The article has changed since this was suggested. Edit it, and then publish it.",
        );
      const fields = check(articleFields, { ...suggested, ...edits });
      if (suggested.hasBlanks && (fields.title + fields.body).includes(BLANK_MARK))
        throw new Rejection(
          422,
          `Fill in or take out each ${BLANK_MARK}, which may have been a customer's detail.`,
          "body",
        );
      // The ending keeps a new article apart from any other of the same title.
      const savedId =
        suggested.articleId ??
        chosenId ??
        [...wordsOf(fields.title).slice(0, ID_WORDS), id.slice(-4)].join("-");
      const by = signatureOf(call);
      await saveArticle(library, savedId, { ...fields, ifVersion: edits.ifVersion ?? suggested.version }, by);
      if (content.gap) await library.markGap(content.gap, by.updatedAt, savedId);
      await suggestions.end(id);
      return { id, articleId: savedId };
    },
  }),
];
