import type { Block, Part, TokensByKind, ToolSchema } from "../log/content.ts";
import type { CaseState, Entry } from "../log/state.ts";
import { isDeferred } from "./render.ts";
import { standingRules } from "./rule-text.ts";
import { estimateTokens, MESSAGE_TOKENS, TOOL_RESULT_TOKENS, TOOLS_PREAMBLE_TOKENS } from "./tokens.ts";

const estimates = new WeakMap<object, number>();

function remembered(value: object, estimate: () => number): number {
  const tokens = estimates.get(value) ?? estimate();
  estimates.set(value, tokens);
  return tokens;
}

export function sum<Item>(items: readonly Item[], tokens: (item: Item) => number): number {
  return items.reduce((total, item) => total + tokens(item), 0);
}

function schemaTokens(tool: ToolSchema): number {
  return remembered(tool, () => estimateTokens(JSON.stringify(tool)));
}

function partTokens(state: CaseState, part: Part): number {
  if (part.type === "text") return estimateTokens(part.text);
  if (part.type === "attachment") return part.attachment.tokens;
  const tool = state.setup?.tools.find(({ name }) => name === part.tool_name);
  return tool ? schemaTokens(tool) : 0;
}

function blockTokens(block: Block): number {
  if (block.type === "text") return estimateTokens(block.text);
  // Thinking is in the real usage that the estimate is anchored on, and a boundary drops it.
  return block.type === "tool_use"
    ? TOOL_RESULT_TOKENS + estimateTokens(block.name + JSON.stringify(block.input))
    : 0;
}

export function entryTokens(state: CaseState, entry: Entry): number {
  const tokens = remembered(entry, () => {
    if (entry.kind === "announcement") return MESSAGE_TOKENS + estimateTokens(entry.text);
    if (entry.kind === "reply") return MESSAGE_TOKENS + sum(entry.content, blockTokens);
    const framing = entry.kind === "result" ? TOOL_RESULT_TOKENS : MESSAGE_TOKENS;
    return framing + sum(entry.parts, (part) => partTokens(state, part));
  });
  return tokens * (state.setup?.tokenScale ?? 1);
}

function estimateByKind(state: CaseState): TokensByKind {
  const { setup, pinned, brief, window } = state;
  const scale = setup?.tokenScale ?? 1;
  const entries = (...kinds: Entry["kind"][]): number =>
    sum(window, (entry) => (kinds.includes(entry.kind) ? entryTokens(state, entry) : 0));
  const isArticles = (entry: Entry): boolean =>
    entry.kind === "result" &&
    entry.parts.some((part) => part.type === "text" && (part.listed || part.opened));
  const articles = sum(window.filter(isArticles), (entry) => entryTokens(state, entry));
  const schemas = sum(setup?.tools ?? [], (tool) => (isDeferred(state, tool) ? 0 : schemaTokens(tool)));
  return {
    instructions: setup ? scale * remembered(setup, () => estimateTokens(setup.system)) : 0,
    toolSchemas: scale * (TOOLS_PREAMBLE_TOKENS + schemas),
    rules: (pinned.length > 0 ? scale * estimateTokens(standingRules(pinned)) : 0) + entries("announcement"),
    brief: brief ? scale * remembered(brief, () => estimateTokens(brief.text)) : 0,
    conversation: entries("input", "reply"),
    toolResults: Math.max(0, entries("result") - articles),
    ...(articles > 0 && { articles }),
  };
}

export function isUnseen(state: CaseState, entry: Entry): boolean {
  return entry.seq > (state.lastCall?.seq ?? 0);
}

/** The size of the next request: the last real usage, and an estimate of only what was added since. */
export function windowTokens(state: CaseState): number {
  const anchor = state.lastCall?.tokens;
  if (anchor === undefined) return Math.round(sum(Object.values(estimateByKind(state)), Number));
  return Math.round(
    anchor + sum(state.window, (entry) => (isUnseen(state, entry) ? entryTokens(state, entry) : 0)),
  );
}

/** The API gives only a total, so it is shared out by the estimates. The parts add up to it. */
export function tokensByKind(state: CaseState, totalTokens: number, announcement = ""): TokensByKind {
  const byKind = estimateByKind(state);
  byKind.rules += estimateTokens(announcement);
  const scale = totalTokens / sum(Object.values(byKind), Number);
  for (const kind of Object.keys(byKind) as (keyof TokensByKind)[])
    byKind[kind] = Math.floor((byKind[kind] ?? 0) * scale);
  byKind.conversation += totalTokens - sum(Object.values(byKind), Number);
  return byKind;
}

/** What a plain loop would have sent: every result whole, and so no pages read back. */
export function unmanagedTokens(state: CaseState, sentTokens: number): number {
  if (!state.lastCall) return sentTokens;
  const counts = (entry: Entry): boolean =>
    isUnseen(state, entry) && !(entry.kind === "result" && entry.isCopy);
  const added = sum(state.window.filter(counts), (entry) => entryTokens(state, entry));
  return Math.max(sentTokens, Math.round(state.lastCall.unmanagedTokens + added + state.offloadedTokens));
}
