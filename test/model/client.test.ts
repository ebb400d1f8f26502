import Anthropic from "@anthropic-ai/sdk";
import { describe, expect, it } from "vitest";
import { defineAgent } from "../../src/define/agent.ts";
import { createSimulator } from "../../src/kit/simulator/index.ts";
import { factsAbout } from "../../src/model/catalogue.ts";
import { createModel } from "../../src/model/client.ts";
import { modelOf } from "../../src/model/connection.ts";
import { modelBehind, relayTo } from "../../src/model/relay.ts";

const request = { model: "claude-sonnet-5-5", max_tokens: 100, messages: [{ role: "user", content: "Hi." }] };
const turn = { kind: "turn", caseId: "c1" };
const body = (type, message, error_code) => ({
  type: "error",
  error: { type, message, details: { error_code } },
});
const failureFrom = (response) =>
  createModel({ apiKey: "key", fetch: async () => response })(request, turn).catch((error) => error);

describe("a failure", () => {
  it.each([
    [429, "rate_limit_error", "Slow down.", undefined, "passing"],
    [429, "rate_limit_error", "You are out.", "enforced_spend_limit_reached", "lasting"],
    [429, "rate_limit_error", "You are out.", "contract_spend_limit_reached", "lasting"],
    [529, "overloaded_error", "Overloaded", undefined, "passing"],
    [401, "authentication_error", "Bad key.", undefined, "lasting"],
    [400, "invalid_request_error", "tool_result blocks must come immediately after", undefined, "lasting"],
    [400, "invalid_request_error", "See the documentation.", undefined, "lasting"],
    [400, "invalid_request_error", "messages.0.content.1.image.source: bad data", undefined, "bad_media"],
    [400, "invalid_request_error", "No.", "document_text_limit_exceeded", "bad_media"],
    [400, "invalid_request_error", "prompt is too long", undefined, "too_long"],
  ])("%i %s %j %s is %s, as a status or inside a stream", async (status, type, message, code, kind) => {
    const error = body(type, message, code);
    const headers = { "content-type": "text/event-stream" };
    const inStream = new Response(`event: error\ndata: ${JSON.stringify(error)}\n\n`, { headers });
    expect((await failureFrom(Response.json(error, { status }))).kind).toBe(kind);
    expect((await failureFrom(inStream)).kind).toBe(kind);
  });

  it("is a passing one when the answer does not begin in time", async () => {
    const fetch = (_, { signal }) =>
      new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    const asked = createModel({ apiKey: "key", fetch })(request, { ...turn, firstByteMs: 1 });
    await expect(asked).rejects.toMatchObject({ kind: "passing", why: expect.stringContaining("silent") });
  });

  it("says why without quoting the API's message", async () => {
    const error = body("authentication_error", "Key sk-secret is bad.");
    const { why } = await failureFrom(Response.json(error, { status: 401 }));
    expect(why).toBe(
      "The API answered 401 authentication_error. The API key was not accepted, and may have expired. Make a new one, and store it as ANTHROPIC_API_KEY.",
    );
  });
});

describe("what is known of a model", () => {
  it.each([
    "anthropic.claude-haiku-4-5",
    "us.anthropic.claude-haiku-4-5-20251001-v1:0",
    "claude-haiku-4-5@20251001",
    "anthropic/claude-haiku-4-5",
  ])("is the same under the name %s", (name) => {
    expect(factsAbout(name)).toEqual(factsAbout("claude-haiku-4-5"));
  });

  it("is, for one that is not listed, the highest prices, and thinking if it is recent", () => {
    const prices = { input: 10, output: 50, cacheRead: 1 };
    expect(factsAbout("claude-sonnet-6")).toMatchObject({ prices, adaptiveThinking: true });
    for (const name of ["claude-opus-4-5", "claude-sonnet-4-20250514", "llama", "constructor"])
      expect(factsAbout(name)).toMatchObject({ prices, adaptiveThinking: false });
  });

  it("is what the agent says of it", () => {
    const prices = { input: 3, output: 4, cacheRead: 1 };
    expect(factsAbout("ours", { ours: { like: "claude-haiku-5-5", prices } })).toEqual({
      ...factsAbout("claude-haiku-5-5"),
      prices,
      longPrices: undefined,
    });
  });
});

describe("a project's own client", () => {
  function project() {
    const simulator = createSimulator({ model: () => "Hello." });
    const fetch = (url, init) => simulator.fetch(new Request(url, init));
    const agent = defineAgent({
      instructions: "Help.",
      modelClient: (env) => new Anthropic({ apiKey: env.OWN_KEY, fetch }),
      modelHeaders: (env) => ({ "cf-aig-authorization": `Bearer ${env.GATEWAY}` }),
      models: { "claude-sonnet-5-5": { prices: { input: 1e6, output: 0, cacheRead: 0 } } },
    });
    return { simulator, model: modelOf(() => agent, { OWN_KEY: "own", GATEWAY: "gate" }) };
  }

  it("needs no ANTHROPIC_API_KEY, gets the headers, and is billed at the agent's prices", async () => {
    const { simulator, model } = project();
    const { usage } = await model(request, turn);
    expect(simulator.calls[0].headers).toMatchObject({
      authorization: "Bearer own",
      "cf-aig-authorization": "Bearer gate",
    });
    expect(usage.dollars).toBe(usage.inputTokens);
  });

  it("makes one attempt, and its failure survives the way to a subagent", async () => {
    const { simulator, model } = project();
    simulator.inject({ status: 429, retryAfterMs: 5 });
    const relay = relayTo(model, new AbortController().signal);
    const remote = modelBehind(async (...args) => structuredClone(await relay(...args)));
    await expect(remote(request, turn)).rejects.toMatchObject({ kind: "passing", retryAfterMs: 5 });
    expect(simulator.calls).toHaveLength(1);
    expect((await remote(request, turn)).content.at(-1).text).toBe("Hello.");
  });
});
