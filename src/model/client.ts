import Anthropic from "@anthropic-ai/sdk";
import { MINUTE_MS } from "../core/limits.ts";
import { messageOf } from "../core/text.ts";
import type { Block, CallKind, ModelRequest, Usage } from "../log/content.ts";
import type { Setback } from "../log/events.ts";
import { billed, sizeOf } from "./catalogue.ts";

export interface Connection {
  apiKey: string | undefined;
  baseUrl?: string;
  fetch?: typeof fetch;
}

export interface ModelCall {
  kind: CallKind;
  caseId: string | undefined;
  signal?: AbortSignal;
  onText?(text: string): void;
  /** The model has begun to write a call to one of our tools. */
  onToolCall?(): void;
}

export interface ModelReply {
  content: Block[];
  stopReason: Anthropic.Beta.BetaStopReason | null;
  /** The API's explanation of a refusal, if it gave one. */
  explanation: string | undefined;
  usage: Usage;
  windowTokens: number;
  replyTokens: number;
}

/** Makes one attempt. The caller does the retrying, because its count of attempts survives a restart. */
export type Model = (request: ModelRequest, call: ModelCall) => Promise<ModelReply>;

export class ModelFailure extends Error {
  override name = "ModelFailure";
  /**
   * A `passing` failure may clear by itself, and a `lasting` one will not. The other kinds need a changed
   * request.
   */
  readonly kind: "passing" | "lasting" | Extract<Setback, "too_long" | "thinking_binding" | "bad_media">;
  readonly retryAfterMs: number | undefined;
  /** What a stream had cost when it broke. */
  usage: Usage | undefined;

  constructor(kind: ModelFailure["kind"], message: string, retryAfterMs?: number) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}

/** The API sends pings while the model thinks, so a silence this long is a dead connection. */
const SILENCE_MS = 2 * MINUTE_MS;

export function createModel({ apiKey, baseUrl, fetch }: Connection): Model {
  const limits = { maxRetries: 0, timeout: SILENCE_MS, streamIdleTimeout: SILENCE_MS };
  const client = new Anthropic({ apiKey: apiKey ?? null, baseURL: baseUrl || undefined, fetch, ...limits });
  return async (request, { kind, caseId, signal, onText, onToolCall }) => {
    if (!apiKey) throw new ModelFailure("lasting", "ANTHROPIC_API_KEY is not set.");
    const headers = { "x-caseboard-call": kind, "x-caseboard-case": caseId };
    const stream = client.beta.messages.stream(request, { headers, signal });
    let soFar: Anthropic.Beta.BetaUsage | undefined;
    stream.on("streamEvent", (event, snapshot) => {
      soFar = snapshot.usage;
      if (event.type === "content_block_start" && event.content_block.type === "tool_use") onToolCall?.();
    });
    if (onText) stream.on("text", (text) => onText(text));
    try {
      const { content, stop_reason: stopReason, stop_details: details, usage } = await stream.finalMessage();
      const explanation =
        (details?.type === "refusal" && (details.explanation ?? details.category)) || undefined;
      return {
        content: content.map(sendable),
        stopReason,
        explanation,
        usage: billed(request.model, usage),
        ...sizeOf(usage),
      };
    } catch (error) {
      const failure = classify(error);
      failure.usage = soFar && billed(request.model, soFar);
      throw failure;
    }
  };
}

/** The SDK adds `parsed_output` to text, which the API would reject on the way back. */
function sendable(block: Anthropic.Beta.BetaContentBlock): Block {
  return block.type === "text" ? { type: "text", text: block.text } : ({ ...block } as Block);
}

function classify(error: unknown): ModelFailure {
  const message = messageOf(error);
  // No status means that the connection failed, or that the stream broke after its 200.
  if (!(error instanceof Anthropic.APIError) || error.status === undefined)
    return new ModelFailure("passing", message);
  const { status, headers, errorCode } = error;
  if (status === 413 || /prompt is too long/.test(message)) return new ModelFailure("too_long", message);
  // The API gives these no error code, so the text is all there is.
  if (status === 400 && /`(redacted_)?thinking`.* block/.test(message))
    return new ModelFailure("thinking_binding", message);
  if (status === 400 && /image|media|document|pdf/i.test(errorCode ?? message))
    return new ModelFailure("bad_media", message);
  const told = headers?.get("x-should-retry");
  const passing = told ? told === "true" : status >= 500 || [408, 409, 429].includes(status);
  return new ModelFailure(passing ? "passing" : "lasting", message, headers && retryAfterMs(headers));
}

function retryAfterMs(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const waits = [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    Number(after || Number.NaN) * 1000,
    Date.parse(after) - Date.now(),
  ];
  return waits.find((ms) => ms >= 0);
}
