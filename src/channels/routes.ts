import { OpenAPIHono, z } from "@hono/zod-openapi";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Env } from "../core/env.ts";
import { describeBadSetting, describeIssues, isRejection, Rejection } from "../core/errors.ts";
import { systemClock } from "../core/ports.ts";
import { report, traceOf } from "../core/report.ts";
import { within } from "../core/within.ts";
import type { Channel, WebhookInlet } from "../define/channel.ts";
import { type Incoming, type IncomingUpdate, STANDARD_CHANNEL } from "../define/channel.ts";
import type { Runtime } from "../define/runtime.ts";
import type { ToolEnv } from "../define/tool.ts";
import { MAX_BODY_BYTES, parseBody, readUpTo } from "./body.ts";
import type { Intake } from "./context.ts";
import { takeIn } from "./intake.ts";
import { DESCRIPTIONS } from "./openapi.ts";
import { standard } from "./standard.ts";
import { takeInUpdate } from "./updates.ts";

export function createWebhooks(runtime: Runtime): OpenAPIHono<{ Bindings: Env }> {
  const app = new OpenAPIHono<{ Bindings: Env }>();
  // Described apart from the handler, since a validator would parse the body before its signature is checked.
  for (const route of DESCRIPTIONS) app.openAPIRegistry.registerPath(route);

  app.post("/webhooks/:channel", async (c) => {
    const name = c.req.param("channel");
    let channel: WebhookInlet | undefined;
    try {
      channel = channelNamed(runtime, c.env, name);
    } catch (error) {
      report("error", "channel.misconfigured", { problem: describeBadSetting("channels", error) });
      throw problem(500, "The channels are not set up correctly. GET /health says why.");
    }
    if (!channel) {
      const missing =
        name === STANDARD_CHANNEL ? "WEBHOOK_SECRET is not set" : "The agent has no such channel";
      throw problem(404, `${missing}.`);
    }
    const waitUntil = (work: Promise<unknown>): void => c.executionCtx.waitUntil(work);
    const stored = receive({ runtime, env: c.env, channel, waitUntil }, c.req.raw);
    // A sender that times out hangs up, and may never try again.
    waitUntil(stored.catch(() => {}));
    try {
      const { answerWithinMs: ms } = channel;
      return c.json({
        caseId: await (ms ? within(systemClock, ms, new AbortController().signal, () => stored) : stored),
      });
    } catch (error) {
      throw refusalFor(channel, error);
    }
  });
  return app;
}

function channelNamed(runtime: Runtime, env: Env, name: string): WebhookInlet | undefined {
  if (name === STANDARD_CHANNEL) return env.WEBHOOK_SECRET ? standard(env.WEBHOOK_SECRET) : undefined;
  const channels = runtime.agent().channels?.(env as ToolEnv) ?? [];
  return channels.find((channel): channel is Channel => channel.name === name && "verify" in channel);
}

async function receive(intake: Intake & { channel: WebhookInlet }, request: Request): Promise<string | null> {
  const { channel } = intake;
  const body = await readUpTo(request.body, MAX_BODY_BYTES);
  if (!body) throw problem(413, `The body is larger than ${MAX_BODY_BYTES} bytes.`);
  if (!(await channel.verify(body, request.headers))) {
    throw problem(401, "The signature is missing, wrong or too old.");
  }
  let caseId: string | null = null;
  for (const event of await eventsIn(channel, parseBody(body), request.headers)) {
    const stored = event.type === "update" ? takeInUpdate(intake, event) : takeIn(intake, event);
    caseId = (await stored) ?? caseId;
  }
  return caseId;
}

function refusalFor({ name, retryStatus = 500 }: WebhookInlet, error: unknown): Error {
  const isRefusal = isRejection(error) || error instanceof HTTPException;
  const status = isRefusal ? error.status : retryStatus;
  report(isRefusal ? "warn" : "error", "webhook.failed", { channel: name, status, ...traceOf(error) });
  return isRefusal ? error : problem(status, "The event was not stored. Send it again.");
}

/** A channel reads with zod, and what its schema refuses will be no better on a second try. */
async function eventsIn(
  channel: WebhookInlet,
  payload: unknown,
  headers: Headers,
): Promise<(Incoming | IncomingUpdate)[]> {
  try {
    return await channel.read(payload, headers);
  } catch (error) {
    throw error instanceof z.core.$ZodError ? new Rejection(422, describeIssues(error)) : error;
  }
}

/** The app that mounts these routes renders it as an RFC 9457 problem. */
function problem(status: number, message: string): HTTPException {
  return new HTTPException(status as ContentfulStatusCode, { message });
}
