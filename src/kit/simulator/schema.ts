import { z } from "zod";

const MAX_MESSAGES = 100_000;
const MAX_INSTRUCTION_CHARS = 16_384;
const MIN_COMPACTION_TRIGGER_TOKENS = 50_000;

const { strictObject: only, literal: is } = z;
const fields = z.record(z.string(), z.unknown());
const matching = (pattern: RegExp): z.ZodString =>
  z.string().regex(pattern, `String should match pattern '${pattern.source}'`);
const callId = matching(/^[a-zA-Z0-9_-]+$/);
const serverCallId = matching(/^srvtoolu_[a-zA-Z0-9_]+$/);

const cacheControl = only({ type: is("ephemeral"), ttl: z.enum(["5m", "1h"]).optional() });
const cacheable = { cache_control: cacheControl.nullish() };
const deferrable = { ...cacheable, defer_loading: z.boolean().optional(), strict: z.boolean().optional() };
const caller = only({ type: is("direct") }).optional();

const tool = z.discriminatedUnion("type", [
  only({
    type: is("custom").nullish(),
    name: matching(/^[a-zA-Z0-9_-]{1,128}$/),
    description: z.string().optional(),
    input_schema: z.looseObject({ type: is("object", "Input should be 'object'") }),
    input_examples: z.array(fields).optional(),
    eager_input_streaming: z.boolean().nullish(),
    allowed_callers: z.array(is("direct")).optional(),
    ...deferrable,
  }),
  only({ type: is("memory_20250818"), name: is("memory"), ...deferrable }),
  only({
    type: is(["tool_search_tool_bm25_20251119", "tool_search_tool_bm25"]),
    name: is("tool_search_tool_bm25"),
    ...deferrable,
  }),
  only({
    type: is(["tool_search_tool_regex_20251119", "tool_search_tool_regex"]),
    name: is("tool_search_tool_regex"),
    ...deferrable,
  }),
]);

const text = only({ type: is("text"), text: z.string(), citations: z.array(fields).nullish(), ...cacheable });
const image = only({
  type: is("image"),
  source: z.discriminatedUnion("type", [
    only({
      type: is("base64"),
      media_type: z.enum(["image/jpeg", "image/png", "image/gif", "image/webp"]),
      data: z.string(),
    }),
  ]),
  ...cacheable,
});
const document = only({
  type: is("document"),
  source: z.discriminatedUnion("type", [
    only({ type: is("base64"), media_type: is("application/pdf"), data: z.string() }),
    only({ type: is("text"), media_type: is("text/plain"), data: z.string() }),
  ]),
  title: z.string().min(1).nullish(),
  context: z.string().min(1).nullish(),
  citations: only({ enabled: is(false, "not modelled by the simulator").optional() }).nullish(),
  ...cacheable,
});
const searchResult = only({
  type: is("search_result"),
  source: z.string().min(1),
  title: z.string().min(1),
  content: z.array(text).min(1),
  citations: only({ enabled: z.boolean().optional() }).optional(),
  ...cacheable,
});
const toolReference = only({ type: is("tool_reference"), tool_name: z.string(), ...cacheable });
const toolResult = only({
  type: is("tool_result"),
  tool_use_id: callId,
  content: z
    .union([
      z.string(),
      z.array(z.discriminatedUnion("type", [text, image, document, searchResult, toolReference])),
    ])
    .optional(),
  is_error: z.boolean().optional(),
  status: z.never("not modelled by the simulator").optional(),
  ...cacheable,
});
const toolSearchResult = only({
  type: is("tool_search_tool_result"),
  tool_use_id: serverCallId,
  content: z.discriminatedUnion("type", [
    only({ type: is("tool_search_tool_search_result"), tool_references: z.array(toolReference) }),
    only({
      type: is("tool_search_tool_result_error"),
      error_code: z.enum([
        "invalid_tool_input",
        "unavailable",
        "too_many_requests",
        "execution_time_exceeded",
      ]),
      error_message: z.string().nullish(),
    }),
  ]),
  ...cacheable,
});
const namedTool = only({ type: is("tool_reference"), name: z.string() });
const toolAddition = only({
  type: is("tool_addition"),
  tool: z.discriminatedUnion("type", [namedTool, only({ type: is("tool_definition"), definition: tool })]),
  ...cacheable,
});
const toolRemoval = only({ type: is("tool_removal"), tool: namedTool, ...cacheable });

