import { z } from "zod";
import { checked } from "../core/errors.ts";
import type { Fields } from "../core/json.ts";
import {
  type Awaitable,
  callable,
  type GuardVerdict,
  type Tool,
  type ToolContext,
  toolOptions,
  type Whose,
} from "./tool.ts";

/** The fields of `defineTool` that can be added to a tool that a server defines. */
export interface McpToolOptions
  extends Partial<
    Pick<
      Tool,
      | "description"
      | "idempotent"
      | "repeatable"
      | "deferred"
      | "inline"
      | "timeoutMs"
      | "factNames"
      | "volatileFacts"
    >
  > {
  preview?(result: never): unknown;
  key?(input: Fields): unknown;
  owner?(input: Fields, context: ToolContext & { customerId: string }): Whose;
  guard?(input: Fields, context: ToolContext): GuardVerdict | Promise<GuardVerdict>;
  facts?(input: Fields, context: ToolContext): Fields | Promise<Fields>;
}

/** Whom a session is for. One that only lists the server's tools is for no case, and so has only a signal. */
export type McpCaller = Partial<Pick<ToolContext, "caseId" | "customerId" | "metadata">> &
  Pick<ToolContext, "signal">;

/** A remote server on Streamable HTTP. The settings below name tools as the server does. */
export interface McpServer {
  /** The model and the rules know its tools as `<name>__<tool>`. */
  name: string;
  url: string;
  /** A function is asked before each call, and before each listing of the tools. It may leave a header undefined. */
  headers?: Record<string, string> | ((caller: McpCaller) => Awaitable<Record<string, string | undefined>>);
  /** Tools that change nothing. All others are writes, whatever the server says of them. */
  reads?: string[];
  /** Offer these tools and no others. */
  only?: string[];
  tools?: Record<string, McpToolOptions>;
}

const overrides = z.strictObject({ description: z.string().optional(), ...toolOptions });

// Headers are checked here because the error from `Headers` would quote the secret.
const headers = z.record(
  z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/),
  z
    .string()
    .trim()
    .regex(/^[\t -~]*$/, "Expected one line of ASCII"),
);

const server = z.strictObject({
  // With no "__" in a server's name, the tools of two servers cannot clash.
  name: z
    .string()
    .max(32)
    .regex(/^[a-z0-9]+([_-][a-z0-9]+)*$/i, "Use letters and digits, with single _ or - between them"),
  url: z.url({ protocol: /^https?$/, error: "Expected an http or https URL" }),
  headers: z
    .union([headers, callable], "Expected a function, or headers of one line of ASCII each")
    .optional(),
  reads: z.array(z.string()).optional(),
  only: z.array(z.string()).optional(),
  tools: z.record(z.string(), overrides).optional(),
});

const servers = z
  .array(server)
  .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, "Two servers share a name");

/** Throws an error that names the bad setting and quotes no value. */
export function checkedServers(configured: McpServer[]): McpServer[] {
  return checked(servers, configured, "Agent definition: mcp") as McpServer[];
}

export async function headersFor(
  server: McpServer,
  caller: McpCaller,
): Promise<Record<string, string> | undefined> {
  if (typeof server.headers !== "function") return server.headers;
  const given = Object.entries(await server.headers(caller)).filter(([, value]) => value !== undefined);
  return checked(headers, Object.fromEntries(given), `The headers for the ${server.name} server`);
}
