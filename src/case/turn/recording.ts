import { TryLater } from "../../core/errors.ts";
import { MINUTE_MS } from "../../core/limits.ts";
import { textOf } from "../../log/content.ts";
import type { CaseEvent, Setback } from "../../log/events.ts";
import type { ModelFailure, ModelReply } from "../../model/client.ts";
import { mediaIn } from "../../window/clearing.ts";
import { readStop, storable } from "../../window/replies.ts";
import { tokensByKind, unmanagedTokens, windowTokens } from "../../window/size.ts";
import { handOff } from "../conversation/handoff.ts";
import type { Engine } from "../engine.ts";
import { strategyOf } from "../window/strategy.ts";
import type { Sent } from "./asking.ts";

// What each way that a model call can end does to the case.

const MAX_SETBACKS = 4;
/** A customer is better off with a person than with a longer wait than this. */
const MAX_RETRY_AFTER_MS = 2 * MINUTE_MS;

export function recordFailure(
  engine: Engine,
  sent: Sent,
  { kind, message, retryAfterMs = 0, usage }: ModelFailure,
  signal: AbortSignal,
): void {
  if (usage) engine.journal.commit([{ type: "model.spent", kind: "turn", usage }]);
  if (signal.aborted) return;
  if (kind === "passing" && retryAfterMs <= MAX_RETRY_AFTER_MS)
    throw new TryLater(message, retryAfterMs || undefined);
  const mendable =
    kind === "too_long" ||
    kind === "thinking_binding" ||
    (kind === "bad_media" && mediaIn(sent.state.window).length > 0);
  if (mendable) recordSetback(engine, sent, kind);
  else handOff(engine, "model_unavailable", message);
}

function recordSetback(engine: Engine, { state }: Sent, setback: Setback): void {
  const { journal } = engine;
  const nudge: CaseEvent[] =
    setback === "empty"
      ? [{ type: "notice.queued", text: "The customer has had no reply from you. Write it now." }]
      : [];
  journal.commit([{ type: "model.setback", setback, windowTokens: windowTokens(state) }, ...nudge]);
  if (journal.state.setbacks.length < MAX_SETBACKS) return;
  handOff(
    engine,
    setback === "too_long" ? "window_limit" : "fault",
    `The model gave no usable reply in ${MAX_SETBACKS} tries (${setback}).`,
  );
}

export function recordReply(engine: Engine, sent: Sent, reply: ModelReply): void {
  const { platform, journal } = engine;
  const step = sent.state.counts.steps + 1;
  const content = storable(sent.state, reply.content, step);
  const reading = readStop(reply.stopReason, content);
  if (reading === "answer" || reading === "calls" || reading === "paused") {
    keepReply(engine, sent, { ...reply, content }, step, reading);
    return;
  }
  journal.commit([
    { type: "model.spent", kind: reading === "compaction" ? "summary" : "turn", usage: reply.usage },
  ]);
  const compacted =
    reading === "compaction" &&
    strategyOf(platform.agent(), sent.state.setup).compactedInRequest(journal.state, sent.options, reply);
  if (compacted) journal.commit([compacted]);
  else if (reading === "refusal")
    handOff(engine, "refusal", `The model declined to answer. ${reply.explanation ?? ""}`.trim());
  else if (reading === "unexpected" || reading === "compaction")
    handOff(engine, "fault", `The model stopped for an unknown reason: ${reply.stopReason}.`);
  else recordSetback(engine, sent, reading);
}

function keepReply(
  { journal }: Engine,
  { state, options, rules, sentAt }: Sent,
  reply: ModelReply,
  step: number,
  reading: "answer" | "calls" | "paused",
): void {
  const { content, usage, replyTokens } = reply;
  const { counts } = journal.state;
  const replied: CaseEvent = {
    type: "model.replied",
    step,
    content,
    refs: content.filter(({ type }) => type === "tool_use").map((_, index) => `r${counts.calls + index + 1}`),
    paused: reading === "paused" || undefined,
    options,
    announced: options.announcement ? rules : undefined,
    sentAt,
    usage,
    windowTokens: reply.windowTokens,
    replyTokens,
    byKind: tokensByKind(state, reply.windowTokens, options.announcement),
    unmanagedTokens: unmanagedTokens(state, reply.windowTokens),
  };
  // Words beside a tool call may promise what the call is then refused, so only a closing reply is proposed.
  const proposed: CaseEvent = { type: "reply.proposed", text: textOf(content).trim() };
  journal.commit(reading === "answer" ? [replied, proposed] : [replied]);
}
