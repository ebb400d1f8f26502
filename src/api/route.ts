import { type OpenAPIHono, type RouteConfig, z } from "@hono/zod-openapi";
import type { Context, Handler, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { matchedRoutes } from "hono/route";
import type { Once } from "../case/api.ts";
import type { Env } from "../core/env.ts";
import { MAX_NAME_CHARS } from "../core/limits.ts";
import type { Runtime } from "../define/runtime.ts";
import { type Access, authenticate, authorise, type Caller, ROLES } from "./auth.ts";
import { KEY_HEADER, onceOf } from "./idempotency.ts";
import { check, decodeJson } from "./input.ts";
import { MAX_JSON_BYTES, RETRY_AFTER_SECONDS } from "./limits.ts";
import { PROBLEM_TYPE, problem, problemShape } from "./problem.ts";

export interface ApiEnv {
  Bindings: Env;
  Variables: { caller: Caller };
}

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

export interface Call<Param extends string = never, Query = unknown, Body = unknown> {
  c: Context<ApiEnv>;
  env: Env;
  runtime: Runtime;
  caller: Caller;
  params: Record<Param, string>;
  query: Query;
  body: Body;
  /** Set when a POST came with an Idempotency-Key. */
  once: Once | undefined;
}

export interface Route<
  Path extends string = string,
  Query extends z.ZodObject = z.ZodObject,
  Body extends z.ZodObject = z.ZodObject,
  Answer = unknown,
> {
  method: "get" | "post" | "put" | "patch" | "delete";
  path: Path;
  access: Access;
  summary: string;
  description?: string;
  query?: Query;
  body?: Body;
  example?: NoInfer<z.input<Body>>;
  /** For a body that is not JSON, which the handler reads. */
  upload?: { maxBytes: number; content: NonNullable<NonNullable<RouteConfig["request"]>["body"]>["content"] };
  status?: 201;
  returns?: z.ZodType<Answer>;
  /** Answers that the handler builds as a Response. */
  responses?: RouteConfig["responses"];
  handle(call: Call<ParamsOf<Path>, z.output<Query>, z.output<Body>>): Promise<NoInfer<Answer> | Response>;
}

export function route<Path extends string, Query extends z.ZodObject, Body extends z.ZodObject, Answer>(
  declared: Route<Path, Query, Body, Answer>,
): Route {
  return declared as Route;
}

const guards = new WeakSet<object>();

/**
 * Runs before every route under /v1. It lets a request through only to a handler that was added with `mount`,
 * so no route can lack an access check.
 */
export function gate(runtime: Runtime): MiddlewareHandler<ApiEnv> {
  return async (c, next) => {
    const caller = await authenticate(runtime, c.env, c.req.raw);
    if (caller.role === "customer" && c.env.RATE_LIMIT) {
      // Requests are counted for each case, so a customer cannot get a fresh allowance with a fresh token.
      const { success } = await c.env.RATE_LIMIT.limit({ key: caller.caseId });
      if (!success) {
        c.header("Retry-After", String(RETRY_AFTER_SECONDS));
        return problem(c, 429, "Too many requests for this case. Try again in a minute.");
      }
    }
    const following = matchedRoutes(c)[c.req.routeIndex + 1];
    if (!following || !guards.has(following.handler)) return c.notFound();
    c.set("caller", caller);
    return next();
  };
}

export function mount(app: OpenAPIHono<ApiEnv>, runtime: Runtime, declared: Route): void {
  const { method, path, access, query, body, upload, status } = declared;
  const guard: MiddlewareHandler<ApiEnv> = (c, next) => {
    authorise(c.var.caller, access, c.req.param("id"));
    return next();
  };
  guards.add(guard);
  let params: z.ZodObject | undefined;
  const maxSize = upload?.maxBytes ?? MAX_JSON_BYTES;
  const limit = bodyLimit({
    maxSize,
    onError: (c) => problem(c, 413, `The body may hold at most ${maxSize} bytes.`),
  });
  const handler: Handler<ApiEnv> = async (c) => {
    const fields = body ? check(body, decodeJson(await c.req.arrayBuffer())) : {};
    params ??= paramsOf(path);
    const key = method === "post" && c.req.header(KEY_HEADER);
    const answer = await declared.handle({
      c,
      env: c.env,
      runtime,
      caller: c.var.caller,
      params: check(params, c.req.param()),
      query: query ? check(isFilter(c) ? query.strict() : query, queryOf(c)) : {},
      body: fields,
      once: key ? await onceOf(c.var.caller, c.req.path, key, fields) : undefined,
    });
    return answer instanceof Response ? answer : c.json(answer, status);
  };
  app.on(method, path.replaceAll(/{(\w+)}/g, ":$1"), guard, limit, handler);
}

function paramsOf(path: string): z.ZodObject {
  const names = Array.from(path.matchAll(/{(\w+)}/g), ([, name]) => [name, z.string().max(MAX_NAME_CHARS)]);
  return z.object(Object.fromEntries(names));
}

/**
 * Whether an unknown query parameter must be refused. On a GET it is a filter, and ignoring it would give a wrong
 * answer. Streams are exempt, because EventSource libraries add parameters of their own.
 */
function isFilter(c: Context): boolean {
  return c.req.method === "GET" && !wantsStream(c);
}

export function wantsStream(c: Context): boolean {
  return c.req.method === "GET" && /text\/event-stream/i.test(c.req.header("Accept") ?? "");
}

/** Drops empty parameters such as `?status=`, and reads `?types=a&types=b` as `?types=a,b`. */
function queryOf(c: Context): Record<string, string> {
  const entries = Object.entries(c.req.queries()).map(([name, values]) => [name, values?.join(",")]);
  return Object.fromEntries(entries.filter(([, value]) => value));
}

export function json(description: string, schema: z.ZodType): RouteConfig["responses"][string] {
  return { description, content: { "application/json": { schema } } };
}

const idempotencyHeader = z.object({ [KEY_HEADER]: z.string().max(MAX_NAME_CHARS).optional() });

export function describe(tag: string, declared: Route): RouteConfig {
  const { method, path, access, summary, description, query, body, upload, status, returns } = declared;
  // The viewer at /docs ignores a lone `example`, and would make one up from the schema.
  const content = body
    ? { "application/json": { schema: body, examples: { example: { value: declared.example } } } }
    : upload?.content;
  return {
    method,
    path,
    summary,
    tags: [tag],
    description: `${description ?? ""}\n\nRoles: ${ROLES[access].join(", ")}.`.trim(),
    security: [{ bearer: [] }],
    "x-roles": ROLES[access],
    request: {
      params: paramsOf(path),
      query,
      headers: method === "post" ? idempotencyHeader : undefined,
      body: content && { content, required: !body?.safeParse({}).success },
    },
    responses: {
      ...(returns && { [status ?? 200]: json(status ? "Created" : "OK", returns) }),
      ...declared.responses,
      default: { description: "A problem", content: { [PROBLEM_TYPE]: { schema: problemShape } } },
    },
  };
}
