import type { Env } from "../core/env.ts";
import type { Clock } from "../core/ports.ts";
import { within } from "../core/within.ts";
import type { Agent } from "../define/agent.ts";
import { checkedServers, type McpServer } from "../define/mcp.ts";
import type { Tool, ToolEnv } from "../define/tool.ts";
import { decideDeferral, kindsOf } from "./deferral.ts";
import type { Catalogue } from "./mcp/catalogue.ts";
import type { ListedTool } from "./mcp/session.ts";

export interface Toolbox {
  /** The agent's tools and its MCP servers', without the built-in ones. By name, with `deferred` decided. */
  tools: Tool[];
  /** What the deferred tools are about, as a list for the prompt. Empty if none is deferred. */
  kinds: string;
}

type Listing = ListedTool[] | undefined;

interface Memory {
  catalogues: Map<string, Catalogue>;
  last?: { settings: string; listings: Listing[]; toolbox: Toolbox };
}

/** The built-in preview stands in for one that takes longer. */
const PREVIEW_MS = 5_000;

const memories = new WeakMap<Agent, Memory>();

/** The same object for as long as nothing changes. Bad MCP settings throw; a server that is down does not. */
export async function loadToolbox(agent: Agent, env: Env, clock: Clock): Promise<Toolbox> {
  const memory: Memory = memories.get(agent) ?? { catalogues: new Map() };
  memories.set(agent, memory);
  const servers = serversOf(agent, env);
  const catalogues = await Promise.all(
    servers.map(async (server) => {
      // MCP is loaded on demand, so that an agent with no server does not pay for it at each start.
      const { Catalogue } = await import("./mcp/catalogue.ts");
      const address = `${server.name} ${server.url}`;
      const catalogue = memory.catalogues.get(address) ?? new Catalogue();
      memory.catalogues.set(address, catalogue);
      await catalogue.refreshIfDue(server, env.BLOBS, clock);
      return catalogue;
    }),
  );
  const listings = catalogues.map(({ tools }) => tools);
  const settings = JSON.stringify(servers.map(({ headers: _, ...rest }) => rest));
  const remembered = (): Toolbox | undefined => {
    const { last } = memory;
    const same = last?.settings === settings && last.listings.every((each, at) => each === listings[at]);
    return same ? last.toolbox : undefined;
  };
  const built = remembered() ?? (await build(agent, servers, listings, clock));
  // Another step may have built the same one meanwhile.
  memory.last = { settings, listings, toolbox: remembered() ?? built };
  return memory.last.toolbox;
}

function serversOf(agent: Agent, env: Env): McpServer[] {
  return agent.mcp ? checkedServers(agent.mcp(env as ToolEnv)) : [];
}

/** A schema's refinements and a preview are the project's own code, and may never return. */
function withTimeLimits(tool: Tool, clock: Clock): Tool {
  const limited = <Result>(ms: number, work: () => Result): Promise<Awaited<Result>> =>
    within(clock, ms, new AbortController().signal, work);
  return {
    ...tool,
    parse: (input) => limited(tool.timeoutMs, () => tool.parse(input)),
    preview:
      tool.preview &&
      ((result) => limited(Math.min(tool.timeoutMs, PREVIEW_MS), () => tool.preview?.(result))),
  };
}

async function build(
  agent: Agent,
  servers: McpServer[],
  listings: Listing[],
  clock: Clock,
): Promise<Toolbox> {
  const ownNames = new Set(agent.tools.map(({ name }) => name));
  const remote = await Promise.all(
    servers.map(async (server, at) => {
      const { toolsOf } = await import("./mcp/tools.ts");
      const current = (env: Env): McpServer =>
        serversOf(agent, env).find(({ name }) => name === server.name) ?? server;
      return { server: server.name, tools: await toolsOf(server, listings[at] ?? [], ownNames, current) };
    }),
  );
  const groups = decideDeferral([{ tools: agent.tools }, ...remote]);
  return {
    tools: groups
      .flatMap(({ tools }) => tools.map((tool) => withTimeLimits(tool, clock)))
      .sort((a, b) => (a.name < b.name ? -1 : 1)),
    kinds: kindsOf(groups),
  };
}
