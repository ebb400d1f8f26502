import { assemble, type Caseboard } from "./assemble.ts";
import type { Agent } from "./define/agent.ts";
import { deskClock } from "./services/test-clock.ts";

export type { Caseboard } from "./assemble.ts";
export * from "./channels/index.ts";
export type { Env } from "./core/env.ts";
export type { Guard, Until } from "./core/rule.ts";
export { type Agent, type AgentDefinition, defineAgent } from "./define/agent.ts";
export type * from "./define/channel.ts";
export type { CaseFacts } from "./define/hooks.ts";
export type { ArticleHit, ArticleSearch, SearchContext } from "./define/knowledge.ts";
export type { McpCaller, McpServer, McpToolOptions } from "./define/mcp.ts";
export type { ModelClient, ModelDescription } from "./define/model.ts";
export { type AccessOptions, type Authenticate, cloudflareAccess, type Person } from "./define/staff.ts";
export {
  allow,
  ask,
  defineTool,
  deny,
  type GuardVerdict,
  type Tool,
  type ToolContext,
  type ToolEnv,
  ToolError,
} from "./define/tool.ts";
export type { Verify, VerifyContext } from "./define/verify.ts";
export type { CaseEvent, Logged, Status } from "./log/events.ts";

/** The Worker and the Durable Object that run an agent. */
export function createCaseboard(agent: Agent): Caseboard {
  return assemble({ agent: () => agent, clock: deskClock });
}
