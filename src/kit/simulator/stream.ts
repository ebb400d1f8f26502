import { pieces } from "../../core/text.ts";
import type { Answer } from "./answer.ts";
import { errorBody } from "./errors.ts";
import type { Block } from "./schema.ts";

const MIN_DELTA_CHARS = 24;
const MAX_DELTAS_PER_BLOCK = 40;

type StreamEvent = { type: string } & Record<string, unknown>;
export type Break = "cut" | "error" | "stall";

function chunksOf(text: string): string[] {
  return pieces(text, Math.max(MIN_DELTA_CHARS, Math.ceil(text.length / MAX_DELTAS_PER_BLOCK)));
}

function split(block: Block): [start: object, deltas: object[]] {
  switch (block.type) {
    case "text":
      return [
        { ...block, text: "", ...(block.citations && { citations: [] }) },
        [
          ...(block.citations ?? []).map((citation) => ({ type: "citations_delta", citation })),
          ...chunksOf(block.text).map((text) => ({ type: "text_delta", text })),
        ],
      ];
    case "thinking":
      return [
        { ...block, thinking: "", signature: "" },
        [
          ...chunksOf(block.thinking).map((thinking) => ({ type: "thinking_delta", thinking })),
          { type: "signature_delta", signature: block.signature },
        ],
      ];
    case "tool_use":
    case "server_tool_use": {
      // The first delta is empty, and a call without arguments has no other.
      const json = JSON.stringify(block.input);
      const chunks = ["", ...(json === "{}" ? [] : chunksOf(json))];
      return [
        { ...block, input: {} },
        chunks.map((partial_json) => ({ type: "input_json_delta", partial_json })),
      ];
    }
    case "compaction": {
      if (block.signature) return [block, []];
      const { type, content, encrypted_content } = block;
      return [
        { type, content: null, encrypted_content: null },
        [{ type: "compaction_delta", content, encrypted_content }],
      ];
    }
    default:
      return [block, []];
  }
}

function eventsOf({ message, iterations }: Answer): StreamEvent[] {
  const { content, stop_reason, stop_sequence, stop_details, context_management, usage, ...rest } = message;
  // The opening usage is the first iteration's, even when that is a compaction.
  const { type: _, ...first } = iterations[0] ?? {};
  const { cache_creation: _byTtl, service_tier, ...finalUsage } = usage;
  const unknownYet = { content: [], stop_reason: null, stop_sequence: null, stop_details: null };
  return [
    {
      type: "message_start",
      message: { ...rest, ...unknownYet, usage: { ...first, output_tokens: 1, service_tier } },
    },
    ...content.flatMap((block, index) => {
      const [content_block, deltas] = split(block);
      return [
        { type: "content_block_start", index, content_block },
        ...(index === 0 ? [{ type: "ping" }] : []),
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
    }),
    {
      type: "message_delta",
      delta: { stop_reason, stop_sequence, stop_details },
      usage: finalUsage,
      context_management,
    },
    { type: "message_stop" },
  ];
}

/** Server-sent events. A broken stream delivers all its content and never says why it stopped. */
export function streamOf(answer: Answer, signal: AbortSignal, broken?: Break): ReadableStream<Uint8Array> {
  const events = eventsOf(answer).slice(0, broken ? -2 : undefined);
  if (broken === "error") events.push(errorBody(529, "Overloaded"));
  const frames = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  const chunks = answer.chunkDelayMs > 0 ? frames : [frames.join("")];
  const encoder = new TextEncoder();
  let timer: ReturnType<typeof setTimeout> | undefined;
  return new ReadableStream({
    start(controller) {
      const send = (): void => {
        controller.enqueue(encoder.encode(chunks.shift()));
        if (chunks.length > 0) timer = setTimeout(send, answer.chunkDelayMs);
        else if (broken !== "stall") controller.close();
      };
      signal.addEventListener("abort", () => {
        clearTimeout(timer);
        controller.error(signal.reason);
      });
      send();
    },
    cancel() {
      clearTimeout(timer);
    },
  });
}
