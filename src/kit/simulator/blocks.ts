import { canonical } from "../../core/json.ts";
import type { Block, BlockOf, CacheControl, Role, Tool, ToolReference } from "./schema.ts";

/** A block and its position, after neighbouring messages of the same role have been merged. */
export interface Entry {
  role: Role;
  block: Block;
  message: number;
  index: number;
  /** In a system message with `clear_at: "next_user_message"`. */
  turnScoped?: boolean;
}

export type Part = Block | ToolReference;

export function pathOf(entry: Entry): string {
  return `messages.${entry.message}.content.${entry.index}`;
}

export function asBlocks<T>(content: string | T[] | undefined): (T | BlockOf<"text">)[] {
  if (typeof content !== "string") return content ?? [];
  return content === "" ? [] : [{ type: "text", text: content }];
}

/** The blocks nested in a result. */
export function partsOf(block: Part): Part[] {
  if (block.type === "tool_result") return asBlocks(block.content);
  if (block.type === "search_result") return block.content;
  if (block.type === "tool_search_tool_result" && "tool_references" in block.content) {
    return block.content.tool_references;
  }
  return [];
}

export function isThinking(block: Block): block is BlockOf<"thinking" | "redacted_thinking"> {
  return block.type === "thinking" || block.type === "redacted_thinking";
}

/** A compaction block without content records a failed attempt, and replaces nothing. */
export function isSummary(block: Block | undefined): boolean {
  return block?.type === "compaction" && Boolean(block.content);
}

export function toolChangesOf(block: Block): BlockOf<"tool_addition" | "tool_removal">[] {
  if (block.type === "compaction") return block.tool_changes ?? [];
  return block.type === "tool_addition" || block.type === "tool_removal" ? [block] : [];
}

export function markersOf(block: Part): CacheControl[] {
  const inner = partsOf(block).flatMap(markersOf);
  return "cache_control" in block && block.cache_control ? [...inner, block.cache_control] : inner;
}

/** Equal for blocks that the model would read alike, whatever their cache markers, defaults and key order. */
export function fingerprint(block: Part): string {
  switch (block.type) {
    case "text":
      return `text ${block.text.length} ${block.text}`;
    case "tool_use":
    case "server_tool_use":
      return `${block.type} ${block.id} ${block.name} ${canonical(block.input)}`;
    case "tool_result":
    case "tool_search_tool_result": {
      const failed = "is_error" in block && block.is_error === true;
      return `${block.type} ${block.tool_use_id} ${failed} [${partsOf(block).map(fingerprint)}]`;
    }
    case "search_result":
      return `${block.type} ${canonical([block.source, block.title])} [${block.content.map(fingerprint)}]`;
    case "thinking":
      return `thinking ${block.signature}`;
    default:
      return withoutDefaults(block);
  }
}

export function toolFingerprint(tool: Tool): string {
  return withoutDefaults({ ...tool, type: tool.type ?? "custom" });
}

function withoutDefaults(value: object): string {
  const stated = Object.entries(value).filter(([key, item]) => item && key !== "cache_control");
  return canonical(Object.fromEntries(stated));
}
