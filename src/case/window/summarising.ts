// What every way of getting a summary shares: the call, and the check on what comes back.

import { TryLater } from "../../core/errors.ts";
import { MINUTE_MS } from "../../core/limits.ts";
import type { SeenRule } from "../../core/rule.ts";
import { isVisible } from "../../core/text.ts";
import { within } from "../../core/within.ts";
import type { ModelRequest } from "../../log/content.ts";
import type { CaseEvent } from "../../log/events.ts";
import type { CaseState } from "../../log/state.ts";
import type { ModelReply } from "../../model/client.ts";
import { ModelFailure } from "../../model/client.ts";
import { Figures } from "../../window/figures.ts";
import { windowTokens } from "../../window/size.ts";
import type { Engine } from "../engine.ts";
import { repeatsAnyOf } from "../replies/quoting.ts";

export const SUMMARY_MAX_TOKENS = 16_000;
const SUMMARY_MS = 4 * MINUTE_MS;
const SENTENCE_END = /(?<=[.!?]["”)]? |[。！？\n])/;

export function compactionFailed(state: CaseState, reason: string): CaseEvent {
  return { type: "compaction.failed", reason, windowTokens: windowTokens(state) };
}

export async function summarise(
  { platform, journal }: Engine,
  request: ModelRequest,
): Promise<ModelReply | ModelFailure> {
  const { model, clock } = platform;
  const { caseId } = journal.state;
  const result = await within(clock, SUMMARY_MS, journal.historySignal, (signal) =>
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

/**
 * The summary without what cannot be trusted, or why none of it can. A doubtful amount is struck out. A sentence is
 * left out if it has an invented id, or if it repeats a rule, whose text would then outlast its release.
 */
export function soundPartOf(
  summary: string,
  source: string,
  rules: SeenRule[],
): { text: string } | { flaw: string } {
  if (!isVisible(summary)) return { flaw: "The summary was empty." };
  const figures = new Figures(source);
  const repeatsRule = repeatsAnyOf(rules.flatMap(({ text }) => [text, ...text.split(SENTENCE_END)]));
  const sentences = figures.strikeAmounts(summary).split(SENTENCE_END);
  const text = sentences
    .filter((sentence) => !figures.inventedIn(sentence) && !repeatsRule(sentence))
    .join("")
    .trim();
  if (isVisible(text)) return { text };
  const invented = figures.inventedIn(summary);
  // A summary of nothing but rules is harmless, and must not keep the window from shrinking.
  return invented
    ? { flaw: `The summary holds ${invented}, which its source does not.` }
    : { text: "Nothing more to add." };
}
