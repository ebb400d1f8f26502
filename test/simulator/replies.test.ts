import Anthropic from "@anthropic-ai/sdk";
import { describe, expect, it, onTestFinished } from "vitest";
import { lastResults, script, serveSimulator } from "../../src/kit/simulator/index.ts";
import { assistant, call, filler, type Loose, open, result, system, tool, user } from "./api.ts";

const refund = { name: "refund", input: { order_id: "4417", note: "灯 😀".repeat(30) }, id: "toolu_1" };

describe("a scripted reply", () => {
  it("reads the same streamed or whole, and may call a tool that is not in view", async () => {
    const { create, stream } = open({
      model: () => ({ text: "😀".repeat(99), calls: [refund] }),
      thinking: false,
    });
    const [whole, streamed] = [await create(), await stream()];
    expect(whole).toMatchObject({ stop_reason: "tool_use", content: [{ text: "😀".repeat(99) }, refund] });
    expect(streamed).toMatchObject({ content: whole.content, usage: whole.usage });
  });

  it("is cut at max_tokens, in thinking, text or a call", async () => {
    const { stream } = open({ model: () => ({ text: filler(100), calls: [refund] }) });
    const last = async (max_tokens: number) => {
      const { content, stop_reason, usage } = await stream({ max_tokens });
      expect([stop_reason, usage.output_tokens]).toEqual(["max_tokens", max_tokens]);
      return content.at(-1);
    };
    expect((await last(5)).type).toBe("thinking");
    expect((await last(72)).text).toBe(filler(50));
    expect((await last(130)).input).toEqual({});
  });

  it("is cut where the window ends", async () => {
    const { create } = open({ model: () => filler(3000) });
    const reply = await create({ model: "claude-haiku-4-5", messages: [user("x".repeat(199_000 * 3.6))] });
    expect(reply.stop_reason).toBe("model_context_window_exceeded");
  });

  it("obeys tool_choice and stop sequences", async () => {
    const { create } = open({ model: () => ({ text: "One. Two.", calls: [refund] }), thinking: false });
    expect((await create({ tools: [tool("refund")], tool_choice: { type: "none" } })).content).toHaveLength(
      1,
    );
    expect(await create({ stop_sequences: ["Two"] })).toMatchObject({
      content: [{ text: "One. " }],
      stop_sequence: "Two",
    });
  });

  it("never passes off other text as structured output", async () => {
    const { create } = open({ model: script('{"hold":true}', '{"hold":"yes"}', "Sure!") });
    const schema = { type: "object", properties: { hold: { type: "boolean" } }, additionalProperties: false };
    const stop = async () =>
      (await create({ output_config: { format: { type: "json_schema", schema } } })).stop_reason;
    expect(await stop()).toBe("end_turn");
    expect([await stop(), await stop()]).toEqual(["schema_enforcement_failed", "schema_enforcement_failed"]);
  });

  it("may be resumed only if it paused", async () => {
    const { create } = open({ model: script({ text: "Wait.", stopReason: "pause_turn" }, "Done.") });
    const resume = (content: Loose) =>
      create({ messages: [user("Where is my order?"), assistant(...content)] });
    const done = await resume((await create()).content);
    await expect(resume(done.content)).rejects.toThrow("prefill");
  });

  it("sees the latest results beside their calls", async () => {
    const { create, prompts } = open();
    const messages = [
      user("Hi"),
      assistant(call("a")),
      user(result("a")),
      assistant(call("b", "pay", { cents: 5 })),
    ];
    messages.push(user(result("b", "Held", { is_error: true })), system("Hold refunds."));
    await create({ messages });
    await create({ messages: [...messages, assistant("Sorry."), user("Why?")] });
    expect(prompts.map(lastResults)).toMatchObject([
      [{ name: "pay", input: { cents: 5 }, output: "Held", isError: true }],
      [],
    ]);
  });

  it("becomes a 500 when the script throws", async () => {
    const { create, simulator } = open({ model: script() });
    await expect(create()).rejects.toMatchObject({ status: 500 });
    expect(simulator.calls).toMatchObject([
      { status: 500, rejected: false, error: "The script ended after 0 steps." },
    ]);
  });

  it("leaves only its usage behind when requests are not kept", async () => {
    const { create, simulator } = open({ keepRequests: false });
    const { usage } = await create();
    expect(simulator.calls[0]?.usage).toEqual(usage);
    expect(JSON.stringify(simulator.calls)).not.toMatch(/my order|its way/);
  });
});

describe("injected faults", () => {
  it("strike only the calls they name, as often as asked, and never hide a bad request", async () => {
    const { create, simulator } = open();
    simulator.inject({ status: 429, retryAfterMs: 1500 }, { times: 2, kind: "summary", caseId: "c1" });
    const send = (kind: string, caseId: string, body = {}) =>
      create(body, { headers: { "x-caseboard-call": kind, "x-caseboard-case": caseId } }).catch(
        (error) => error,
      );
    await send("turn", "c1");
    await send("summary", "c2");
    await send("summary", "c1", { messages: [] });
    expect((await send("summary", "c1")).headers.get("retry-after-ms")).toBe("1500");
    await send("summary", "c1");
    await send("summary", "c1");
    expect(simulator.calls.map(({ status }) => status)).toEqual([200, 200, 400, 429, 429, 200]);
    expect(simulator.calls.filter(({ rejected }) => rejected)).toHaveLength(1);
  });

  it("break a real connection in every way, without using up the script", async () => {
    const { simulator } = open({ model: script({ text: "At last.", chunkDelayMs: 1 }) });
    const server = await serveSimulator(simulator);
    onTestFinished(server.close);
    const client = new Anthropic({ apiKey: "test", baseURL: server.url, maxRetries: 0 });
    const stream = () =>
      client.messages.stream({
        model: "claude-sonnet-5-5",
        max_tokens: 999,
        messages: [user("Hi")] as Loose,
      });

    simulator.inject({ network: true });
    await expect(stream().finalText()).rejects.toBeInstanceOf(Anthropic.APIConnectionError);
    simulator.inject({ stream: "cut", after: { calls: [refund] } });
    await expect(stream().finalText()).rejects.toThrow("stream ended");
    simulator.inject({ stream: "error" });
    await expect(stream().finalText()).rejects.toMatchObject({ status: undefined, type: "overloaded_error" });
    simulator.inject({ stream: "stall" });
    const stalled = stream();
    stalled.on("text", () => stalled.abort());
    await expect(stalled.finalText()).rejects.toBeInstanceOf(Anthropic.APIUserAbortError);
    expect(await stream().finalText()).toBe("At last.");
  });

  it("let a caller walk away from a model that never answers", async () => {
    const caller = new AbortController();
    const { create, prompts } = open({ model: () => new Promise(() => caller.abort()) });
    await expect(create({}, { signal: caller.signal })).rejects.toBeInstanceOf(Anthropic.APIUserAbortError);
    expect(prompts[0].signal.aborted).toBe(true);
  });
});
