import { env } from "cloudflare:workers";
import { isFields } from "../../../src/core/json.ts";
import type { ToolContext } from "../../../src/define/tool.ts";
import { note } from "./meter.ts";
import { type Deployment, flatten, type HookAnswer, type HookRequest, revive } from "./protocol.ts";

/** Each function of the deployment becomes a call to the test's process. */
export function deserialise(deployment: string): Deployment {
  return JSON.parse(deployment, (_, value) => {
    if (value?.puppetPattern !== undefined) return new RegExp(value.puppetPattern);
    return value?.puppetHookId === undefined
      ? value
      : (input: unknown, context?: ToolContext) => callHook(value.puppetHookId, input, context);
  });
}

async function callHook(hookId: number, input: unknown, context?: ToolContext): Promise<unknown> {
  if (context) note("tool");
  const callId = crypto.randomUUID();
  const abort = (): void => {
    send({ type: "abort", callId, reason: flatten(context?.signal.reason) }).catch(() => {});
  };
  context?.signal?.addEventListener("abort", abort);
  try {
    let answer = await send({
      type: "call",
      callId,
      hookId,
      input: Object(input).read ? { ...Object(input), env: undefined, read: true } : input,
      context: context && {
        caseId: context.caseId,
        customerId: context.customerId,
        metadata: context.metadata,
        idempotencyKey: context.idempotencyKey,
      },
    });
    while (answer.asks) {
      const { name, args } = answer.asks;
      const returned = await Promise.try(Object(name === "read" ? input : context)[name], ...args).then(
        (value) => ({ value }),
        (error) => ({ error: flatten(error) }),
      );
      answer = await send({ type: "returned", callId, ...returned });
    }
    if (answer.error) throw revive(answer.error);
    return withBytes(answer.value);
  } finally {
    context?.signal?.removeEventListener("abort", abort);
  }
}

async function send(request: HookRequest): Promise<HookAnswer> {
  const { HOST } = env as { HOST: Fetcher };
  const response = await HOST.fetch("http://host/", {
    method: "POST",
    body: JSON.stringify(request),
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Values cross as JSON, so a tool returns `{ puppetBytes: base64, as?: "blob" | "buffer" }` to give bytes. */
function withBytes(value: unknown, levels = 2): unknown {
  const { puppetBytes, as } = Object(value);
  if (puppetBytes !== undefined) {
    const bytes = Uint8Array.fromBase64(puppetBytes);
    return as === "blob" ? new Blob([bytes]) : as === "buffer" ? Buffer.from(bytes) : bytes;
  }
  if (levels > 1 && isFields(value)) for (const key in value) value[key] = withBytes(value[key], levels - 1);
  return value;
}
