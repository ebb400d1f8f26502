import { describe, expect, it } from "vitest";
import { BETA } from "../../src/kit/simulator/parse.ts";
import {
  assistant,
  call,
  filler,
  type Loose,
  marked,
  open,
  reference,
  result,
  system,
  text,
  tool,
  user,
} from "./api.ts";

const betas = Object.values(BETA);
const hi = user("Hi");
const say = (...messages: Loose[]) => ({ messages });
const answer = (...content: Loose[]) => say(hi, assistant(call("a")), user(...content));
const edits = (...list: Loose[]) => ({ betas, context_management: { edits: list } });
const compaction = { betas, compaction: { type: "summarize" } };
const many = (count: number, make: (i: number) => Loose) => Array.from({ length: count }, (_, i) => make(i));
const closed = (properties: Loose) => ({ type: "object", properties, additionalProperties: false });
const format = (schema: Loose) => ({ output_config: { format: { type: "json_schema", schema } } });
const fields = (count: number, schema: Loose) =>
  closed(Object.fromEntries(many(count, (i) => [`f${i}`, schema])));
const deferred = { tools: [tool("find"), tool("refund", { defer_loading: true })] };
const addition = (name: string) => ({ type: "tool_addition", tool: { type: "tool_reference", name } });
const search = [
  { type: "server_tool_use", id: "srvtoolu_1", name: "tool_search_tool_bm25", input: { query: "refund" } },
  {
    type: "tool_search_tool_result",
    tool_use_id: "srvtoolu_1",
    content: { type: "tool_search_tool_search_result", tool_references: [] },
  },
];
const media = (type: string, media_type: string, bytes: Buffer) => ({
  type,
  source: { type: "base64", media_type, data: bytes.toString("base64") },
});
const pdf = (pages: number) =>
  media("document", "application/pdf", Buffer.from(`%PDF-1.4 /Type /Pages ${"/Type /Page ".repeat(pages)}`));

function gif(width: number, height: number, mediaType = "image/gif") {
  const bytes = Buffer.alloc(16, "GIF89a");
  bytes.writeUInt16LE(width, 6);
  bytes.writeUInt16LE(height, 8);
  return media("image", mediaType, bytes);
}

