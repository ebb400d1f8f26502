// Recorded responses, against the simulator's stream and the runtime's client.
import assert from "node:assert/strict";
import type { MessagesResponse } from "../../src/kit/simulator/index.ts";
import { streamOf } from "../../src/kit/simulator/stream.ts";
import type { ModelRequest } from "../../src/log/content.ts";
import { createModel, ModelFailure, type ModelReply } from "../../src/model/client.ts";
import { type Exchange, firstUsageOf, grammarOf, messageOf } from "./exchange.ts";
import { check, note } from "./verdicts.ts";

/** The simulator's own stream for a recorded message. */
function restream(message: MessagesResponse): ReadableStream<Uint8Array> {
  const iterations = [{ type: "message" as const, ...firstUsageOf(message) }];
  return streamOf({ message, iterations, chunkDelayMs: 0 }, new AbortController().signal);
}

export async function compareStreams(exchange: Exchange): Promise<void> {
  const { name, sse } = exchange;
  if (!sse) return;
  await check("The same order of stream events", name, async () =>
    assert.deepEqual(grammarOf(await new Response(restream(messageOf(exchange))).text()), grammarOf(sse)),
  );
}

export async function readWithClient(exchange: Exchange): Promise<void> {
  const { name, status, sse, response } = exchange;
  if (exchange.endpoint.endsWith("count_tokens"))
    return note("Not read: the client never counts tokens", name);
  const reply = async (): Promise<Response> =>
    status === 200
      ? new Response(sse ?? restream(messageOf(exchange)), {
          headers: { "content-type": "text/event-stream" },
        })
      : Response.json(response, { status });
  const request = { model: "claude-sonnet-5-5", max_tokens: 1024, messages: [] } as unknown as ModelRequest;
  const ask = (): Promise<ModelReply> =>
    createModel({ apiKey: "test", fetch: reply })(request, { kind: "turn", caseId: undefined });

  if (status !== 200) {
    const tooLong = name.includes("too-long");
    return check("The client sorts the error rightly", name, () =>
      assert.rejects(ask, (error) => {
        assert.ok(error instanceof ModelFailure);
        assert.equal(error.kind, status === 429 ? "passing" : tooLong ? "too_long" : "lasting");
        return true;
      }),
    );
  }
  const claim = sse
    ? "The client reads the recorded stream"
    : "The client reads the recorded message, restreamed";
  await check(claim, name, async () => {
    const real = messageOf(exchange);
    const { content, stopReason, windowTokens } = await ask();
    assert.deepEqual(content.map(essenceOf), real.content.map(essenceOf));
    assert.equal(stopReason, real.stop_reason);
    const last = real.usage.iterations?.findLast(({ type }) => type === "message") ?? real.usage;
    const { input_tokens, cache_read_input_tokens, cache_creation_input_tokens } = last;
    assert.equal(
      windowTokens,
      input_tokens + (cache_read_input_tokens ?? 0) + (cache_creation_input_tokens ?? 0),
    );
  });
}

/** The client drops citations from text, and the SDK fills absent fields with null. */
function essenceOf(block: object): object {
  const stated = Object.entries(block).filter(([key, value]) => value != null && key !== "citations");
  return Object.fromEntries(stated);
}
