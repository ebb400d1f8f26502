import { TryLater } from "../../core/errors.ts";
import { MINUTE_MS } from "../../core/limits.ts";
import type { CaseEvent, Setback } from "../../log/events.ts";
import { textOf } from "../../log/state.ts";
import type { ModelFailure, ModelReply } from "../../model/client.ts";
import { planCut } from "../../window/boundary.ts";
import { mediaIn } from "../../window/clearing.ts";
import { readStop, storable } from "../../window/replies.ts";
import { tokensByKind, unmanagedTokens, windowTokens } from "../../window/size.ts";
import { handOff, nextMessageRef } from "../conversation/handoff.ts";
import type { Desk } from "../journal.ts";
import { nativeSummary } from "../window/compaction.ts";
import type { Sent } from "./asking.ts";

// What each way that a model call can end does to the case.

const MAX_SETBACKS = 4;
/** A customer is better off with a person than with a longer wait than this. */
const MAX_RETRY_AFTER_MS = 2 * MINUTE_MS;

export function recordFailure(
  desk: Desk,
  sent: Sent,
  { kind, message, retryAfterMs = 0, usage }: ModelFailure,
  signal: AbortSignal,
): void {
  if (usage) desk.commit([{ type: "model.spent", kind: "turn", usage }]);
  if (signal.aborted) return;
  if (kind === "passing" && retryAfterMs <= MAX_RETRY_AFTER_MS)
    throw new TryLater(message, retryAfterMs || undefined);
  const mendable =
    kind === "too_long" ||
    kind === "thinking_binding" ||
    (kind === "bad_media" && mediaIn(sent.state.window).length > 0);
  if (mendable) recordSetback(desk, sent, kind);
  else handOff(desk, "model_unavailable", message);
}

function recordSetback(desk: Desk, { state }: Sent, setback: Setback): void {
  const nudge: CaseEvent[] =
    setback === "empty"
      ? [{ type: "notice.queued", text: "The customer has had no reply from you. Write it now." }]
      : [];
  desk.commit([{ type: "model.setback", setback, windowTokens: windowTokens(state) }, ...nudge]);
  if (desk.state.setbacks.length < MAX_SETBACKS) return;
  handOff(
    desk,
    setback === "too_long" ? "window_limit" : "fault",
    `The model gave no usable reply in ${MAX_SETBACKS} tries (${setback}).`,
  );
}

export function recordReply(desk: Desk, sent: Sent, reply: ModelReply): void {
  const step = sent.state.counts.steps + 1;
  const content = storable(sent.state, reply.content, step);
  const reading = readStop(reply.stopReason, content);
  if (reading === "answer" || reading === "calls" || reading === "paused") {
    keepReply(desk, sent, { ...reply, content }, step, reading);
    return;
  }
  desk.commit([
    { type: "model.spent", kind: reading === "compaction" ? "summary" : "turn", usage: reply.usage },
  ]);
  if (reading === "compaction" && sent.options.edits?.some(({ type }) => type === "compact_20260112")) {
    desk.commit([
      nativeSummary(desk.state, reply, planCut(desk.state, desk.agent.window, "size")?.throughSeq),
    ]);
  } else if (reading === "refusal")
    handOff(desk, "refusal", `The model declined to answer. ${reply.explanation ?? ""}`.trim());
  else if (reading === "unexpected" || reading === "compaction")
    handOff(desk, "fault", `The model stopped for an unknown reason: ${reply.stopReason}.`);
  else recordSetback(desk, sent, reading);
}

function keepReply(
  desk: Desk,
  { state, options, rules, sentAt }: Sent,
  reply: ModelReply,
  step: number,
  reading: "answer" | "calls" | "paused",
): void {
  const { content, usage, replyTokens } = reply;
  const { counts } = desk.state;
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
  // Words beside a tool call may promise what the call is then refused, so only a closing reply is sent.
  if (reading !== "answer") {
    desk.commit([replied]);
    return;
  }
  // The message takes the draft's place on the customer's screen.
  desk.draft = "";
  desk.commit([
    replied,
    {
      type: "message.created",
      ref: nextMessageRef(desk.state),
      author: "agent",
      text: textOf(content).trim(),
    },
  ]);
}
