// A project's own search ranks the articles. The library still keeps them, so that reading and citing stay the same.
import { z } from "zod";
import { describeIssues, ToolError } from "../core/errors.ts";
import { clip } from "../core/text.ts";
import { articleFields, articleId, OWN_SEARCH } from "./article.ts";
import { type Found, type Known, MAX_RANK } from "./library.ts";
import { type RemoteLibrary, saveArticle } from "./remote.ts";
import { parseKey } from "./sections.ts";

const SNIPPET_CHARS = 300;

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
