import { report } from "../core/report.ts";
import { type Attributes, during, errorType, NO_TRACER, startSpan } from "../core/tracing.ts";
import type { Runtime } from "../define/runtime.ts";
import type { Usage } from "../log/content.ts";
import { type Model, ModelFailure } from "./client.ts";

/** The convention counts cached tokens among the input tokens, which Anthropic does not. */
function usageAttributes(usage: Usage): Attributes {
  return {
    "gen_ai.usage.input_tokens": usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens,
    "gen_ai.usage.output_tokens": usage.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cacheReadTokens,
    "gen_ai.usage.cache_write.input_tokens": usage.cacheWriteTokens,
    "caseboard.dollars": usage.dollars,
  };
}

/** The same model, with a span for each call and a log line for each answer. */
export function observed(model: Model, { clock, tracer = NO_TRACER }: Omit<Runtime, "agent">): Model {
  return (request, call) => {
    const { kind, caseId } = call;
    const span = startSpan(tracer, "chat", request.model, {
      "gen_ai.provider.name": "anthropic",
      "gen_ai.conversation.id": caseId,
      "gen_ai.request.model": request.model,
      "gen_ai.request.max_tokens": request.max_tokens,
      "caseboard.call": kind,
    });
    async function ask(): ReturnType<Model> {
      const sentAt = clock.now();
      const reply = await model(request, call).catch((error: unknown) => {
        if (error instanceof ModelFailure && error.usage) span.setAttributes(usageAttributes(error.usage));
        throw error;
      });
      const { usage, stopReason } = reply;
      span.setAttributes({
        ...usageAttributes(usage),
        "gen_ai.response.finish_reasons": stopReason ? [stopReason] : undefined,
      });
      // A turn's line is `model.replied`, which is written when its step is stored.
      if (kind !== "turn") {
        const durationMs = clock.now() - sentAt;
        report("info", "model.helped", {
          caseId,
          kind,
          model: request.model,
          durationMs,
          dollars: usage.dollars,
        });
      }
      return reply;
    }
    return during(tracer, span, ask, (error) =>
      error instanceof ModelFailure ? error.kind : errorType(error),
    );
  };
}
