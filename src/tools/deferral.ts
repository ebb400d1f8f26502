import type { Tool } from "../define/tool.ts";
import { stemOf } from "../text/stems.ts";
import { estimateTokens } from "../window/tokens.ts";
import { isTopic, toolWordsOf } from "./words.ts";

/** Below this, the extra call to `find_tools` costs more than the definitions do. */
const LOADED_TOKENS = 10_000;
const MAX_TOPICS = 48;
/** Tools are named outright while that takes no more. A search can miss a meaning, but not a name. */
const NAMES_TOKENS = 500;

/** The agent's own tools, or one MCP server's. */
export interface Group {
  server?: string;
  tools: Tool[];
}

/**
 * Loads whole groups while they fit: the agent's own first, then the smallest servers. Loading part of a
 * group would tempt the model to make do with a near miss. A tool's own `deferred` always stands.
 */
export function decideDeferral(groups: Group[]): Group[] {
  const tokensOf = (tools: Tool[], deferred: false | undefined): number =>
    tools
      .filter((tool) => tool.deferred === deferred)
      .reduce((sum, { name, description, schema }) => {
        return sum + estimateTokens(JSON.stringify({ name, description, input_schema: schema }));
      }, 0);

  let room = groups.reduce((left, { tools }) => left - tokensOf(tools, false), LOADED_TOKENS);
  return groups
    .map((group) => ({ ...group, tokens: tokensOf(group.tools, undefined) }))
    .sort((a, b) => (a.server && b.server ? a.tokens - b.tokens : a.server ? 1 : -1))
    .map(({ server, tools, tokens }) => {
      const fits = tokens <= room;
      if (fits) room -= tokens;
      return { server, tools: tools.map((tool) => ({ ...tool, deferred: tool.deferred ?? !fits })) };
    });
}

/** Drawn from names alone: a server's prose does not belong in the system prompt. */
export function kindsOf(groups: Group[]): string {
  const hidden = groups
    .map(({ server, tools }) => ({ server, names: tools.filter((t) => t.deferred).map(({ name }) => name) }))
    .filter(({ names }) => names.length > 0);
  return hidden
    .map(({ server, names }) => {
      const bare = names.map((name) => (server ? name.slice(server.length + 2) : name)).sort();
      const areFew = estimateTokens(bare.join(", ")) <= NAMES_TOKENS / hidden.length;
      const topics = areFew ? bare : topicsOf(bare);
      const shown = areFew ? bare : topics.slice(0, Math.ceil(MAX_TOPICS / hidden.length));
      const list = [...shown, ...(shown.length < topics.length || !shown.length ? ["…"] : [])].join(", ");
      return server ? `${server} (${list})` : list;
    })
    .join("; ");
}

/** Each name's first noun, commonest first. A prefix that a third of them carry says nothing. */
function topicsOf(names: string[]): string[] {
  const named = names.map(toolWordsOf);
  const starts = Map.groupBy(named, (words) => words[0]);
  const topics = named.flatMap((words) => {
    const prefixed = (starts.get(words[0])?.length ?? 0) > names.length / 3;
    return words.slice(prefixed ? 1 : 0).find(isTopic) ?? words.find(isTopic) ?? [];
  });
  return [...Map.groupBy(topics, (topic) => stemOf(topic)).values()]
    .sort((a, b) => b.length - a.length)
    .flatMap((spellings) => spellings.slice(0, 1));
}
