// A project's own client cannot cross a service binding. The subagent's Worker then calls the model through the case.

import type { ModelRequest } from "../log/content.ts";
import type { Model, ModelCall, ModelReply } from "./client.ts";
import { ModelFailure } from "./failure.ts";

/** It returns a failure as plain data, because RPC would drop the error's class. */
export type Relay = (
  request: ModelRequest,
  call: Pick<ModelCall, "kind" | "caseId">,
) => Promise<{ reply: ModelReply } | { failure: Omit<ModelFailure, "stack"> }>;

export function relayTo(model: Model, signal: AbortSignal): Relay {
  return (request, call) =>
    model(request, { ...call, signal }).then(
      (reply) => ({ reply }),
      (error: unknown) => {
        if (error instanceof ModelFailure) return { failure: { ...error, message: error.message } };
        throw error;
      },
    );
}

export function modelBehind(relay: Relay): Model {
  return async (request, { kind, caseId }) => {
    const answer = await relay(request, { kind, caseId });
    if ("reply" in answer) return answer.reply;
    throw Object.assign(new ModelFailure(answer.failure.kind, answer.failure.message), answer.failure);
  };
}
