// What every way of getting a summary shares: the call, and the check on what comes back.

import { TryLater } from "../../core/errors.ts";
import { MINUTE_MS } from "../../core/limits.ts";
import { within } from "../../core/within.ts";
import type { ModelRequest } from "../../log/content.ts";
import type { CaseEvent } from "../../log/events.ts";
import type { CaseState } from "../../log/state.ts";
import type { ModelReply } from "../../model/client.ts";
import { ModelFailure } from "../../model/client.ts";
import { windowTokens } from "../../window/size.ts";
import { inventedIdentifier } from "../../window/summary.ts";
import type { Engine } from "../engine.ts";

export const SUMMARY_MAX_TOKENS = 16_000;
const SUMMARY_MS = 4 * MINUTE_MS;

export function compactionFailed(state: CaseState, reason: string): CaseEvent {
  return { type: "compaction.failed", reason, windowTokens: windowTokens(state) };
}

export async function summarise(
  { platform, journal }: Engine,
  request: ModelRequest,
): Promise<ModelReply | ModelFailure> {
  const { model, clock } = platform;
  const { caseId } = journal.state;
  const result = await within(clock, SUMMARY_MS, journal.erasureSignal, (signal) =>
    model(request, { kind: "summary", caseId, signal }),
  ).catch((error: unknown) => {
    if (error instanceof ModelFailure) return error;
    throw error;
  });
  if (result.usage) journal.commit([{ type: "model.spent", kind: "summary", usage: result.usage }]);
  if (result instanceof ModelFailure && result.kind === "passing")
    throw new TryLater(result.message, result.retryAfterMs && Math.min(result.retryAfterMs, MINUTE_MS));
  return result;
}

export function flawIn(text: string, source: string): string | undefined {
  if (!/\S/.test(text)) return "The summary was empty.";
  const invented = inventedIdentifier(text, source);
  return invented && `The summary holds ${invented}, which its source does not.`;
}
