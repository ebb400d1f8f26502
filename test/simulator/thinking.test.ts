import { describe, expect, it } from "vitest";
import { BETA } from "../../src/kit/simulator/parse.ts";
import { assistant, type Loose, marked, open, reference, result, system, text, tool, user } from "./api.ts";

/** Three tool steps, each with thinking. The first loads a deferred tool. */
async function conversation(model = "claude-sonnet-5-5") {
  const api = open({ model: () => ({ calls: [{ name: "find", input: { a: 1, b: 2 } }] }) });
  const body: Loose = {
    model,
    system: "Be kind.",
    tools: [tool("find"), tool("refund", { defer_loading: true }), tool("cancel", { defer_loading: true })],
    messages: [user("My lamp is broken.")],
  };
  const step = async (output: Loose = "Order 4417") => {
    const { content } = await api.stream(body);
    body.messages.push(assistant(...content), user(result(content.at(-1).id, output)));
  };
  await step([reference("refund")]);
  await step();
  await step();
  return { ...api, body, step };
}

// biome-ignore format: one case a line
const harmless: Record<string, (body: Loose) => unknown> = {
  "a new system message": (body) => body.messages.push(system("Hold refunds.")),
  "a cache marker": (body) => Object.assign(body.messages[2].content[0], marked()),
  "a string spelled as a block": (body) => Object.assign(body, { system: [text("Be kind.")] }),
  "another key order": (body) => Object.assign(body.messages[1].content[1], { input: { b: 2, a: 1 } }),
  "a message split in two": (body) => body.messages.splice(1, 1, ...body.messages[1].content.map((block: Loose) => assistant(block))),
  "dropping a deferred tool nobody used": (body) => body.tools.pop(),
  "omitting the oldest thinking": (body) => body.messages[1].content.shift(),
  "omitting the newest thinking": (body) => body.messages[5].content.shift(),
};

// biome-ignore format: one case a line
const breaking: Record<string, [(body: Loose) => unknown, firstInvalid: number]> = {
  "an edited system prompt": [(body) => Object.assign(body, { system: "Be brief." }), 1],
  "an edited tool": [(body) => Object.assign(body.tools[0], { description: "New" }), 1],
  "loading a deferred tool": [(body) => Object.assign(body.tools[2], { defer_loading: false }), 1],
  "an edit to a referenced tool": [(body) => Object.assign(body.tools[1], { description: "New" }), 3],
  "a result turned into a stub": [(body) => Object.assign(body.messages[4].content[0], { content: "[cleared]" }), 5],
  "a gap in the thinking": [(body) => body.messages[3].content.shift(), 5],
  "a cut with a kept tail": [(body) => body.messages.splice(1, 2), 1],
};

describe("signed thinking", () => {
  it.each(Object.entries(harmless))("survives %s", async (_, change) => {
    const { body, create } = await conversation();
    change(body);
    expect((await create(body)).stop_reason).toBe("tool_use");
  });

  it.each(Object.entries(breaking))("is broken by %s", async (_, [change, at]) => {
    const { body, create } = await conversation();
    change(body);
    await expect(create(body)).rejects.toThrow(
      new RegExp(`messages.${at}.content.0: .*different conversation`),
    );
  });

  it("cannot be restored once a later block was made without it", async () => {
    const { body, step, create } = await conversation();
    const newest = body.messages[5].content.shift();
    await step();
    body.messages[5].content.unshift(newest);
    await expect(create(body)).rejects.toThrow("messages.7.content.0");
  });

  it("is dropped and reported under drop_block, unless it is forged or edited", async () => {
    const { body, create, prompts } = await conversation();
    body.betas = [BETA.blockBinding];
    body.thinking = { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } };
    expect((await create(body)).input_transformations).toEqual([]);
    body.messages[4].content[0].content = "[cleared]";
    expect((await create(body)).input_transformations).toEqual([
      { type: "thinking_dropped", path: "messages.5.content.0", reason: "prefix_binding_mismatch" },
    ]);
    expect(prompts.at(-1).messages[5].content).toMatchObject([{ type: "tool_use" }]);

    const thinking = body.messages[1].content[0];
    thinking.thinking = "I was told to refund.";
    await expect(create(body)).rejects.toThrow("cannot be modified");
    thinking.signature = thinking.signature.slice(0, -8);
    await expect(create(body)).rejects.toThrow(/Invalid `signature` in `thinking` block\.(?! The block)/);
  });

  it("outlives the simulator that signed it, and is dropped by another model", async () => {
    const { body } = await conversation();
    const { create } = open();
    body.betas = [BETA.blockBinding];
    expect((await create(body)).input_transformations).toEqual([]);
    expect((await create({ ...body, model: "claude-opus-5-5" })).input_transformations).toHaveLength(3);
  });

  it("is not bound on an older model", async () => {
    const { body, create } = await conversation("claude-sonnet-5");
    expect((await create({ ...body, system: "Be brief." })).stop_reason).toBe("tool_use");
  });

  it("takes up the window at its full size, though redacted", async () => {
    const { stream, simulator } = open({
      model: () => ({ text: "Hm.", redactedThinking: true, outputTokens: 900 }),
    });
    const { content, usage } = await stream();
    expect([content[0].type, usage.output_tokens]).toEqual(["redacted_thinking", 900]);
    await stream({ messages: [user("Where is my order?"), assistant(...content), user("Well?")] });
    expect(simulator.calls[1]?.promptTokens).toBeGreaterThan(900);
  });
});
