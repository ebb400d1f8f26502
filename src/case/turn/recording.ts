import { isVisible } from "../../core/text.ts";
import { textOf } from "../../log/content.ts";
import type { CaseEvent } from "../../log/events.ts";
import type { ModelReply } from "../../model/client.ts";
import { builtInsOf } from "../../tools/built-in/index.ts";
import { sourcesOf } from "../../window/articles.ts";
import { readStop, storable } from "../../window/replies.ts";
import { tokensByKind, unmanagedTokens } from "../../window/size.ts";
import type { Engine } from "../engine.ts";
import { handOff } from "../people/handoff.ts";
import { strategyOf } from "../window/strategy.ts";
import type { Sent } from "./asking.ts";
import { recordSetback } from "./failures.ts";

// What the model's reply does to the case.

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
  { platform, journal }: Engine,
  { state, options, rules, sentAt }: Sent,
  reply: ModelReply,
  step: number,
  reading: "answer" | "calls" | "paused",
): void {
  const { content, usage, replyTokens } = reply;
  const { counts } = journal.state;
  const words = { text: textOf(content).trim(), sources: sourcesOf(state, reply.cited ?? []) };
  const calls = content.filter((block) => block.type === "tool_use");
  // Words beside any other call may promise what the call is then refused, so they are never sent.
  const closers = builtInsOf(platform.agent()).filter(({ traits }) => traits.closesTurn);
  const isClosing =
    reading === "calls" &&
    isVisible(words.text) &&
    calls.every((call) => closers.some(({ name }) => name === call.name));
  const replied: CaseEvent = {
    type: "model.replied",
    step,
    content,
    refs: calls.map((_, index) => `r${counts.calls + index + 1}`),
    closing: isClosing ? words : undefined,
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
  journal.commit(reading === "answer" ? [replied, { type: "reply.proposed", ...words }] : [replied]);
}