// biome-ignore format: one case a line
const invalid: [string, Loose, string][] = [
  ["an unknown beta", { betas: ["nope"] }, "Unexpected value(s) `nope`"],
  ["an unknown field deep down", answer(result("a", [text("x", { ref: 1 })])), "messages.2.content.0.content.0.ref: Extra inputs"],
  ["a field that is not modelled", { speed: "fast" }, "speed: not modelled"],
  ["a tool that is not modelled", { tools: [{ type: "web_search_20250305", name: "web_search" }] }, "not modelled"],
  ["an async result", answer(result("a", "ok", { status: "running" })), "status: not modelled"],
  ["temperature", { model: "claude-haiku-4-5", temperature: 0 }, "temperature: Extra inputs"],
  ["half a surrogate pair", say(user("😀".slice(0, 1))), "surrogate"],
  ["no max_tokens", { max_tokens: undefined }, "max_tokens"],
  ["too many max_tokens", { max_tokens: 128_001 }, "128001 > 128000"],
  ["a streamed warm-up", { max_tokens: 0, stream: true }, "max_tokens: 0"],
  ["no messages", say(), "at least one message"],
  ["a prompt beyond the window", { model: "claude-haiku-4-5", ...say(user(filler(300_000))) }, "prompt is too long"],
  ["prefill", say(hi, assistant("Well")), "prefill"],
  ["a forced tool", { tools: [tool("a")], tool_choice: { type: "any" } }, "not supported for this model"],
  ["a thinking budget", { thinking: { type: "enabled", budget_tokens: 2000 } }, '"thinking.type.enabled"'],
  ["thinking off on Sonnet 5.5", { thinking: { type: "disabled" } }, "between_tools"],
  ["adaptive thinking on Haiku 4.5", { model: "claude-haiku-4-5", thinking: { type: "adaptive" } }, "adaptive thinking"],
  ["top effort without thinking", { thinking: { type: "between_tools" }, output_config: { effort: "max" } }, "effort 'max'"],
  ["a sibling of between_tools", { betas, thinking: { type: "between_tools", block_binding: {} } }, "Extra inputs"],
  ["block_binding without its beta", { thinking: { type: "adaptive", block_binding: {} } }, "block_binding: Extra inputs"],
  ["an empty message", say(user()), "non-empty content"],
  ["empty text", say(user("")), "must be non-empty"],
  ["blank text", say(user(" \n")), "non-whitespace"],
  ["a blank system prompt", { system: " " }, "system: text content"],
  ["an empty error", answer(result("a", "", { is_error: true })), "cannot be empty"],
  ["an image in an error", answer(result("a", [gif(1, 1)], { is_error: true })), "must be type `text`"],
  ["a document from the assistant", say(hi, assistant(pdf(1)), hi), "`document` blocks"],
  ["citations on user text", say(user(text("x", { citations: [{}] }))), "citations"],
  ["an image of the wrong type", say(user(gif(1, 1, "image/png"))), "Could not process image"],
  ["a huge image", say(user(gif(8001, 1))), "image_dimensions_too_large"],
  ["a large image among many", say(user(...many(21, () => gif(2001, 1)))), "2000 pixels"],
  ["too many pages", say(user(pdf(601))), "600 PDF pages"],
  ["a file that is no PDF", say(user(media("document", "application/pdf", Buffer.from("hello")))), "not valid"],
  ["an unanswered call", answer("Hello?"), "messages.1: `tool_use` ids were found without"],
  ["text ahead of a result", answer("Hello?", result("a")), "without `tool_result` blocks"],
  ["an orphan result", say(hi, user(result("a"))), "messages.0.content.1: unexpected `tool_use_id`"],
  ["two results for a call", answer(result("a"), result("a")), "single result"],
  ["a reused id", say(hi, ...many(2, () => [assistant(call("a")), user(result("a"))]).flat()), "must be unique"],
  ["a malformed id", say(hi, assistant(call("a.1")), user(result("a.1"))), "should match pattern"],
  ["a malformed tool name", { tools: [tool("shop.refund")] }, "should match pattern"],
  ["two tools of one name", { tools: [tool("a"), tool("a")] }, "must be unique"],
  ["anyOf at the top", { tools: [tool("a", { input_schema: { type: "object", anyOf: [] } })] }, "top level"],
  ["an open strict tool", { tools: [tool("a", { strict: true })] }, "additionalProperties"],
  ["a numeric bound in a format", format(closed({ n: { type: "integer", minimum: 1 } })), "'minimum'"],
  ["a recursive format", format(closed({ next: { $ref: "#" } })), "recursive"],
  ["25 optional parameters", format(fields(25, { type: "string" })), "optional parameters"],
  ["17 unions", format(fields(17, { type: ["string", "null"] })), "union types"],
  ["every tool deferred", { tools: [tool("a", { defer_loading: true })] }, "cannot be deferred"],
  ["deferral on Haiku 4.5", { model: "claude-haiku-4-5", ...deferred }, "defer_loading"],
  ["a reference to nothing", answer(result("a", [reference("refund")])), "'refund' not found"],
  ["a reference with text", { ...deferred, ...answer(result("a", [reference("refund"), text("x")])) }, "cannot be mixed"],
  ["a system message first", say(system("Rule")), "must follow"],
  ["a system message after a reply", say(hi, assistant("Hello"), system("Rule")), "must follow"],
  ["a system message before a user", say(hi, system("Rule"), hi), "must precede"],
  ["a system message on Sonnet 5", { model: "claude-sonnet-5", ...say(hi, system("Rule")) }, "not supported"],
  ["a tool change without its beta", { ...deferred, ...say(hi, system(addition("refund"))) }, BETA.toolChanges],
  ["an unresolved tool change", { betas, ...say(hi, system(addition("refund"))) }, "tool_reference_unresolved"],
  ["a tool change after a pause", { betas, ...deferred, ...say(hi, assistant(...search), system(addition("refund"))) }, "paused turn"],
  ["tool changes among huge tools", { betas, tools: [tool("a", { description: filler(1_700_000) })], ...say(hi, system(addition("a"))) }, "available_tools_limit_exceeded"],
  ["a result for a server call", say(hi, assistant(...search), user(result("srvtoolu_1"))), "unexpected `tool_use_id`"],
  ["clear_at on a user", { betas, ...say({ ...hi, clear_at: "never" }) }, "only permitted"],
  ["a cached turn-scoped message", { betas, ...say(hi, { ...system(text("x", marked())), clear_at: "next_user_message" }) }, "turn-scoped"],
  ["a fifth, automatic breakpoint", { ...marked(), system: many(4, () => text("x", marked())) }, "Found 5"],
  ["1h after 5m", { system: [text("x", marked()), text("y", marked("1h"))] }, "must not come after"],
  ["two TTLs on the last block", { ...marked(), ...say(user(text("x", marked("1h")))) }, "differs"],
  ["a marker on a deferred tool", { tools: [tool("a"), tool("b", { defer_loading: true, ...marked() })] }, "cache_control"],
  ["clearing without its beta", { ...edits({ type: "clear_tool_uses_20250919" }), betas: [] }, BETA.clearing],
  ["clear_thinking second", edits({ type: "clear_tool_uses_20250919" }, { type: "clear_thinking_20251015" }), "first edit"],
  ["clear_thinking with thinking off", { model: "claude-haiku-4-5", ...edits({ type: "clear_thinking_20251015" }) }, "requires `thinking`"],
  ["a low compaction trigger", edits({ type: "compact_20260112", trigger: { type: "input_tokens", value: 49_999 } }), "50000"],
  ["an empty summary", { betas, ...say(assistant({ type: "compaction", content: "" }), hi) }, "content.0.content"],
  ["compaction without its beta", { ...compaction, betas: [] }, "requires anthropic-beta: compact-2026-09-04"],
  ["compaction with edits", { ...compaction, ...edits() }, "context_management"],
  ["compaction of nothing", { ...compaction, ...say() }, "compaction_nothing_to_summarize"],
  ["compaction of an open call", { ...compaction, ...say(hi, assistant(call("a"))) }, "compaction_incomplete_turn"],
];

