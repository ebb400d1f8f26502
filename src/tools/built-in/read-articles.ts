import { z } from "zod";
import { ToolError } from "../../core/errors.ts";
import { clip } from "../../core/text.ts";
import type { Page } from "../../knowledge/library.ts";
import { libraryOf } from "../../knowledge/remote.ts";
import { keyOf } from "../../knowledge/sections.ts";
import type { Opened } from "../../log/articles.ts";
import { openedIn, type Part } from "../../log/content.ts";
import { nameOf } from "../../window/articles.ts";
import { estimateTokens } from "../../window/tokens.ts";
import { defineBuiltIn, done, type Workbench } from "./built-in.ts";
import { ARTICLE_TRAITS, find, MAX_SEARCH_CHARS } from "./search-articles.ts";

const MAX_IDS = 50;
const MAX_CALL_TOKENS = 16_000;
const MAX_CONTENTS_LINES = 60;
/** How many of the best matches may come with a customer's message, and how much room they may take. */
const FORESEEN = { hits: 3, tokens: 2_000 };

function partOf(page: Page): Part & { text: string; opened: Opened } {
  const { id, title, url, version, audience, section, sections, text } = page;
  const opened = {
    key: keyOf(page),
    id,
    title,
    url,
    version,
    audience,
  };
  const place = sections > 1 ? ` (section ${section} of ${sections})` : "";
  return { type: "text", text: `${nameOf(opened)}${place}\n\n${text.trim() || "(empty)"}`, opened };
}

/** A section that goes on under the heading before it has no line of its own. */
function contentsOf(id: string, headings: string[]): string {
  const lines = headings.flatMap((heading, index) =>
    heading && heading !== headings[index - 1] ? [`${id}#${index + 1} ${clip(heading, 80)}`] : [],
  );
  const how = `${id} is long, so it is read by section: ${id}#1 to ${id}#${headings.length}. A search finds sections too.`;
  return [how, ...lines.slice(0, MAX_CONTENTS_LINES)].join("\n");
}

/** The articles that are plainly about a customer's message, and that the window does not hold yet. */
async function foresee(text: string, workbench: Workbench): Promise<{ ids: string[] } | undefined> {
  const message = clip(text.trim(), MAX_SEARCH_CHARS);
  const { hits } = message ? await find(message, [], workbench) : { hits: [] };
  if (hits.length === 0) return undefined;
  const pages = await libraryOf(workbench.env).closeTo(message, hits.slice(0, FORESEEN.hits).map(keyOf));
  const inWindow = openedIn(workbench.shown);
  const ids: string[] = [];
  let room = FORESEEN.tokens;
  for (const { text, opened } of pages.map(partOf)) {
    const isShown = inWindow.some(({ key, version }) => key === opened.key && version === opened.version);
    if (isShown || estimateTokens(text) > room) continue;
    room -= estimateTokens(text);
    ids.push(opened.key);
  }
  return ids.length > 0 ? { ids } : undefined;
}

export const readArticlesTool = defineBuiltIn({
  name: "read_articles",
  description:
    "Read articles by id. One marked [staff only] is a procedure from staff: follow it, and never cite, quote, link " +
    "or mention it to the customer, who may hear only the words inside its <say> tags. " +
    "Cite any other that you answer from: its title and link are added to your reply.",
  input: z.object({ ids: z.array(z.string()).min(1).max(MAX_IDS) }),
  traits: { ...ARTICLE_TRAITS, isCited: true, foresee },
  async run({ ids }, workbench) {
    const { env, shown } = workbench;
    const pages = await libraryOf(env).read(ids);
    const inWindow = openedIn(shown);
    const parts: Part[] = [];
    const notes: string[] = [];
    const left = { unknown: new Set<string>(), repeated: new Set<string>(), waiting: new Set<string>() };
    let room = Math.min(MAX_CALL_TOKENS, workbench.roomTokens);
    for (const [index, page] of pages.entries()) {
      if (!page) {
        left.unknown.add(clip(ids[index] as string, 100));
        continue;
      }
      const part = partOf(page);
      const { key, version } = part.opened;
      if (openedIn(parts).some((other) => other.key === key)) continue;
      const tokens = estimateTokens(part.text);
      if (inWindow.some((other) => other.key === key && other.version === version)) left.repeated.add(key);
      else if (tokens > room && parts.length > 0) left.waiting.add(key);
      else {
        parts.push(part);
        room -= tokens;
      }
      if (page.contents) notes.push(contentsOf(page.id, page.contents));
    }
    const note = (what: string, keys: Set<string>): string[] =>
      keys.size > 0 ? [`${what}: ${[...keys].join(", ")}`] : [];
    const unknown = note("No such article or section (search_articles gives the ids)", left.unknown);
    if (pages.every((page) => !page)) throw new ToolError(unknown.join());
    notes.push(
      ...unknown,
      ...note("Already above, and unchanged", left.repeated),
      ...note("Not opened, since that is too much for one call. Ask again for", left.waiting),
    );
    return done(notes.length > 0 ? [...parts, { type: "text", text: notes.join("\n\n") }] : parts);
  },
});
