import type { z } from "zod";
import { isFields } from "../../core/json.ts";
import { notModelled, Rejection, reject } from "./errors.ts";
import { countTokensRequest, type MessagesRequest, messagesRequest } from "./schema.ts";

const MAX_BODY_BYTES = 128 * 1024 * 1024;
export const CURRENT_VERSION = "2026-10-21";
const VERSIONS = [CURRENT_VERSION, "2023-06-01"];

export const BETA = {
  clearing: "context-management-2025-06-27",
  thresholdCompaction: "compact-2026-01-12",
  onDemandCompaction: "compact-2026-09-04",
  blockBinding: "thinking-binding-controls-2026-08-01",
  toolChanges: "mid-conversation-tool-changes-2026-07-01",
  inlineTools: "inline-tools-2026-09-15",
  clearAt: "mid-conversation-system-clear-at-2026-08-21",
  messageEffort: "mid-conversation-output-config-2026-07-01",
};

/** Features that no longer need their header, which clients still send. */
const GRADUATED_BETAS = [
  "token-counting-2024-11-01",
  "prompt-caching-2024-07-31",
  "extended-cache-ttl-2025-04-11",
  "pdfs-2024-09-25",
  "context-1m-2025-08-07",
  "interleaved-thinking-2025-05-14",
  "fine-grained-tool-streaming-2025-05-14",
  "model-context-window-exceeded-2025-08-26",
  "structured-outputs-2025-11-13",
  "structured-outputs-2025-12-15",
  "advanced-tool-use-2025-11-20",
  "effort-2025-11-24",
];
const KNOWN_BETAS = new Set([...Object.values(BETA), ...GRADUATED_BETAS]);

const UNMODELLED_FIELDS = new Set([
  "billing_policy",
  "container",
  "diagnostics",
  "fallback_credit_token",
  "fallbacks",
  "inference_geo",
  "mcp_servers",
  "output_config.task_budget",
  "output_format",
  "resumption",
  "server_timeout_minutes",
  "speed",
  "thread",
]);

export interface Envelope {
  version: string;
  betas: Set<string>;
}

export function parseHeaders(headers: Headers): Envelope {
  if (!headers.get("x-api-key") && !/^Bearer \S/i.test(headers.get("authorization") ?? "")) {
    throw new Rejection(401, "x-api-key header is required");
  }
  const version = headers.get("anthropic-version") ?? reject("anthropic-version: header is required");
  if (!VERSIONS.includes(version)) reject(`anthropic-version: "${version}" is not a valid version`);
  const betas = headers.get("anthropic-beta")?.match(/[^,\s]+/g) ?? [];
  const unknown = betas.filter((name) => !KNOWN_BETAS.has(name));
  if (unknown.length > 0) {
    reject(
      `Unexpected value(s) \`${unknown.join("`, `")}\` for the \`anthropic-beta\` header. ` +
        "It is unknown, or not modelled by the simulator.",
    );
  }
  return { version, betas: new Set(betas) };
}

export function parseJson(bytes: ArrayBuffer): Record<string, unknown> {
  if (bytes.byteLength > MAX_BODY_BYTES) throw new Rejection(413, "Request exceeds the maximum size");
  let body: unknown;
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    // Valid UTF-8 can hold a surrogate only as an escape, so the slow check runs only if the text has one.
    body = JSON.parse(text, /\\ud[89a-f]/i.test(text) ? refuseLoneSurrogates : undefined);
  } catch (error) {
    reject(`The request body is not valid JSON: ${(error as Error).message}`);
  }
  return isFields(body) ? body : reject("The request body must be a JSON object");
}

function refuseLoneSurrogates(key: string, value: unknown): unknown {
  if (key.isWellFormed() && (typeof value !== "string" || value.isWellFormed())) return value;
  throw new Error("no low surrogate in string");
}

/** Returns the body itself, not zod's copy: the cache depends on the order of keys. */
export function checkShape(body: unknown, countOnly: boolean): MessagesRequest {
  const issue = (countOnly ? countTokensRequest : messagesRequest).safeParse(body).error?.issues[0];
  if (!issue) return body as MessagesRequest;
  // The API names the variant of a tool in its paths.
  return reject(describe(issue, []).replace(/^tools\.\d+\.(?=input_schema|name|description)/, "$&custom."));
}

function describe(issue: z.core.$ZodIssue, parent: PropertyKey[]): string {
  const path = [...parent, ...issue.path];
  if (issue.code === "unrecognized_keys") {
    const field = [...path, issue.keys[0]].join(".");
    return UNMODELLED_FIELDS.has(field) ? notModelled(field) : `${field}: Extra inputs are not permitted`;
  }
  if (issue.code !== "invalid_union") return `${path.join(".")}: ${issue.message}`;
  if (issue.errors.length === 0)
    return `${path.join(".")}: unknown type, or one not modelled by the simulator`;
  // Of a union's branches, the one that matched furthest is taken to be what the sender meant.
  const meant = issue.errors
    .flat()
    .reduce((best, next) => (next.path.length > best.path.length ? next : best));
  return describe(meant, path);
}
