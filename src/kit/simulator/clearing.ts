import { type Entry, isThinking } from "./blocks.ts";
import type { Block, BlockOf, EditOf } from "./schema.ts";
import type { AppliedEdit } from "./types.ts";

const DEFAULT_TRIGGER = { type: "input_tokens", value: 100_000 } as const;
const DEFAULT_KEPT_TOOL_USES = 3;
/** Anthropic does not publish its wording. */
export const CLEARED_RESULT = "[This tool result was cleared to save context.]";

export interface Sized extends Entry {
  tokens: number;
}

export interface Cleared {
  entries: Sized[];
  applied?: AppliedEdit;
}

/** A turn runs from one human message to the next, through any tool calls. */
export function clearThinking(entries: Sized[], keptTurns: number): Cleared {
  const turns: Sized[][] = [];
  let fresh = true;
  for (const entry of entries) {
    if (entry.role === "user" && entry.index === 0 && entry.block.type !== "tool_result") fresh = true;
    if (!isThinking(entry.block)) continue;
    if (fresh) turns.push([]);
    fresh = false;
    turns.at(-1)?.push(entry);
  }
  const old = turns.slice(0, Math.max(0, turns.length - keptTurns));
  if (old.length === 0) return { entries };
  const gone = new Set(old.flat());
  return {
    entries: entries.filter((entry) => !gone.has(entry)),
    applied: {
      type: "clear_thinking_20251015",
      cleared_thinking_turns: old.length,
      cleared_input_tokens: old.flat().reduce((sum, entry) => sum + entry.tokens, 0),
    },
  };
}

interface Clearing {
  edit: EditOf<"clear_tool_uses_20250919">;
  /** The prompt's size apart from `entries`. */
  fixedTokens: number;
  /**
   * When true, the decision to clear is made again at the end of each user message, as it would have been in
   * the earlier requests.
   */
  holds: boolean;
  tokensOf(block: Block): number;
}

/** Excluded tools count toward `keep`. Anthropic does not say either way. */
export function clearToolUses(entries: Sized[], { edit, fixedTokens, holds, tokensOf }: Clearing): Cleared {
  const trigger = edit.trigger ?? DEFAULT_TRIGGER;
  const keep = edit.keep?.value ?? DEFAULT_KEPT_TOOL_USES;
  const calls = new Map<string, Sized>();
  const uses: [call: Sized, result: Sized][] = [];
  const replacements = new Map<Sized, Sized>();
  const done = { uses: 0, tokens: 0, replacements: 0 };
  const due = { uses: 0, tokens: 0 };
  let tokens = fixedTokens;

  const replace = (entry: Sized, change: Partial<BlockOf<"tool_use"> | BlockOf<"tool_result">>): void => {
    const block = { ...entry.block, ...change } as Block;
    const saved = tokensOf(entry.block) - tokensOf(block);
    replacements.set(entry, { ...entry, block, tokens: entry.tokens - saved });
    due.tokens += saved;
  };
  const markDue = (call: Sized, result: Sized): void => {
    const { name } = call.block as BlockOf<"tool_use">;
    if (edit.exclude_tools?.includes(name)) return;
    const inputs = edit.clear_tool_inputs;
    if (Array.isArray(inputs) ? inputs.includes(name) : inputs) replace(call, { input: {} });
    replace(result, { content: CLEARED_RESULT });
    due.uses += 1;
  };

  for (const [i, entry] of entries.entries()) {
    const { block } = entry;
    tokens += entry.tokens;
    if (block.type === "tool_use") calls.set(block.id, entry);
    const call = block.type === "tool_result" && calls.get(block.tool_use_id);
    if (call) {
      uses.push([call, entry]);
      const aged = uses[uses.length - 1 - keep];
      if (aged) markDue(...aged);
    }
    const next = entries[i + 1];
    if (next && !(holds && entry.role !== "assistant" && next.role === "assistant")) continue;
    const level = trigger.type === "tool_uses" ? uses.length - done.uses : tokens - done.tokens;
    if (level > trigger.value && due.tokens - done.tokens >= (edit.clear_at_least?.value ?? -Infinity)) {
      Object.assign(done, due, { replacements: replacements.size });
    }
  }
  if (done.uses === 0) return { entries };
  const applied = new Map([...replacements].slice(0, done.replacements));
  return {
    entries: entries.map((entry) => applied.get(entry) ?? entry),
    applied: {
      type: edit.type,
      cleared_tool_uses: done.uses,
      cleared_input_tokens: Math.max(0, done.tokens),
    },
  };
}
