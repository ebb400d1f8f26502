import { z } from "zod";
import { checked } from "../core/errors.ts";
import type { Fields } from "../core/json.ts";
import { type GuardVerdict, type Tool, type ToolContext, toolOptions } from "./tool.ts";

/** The fields of `defineTool` that can be added to a tool that a server defines. */
export interface McpToolOptions
  extends Partial<
    Pick<
      Tool,
      "description" | "idempotent" | "repeatable" | "deferred" | "inline" | "timeoutMs" | "factNames"
    >
  > {
  preview?(result: never): unknown;
  key?(input: Fields): unknown;
  guard?(input: Fields, context: ToolContext): GuardVerdict | Promise<GuardVerdict>;
  facts?(input: Fields, context: ToolContext): Fields | Promise<Fields>;
}

/** A remote server on Streamable HTTP. The settings below name tools as the server does. */
export interface McpServer {
  /** The model and the rules know its tools as `<name>__<tool>`. */
  name: string;
  url: string;
  headers?: Record<string, string>;
  /** Tools that change nothing. All others are writes, whatever the server says of them. */
  reads?: string[];
  /** Offer these tools and no others. */
  only?: string[];
  tools?: Record<string, McpToolOptions>;
}

const overrides = z.strictObject({ description: z.string().optional(), ...toolOptions });

const server = z.strictObject({
  // With no "__" in a server's name, the tools of two servers cannot clash.
  name: z
    .string()
    .max(32)
    .regex(/^[a-z0-9]+([_-][a-z0-9]+)*$/i, "Use letters and digits, with single _ or - between them"),
  url: z.url({ protocol: /^https?$/, error: "Expected an http or https URL" }),
  // Checked here because the error from `Headers` would quote the secret.
  headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/),
      z
        .string()
        .trim()
        .regex(/^[\t -~]*$/, "Expected one line of ASCII"),
    )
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
