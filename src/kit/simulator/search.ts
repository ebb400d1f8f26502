import MiniSearch from "minisearch";
import { isFields } from "../../core/json.ts";
import type { Block, BlockOf, Tool } from "./schema.ts";
import { isSearchTool } from "./tools.ts";

const MAX_RESULTS = 5;
const MAX_PATTERN_CHARS = 200;
const MAX_QUERY_CHARS = 500;

interface Listing {
  id: string;
  text: string;
}

/** A server tool call and its result. */
export function searchTools(tools: Tool[], search: string, id: string): Block[] {
  const name = tools.find(isSearchTool)?.name as BlockOf<"server_tool_use">["name"] | undefined;
  if (!name) throw new Error("The script asked for a search, but the request has no server search tool.");
  const listings = tools.filter((tool) => tool.defer_loading).map(listingOf);
  const byPattern = name === "tool_search_tool_regex";
  const found = byPattern ? matchPattern(listings, search) : rank(listings, search);
  const content: BlockOf<"tool_search_tool_result">["content"] = found
    ? {
        type: "tool_search_tool_search_result",
        tool_references: found
          .slice(0, MAX_RESULTS)
          .map(({ id }) => ({ type: "tool_reference", tool_name: id })),
      }
    : { type: "tool_search_tool_result_error", error_code: "invalid_tool_input" };
  return [
    { type: "server_tool_use", id, name, input: byPattern ? { pattern: search } : { query: search } },
    { type: "tool_search_tool_result", tool_use_id: id, content },
  ];
}

function listingOf(tool: Tool): Listing {
  const words = "input_schema" in tool ? [tool.description ?? "", ...argumentsOf(tool.input_schema)] : [];
  return { id: tool.name, text: [tool.name, ...words].join("\n") };
}

function argumentsOf(schema: unknown): string[] {
  if (!isFields(schema)) return [];
  const properties = Object.entries(isFields(schema.properties) ? schema.properties : {});
  return [
    ...(typeof schema.description === "string" ? [schema.description] : []),
    ...properties.flatMap(([name, property]) => [name, ...argumentsOf(property)]),
    ...argumentsOf(schema.items),
  ];
}

/**
 * The real tool takes Python's regular expressions. JavaScript's are used here, with any flag for ignoring case
 * removed, because the search ignores case anyway.
 */
function matchPattern(listings: Listing[], pattern: string): Listing[] | undefined {
  if (pattern.length > MAX_PATTERN_CHARS) return undefined;
  try {
    const regex = new RegExp(pattern.replace(/^\(\?i\)/, ""), "im");
    return listings.filter(({ text }) => regex.test(text));
  } catch {
    return undefined;
  }
}

function rank(listings: Listing[], query: string): { id: string }[] | undefined {
  if (query.length > MAX_QUERY_CHARS) return undefined;
  const index = new MiniSearch<Listing>({ fields: ["text"] });
  index.addAll(listings);
  return index.search(query);
}
