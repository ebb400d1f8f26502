// Sorts the ways in which a model call can fail by what the caller should do next.

import type Anthropic from "@anthropic-ai/sdk";
import { messageOf } from "../core/text.ts";
import type { Usage } from "../log/content.ts";
import type { Setback } from "../log/events.ts";

export class ModelFailure extends Error {
  override name = "ModelFailure";
  /**
   * A `passing` failure may clear by itself, and a `lasting` one will not. The other kinds need a changed
   * request.
   */
  readonly kind: "passing" | "lasting" | Extract<Setback, "too_long" | "thinking_binding" | "bad_media">;
  readonly retryAfterMs: number | undefined;
  /** The cause in words that anyone may be shown. The API's own message can quote the request or the account. */
  why: string;
  /** The request itself was refused, for a reason that only the API's own message gives. */
  isInvalid = false;
  /** What a stream had cost when it broke. */
  usage: Usage | undefined;
  /** The refs of the files that the API could not read, if it named them. */
  unreadable: string[] | undefined;

  constructor(kind: ModelFailure["kind"], message: string, retryAfterMs?: number) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
    this.why = message;
  }
}

/** An error inside a stream comes after the 200, so its type stands in for a status. */
const STATUS_BY_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
};

const MEDIA_CODES = [
  "image_dimensions_too_large",
  "media_download_failed",
  "media_processing_failed",
  "document_text_limit_exceeded",
];

const HINTS: Record<number, string> = {
  400: "Its own message is in the log of each case that met it. A spending limit that you set is one cause.",
  401: "The API key was not accepted, and may have expired. Make a new one, and store it as ANTHROPIC_API_KEY.",
  402: "Check the account's billing.",
  403: "The key may not use this model, or the case runs in a region that Anthropic does not serve.",
  404: "Check the model's name, and the API's address.",
};

const isSpendingCap = (code: string): boolean => code.endsWith("spend_limit_reached");

function hintFor(status: number, code: string, message: string): string {
  if (isSpendingCap(code) || message.includes("API usage limits"))
    return "The account has met its monthly spending cap. Raise it in the Claude Console.";
  if (message.includes("credit balance")) return "The account has no credit. Buy some in the Claude Console.";
  if (message.includes("anthropic-workspace-id"))
    return "This key needs a workspace. Set ANTHROPIC_WORKSPACE_ID to its id, from the Claude Console's settings.";
  return HINTS[status] ?? "";
}

/** It reads fields and not classes, because a project's own client throws the classes of its own SDK. */
export function classify(error: unknown): ModelFailure {
  const api: Partial<InstanceType<typeof Anthropic.APIError>> = Object(error);
  const { headers, type, errorCode, apiMessage } = api;
  const status = api.status ?? STATUS_BY_TYPE[type ?? ""];
  const message = messageOf(error);
  const kind = kindOf(status, errorCode ?? "", apiMessage ?? message, headers);
  const failure = new ModelFailure(kind, message, headers && retryAfterMs(headers));
  const said = [api.status, type, errorCode].filter((word) => word && /^\w{1,60}$/.test(String(word)));
  const hint = hintFor(status ?? 0, errorCode ?? "", message);
  failure.isInvalid = hint === HINTS[400];
  failure.why =
    said.length > 0
      ? `The API answered ${said.join(" ")}. ${hint}`.trim()
      : "The connection to the API failed or went silent. If it stays so, check its address and its status.";
  return failure;
}

function kindOf(
  status: number | undefined,
  code: string,
  message: string,
  headers: Headers | undefined,
): ModelFailure["kind"] {
  if (status === undefined) return "passing";
  if (status === 413 || /prompt is too long/.test(message)) return "too_long";
  // The API gives these no error code, so the text is all there is.
  if (status === 400 && /`(redacted_)?thinking`.* block/.test(message)) return "thinking_binding";
  if (status === 400 && (code ? MEDIA_CODES.includes(code) : /\b(images?|document|pdf)\b/i.test(message)))
    return "bad_media";
  // A spending cap comes as a 429, like a rate limit, but only a person can lift it.
  if (isSpendingCap(code)) return "lasting";
  const told = headers?.get("x-should-retry");
  const mayClear = told ? told === "true" : status >= 500 || [408, 409, 429].includes(status);
  return mayClear ? "passing" : "lasting";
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
