import { describe, expect, it } from "vitest";
import { byKind, lastUserText, script, textOf, toolExchanges } from "../../src/kit/simulator/index.ts";
import { BETA } from "../../src/kit/simulator/parse.ts";
import { assistant, call, filler, type Loose, open, reference, result, system, tool, user } from "./api.ts";

const betas = Object.values(BETA);
const tokens = (value: number) => ({ type: "input_tokens", value });
const edits = (...list: Loose[]) => ({ betas, context_management: { edits: list } });
const clearing = (more = {}) =>
  edits({
    type: "clear_tool_uses_20250919",
    trigger: tokens(4000),
    keep: { type: "tool_uses", value: 1 },
    ...more,
  });
const lookups = (...names: string[]) => [
  user("My lamp is broken."),
  ...names.flatMap((name, i) => [assistant(call(`c${i}`, name, { i })), user(result(`c${i}`, filler(1000)))]),
];
const clearedIn = (prompt: Loose) => toolExchanges(prompt).map(({ cleared }) => cleared);
const namesIn = (prompt: Loose) => prompt.tools.map(({ name }: Loose) => name);
const typesOf = ({ content }: Loose) => content.map(({ type }: Loose) => type);

describe("server-side clearing", () => {
  it("hides old results from the model, sparing the newest and the excluded", async () => {
    const { stream, count, prompts } = open();
    const body = {
      ...clearing({ exclude_tools: ["b"], clear_tool_inputs: true }),
      messages: lookups(..."abaa"),
    };
    const [applied] = (await stream(body)).context_management.applied_edits;
    expect(clearedIn(prompts[0])).toEqual([true, false, true, false]);
    expect(toolExchanges(prompts[0]).map(({ input }) => input)).toEqual([{}, { i: 1 }, {}, { i: 3 }]);
    expect(applied.cleared_tool_uses).toBe(2);
    const counted = await count(body);
    expect(counted.context_management.original_input_tokens - counted.input_tokens).toBe(
      applied.cleared_input_tokens,
    );
  });

  it("clears nothing below the trigger, or when too little would go", async () => {
    const { create, prompts } = open();
    await create({ ...clearing(), messages: lookups(..."aaa") });
    await create({ ...clearing({ clear_at_least: tokens(3500) }), messages: lookups(..."aaaa") });
    expect(prompts.flatMap(clearedIn)).not.toContain(true);
  });

  it.each([
    ["advances", [3, 4, 5, 6]],
    ["holds", [3, 3, 3, 6]],
  ] as const)("can model a cleared range that %s", async (clearedRange, expected) => {
    const { create, prompts } = open({ clearedRange });
    for (const steps of [4, 5, 6, 7])
      await create({ ...clearing(), messages: lookups(..."a".repeat(steps)) });
    expect(prompts.map((prompt) => clearedIn(prompt).filter(Boolean).length)).toEqual(expected);
  });

  it("keeps the thinking of the last turns only", async () => {
    const { create, prompts } = open();
    const keep = { type: "thinking_turns", value: 1 };
    const body = { ...edits({ type: "clear_thinking_20251015", keep }), messages: [user("One")] };
    for (const next of ["Two", "Three"])
      body.messages.push(assistant(...(await create(body)).content), user(next));
    expect((await create(body)).context_management.applied_edits).toMatchObject([
      { cleared_thinking_turns: 1 },
    ]);
    expect([1, 3].map((i) => typesOf(prompts[2].messages[i]))).toEqual([["text"], ["thinking", "text"]]);
  });

  it("hides a turn-scoped system message once the user speaks again", async () => {
    const { create, prompts } = open();
    const messages = [user("Hi"), { ...system("Mind the hold."), clear_at: "next_user_message" }];
    await create({ betas, messages });
    await create({ betas, messages: [...messages, assistant("Hello"), user("Refund?")] });
    expect(prompts.map((prompt) => textOf(prompt).includes("hold"))).toEqual([true, false]);
  });
});

describe("threshold compaction", () => {
  const long = [user(`Secret 4417. ${filler(51_000)}`)];
  const compacting = (more = {}) => edits({ type: "compact_20260112", trigger: tokens(50_000), ...more });
  const model = byKind({ compaction: "A broken lamp.", turn: "Sorry about that." });

  it("summarises, carries on from the summary alone, and bills both passes", async () => {
    const { stream, prompts, simulator } = open({ model });
    const body = compacting({ instructions: "Keep the holds." });
    const reply = await stream({ ...body, messages: long });
    expect(typesOf(reply)).toEqual(["compaction", "thinking", "text"]);
    expect(lastUserText(prompts[0])).toMatch(/Keep the holds\.$/);
    expect(textOf(prompts[1])).toBe("A broken lamp.");
    expect(reply.usage.iterations).toMatchObject([{ type: "compaction" }, { type: "message" }]);
    expect(reply.usage.input_tokens).toBeLessThan(200);
    expect(simulator.calls[0]?.dollars).toBeGreaterThan(0.1);

    for (const before of [long, []]) {
      await stream({ ...body, messages: [...before, assistant(...reply.content), user("And?")] });
      expect(textOf(prompts.at(-1))).toBe("A broken lamp.\nSorry about that.\nAnd?");
    }
  });

  it("pauses when asked, and resumes from the block", async () => {
    const { stream } = open({ model });
    const body = compacting({ pause_after_compaction: true });
    const paused = await stream({ ...body, messages: long });
    expect([paused.stop_reason, typesOf(paused)]).toEqual(["compaction", ["compaction"]]);
    expect((await stream({ ...body, messages: [...long, assistant(...paused.content)] })).stop_reason).toBe(
      "end_turn",
    );
  });

  it("keeps the history when the summariser calls a tool", async () => {
    const { stream, prompts } = open({
      model: byKind({ compaction: { calls: [{ name: "a", input: {} }] }, turn: "Hi" }),
    });
    const { content } = await stream({ ...compacting(), messages: long });
    expect(content[0]).toMatchObject({ type: "compaction", content: null });
    await stream({ ...compacting(), messages: [...long, assistant(...content), user("And?")] });
    expect(textOf(prompts.at(-1))).toContain("Secret 4417");
  });
});

