import { z } from "@hono/zod-openapi";
import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { routePath } from "hono/route";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { isRejection, isTryLater } from "../core/errors.ts";
import { report, traceOf } from "../core/report.ts";

export const PROBLEM_TYPE = "application/problem+json";

const fault = z.object({ field: z.string(), detail: z.string() });
type Fault = z.infer<typeof fault>;

export const problemShape = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string(),
    errors: z.array(fault).optional(),
  })
  .openapi("Problem", { description: "RFC 9457. `errors` names the fields at fault." });

const TITLES: Record<number, string> = {
  400: "Bad Request",
  401: "Unauthorized",
  403: "Forbidden",
  404: "Not Found",
  405: "Method Not Allowed",
  409: "Conflict",
  410: "Gone",
  413: "Content Too Large",
  415: "Unsupported Media Type",
  422: "Unprocessable Content",
  429: "Too Many Requests",
  500: "Internal Server Error",
  503: "Service Unavailable",
};

/** A request with one or more bad fields. */
export class Invalid extends Error {
  readonly faults: Fault[];

  constructor(faults: Fault[]) {
    super(faults.map(({ field, detail }) => `${field}: ${detail}`).join("; "));
    this.faults = faults;
  }
}

export function problem(c: Context, status: ContentfulStatusCode, detail: string, more?: object): Response {
  if (status === 401) c.header("WWW-Authenticate", "Bearer");
  const body = { type: "about:blank", title: TITLES[status] ?? "Error", status, detail, ...more };
  return c.json(body, status, { "Content-Type": PROBLEM_TYPE });
}

export function answerError(error: Error, c: Context): Response {
  if (error instanceof Invalid) return problem(c, 422, error.message, { errors: error.faults });
  if (error instanceof HTTPException) return problem(c, error.status, error.message);
  if (isRejection(error)) {
    const { status, field, message: detail } = error;
    if (!field) return problem(c, status, detail);
    const named = detail.includes(field) ? detail : `${field}: ${detail}`;
    return problem(c, status, named, { errors: [{ field, detail }] });
  }
  if (isTryLater(error)) {
    c.header("Retry-After", "5");
    return problem(c, 503, error.message);
  }
  // Log the route's pattern, because the path itself may hold a customer's id.
  const caseId = c.req.path.match(/\/(case_[0-9a-f]{32}(?:_\d+)?)\b/)?.[1];
  report("error", "request.failed", { method: c.req.method, route: routePath(c), caseId, ...traceOf(error) });
  // The platform sets these when a Durable Object is restarted or has too much to do.
  if (["retryable", "overloaded", "durableObjectReset"].some((flag) => flag in error)) {
    c.header("Retry-After", "1");
    return problem(c, 503, "The case is busy or restarting. Try again with the same Idempotency-Key.");
  }
  return problem(c, 500, "The request failed on the server. GET /health lists what is misconfigured.");
}
