import { z } from "zod";
import { isPrefetched } from "../../core/prefetch-ref.ts";
import { clip } from "../../core/text.ts";
import type { ToolEnv } from "../../define/tool.ts";
import type { Found, Known } from "../../knowledge/library.ts";
import { takeHits, watched } from "../../knowledge/own-search.ts";
import { libraryOf } from "../../knowledge/remote.ts";
import { keyOf } from "../../knowledge/sections.ts";
import { listedIn, openedIn } from "../../log/content.ts";
import { nameOf } from "../../window/articles.ts";
import { defineBuiltIn, done, type Traits, type Workbench } from "./built-in.ts";

export const MAX_SEARCH_CHARS = 500;
const MAX_HEADING_CHARS = 80;

/** Calls run one after another, so that each knows what the one before it showed. */
export const ARTICLE_TRAITS: Traits = {
  atOnce: () => 1,
  forSubagents: true,
  tracksWindow: true,
};

export async function find(
  search: string,
  known: Known,
  { agent, env, db, state, call, signal, now }: Workbench,
): Promise<Found> {
  const library = libraryOf(env);
  const own = agent.knowledge?.search;
  if (!own) return library.search(search, known);
  const { caseId, customerId, metadata = {} } = state;
  const context = {
    env: env as ToolEnv,
    caseId,
    customerId,
    metadata: structuredClone(metadata),
    signal,
    isPrefetch: isPrefetched(call.ref),
  };
  const returned = await watched(db, now, signal, () => own(search, context));
  return takeHits(library, { search, returned, known, now });
}

function listing({ hits, repeated }: Found): string {
  const lines = hits.map((hit) => {
    const title = hit.heading ? `${hit.title}: ${clip(hit.heading, MAX_HEADING_CHARS)}` : hit.title;
    return [nameOf({ ...hit, title, key: keyOf(hit) }), hit.passage].filter(Boolean).join(" | ");
  });
  if (repeated.length === 0)
    return (
      lines.join("\n") ||
      "No article matches. Try other words or another language. After three searches, say that you do not know."
    );
  const others = lines.length > 0 ? ["New:", ...lines] : ["Nothing new matches."];
  return [`Best matches, shown earlier: ${repeated.join(", ")}`, ...others].join("\n");
}

export const searchArticlesTool = defineBuiltIn({
  name: "search_articles",
  description:
    "Search the help centre and staff procedures by keywords, before you answer about policy, products or how to " +
    "do something that no article above covers. Lists id | title, best first, without articles listed earlier. A passage is only a " +
    "clue: read the article before you rely on it. If three searches find nothing that fits, say that you do not know.",
  input: z.object({ search: z.string().regex(/\S/, "Give a few words to search for") }),
  traits: ARTICLE_TRAITS,
  // The customer waits, so a project's own search gets no longer than its tools do by default.
  timeoutMs: 30_000,
  async run(input, workbench) {
    const search = clip(input.search.trim(), MAX_SEARCH_CHARS);
    const known: Known = [...listedIn(workbench.shown), ...openedIn(workbench.shown)].map(
      ({ key, version }) => [key, version],
    );
    const found = await find(search, known, workbench);
    const listed = found.hits.map((hit) => ({
      key: keyOf(hit),
      version: hit.version,
      audience: hit.audience,
      url: hit.url,
    }));
    return done([{ type: "text", text: listing(found), listed }]);
  },
});
