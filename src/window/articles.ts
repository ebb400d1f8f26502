// How articles stand in a request, and how a reply's citations lead back to them.
import type { Opened, Source } from "../log/articles.ts";
import { type Block, openedIn, type Part } from "../log/content.ts";
import type { CaseState } from "../log/state.ts";
import { asData } from "./runtime-tag.ts";

/** No article can have this id, so a citation of the runtime's own words names no source. */
const RUNTIME_SOURCE = "#runtime";

/** Every request of an agent with articles holds this, because turning citations on later would lose the cache. */
export const CITATIONS_PRIMER = "Articles that you read appear as results like this one, and can be cited.";

/** Whole blocks are cited, so each paragraph is one. A heading stays with the text under it. */
function searchResult(source: string, title: string, text: string): Block {
  const paragraphs = text.split(/\n{2,}(?<!^#+ .*\n+)/m).filter((paragraph) => /\S/.test(paragraph));
  return {
    type: "search_result",
    source,
    title,
    content: paragraphs.map((paragraph) => ({ type: "text", text: paragraph })),
    citations: { enabled: true },
  };
}

export function runtimeResult(text: string): Block {
  return searchResult(RUNTIME_SOURCE, "Note", text);
}

/** The start of every line and block that names an article. It stays on one line, since titles and ids have no breaks. */
export function nameOf({ key, title, audience }: Pick<Opened, "key" | "title" | "audience">): string {
  return `${key} | ${audience === "staff" ? "[staff only] " : ""}${title}`;
}

/**
 * A text part of a result that holds articles. An article's first line is its name. The API allows nothing else
 * beside a search result, so a note has to be one too.
 */
export function citable({ text, opened }: Extract<Part, { type: "text" }>): Block {
  if (!opened) return runtimeResult(text);
  const [name = ""] = text.split("\n", 1);
  const source = asData(opened.key);
  return searchResult(source, name.slice(`${source} | `.length), text.slice(name.length).trim());
}

/** The results in the window, but for articles that the model has been told are outdated. */
export function shownIn({ window, articlesRead = [] }: CaseState): Part[] {
  const isOutdated = (part: Part): boolean =>
    openedIn([part]).some(({ key }) => !articlesRead.some((read) => read.key === key));
  return window
    .flatMap((entry) => (entry.kind === "result" ? entry.parts : []))
    .filter((part) => !isOutdated(part));
}

/** The articles that a reply cites, if the case has read them, they are still current, and a customer may see them. */
export function sourcesOf({ articlesRead = [] }: CaseState, cited: string[]): Source[] | undefined {
  const read = cited.flatMap((key) =>
    articlesRead.filter((each) => each.key === key && each.audience === "customer"),
  );
  const sources = new Map(read.map(({ id, title, url }) => [id, { id, title, url }]));
  return sources.size > 0 ? [...sources.values()] : undefined;
}
