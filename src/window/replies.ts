import { isFields, mapStrings } from "../core/json.ts";
import { isVisible } from "../core/text.ts";
import type { Block } from "../log/content.ts";
import { textOf } from "../log/content.ts";
import type { Setback } from "../log/events.ts";
import type { CaseState } from "../log/state.ts";

export type Reading = "answer" | "calls" | "paused" | "compaction" | "refusal" | "unexpected" | Setback;

/** What a reply means for the loop. No tool runs unless this says "calls". */
export function readStop(stopReason: string | null, content: Block[]): Reading {
  const calls = content.filter((block) => block.type === "tool_use");
  switch (stopReason) {
    case "tool_use":
      return calls.length > 0 && calls.every(({ input }) => isFields(input)) ? "calls" : "malformed";
    case "end_turn":
    case "stop_sequence":
      if (calls.length > 0) return "malformed";
      return isVisible(textOf(content)) ? "answer" : "empty";
    case "pause_turn":
      return calls.length === 0 && isResumable(content) ? "paused" : "malformed";
    case "model_context_window_exceeded":
      return "too_long";
    case "schema_enforcement_failed":
    case "server_timeout":
      return "malformed";
    case "max_tokens":
    case "refusal":
    case "compaction":
      return stopReason;
    default:
      return "unexpected";
  }
}

/** A paused reply is resent as the last message, and the API takes none that ends in thinking. */
export function isResumable(content: Block[]): boolean {
  const last = content.at(-1);
  return last !== undefined && !isThinking(last);
}

/**
 * The API refuses blank text. A thinking block is signed over everything before it, so any that follows the
 * blank text has to go with it.
 */
export function withoutBlankText(content: Block[]): Block[] {
  const isBlank = (block: Block): boolean => block.type === "text" && !/\S/.test(block.text);
  const firstBlank = content.findIndex(isBlank);
  if (firstBlank < 0) return content;
  return content.filter((block, index) => !isBlank(block) && (index < firstBlank || !isThinking(block)));
}

function isThinking({ type }: Block): boolean {
  return type === "thinking" || type === "redacted_thinking";
}

/** One bad block would fail every later request, so it is mended before it is stored. */
export function storable(state: CaseState, content: Block[], step: number): Block[] {
  const blocks = state.window.flatMap((entry) => (entry.kind === "reply" ? entry.content : []));
  const ids = new Set(blocks.flatMap((block) => (block.type === "tool_use" ? [block.id] : [])));
  return withoutBlankText(content).flatMap((block, index): Block[] => {
    if (block.type === "text") return [{ ...block, text: block.text.toWellFormed() }];
    if (block.type !== "tool_use") return [block];
    // Gateways in front of other models reuse ids.
    const id = ids.has(block.id) || !/^[\w-]+$/.test(block.id) ? `toolu_step${step}_${index}` : block.id;
    ids.add(id);
    return [{ ...block, id, input: mapStrings(block.input, (text) => text.toWellFormed()) }];
  });
}

/** While the API is in the middle of a server tool, the next request may add only results. */
export function serverToolIsOpen({ window }: CaseState): boolean {
  const last = window.findLast((entry) => entry.kind === "reply");
  return last !== undefined && (last.paused === true || hasOpenServerCall(last.content));
}

export function hasOpenServerCall(content: Block[]): boolean {
  const answered = new Set(content.flatMap((block) => ("tool_use_id" in block ? [block.tool_use_id] : [])));
  return content.some((block) => block.type === "server_tool_use" && !answered.has(block.id));
}
