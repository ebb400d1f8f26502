// Recorded requests, sent to the simulator.
import assert from "node:assert/strict";
import { isThinking } from "../../src/kit/simulator/blocks.ts";
import {
  type Block,
  type Call,
  createSimulator,
  type MessagesResponse,
  MODELS,
  type ScriptedModel,
  type TokenUsage,
} from "../../src/kit/simulator/index.ts";
import { type Exchange, firstUsageOf, messageOf } from "./exchange.ts";
import { betasFor, EARLIER_MODELS, post } from "./requests.ts";
import { check, note } from "./verdicts.ts";

/** Says what the real model said. The simulator decides for itself whether to ask for a summary. */
function parrot(message: MessagesResponse): ScriptedModel {
  const summary = message.content.find((block) => block.type === "compaction");
  const content = message.content.filter((block) => block !== summary);
  return ({ kind }) =>
    kind === "compaction" ? (summary?.content ?? "") : { content, stopReason: message.stop_reason };
}

function signatureOf(block: Block): string {
  return block.type === "thinking" ? block.signature : block.type === "redacted_thinking" ? block.data : "";
}

/** The steps of one upstream test share a simulator, and so its cache. */
export async function replay(steps: Exchange[]): Promise<void> {
  const retired = steps[0]?.status === 404;
  const simulator = createSimulator({
    model: () => "",
    thinking: false,
    models: retired ? {} : EARLIER_MODELS,
  });
  const signatures = new Map<string, string>();
  let before: { real: TokenUsage; ours: TokenUsage } | undefined;

  for (const exchange of steps) {
    const { name, request, status } = exchange;
    if (!request) {
      note("Not replayed: the recording has no request", name);
      continue;
    }
    const headers: Record<string, string> = { ...exchange.headers };
    if (betasFor(request).length > 0) {
      headers["anthropic-beta"] = betasFor(request).join();
      note("Adapted: the beta header, which the source did not keep, is restored", name);
    }
    if (status === 401) {
      headers["x-api-key"] = "";
      note("Adapted: sent with no key, since the simulator takes any key", name);
    }
    if (status === 429) {
      simulator.inject({ status });
      note("Adapted: the rate limit is injected, and strikes only a valid request", name);
    }
    if (!retired && !(request.model in MODELS))
      note("Adapted: an earlier model is added to the table", request.model);
    let json = JSON.stringify(request);
    for (const [real, ours] of signatures) {
      if (json.includes(real))
        note("Adapted: real signatures become the simulator's, from the step before", name);
      json = json.replaceAll(real, ours);
    }
    const send = async (): Promise<Call> => {
      await post(simulator, exchange.endpoint, JSON.parse(json), headers);
      return simulator.calls.at(-1) as Call;
    };

    if (status !== 200) {
      await check(
        "Refused with the real status and, for a 400 or 404, the real first sentence",
        name,
        async () => {
          const call = await send();
          assert.equal(call.status, status, call.error);
          const sentence = (text = ""): string | undefined => text.split(". ")[0];
          if (status === 400 || retired)
            assert.equal(sentence(call.error), sentence(exchange.response?.error?.message));
        },
      );
    } else if (json.includes('"type":"web_search_')) {
      note("Not accepted: web search is not modelled", name);
      await check("Refused as not modelled", name, async () =>
        assert.match((await send()).error ?? "", /not modelled/),
      );
    } else {
      const real = messageOf(exchange);
      const counted = exchange.endpoint.endsWith("count_tokens");
      if (!counted) simulator.model = parrot(real);
      if (!counted && !before && firstUsageOf(real).cache_read_input_tokens > 0) {
        note("Adapted: sent twice, since it was recorded against a warm cache", name);
        await send();
      }
      const { response: ours, error } = await send();
      await check("Accepted, as by the real API", name, () => assert.equal(error, undefined));
      if (!ours) continue;
      const signed = ours.content.filter(isThinking).map(signatureOf);
      for (const block of real.content.filter(isThinking))
        signatures.set(signatureOf(block), signed.shift() ?? "");

      const now = { real: firstUsageOf(real), ours: firstUsageOf(ours) };
      if (json.includes('"cache_control"')) {
        await check("The same cache reads and writes", name, () =>
          assert.deepEqual(cachePattern(now.ours, before?.ours), cachePattern(now.real, before?.real)),
        );
      }
      if (real.usage.iterations) {
        const types = ({ usage }: MessagesResponse): unknown => usage.iterations?.map(({ type }) => type);
        await check("The same usage iterations", name, () => assert.deepEqual(types(ours), types(real)));
      }
      before = now;
    }
  }
}

function cachePattern(usage: TokenUsage, before: TokenUsage | undefined): object {
  const cachedBefore = before && before.cache_read_input_tokens + before.cache_creation_input_tokens;
  return {
    reads: usage.cache_read_input_tokens > 0,
    writes: usage.cache_creation_input_tokens > 0,
    readsAllCachedBefore: usage.cache_read_input_tokens === cachedBefore,
  };
}
