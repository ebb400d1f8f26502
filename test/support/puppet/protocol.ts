import type { ChatwootOptions, EmailOptions, ZendeskOptions } from "../../../src/channels/index.ts";
import type { AgentDefinition } from "../../../src/define/agent.ts";
import type { McpServer } from "../../../src/define/mcp.ts";
import type { ToolContext } from "../../../src/define/tool.ts";

export const CONTROL_PATH = "/__puppet";

export interface Deployment extends Omit<AgentDefinition, "mcp" | "channels"> {
  mcp?: McpServer[];
  channels?: ({ chatwoot: ChatwootOptions } | { zendesk: ZendeskOptions } | { email: EmailOptions })[];
}

/** A line's function cannot be async, so it cannot stay in Node. This stands for one that says its name and its facts. */
export const ECHO_LINE = "puppet:echo";

/** Stands for a function of a deployment, which stays in Node. */
export interface Hook {
  puppetHookId: number;
}

export interface Outage {
  store: "d1" | "r2" | "sql";
  /** The operation waits until the outage ends, and then succeeds. */
  stalls?: boolean;
  /** The operation takes this long, and then succeeds. */
  takesMs?: number;
  matching?: { source: string; flags: string };
  times?: number;
  /** This many operations that match go through first. */
  after?: number;
}

export interface Thrown {
  name: string;
  message: string;
}

export type CallContext = Pick<ToolContext, "caseId" | "customerId" | "metadata" | "idempotencyKey">;

/** From the Worker to Node. */
export type HookRequest = { callId: string } & (
  | { type: "call"; hookId: number; input: unknown; context?: CallContext }
  | { type: "returned"; value?: unknown; error?: Thrown }
  | { type: "abort"; reason: Thrown }
);

/** With `asks`, the hook calls one of the runtime's functions. The Worker sends `returned` and gets the next answer. */
export type HookAnswer = {
  value?: unknown;
  error?: Thrown;
  asks?: { name: "identify" | "read"; args: unknown[] };
};

export function flatten(error: unknown): Thrown {
  return error instanceof Error
    ? { name: error.name, message: error.message }
    : { name: "Error", message: String(error) };
}

export function revive({ name, message }: Thrown): Error {
  return Object.assign(new Error(message), { name });
}
