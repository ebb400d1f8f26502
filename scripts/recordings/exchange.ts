// Reading a recording, without the SDK or the simulator.
import type { MessagesRequest, MessagesResponse, TokenUsage } from "../../src/kit/simulator/index.ts";

export interface Exchange {
  name: string;
  endpoint: string;
  headers?: Record<string, string>;
  request?: MessagesRequest;
  status: number;
  response?: MessagesResponse & { error?: { type: string; message: string } };
  sse?: string;
}

// biome-ignore lint/suspicious/noExplicitAny: recorded events are read loosely, apart from the SDK's types.
type Event = Record<string, any>;

function eventsOf(sse: string): Event[] {
  return [...sse.matchAll(/^data: (.*)$/gm)].map((line) => JSON.parse(line[1] ?? ""));
}

export function messageOf({ response, sse }: Exchange): MessagesResponse {
  if (response) return response;
  let message: Event = {};
  let json = "";
  for (const { type, index, delta, ...event } of eventsOf(sse ?? "")) {
    const block = message.content?.[index];
    if (type === "message_start") message = event.message;
    if (type === "message_delta")
      Object.assign(message, delta, { usage: { ...message.usage, ...event.usage } });
    if (type === "content_block_start") [message.content[index], json] = [event.content_block, ""];
    if (type === "content_block_stop" && json) block.input = JSON.parse(json);
    if (type !== "content_block_delta") continue;
    json += delta.partial_json ?? "";
    for (const field of ["text", "thinking", "signature", "content"]) {
      if (delta[field]) block[field] = (block[field] ?? "") + delta[field];
    }
  }
  return message as MessagesResponse;
}

/** The order of events, with pings left out and a run of like deltas counted once. */
export function grammarOf(sse: string): string[] {
  return eventsOf(sse)
    .filter(({ type }) => type !== "ping")
    .map((event) => [event.type, event.index, (event.content_block ?? event.delta)?.type].join(" ").trim())
    .filter((step, i, all) => step !== all[i - 1]);
}

export function firstUsageOf({ usage }: MessagesResponse): TokenUsage {
  return usage.iterations?.[0] ?? usage;
}
