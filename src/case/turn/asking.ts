import { MINUTE_MS } from "../../core/limits.ts";
import type { SeenRule } from "../../core/rule.ts";
import { Timeout, within } from "../../core/within.ts";
import type { StepOptions } from "../../log/content.ts";
import { ModelFailure, type ModelReply } from "../../model/client.ts";
import { render, type Started } from "../../window/render.ts";
import { loadMedia } from "../conversation/attachments.ts";
import type { Engine } from "../engine.ts";

// One call to the model, with its text passed on to open chat boxes as it comes.

const MODEL_CALL_MS = 10 * MINUTE_MS;

export interface Sent {
  state: Started;
  options: StepOptions;
  rules: SeenRule[];
  sentAt: number;
}

export async function askModel(
  engine: Engine,
  { state, options }: Sent,
  agentSignal: AbortSignal,
): Promise<ModelReply | ModelFailure> {
  const { platform, stream } = engine;
  const { model, clock } = platform;
  const request = render(state, options, await loadMedia(engine, state));
  try {
    return await within(clock, MODEL_CALL_MS, agentSignal, (signal) => {
      let isReply = true;
      const onToolCall = (): void => {
        isReply = false;
        if (!signal.aborted) stream.drop();
      };
      const onText = (text: string): void => {
        if (isReply && !signal.aborted) stream.add(text);
      };
      return model(request, { kind: "turn", caseId: state.caseId, signal, onText, onToolCall });
    });
  } catch (error) {
    if (error instanceof ModelFailure) return error;
    if (error instanceof Timeout || agentSignal.aborted)
      return new ModelFailure("passing", "The model did not finish in time.");
    throw error;
  }
}