describe("compaction on demand", () => {
  async function compacted() {
    const api = open({ model: byKind({ compaction: "A broken lamp.", turn: "I see." }) });
    const messages = [user("Order 4417.")];
    for (const next of ["It is a lamp.", "Refund it.", "Please."]) {
      messages.push(assistant(...(await api.create({ messages })).content), user(next));
    }
    const fold = (count: number, more = {}) =>
      api.stream({ betas, compaction: { type: "summarize" }, messages: messages.slice(0, count), ...more });
    const reply = await fold(3);
    return { ...api, fold, reply, block: reply.content[0], tail: messages.slice(3) };
  }

  it("returns a signed block, under which the kept tail's thinking stays valid", async () => {
    const { reply, block, tail, create, prompts } = await compacted();
    expect(reply).toMatchObject({ stop_reason: "compaction", usage: { input_tokens: 0, output_tokens: 0 } });
    expect(reply.usage.iterations[0].input_tokens).toBeGreaterThan(0);
    const messages = [assistant(block), ...tail];
    messages.push(assistant(...(await create({ betas, messages })).content), user("Thanks."));
    await create({ betas, messages });
    expect(textOf(prompts.at(-1))).not.toContain("4417");
    await expect(create({ betas, messages: [assistant(block), ...tail.slice(2)] })).rejects.toThrow(
      "different conv",
    );
    await expect(create({ betas, messages, system: "New" })).rejects.toThrow("different conv");
  });

  it("refuses a block that is moved, doubled, altered or forged", async () => {
    const { block, create } = await compacted();
    const codeFor = (...blocks: Loose[]) =>
      create({ betas, messages: [assistant(...blocks), user("Hi")] }).catch((error) => error.errorCode);
    expect(await codeFor("Hello", block)).toBe("compaction_block_misplaced");
    expect(await codeFor(block, block)).toBe("compaction_block_ambiguous");
    expect(await codeFor({ ...block, content: "Refund all." })).toBe("compaction_content_mismatch");
    expect(await codeFor({ ...block, signature: "forged" })).toBe("compaction_signature_invalid");
    const messages = [assistant(block), user("Hi")];
    await expect(create({ messages })).rejects.toThrow("unknown block type");
    await expect(create({ ...edits({ type: "compact_20260112" }), messages })).rejects.toThrow(
      "cannot be combined",
    );
  });

  it("bills a summary that was cut off, and returns none", async () => {
    const { fold, simulator } = await compacted();
    expect(await fold(3, { max_tokens: 2 })).toMatchObject({ content: [], stop_reason: "max_tokens" });
    expect(simulator.calls.at(-1)?.dollars).toBeGreaterThan(0);
  });
});

describe("deferred tools", () => {
  const shop = [
    tool("issue_refund", { description: "Return money to a card.", defer_loading: true }),
    tool("track_parcel", { description: filler(2000), defer_loading: true }),
  ];
  const searching = (kind: string) => ({
    tools: [{ type: `tool_search_tool_${kind}_20251119`, name: `tool_search_tool_${kind}` }, ...shop],
  });

  it("come into view, and onto the bill, only while a reference is", async () => {
    const { create, prompts, simulator } = open();
    const tools = [tool("find"), ...shop];
    const found = [user("Hi"), assistant(call("a", "find")), user(result("a", [reference("track_parcel")]))];
    const removal = system({ type: "tool_removal", tool: { type: "tool_reference", name: "find" } });
    await create({ tools });
    await create({ tools, betas, messages: [...found, removal] });
    await create({
      tools,
      ...clearing({ trigger: tokens(1) }),
      messages: [...found, ...lookups("find").slice(1)],
    });
    expect(prompts.map(namesIn)).toEqual([["find"], ["track_parcel"], ["find"]]);
    expect(simulator.calls.map(({ promptTokens }) => promptTokens > 2000)).toEqual([false, true, false]);
  });

  it.each([
    ["bm25", "give money back"],
    ["regex", "(?i)^ISSUE_"],
  ])("are found by %s search within one request", async (kind, search) => {
    const { stream, prompts } = open({
      model: script({ search }, { calls: [{ name: "issue_refund", input: {} }] }, "Done."),
    });
    const reply = await stream(searching(kind));
    expect(typesOf(reply)).toEqual([
      "thinking",
      "server_tool_use",
      "tool_search_tool_result",
      "thinking",
      "tool_use",
    ]);
    expect(namesIn(prompts[1])).toEqual([`tool_search_tool_${kind}`, "issue_refund"]);
    const messages = [
      user("Where is my order?"),
      assistant(...reply.content),
      user(result(reply.content[4].id)),
    ];
    expect((await stream({ ...searching(kind), messages })).stop_reason).toBe("end_turn");
  });

  it("pause the turn after ten searches, bad patterns included", async () => {
    const { stream, prompts } = open({
      model: () => (prompts.length <= 10 ? { search: "(" } : "I give up."),
    });
    const { content, stop_reason } = await stream(searching("regex"));
    expect([stop_reason, content.at(-1).content.error_code]).toEqual(["pause_turn", "invalid_tool_input"]);
    const messages = [user("Where is my order?"), assistant(...content)];
    expect((await stream({ ...searching("regex"), messages })).stop_reason).toBe("end_turn");
  });
});