// biome-ignore format: one case a line
const valid: [string, Loose][] = [
  ["same-role neighbours", say(hi, hi, assistant("One"), assistant(call("a")), user(result("a")), hi)],
  ["a history that opens with a summary", { betas, ...say(assistant({ type: "compaction", content: "So far" }), hi) }],
  ["a newline beside a call", say(hi, assistant("\n", call("a")), user(result("a")))],
  ["a result without content", answer({ type: "tool_result", tool_use_id: "a" })],
  ["adjacent system messages after results", say(...answer(result("a")).messages, system("One"), system("Two"))],
  ["an effort-only system message first", { betas, ...say({ role: "system", output_config: { effort: "low" } }, hi) }],
  ["a property named like a keyword", format(closed({ minimum: { type: "number" } }))],
  ["a prefix too short to cache", marked()],
  ["whole emoji, and an escape spelled out", say(user("😀 \\ud83d"))],
  ["the token-counting beta", { betas: ["token-counting-2024-11-01"] }],
];

describe("the simulator's checks", () => {
  it.each(invalid)("refuses %s", async (_, body, reason) => {
    const { post, simulator, prompts } = open();
    const { error } = (await (await post(body)).json()) as Loose;
    expect(`${error?.message} ${error?.details?.error_code}`).toContain(reason);
    expect(simulator.calls).toMatchObject([{ status: 400, rejected: true, dollars: 0 }]);
    expect(prompts).toEqual([]);
  });

  it.each(valid)("accepts %s", async (_, body) => {
    const { post, simulator } = open();
    await post(body);
    expect(simulator.calls[0]?.error).toBeUndefined();
    expect(simulator.calls[0]?.status).toBe(200);
  });

  it("wants a key, a version and a model it knows", async () => {
    const { post } = open();
    expect((await post({}, { "x-api-key": "" })).status).toBe(401);
    expect((await post({}, { "anthropic-version": "" })).status).toBe(400);
    expect((await post({ model: "constructor" })).status).toBe(404);
  });

  it("prices an image by its area and a PDF by its pages", async () => {
    const { count } = open();
    const size = async (block: Loose) => (await count(say(user(block)))).input_tokens;
    expect((await size(gif(280, 280))) - (await size(gif(28, 28)))).toBe(99);
    expect((await size(gif(8000, 8000))) - (await size(gif(28, 28)))).toBe(4783);
    expect(await size(pdf(10))).toBeGreaterThan(9 * (await size(pdf(1))));
  });
});
