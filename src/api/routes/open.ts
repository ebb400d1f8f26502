import { createRoute, type OpenAPIHono, type RouteConfig, z } from "@hono/zod-openapi";
import type { Runtime } from "../../define/runtime.ts";
import { healthOf } from "../../services/health.ts";
import { PROBLEM_TYPE, problem, problemShape } from "../problem.ts";
import { type ApiEnv, json } from "../route.ts";
import { consoleSignIn } from "./tokens.ts";

const warnings = z.array(z.string()).optional();

const health = createRoute({
  method: "get",
  path: "/health",
  tags: ["Health"],
  summary: "Check the bindings, settings, migrations, model, help centre and daily limits",
  security: [],
  responses: {
    200: json("Ready", z.object({ status: z.literal("ok"), warnings })),
    503: {
      description: "Something is missing, down or spent. Each of `problems` says what to do",
      content: {
        [PROBLEM_TYPE]: { schema: problemShape.extend({ problems: z.array(z.string()), warnings }) },
      },
    },
  },
});

// The viewer's files are static assets, written by scripts/build-docs-assets.ts.
const DOCS_PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Caseboard API</title>
<link rel="icon" href="data:,">
<script type="module" src="/docs/rapidoc-min.js"></script>
<rapi-doc spec-url="/openapi.json" render-style="read" schema-style="table" show-header="false" theme="light"
  allow-search="false" allow-advanced-search="false"
  show-method-in-nav-bar="as-colored-text" load-fonts="false" allow-server-selection="false"
  regular-font="system-ui, sans-serif" mono-font="ui-monospace, monospace" primary-color="#2457c5">
  The API is described in <a href="/openapi.json">openapi.json</a>.
</rapi-doc>
</html>`;

const DOCS_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  // The viewer lays itself out with inline styles. They can load nothing from elsewhere.
  "style-src 'unsafe-inline'",
  "connect-src 'self'",
  "img-src 'self' data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

/** The routes that need no credentials. None of them touches a case. */
export function mountOpenRoutes(
  app: OpenAPIHono<ApiEnv>,
  runtime: Runtime,
  described: () => RouteConfig[],
): void {
  app.get(health.path, async (c) => {
    const { problems, warnings } = await healthOf(runtime, c.env);
    const more = warnings.length > 0 ? { warnings } : {};
    if (problems.length > 0) return problem(c, 503, problems.join(" "), { problems, ...more });
    return c.json({ status: "ok", ...more });
  });

  app.openAPIRegistry.registerComponent("securitySchemes", "bearer", {
    type: "http",
    scheme: "bearer",
    description: "The service key, or a token from POST /v1/tokens.",
  });
  // The other routes are described only when someone asks, since every start of the Worker would pay for it.
  function writeDocument(): string {
    for (const route of [...described(), health]) app.openAPIRegistry.registerPath(route);
    const info = {
      title: "Caseboard",
      version: "1",
      description: "Cases, rules and approvals of a support agent.",
    };
    return JSON.stringify(app.getOpenAPI31Document({ openapi: "3.1.0", info }));
  }
  let document: string | undefined;
  app.get("/openapi.json", (c) => {
    document ??= writeDocument();
    return c.body(document, 200, { "Content-Type": "application/json" });
  });

  app.get("/docs", (c) => c.html(DOCS_PAGE, 200, { "Content-Security-Policy": DOCS_POLICY }));
  app.post("/console/session", consoleSignIn(runtime));
  // Any site may load the chat box. What it can then reach is decided by `allowedOrigins` and its token.
  app.on("GET", ["/widget.js", "/widget/*"], async (c) => {
    const asset = await c.env.ASSETS?.fetch(c.req.raw);
    if (!asset) return c.notFound();
    const response = new Response(asset.body, asset);
    response.headers.set("Access-Control-Allow-Origin", "*");
    response.headers.set("Cross-Origin-Resource-Policy", "cross-origin");
    return response;
  });
  // The platform normally serves these files itself. This handles a Worker that is set to run before its
  // assets.
  app.on("GET", ["/docs/*", "/console/*"], (c) => c.env.ASSETS?.fetch(c.req.raw) ?? c.notFound());
}
