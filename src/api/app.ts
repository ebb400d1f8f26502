import { OpenAPIHono } from "@hono/zod-openapi";
import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import type { Env } from "../core/env.ts";
import type { Runtime } from "../define/runtime.ts";
import { MAX_DRAINED_BYTES } from "./limits.ts";
import { answerError, problem } from "./problem.ts";
import { type ApiEnv, describe, gate, mount } from "./route.ts";
import { approvalRoutes } from "./routes/approvals.ts";
import { articleRoutes } from "./routes/articles.ts";
import { attachmentRoutes } from "./routes/attachments.ts";
import { backupRoutes } from "./routes/backup.ts";
import { caseRoutes } from "./routes/cases.ts";
import { chatRoutes } from "./routes/chats.ts";
import { conversationRoutes } from "./routes/conversation.ts";
import { deskRoutes } from "./routes/desk.ts";
import { exportRoutes, mountRehearsals } from "./routes/export.ts";
import { improvementRoutes } from "./routes/improvements.ts";
import { mountOpenRoutes } from "./routes/open.ts";
import { queueRoutes } from "./routes/queue.ts";
import { ratingRoutes } from "./routes/rating.ts";
import { ruleRoutes } from "./routes/rules.ts";
import { statsRoutes } from "./routes/stats.ts";
import { tokenRoutes } from "./routes/tokens.ts";
import { trialRoutes } from "./routes/trials.ts";
import { updateRoutes } from "./routes/updates.ts";
import { upkeepRoutes } from "./routes/upkeep.ts";
import { windowRoutes } from "./routes/window.ts";

const ROUTES = {
  Tokens: tokenRoutes,
  Cases: [...chatRoutes, ...caseRoutes, ...queueRoutes, ...exportRoutes],
  Conversation: [...conversationRoutes, ...attachmentRoutes, ...ratingRoutes, ...updateRoutes],
  Desk: deskRoutes,
  Rules: ruleRoutes,
  Approvals: approvalRoutes,
  Articles: [...articleRoutes, ...improvementRoutes, ...trialRoutes],
  Window: windowRoutes,
  Health: upkeepRoutes,
  Insights: statsRoutes,
  Backups: backupRoutes,
};

/**
 * Reads the rest of an unread body. Otherwise a sender that is refused in mid-upload gets a broken connection,
 * and never sees the reason.
 */
const drain: MiddlewareHandler = async (c, next) => {
  await next();
  const { body, bodyUsed } = c.req.raw;
  if (!bodyUsed && Number(c.req.header("Content-Length") ?? Infinity) <= MAX_DRAINED_BYTES) {
    await body?.pipeTo(new WritableStream()).catch(() => {});
  }
};

export function createApi<Webhooks extends { Bindings: Env }>(
  runtime: Runtime,
  webhooks: OpenAPIHono<Webhooks>,
): OpenAPIHono<ApiEnv> {
  const app = new OpenAPIHono<ApiEnv>({ strict: false });
  app.onError(answerError);
  app.notFound((c) => problem(c, 404, `There is no ${c.req.method} ${c.req.path}. /docs lists the routes.`));
  app.use(
    "/v1/*",
    cors({
      origin: (origin) => (runtime.agent().allowedOrigins.includes(origin) ? origin : null),
      allowMethods: ["GET", "POST", "PUT", "PATCH", "DELETE"],
      exposeHeaders: ["Retry-After", "Content-Disposition"],
      maxAge: 7_200,
    }),
    (c, next) => {
      c.header("Cache-Control", "no-store");
      c.header("X-Content-Type-Options", "nosniff");
      return next();
    },
    drain,
    gate(runtime),
  );
  for (const route of Object.values(ROUTES).flat()) mount(app, runtime, route);
  app.route("/", webhooks);
  mountRehearsals(app);
  mountOpenRoutes(app, runtime, () =>
    Object.entries(ROUTES).flatMap(([tag, routes]) => routes.map((route) => describe(tag, route))),
  );
  return app;
}
