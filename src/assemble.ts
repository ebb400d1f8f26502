import { tracing } from "cloudflare:workers";
import { type SupportCaseClass, supportCase } from "../durable-objects/support-case.ts";
import { createApi } from "./api/app.ts";
import { receiveBounces } from "./channels/email/bounces.ts";
import { receiveMail } from "./channels/email/receive.ts";
import { createWebhooks } from "./channels/routes.ts";
import type { Env } from "./core/env.ts";
import type { Runtime } from "./define/runtime.ts";
import { sweep } from "./services/sweep.ts";
import { setsTestClock, setTestClock } from "./services/test-clock.ts";

export interface Caseboard {
  /** The Worker's default export. */
  worker: {
    fetch(request: Request, env: Env, context: ExecutionContext): Response | Promise<Response>;
    email(message: ForwardableEmailMessage, env: Env, context: ExecutionContext): Promise<void>;
    /** Takes the Queue of Email Sending's events, which says when a reply has bounced. */
    queue(batch: MessageBatch, env: Env): Promise<void>;
    scheduled(controller: ScheduledController, env: Env): Promise<void>;
  };
  /** The Durable Object class, to export under this name. */
  SupportCase: SupportCaseClass;
}

export function assemble(parts: Runtime): Caseboard {
  const runtime = { ...parts, tracer: tracing };
  const app = createApi(runtime, createWebhooks(runtime));
  return {
    worker: {
      fetch: (request, env, context) =>
        setsTestClock(request, env) ? setTestClock(request, env) : app.fetch(request, env, context),
      email: (message, env, context) => receiveMail(runtime, message, env, context),
      queue: receiveBounces,
      scheduled: (_, env) => sweep(runtime, env),
    },
    SupportCase: supportCase(runtime),
  };
}
