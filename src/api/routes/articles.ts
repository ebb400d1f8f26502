import { z } from "@hono/zod-openapi";
import type { Env } from "../../core/env.ts";
import { Rejection } from "../../core/errors.ts";
import {
  articleFields,
  articleId,
  audience,
  type Card,
  NO_VERSION,
  type Signature,
} from "../../knowledge/article.ts";
import { MAX_HITS } from "../../knowledge/library.ts";
import { changedMeanwhile, libraryOf, saveArticle } from "../../knowledge/remote.ts";
import { KEPT_VERSIONS } from "../../knowledge/versions.ts";
import type { Audience } from "../../log/articles.ts";
import { nameOf } from "../auth.ts";
import { name, optional } from "../fields.ts";
import { check } from "../input.ts";
import { limit, logPaging, pageOf, seq } from "../paging.ts";
import { iso } from "../present.ts";
import { type Call, route } from "../route.ts";
import * as shapes from "../shapes.ts";

const MAX_SEARCH_CHARS = 500;
/** This many of the longest articles still fit in one answer from the library. */
const VERSIONS_PER_PAGE = 20;

const idIn = (params: { id: string }): string => check(z.object({ id: articleId }), params).id;

const ifVersion = optional(name).openapi({
  description: `The \`version\` that you read, or \`${NO_VERSION}\` for a new article. If another is stored, the answer is a 409.`,
});
const versionPaging = z.object({
  cursor: seq.optional(),
  limit: limit(VERSIONS_PER_PAGE, VERSIONS_PER_PAGE),
});

export function signatureOf({ runtime, caller }: Call): Signature {
  return { updatedAt: runtime.clock.now(), updatedBy: nameOf(caller) };
}

function present<Found extends Card>(card: Found): Omit<Found, "updatedAt"> & { updatedAt: string } {
  return { ...card, updatedAt: iso(card.updatedAt) };
}

function orNotFound<Found>(id: string, found: Found | undefined): Found {
  if (!found) throw new Rejection(404, `There is no article ${id}.`);
  return found;
}

/** What the agent's first search of a case would list, with each article once. */
async function matching(
  env: Env,
  search: string,
  only: Audience | undefined,
): Promise<shapes.ListedArticle[]> {
  const library = libraryOf(env);
  const { hits } = await library.search(search, [], { quoted: MAX_HITS });
  const ids = [...new Set(hits.map(({ id }) => id))];
  return (await library.cards(ids))
    .filter((card) => card.audience === (only ?? card.audience))
    .sort((one, other) => ids.indexOf(one.id) - ids.indexOf(other.id))
    .map((card) => ({ ...present(card), snippet: hits.find(({ id }) => id === card.id)?.passage }));
}

async function versionPage(
  env: Env,
  { cursor, limit }: z.output<typeof versionPaging>,
  id?: string,
): Promise<shapes.Page<shapes.ArticleVersion>> {
  const versions = await libraryOf(env).versions({ id, before: cursor, limit: limit + 1 });
  const items = versions.slice(0, limit).map(present);
  return { items, nextCursor: versions.length > limit ? String(items.at(-1)?.seq) : null };
}

export const articleRoutes = [
  route({
    method: "get",
    path: "/v1/articles",
    access: "staff",
    summary: "List or search the articles",
    description:
      "Without their bodies, in the order of their ids. With `search`, what the agent's search would find, each with a `snippet`.",
    query: z.object({
      search: z.string().trim().max(MAX_SEARCH_CHARS).optional(),
      audience: audience.optional(),
      cursor: z.string().optional(),
      limit: logPaging.limit,
    }),
    returns: shapes.articles,
    async handle({ env, runtime, query: { search, audience, cursor, limit } }) {
      const enabled = Boolean(runtime.agent().knowledge);
      if (search)
        return { items: (await matching(env, search, audience)).slice(0, limit), nextCursor: null, enabled };
      const cards = await libraryOf(env).list({ after: cursor, audience, limit: limit + 1 });
      const items = cards.slice(0, limit).map(present);
      return { items, nextCursor: (cards.length > limit && items.at(-1)?.id) || null, enabled };
    },
  }),
  route({
    method: "put",
    path: "/v1/articles/{id}",
    access: "supervisor",
    summary: "Write an article, or replace it",
    description:
      "URL-encode the id, which may hold a `/` and not a `#`. The change takes effect at once, in open cases too. " +
      "`body` is Markdown or plain text. The agent follows a `staff` article, and may repeat only what it has inside `<say>…</say>`.",
    body: articleFields.extend({ ifVersion }).strict(),
    example: {
      title: "Returns",
      body: "You can return anything within 30 days.",
      url: "https://shop.example/returns",
    },
    returns: shapes.article,
    async handle(call) {
      const { env, params, body } = call;
      const saved = await saveArticle(libraryOf(env), idIn(params), body, signatureOf(call));
      return { ...present(saved), body: body.body };
    },
  }),
  route({
    method: "get",
    path: "/v1/articles/{id}",
    access: "staff",
    summary: "Read an article",
    returns: shapes.article,
    handle: async ({ env, params }) => present(orNotFound(params.id, await libraryOf(env).get(idIn(params)))),
  }),
  route({
    method: "delete",
    path: "/v1/articles/{id}",
    access: "supervisor",
    summary: "Delete an article",
    description: "Its versions stay, so it can be written again from one of them.",
    query: z.object({ ifVersion }),
    returns: shapes.listedArticle,
    async handle(call) {
      const { env, params, query } = call;
      const stored = await libraryOf(env).delete(idIn(params), signatureOf(call), query.ifVersion);
      if (stored && query.ifVersion && query.ifVersion !== stored.version) throw changedMeanwhile(stored);
      return present(orNotFound(params.id, stored));
    },
  }),
  route({
    method: "get",
    path: "/v1/articles/{id}/versions",
    access: "staff",
    summary: "List an article's versions, the newest first",
    description: `The last ${KEPT_VERSIONS} are kept, of a deleted article too. To undo a change, write the version before it again.`,
    query: versionPaging,
    returns: shapes.articleVersions,
    async handle({ env, params, query }) {
      const id = idIn(params);
      const page = await versionPage(env, query, id);
      if (!query.cursor) orNotFound(id, page.items[0]);
      return { ...page, syncedFrom: await libraryOf(env).syncedFrom(id) };
    },
  }),
  route({
    method: "delete",
    path: "/v1/articles/{id}/versions",
    access: "supervisor",
    summary: "Forget an article's earlier versions",
    description: "For words that should never have been saved. The article itself stays as it is.",
    returns: shapes.articleVersion,
    async handle(call) {
      const { env, params } = call;
      return present(orNotFound(params.id, await libraryOf(env).purge(idIn(params), signatureOf(call))));
    },
  }),
  route({
    method: "get",
    path: "/v1/article-versions",
    access: "staff",
    summary: "List the changes to all articles, the newest first",
    query: versionPaging,
    returns: pageOf(shapes.articleVersion),
    handle: ({ env, query }) => versionPage(env, query),
  }),
];
