import { describe, expect, it } from "vitest";
import { countTokens, dollarsFor } from "../../src/kit/simulator/index.ts";
import { assistant, call, filler, type Loose, marked, open, result, text, tool, user } from "./api.ts";

const MINUTE_MS = 60_000;
const policy = (ttl?: string) => ({ system: [text(filler(1000), marked(ttl))] });

function cache() {
  const api = open();
  const use = async (body: Loose) => {
    const { usage } = await api.stream(body);
    return { read: usage.cache_read_input_tokens, written: usage.cache_creation_input_tokens };
  };
  return { ...api, use };
}

describe("the prompt cache", () => {
  it("keeps an entry for five minutes from its last use", async () => {
    const { use, clock } = cache();
    expect(await use(policy())).toEqual({ read: 0, written: 1000 });
    for (const _ of [1, 2]) {
      clock.ms += 4 * MINUTE_MS;
      expect(await use(policy())).toEqual({ read: 1000, written: 0 });
    }
    clock.ms += 5 * MINUTE_MS;
    expect(await use(policy())).toEqual({ read: 0, written: 1000 });
  });

  it("bills each TTL at its own rate, and keeps only the hour's entry past a pause", async () => {
    const { use, clock, simulator } = cache();
    const body = { ...policy("1h"), ...marked(), messages: [user(filler(500))] };
    await use(body);
    const { usage, dollars } = simulator.calls[0] as Loose;
    expect(usage.cache_creation).toEqual({ ephemeral_1h_input_tokens: 1000, ephemeral_5m_input_tokens: 504 });
    expect(dollars * 1e6).toBeCloseTo(
      1000 * 4 + 504 * 2.5 + usage.input_tokens * 2 + usage.output_tokens * 10,
    );
    clock.ms += 30 * MINUTE_MS;
    expect(await use(body)).toEqual({ read: 1000, written: 504 });
  });

  it("caches nothing below the model's minimum, and nothing across models", async () => {
    const { use } = cache();
    await use(policy());
    expect(await use({ ...policy(), model: "claude-haiku-4-5" })).toEqual({ read: 0, written: 0 });
    expect(await use({ ...policy(), model: "claude-opus-5-5" })).toEqual({ read: 0, written: 1000 });
  });

  it("looks back twenty positions, counting a run of calls or results as one", async () => {
    const readAfter = async (...added: Loose[]) => {
      const { use } = cache();
      await use({ ...marked(), messages: [user(filler(1000))] });
      return (await use({ ...marked(), messages: [user(filler(1000)), ...added] })).read;
    };
    const ids = Array.from({ length: 20 }, (_, i) => `c${i}`);
    expect(await readAfter(user(...ids.slice(1)))).toBe(1004);
    expect(await readAfter(user(...ids))).toBe(0);
    expect(
      await readAfter(assistant(...ids.map((id) => call(id))), user(...ids.map((id) => result(id)))),
    ).toBe(1004);
  });

  it("loses what comes after a change, and no more", async () => {
    const { use } = cache();
    const tools = [tool("a", { description: filler(600), ...marked() })];
    const messages = (input: object) => [user("Hi"), assistant(call("c", "a", input)), user(result("c"))];
    const body = { ...policy(), ...marked(), tools, messages: messages({ a: 1, b: 2 }) };
    const { written: all } = await use(body);
    const { read: toolsOnly } = await use({ ...body, system: "Other" });
    expect(toolsOnly).toBeGreaterThan(600);
    expect((await use({ ...body, output_config: { effort: "low" } })).read).toBe(toolsOnly + 1000);
    expect((await use({ ...body, messages: messages({ b: 2, a: 1 }) })).read).toBe(toolsOnly + 1000);
    expect((await use({ ...body, tools: [...tools, tool("b", { defer_loading: true })] })).read).toBe(all);
    expect((await use({ ...body, tools: [tool("b"), ...tools] })).read).toBe(0);
  });

  it("shares nothing between requests that start together", async () => {
    const gate = Promise.withResolvers<string>();
    const { create, prompts } = open({ model: () => gate.promise });
    const both = Promise.all([create(policy()), create(policy())]);
    await expect.poll(() => prompts.length).toBe(2);
    gate.resolve("Hello.");
    expect((await both).map(({ usage }) => usage.cache_read_input_tokens)).toEqual([0, 0]);
  });

  it("is warmed by max_tokens 0, and untouched by counting", async () => {
    const { use, create, count, simulator } = cache();
    const { input_tokens } = await count({ ...policy(), messages: [user("Where is my order?")] });
    expect(await create({ ...policy(), max_tokens: 0 })).toMatchObject({
      content: [],
      stop_reason: "max_tokens",
      usage: { cache_creation_input_tokens: 1000, output_tokens: 0 },
    });
    expect((await use(policy())).read).toBe(1000);
    expect(simulator.calls.at(-1)?.promptTokens).toBe(input_tokens);
  });
});

describe("counting and prices", () => {
  it("counts other scripts as denser than English", () => {
    expect(["a", "я", "灯"].map((letter) => countTokens(letter.repeat(10)))).toEqual([4, 6, 11]);
  });

  it("counts cached tokens toward Haiku's long-prompt price", () => {
    const reading = (tokens: number) => ({
      input_tokens: 0,
      output_tokens: 0,
      cache_read_input_tokens: tokens,
      cache_creation_input_tokens: 0,
      cache_creation: { ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: 0 },
    });
    expect(dollarsFor(reading(100_000), "claude-haiku-5-5")).toBeCloseTo(0.001, 6);
    expect(dollarsFor(reading(200_000), "claude-haiku-5-5")).toBeCloseTo(0.01, 6);
  });
});