const block = z.discriminatedUnion("type", [
  text,
  image,
  document,
  only({ type: is("thinking"), thinking: z.string(), signature: z.string() }),
  only({ type: is("redacted_thinking"), data: z.string() }),
  only({
    type: is("tool_use"),
    id: callId,
    name: z.string().min(1).max(200),
    input: fields,
    caller,
    ...cacheable,
  }),
  toolResult,
  only({
    type: is("server_tool_use"),
    id: serverCallId,
    name: z.enum(["tool_search_tool_bm25", "tool_search_tool_regex"]),
    input: fields,
    caller,
    ...cacheable,
  }),
  searchResult,
  toolSearchResult,
  only({
    type: is("compaction"),
    content: z.string().min(1).nullish(),
    encrypted_content: z.string().nullish(),
    signature: z.string().nullish(),
    tool_changes: z.array(z.discriminatedUnion("type", [toolAddition, toolRemoval])).nullish(),
    ...cacheable,
  }),
  toolAddition,
  toolRemoval,
]);

const effort = z.enum(["low", "medium", "high", "xhigh", "max"]);
const message = only({
  role: z.enum(["user", "assistant", "system"]),
  content: z.union([z.string(), z.array(block)]).optional(),
  clear_at: z.enum(["next_user_message", "never"]).nullish(),
  output_config: only({ effort: effort.nullish() }).nullish(),
});

const thinkingOptions = {
  display: z.enum(["summarized", "omitted"]).nullish(),
  block_binding: only({ prefix_mismatch_behavior: z.enum(["error", "drop_block"]).nullish() }).nullish(),
};
const parallel = { disable_parallel_tool_use: z.boolean().optional() };
const instructions = z.string().max(MAX_INSTRUCTION_CHARS).nullish();

const edit = z.discriminatedUnion("type", [
  only({
    type: is("clear_tool_uses_20250919"),
    trigger: only({ type: z.enum(["input_tokens", "tool_uses"]), value: z.int().min(1) }).optional(),
    keep: only({ type: is("tool_uses"), value: z.int().min(0) }).optional(),
    clear_at_least: only({ type: is("input_tokens"), value: z.int().min(0) }).nullish(),
    exclude_tools: z.array(z.string()).nullish(),
    clear_tool_inputs: z.union([z.boolean(), z.array(z.string())]).nullish(),
  }),
  only({
    type: is("clear_thinking_20251015"),
    keep: z
      .union([
        is("all"),
        only({ type: is("thinking_turns"), value: z.int().min(1) }),
        only({ type: is("all") }),
      ])
      .optional(),
  }),
  only({
    type: is("compact_20260112"),
    trigger: only({ type: is("input_tokens"), value: z.int().min(MIN_COMPACTION_TRIGGER_TOKENS) }).nullish(),
    pause_after_compaction: z.boolean().optional(),
    instructions: z.string().nullish(),
  }),
]);

export const countTokensRequest = only({
  model: z.string(),
  messages: z.array(message).max(MAX_MESSAGES),
  system: z.union([z.string(), z.array(text)]).optional(),
  tools: z.array(tool).optional(),
  tool_choice: z
    .discriminatedUnion("type", [
      only({ type: is("auto"), ...parallel }),
      only({ type: is("any"), ...parallel }),
      only({ type: is("tool"), name: z.string(), ...parallel }),
      only({ type: is("none") }),
    ])
    .optional(),
  thinking: z
    .discriminatedUnion("type", [
      only({ type: is("adaptive"), ...thinkingOptions }),
      only({ type: is("enabled"), budget_tokens: z.int().min(1024), ...thinkingOptions }),
      only({ type: is("disabled") }),
      only({ type: is("between_tools") }),
    ])
    .optional(),
  output_config: only({
    effort: effort.nullish(),
    format: only({ type: is("json_schema"), schema: fields }).nullish(),
  }).optional(),
  context_management: only({ edits: z.array(edit).optional() }).nullish(),
  compaction: only({ type: is("summarize"), instructions }).nullish(),
  ...cacheable,
});

const fraction = z.number().min(0, "range: 0..1").max(1, "range: 0..1").optional();

export const messagesRequest = countTokensRequest.extend({
  max_tokens: z.int().min(0),
  stream: z.boolean().optional(),
  stop_sequences: z
    .array(z.string().regex(/\S/, "each stop sequence must contain non-whitespace"))
    .optional(),
  metadata: only({ user_id: z.string().max(512).nullish() }).optional(),
  service_tier: z.enum(["auto", "standard_only"]).optional(),
  temperature: fraction,
  top_p: fraction,
  top_k: z.int().min(0).optional(),
});

export type MessagesRequest = z.infer<typeof messagesRequest>;
export type Tool = z.infer<typeof tool>;
export type Block = z.infer<typeof block>;
export type BlockOf<Type extends Block["type"]> = Extract<Block, { type: Type }>;
export type ToolReference = z.infer<typeof toolReference>;
export type CacheControl = z.infer<typeof cacheControl>;
export type Edit = z.infer<typeof edit>;
export type EditOf<Type extends Edit["type"]> = Extract<Edit, { type: Type }>;
export type Effort = z.infer<typeof effort>;
export type Role = z.infer<typeof message>["role"];
export type ThinkingType = NonNullable<MessagesRequest["thinking"]>["type"];
