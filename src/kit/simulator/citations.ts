// Search results, and the citations that a reply makes of them.
import type { Fields } from "../../core/json.ts";
import { type Entry, partsOf, pathOf } from "./blocks.ts";
import { reject } from "./errors.ts";
import { checkText } from "./history.ts";
import type { BlockOf, MessagesRequest } from "./schema.ts";

type SearchResult = BlockOf<"search_result">;

/** In the order that `search_result_index` counts them. */
function searchResultsIn(entries: Entry[]): SearchResult[] {
  return entries
    .flatMap(({ block }) => [block, ...partsOf(block)])
    .filter((part) => part.type === "search_result");
}

const isCitable = ({ citations }: SearchResult): boolean => citations?.enabled === true;

/** Citations change the API's own system prompt, so turning them on or off loses the cache from there. */
export function citesAny(entries: Entry[]): boolean {
  return searchResultsIn(entries).some(isCitable);
}

export function checkCitations(body: MessagesRequest, entries: Entry[]): void {
  for (const entry of entries) {
    if (entry.block.type !== "tool_result") continue;
    const kinds = new Set(partsOf(entry.block).map(({ type }) => type));
    if (kinds.has("search_result") && kinds.size > 1)
      reject(`${pathOf(entry)}: if any block of a tool result is a \`search_result\`, all must be`);
  }
  const results = searchResultsIn(entries);
  for (const block of results.flatMap(({ content }) => content)) checkText(block, "messages");
  if (!results.some(isCitable)) return;
  if (!results.every(isCitable))
    reject("messages: citations must be enabled on all `search_result` blocks, or on none");
  if (body.output_config?.format) reject("output_config.format: cannot be combined with citations");
}

/** A citation of the whole of the newest search result from this source. */
export function citationOf(entries: Entry[], source: string): Fields {
  const results = searchResultsIn(entries);
  const index = results.findLastIndex((result) => result.source === source && isCitable(result));
  const cited = results[index];
  if (!cited) throw new Error(`The script cites ${source}, and the request has no such result to cite.`);
  return {
    type: "search_result_location",
    source,
    title: cited.title,
    cited_text: cited.content.map(({ text }) => text).join(""),
    search_result_index: index,
    start_block_index: 0,
    end_block_index: cited.content.length,
  };
}
