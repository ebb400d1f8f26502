import type Anthropic from "@anthropic-ai/sdk";
import { BaseAnthropic } from "@anthropic-ai/sdk/client";
import { Messages } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { MINUTE_MS } from "../core/limits.ts";
import type { ModelClient, ModelDescriptions } from "../define/model.ts";
import type { Block, CallKind, ModelRequest, Usage } from "../log/content.ts";
import { billed, sizeOf } from "./catalogue.ts";
import { classify, ModelFailure } from "./failure.ts";

export { ModelFailure };

export interface Connection {
  apiKey: string | undefined;
  baseUrl?: string;
  workspaceId?: string;
  headers?: Record<string, string>;
  /** The project's own client, which takes the place of the key and the address. */
  client?: ModelClient;
  models?: ModelDescriptions;
  fetch?: typeof fetch;
}

export interface ModelCall {
  /** `caseboard eval` makes the last two. */
  kind: CallKind | "customer" | "judge";
  caseId: string | undefined;
  signal?: AbortSignal;
  /** How long to wait for the answer to begin. */
  firstByteMs?: number;
  /** Any part of the answer has arrived. */
  onProgress?(): void;
  onText?(text: string): void;
  /** The model has begun to write a call to one of our tools. */
  onToolCall?(): void;
}

export interface ModelReply {
  content: Block[];
  /** The `source` of each search result that the reply cites. */
  cited?: string[];
  stopReason: Anthropic.Beta.BetaStopReason | null;
  /** The API's explanation of a refusal, if it gave one. */
  explanation: string | undefined;
  usage: Usage;
  windowTokens: number;
  replyTokens: number;
}

/** Makes one attempt. The caller does the retrying, because its count of attempts survives a restart. */
export type Model = (request: ModelRequest, call: ModelCall) => Promise<ModelReply>;

/** The API sends pings while the model thinks, so a silence this long is a dead connection. */
const STREAM_SILENCE_MS = MINUTE_MS;
const FIRST_BYTE_MS = 2 * MINUTE_MS;

export function createModel(connection: Connection): Model {
  const { apiKey, baseUrl, workspaceId, headers: own, client, models, fetch } = connection;
  // The API refuses a blank header.
  const workspace = { "anthropic-workspace-id": workspaceId?.trim() || undefined };
  // The SDK's whole client would bring every other resource of the API into the Worker.
  const messages =
    (client as Anthropic | undefined)?.beta.messages ??
    new Messages(new BaseAnthropic({ apiKey: apiKey ?? null, baseURL: baseUrl || undefined, fetch }));
  return async (
    request,
    { kind, caseId, signal, firstByteMs = FIRST_BYTE_MS, onProgress, onText, onToolCall },
  ) => {
    if (!apiKey && !client) throw new ModelFailure("lasting", "ANTHROPIC_API_KEY is not set.");
    const headers = { ...workspace, ...own, "x-caseboard-call": kind, "x-caseboard-case": caseId };
    const limits = { maxRetries: 0, timeout: firstByteMs, streamIdleTimeout: STREAM_SILENCE_MS };
    const stream = messages.stream(request, { headers, signal, ...limits });
    let soFar: Anthropic.Beta.BetaUsage | undefined;
    stream.on("streamEvent", (event, snapshot) => {
      soFar = snapshot.usage;
      onProgress?.();
      if (event.type === "content_block_start" && event.content_block.type === "tool_use") onToolCall?.();
    });
    if (onText) stream.on("text", (text) => onText(text));
    try {
      const { content, stop_reason: stopReason, stop_details: details, usage } = await stream.finalMessage();
      const explanation =
        (details?.type === "refusal" && (details.explanation ?? details.category)) || undefined;
      return {
        content: rejoined(content).map(sendable),
        cited: content.flatMap(citedBy),
        stopReason,
        explanation,
        usage: billed(request.model, usage, models),
        ...sizeOf(usage),
      };
    } catch (error) {
      const failure = classify(error);
      failure.usage = soFar && billed(request.model, soFar, models);
      throw failure;
    }
  };
}

/** The SDK adds `parsed_output` to text, which the API would reject on the way back. */
function sendable(block: Anthropic.Beta.BetaContentBlock): Block {
  return block.type === "text" ? { type: "text", text: block.text } : ({ ...block } as Block);
}

function citedBy(block: Anthropic.Beta.BetaContentBlock): string[] {
  const citations = (block.type === "text" && block.citations) || [];
  return citations.flatMap((citation) =>
    citation.type === "search_result_location" ? [citation.source] : [],
  );
}

/** The API cuts a reply into a block for each cited stretch, even in the middle of a sentence. */
function rejoined(content: Anthropic.Beta.BetaContentBlock[]): Anthropic.Beta.BetaContentBlock[] {
  if (!content.some((block) => citedBy(block).length > 0)) return content;
  const blocks: typeof content = [];
  for (const block of content) {
    const last = blocks.at(-1);
    if (block.type === "text" && last?.type === "text") last.text += block.text;
    else blocks.push({ ...block });
  }
  return blocks;
}
