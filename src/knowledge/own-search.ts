// A project's own search ranks the articles. The library still keeps them, so that reading and citing stay the same.
import { z } from "zod";
import { describeIssues, ToolError } from "../core/errors.ts";
import { MINUTE_MS } from "../core/limits.ts";
import { clip } from "../core/text.ts";
import type { Database } from "../store/database.ts";
import { FAILING_SEARCH, forgetFailing, noteFailingModel } from "../store/usage.ts";
import { articleFields, articleId, OWN_SEARCH } from "./article.ts";
import { type Found, type Known, MAX_RANK } from "./library.ts";
import { type RemoteLibrary, saveArticle } from "./remote.ts";
import { parseKey } from "./sections.ts";

const SNIPPET_CHARS = 300;
const BELIEVED_MS = 5 * MINUTE_MS;

const answer = z.array(
  z.looseObject({ id: z.union([z.string(), z.number()]).transform(String), snippet: z.string().nullish() }),
);
const wholeArticle = articleFields.extend({ id: articleId });

export async function takeHits(
  library: RemoteLibrary,
  { search, returned, known, now }: { search: string; returned: unknown; known: Known; now: number },
): Promise<Found> {
  const checked = answer.safeParse(returned);
  if (!checked.success)
    throw new ToolError(`The shop's search gave no list of hits: ${describeIssues(checked.error)}`);
  const hits = checked.data.slice(0, MAX_RANK);
  const whole = hits.filter(({ body }) => body !== undefined);
  const stored = whole.length > 0 ? await library.cards(whole.map(({ id }) => parseKey(id).id)) : [];
  const save = async (hit: (typeof hits)[number]): Promise<void> => {
    const { file } = stored.find(({ id }) => id === parseKey(hit.id).id) ?? {};
    const { data } = wholeArticle.safeParse({ ...hit, file });
    // An empty or oversized article is skipped, so that the other hits still reach the model.
    if (data) await saveArticle(library, data.id, data, { updatedAt: now, updatedBy: OWN_SEARCH });
  };
  await Promise.all(whole.map(save));

  const found = await library.describe(search, [...new Set(hits.map(({ id }) => id))], known);
  for (const hit of found.hits) {
    const snippet = hits
      .find(({ id }) => parseKey(id).id === hit.id)
      ?.snippet?.replace(/\s+/g, " ")
      .trim();
    if (snippet) hit.passage = clip(snippet, SNIPPET_CHARS).replace(/…?$/, "…");
  }
  return found;
}

/** Whether this isolate has said that the search is failing, and so has something to take back. */
let isReported = false;

/** Runs the project's search, and lets `/health` know whether it works. A search that was called off says nothing. */
export async function watched(
  db: Database,
  now: number,
  signal: AbortSignal,
  search: () => unknown,
): Promise<unknown> {
  try {
    const returned = await search();
    if (isReported) await forgetFailing(db, [FAILING_SEARCH]).catch(() => {});
    isReported = false;
    return returned;
  } catch (error) {
    if (signal.aborted) throw error;
    isReported = true;
    await noteFailingModel(db, {
      model: FAILING_SEARCH,
      why: "",
      at: now,
      expiresAt: now + BELIEVED_MS,
    }).catch(() => {});
    throw error;
  }
}
