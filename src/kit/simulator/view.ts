import type { Accepted } from "./accept.ts";
import { asBlocks, type Entry, isSummary } from "./blocks.ts";
import { type Cleared, clearThinking, clearToolUses, type Sized } from "./clearing.ts";
import type { Block, BlockOf, Tool } from "./schema.ts";
import { editOf, forcesTool } from "./settings.ts";
import { blockTokens, countTokens, OVERHEAD, toolTokens } from "./tokens.ts";
import { loadedTools, toolsLoadedBy } from "./tools.ts";
import type { AppliedEdit, Message } from "./types.ts";

/** The prompt as the model reads it, in the cache's order. */
export interface View {
  tools: { tool: Tool; tokens: number }[];
  system: { block: BlockOf<"text">; tokens: number }[];
  /** Hidden prompts for the request's settings, between the system prompt and the messages. */
  settingsTokens: number;
  entries: Sized[];
  tokens: number;
  tokensBeforeEdits: number;
  applied: AppliedEdit[];
}

function sum(items: { tokens: number }[]): number {
  return items.reduce((total, item) => total + item.tokens, 0);
}

export function viewOf(request: Accepted, history: Entry[], clearedRangeHolds: boolean): View {
  const { body, spec, catalogue, binding } = request;
  const tools = loadedTools(request).map((tool, i) => ({
    tool,
    tokens: toolTokens(tool, spec) + (i === 0 ? spec.toolPromptTokens : 0),
  }));
  const system = asBlocks(body.system).map((block) => ({ block, tokens: blockTokens(block, spec) }));
  const settingsTokens = settingsTokensOf(request);
  const fixedTokens = sum(tools) + sum(system) + settingsTokens + OVERHEAD.reply;

  const tokensOf = (block: Block): number =>
    toolsLoadedBy(block, catalogue).reduce(
      (total, tool) => total + toolTokens(tool, spec),
      binding.thinkingTokens.get(block) ?? blockTokens(block, spec),
    );
  let entries = inEffect(history).map((entry, i, all) => ({
    ...entry,
    tokens: tokensOf(entry.block) + (all[i - 1]?.role === entry.role ? 0 : OVERHEAD.message),
  }));
  const thinkingEdit = editOf(body, "clear_thinking_20251015");
  if (!thinkingEdit && !spec.keepsThinking)
    entries = clearThinking(entries, inToolLoop(entries) ? 1 : 0).entries;
  const tokensBeforeEdits = fixedTokens + sum(entries);

  const applied: AppliedEdit[] = [];
  const apply = (cleared: Cleared): void => {
    entries = cleared.entries;
    if (cleared.applied) applied.push(cleared.applied);
  };
  if (thinkingEdit) {
    const { keep = spec.keepsThinking ? "all" : { type: "thinking_turns", value: 1 } } = thinkingEdit;
    if (keep !== "all" && keep.type !== "all") apply(clearThinking(entries, keep.value));
  }
  const edit = editOf(body, "clear_tool_uses_20250919");
  if (edit) apply(clearToolUses(entries, { edit, fixedTokens, holds: clearedRangeHolds, tokensOf }));
  const tokens = fixedTokens + sum(entries);
  return { tools, system, settingsTokens, entries, tokens, tokensBeforeEdits, applied };
}

function settingsTokensOf({ body, spec }: Accepted): number {
  const schema = body.output_config?.format?.schema;
  return (
    (schema ? OVERHEAD.outputFormat + countTokens(JSON.stringify(schema), spec) : 0) +
    (forcesTool(body) ? OVERHEAD.forcedTool : 0) +
    (body.thinking?.type === "enabled" ? OVERHEAD.thinkingBudget : 0)
  );
}

/** Leaves out failed summaries and turn-scoped system messages whose turn is over. */
function inEffect(history: Entry[]): Entry[] {
  const lastUser = history.findLastIndex(({ role }) => role === "user");
  return history.filter(({ block, turnScoped }, i) =>
    block.type === "compaction" ? isSummary(block) : !(turnScoped && i < lastUser),
  );
}

function inToolLoop(entries: Entry[]): boolean {
  return entries.findLast(({ role, index }) => role === "user" && index === 0)?.block.type === "tool_result";
}

export function messagesOf(entries: Entry[]): Message[] {
  const messages: Message[] = [];
  for (const { role, block } of entries) {
    const last = messages.at(-1);
    if (last?.role === role) last.content.push(block);
    else messages.push({ role, content: [block] });
  }
  return messages;
}
