import type Anthropic from "@anthropic-ai/sdk";
import type { Block, MediaFile, ModelRequest, Part, Setup, StepOptions, ToolSchema } from "../log/content.ts";
import { openedIn } from "../log/content.ts";
import type { CaseState, ResultEntry } from "../log/state.ts";
import { citable, runtimeResult } from "./articles.ts";
import { standingRules } from "./rule-text.ts";

/** Base64 data, by an attachment's ref. */
export type Media = ReadonlyMap<string, string>;
export type Started = CaseState & { setup: Setup };

type Role = "user" | "assistant" | "system";

interface Placed {
  role: Role;
  block: Block;
  clearedIn?: number;
}

/** The request for a state. It reads no clock and no agent definition, so old steps render as they were sent. */
export function render(state: Started, options: StepOptions, media: Media): ModelRequest {
  const { setup, brief } = state;
  const placed = place(state, media);
  const marked = breakpoints(state, placed);
  if (options.announcement) placed.push({ role: "system", block: text(options.announcement) });

  const messages: { role: Role; content: Block[] }[] = [];
  for (const item of placed) {
    const block = marked.has(item) ? cached(item.block, options) : item.block;
    const last = messages.at(-1);
    if (last?.role === item.role) last.content.push(block);
    else messages.push({ role: item.role, content: [block] });
  }

  const betas = betasFor(options, brief?.native?.block);
  return {
    model: setup.model,
    max_tokens: options.maxTokens,
    ...(setup.thinking && { thinking: { type: "adaptive" } }),
    ...(setup.effort && { output_config: { effort: setup.effort } }),
    ...(options.edits && { context_management: { edits: options.edits } }),
    ...(betas.length > 0 && { betas }),
    tools: tools(state),
    system: systemOf(state, options),
    messages: messages as ModelRequest["messages"],
  };
}

/** What all cases have in common comes before the breakpoint, so that they share its cache. */
function systemOf({ setup, pinned }: Started, options: StepOptions): Anthropic.Beta.BetaTextBlockParam[] {
  const { shop = [], own = [] } = Object.groupBy(pinned, ({ shopWide }) => (shopWide ? "shop" : "own"));
  const ownRules = own.length > 0 ? [text(standingRules(own))] : [];
  const shared = { hourCache: options.hourCache ?? options.sharedHourCache };
  if (shop.length === 0) return [cached(text(setup.system), shared), ...ownRules];
  return [text(setup.system), cached(text(standingRules(shop)), shared), ...ownRules];
}

export function isDeferred(state: CaseState, tool: ToolSchema): boolean {
  return tool.deferred === true && !state.loaded.includes(tool.name);
}

export function text(words: string): Anthropic.Beta.BetaTextBlockParam {
  return { type: "text", text: words };
}

export function cached<Marked extends Block>(
  block: Marked,
  { hourCache }: Pick<StepOptions, "hourCache">,
): Marked {
  return { ...block, cache_control: { type: "ephemeral", ...(hourCache && { ttl: "1h" }) } };
}

function tools(state: Started): Anthropic.Beta.BetaToolUnion[] {
  const { tools, toolReferences, toolSearch } = state.setup;
  const own = tools.flatMap((tool) => {
    const { deferred: _, ...schema } = tool;
    if (!isDeferred(state, tool)) return [schema];
    return toolReferences ? [{ ...schema, defer_loading: true }] : [];
  });
  const search = toolSearch
    ? [{ type: `tool_search_tool_${toolSearch}_20251119`, name: `tool_search_tool_${toolSearch}` }]
    : [];
  return [...search, ...own] as Anthropic.Beta.BetaToolUnion[];
}

function betasFor({ edits = [] }: StepOptions, carried: Block | undefined): string[] {
  const betas = edits.map(({ type }): string =>
    type === "compact_20260112" ? "compact-2026-01-12" : "context-management-2025-06-27",
  );
  if (carried?.type === "compaction")
    betas.push(carried.signature ? "compact-2026-09-04" : "compact-2026-01-12");
  return [...new Set(betas)];
}

function place(state: Started, media: Media): Placed[] {
  const { setup, brief, window } = state;
  const placed: Placed[] = [];
  if (brief?.native) placed.push({ role: "assistant", block: brief.native.block });
  if (brief) placed.push({ role: "user", block: text(brief.native?.text ?? brief.text) });
  if (setup.citationsPrimer) placed.push({ role: "user", block: runtimeResult(setup.citationsPrimer) });

  const results = new Map(
    window.flatMap((entry) => (entry.kind === "result" ? [[entry.toolUseId, entry]] : [])),
  );
  for (const entry of window) {
    if (entry.kind === "announcement") placed.push({ role: "system", block: text(entry.text) });
    if (entry.kind === "input")
      placed.push(...entry.parts.map((part): Placed => ({ role: "user", block: shown(part, media) })));
    if (entry.kind !== "reply") continue;
    placed.push(...entry.content.map((block): Placed => ({ role: "assistant", block })));
    // Results follow their calls directly and in the same order, whichever finished first.
    for (const block of entry.content) {
      const result = block.type === "tool_use" && results.get(block.id);
      if (result)
        placed.push({ role: "user", block: answer(state, result, media), clearedIn: result.clearedIn });
    }
  }
  return placed;
}

function answer(state: Started, result: ResultEntry, media: Media): Block {
  const { toolReferences, tools } = state.setup;
  const loadable = (name: string): boolean =>
    toolReferences && tools.some((tool) => tool.name === name && isDeferred(state, tool));
  // A reference to a tool that a deploy removed would be a 400.
  const parts = result.parts.filter((part) => part.type !== "tool_reference" || loadable(part.tool_name));
  const [first = text("Use the tools that are loaded now, or search again.")] = parts;
  const isCitable = openedIn(parts).length > 0;
  const content =
    first.type === "text" && parts.length <= 1 && !isCitable
      ? first.text
      : parts.map((part) => (isCitable && part.type === "text" ? citable(part) : shown(part, media)));
  return {
    type: "tool_result",
    tool_use_id: result.toolUseId,
    content,
    ...(result.isError && { is_error: true }),
  } as Block;
}

function shown(part: Part, media: Media): Block {
  return part.type === "attachment" ? file(part.attachment, media.get(part.attachment.ref)) : (part as Block);
}

export function file({ ref, mediaType }: MediaFile, data: string | undefined): Block {
  if (data === undefined) return text(`[Attachment ${ref} is missing from storage.]`);
  return mediaType === "application/pdf"
    ? { type: "document", source: { type: "base64", media_type: mediaType, data } }
    : { type: "image", source: { type: "base64", media_type: mediaType, data } };
}

/**
 * Three of the four breakpoints; the other ends the instructions. A cache read looks back only twenty
 * blocks, so besides the two places to write, mark the place that should be read: the end of the last
 * request or, just after a boundary, the end of the older stubs.
 */
function breakpoints(state: Started, placed: Placed[]): Set<Placed | undefined> {
  const isUser = ({ role }: Placed): boolean => role === "user";
  const brief = state.brief && placed.find(isUser);
  const endOfStubs = (throughEpoch: number): Placed | undefined =>
    placed.findLast(({ clearedIn }) => clearedIn !== undefined && clearedIn <= throughEpoch) ?? brief;
  const lastReply = placed.findLastIndex(({ role }) => role === "assistant");
  const extendsLast = state.lastCall?.tokens !== undefined;
  const readAt = extendsLast
    ? placed.findLast((item, index) => index < lastReply && isUser(item))
    : endOfStubs(state.epoch - 1);
  return new Set([readAt, endOfStubs(state.epoch), placed.findLast(isUser)]);
}
