// Talking to one MCP server. Each listing or call opens and closes its own session, because workerd lets
// no request or Durable Object use a connection that another one opened.
import {
  type CallToolResult,
  Client,
  isJSONRPCRequest,
  type Tool as McpTool,
  ProtocolError,
  ProtocolErrorCode,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import type { Fields } from "../../core/json.ts";
import { MINUTE_MS } from "../../core/limits.ts";
import { report, traceOf } from "../../core/report.ts";
import { messageOf } from "../../core/text.ts";
import { headersFor, type McpCaller, type McpServer } from "../../define/mcp.ts";
import { type ToolContext, ToolError } from "../../define/tool.ts";

export const MAX_PAGES = 100;
const MAX_TOOLS = 2_000;
/** Every definition travels with every model request, deferred or not. */
const MAX_CATALOGUE_CHARS = 3_000_000;
const GOODBYE_MS = 1_000;
/** The caller's signal is the time limit. This only lifts the client's own default of a minute. */
const NEVER_MS = 60 * MINUTE_MS;
/** With these a server turns a request away before acting on it. */
const TURNED_AWAY = [401, 403, 429];

/** Looser than the protocol, under which one tool's careless schema would fail the whole list. */
export const listedTool = z.object({
  name: z.string().min(1),
  description: z.string().catch(""),
  inputSchema: z.record(z.string(), z.unknown()).catch({}),
});
export type ListedTool = z.output<typeof listedTool>;

const page = z.object({ tools: z.array(listedTool), nextCursor: z.string().nullish() });

/** The log gives an error's name and never its message. */
class CatalogueTooLarge extends Error {
  override name = "CatalogueTooLarge";
}

/** The server's tools, in order of name. */
export async function listTools(server: McpServer, signal: AbortSignal): Promise<ListedTool[]> {
  const list = (client: Client): Promise<ListedTool[]> => allPages(client, signal);
  try {
    return await withSession(server, { signal }, list);
  } catch (error) {
    // Under the 2026 protocol the client rejects a careless schema before we can see it.
    if (!(error instanceof SdkError) || error.code !== SdkErrorCode.InvalidResult) throw error;
    return withSession(server, { signal }, list, "legacy");
  }
}

async function allPages(client: Client, signal: AbortSignal): Promise<ListedTool[]> {
  const tools = new Map<string, ListedTool>();
  let cursor: string | undefined;
  let chars = 0;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const request = { method: "tools/list", params: cursor === undefined ? {} : { cursor } };
    const listed = await client.request(request, page, { signal, timeout: NEVER_MS });
    const known = tools.size;
    for (const tool of listed.tools) tools.set(tool.name, tool);
    chars += JSON.stringify(listed.tools).length;
    if (tools.size > MAX_TOOLS || chars > MAX_CATALOGUE_CHARS) break;
    // An empty cursor is still a cursor. Some servers end their list with one, and then start it over.
    const isLast = listed.nextCursor == null || (cursor === "" && tools.size === known);
    if (isLast) return [...tools.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    cursor = listed.nextCursor ?? undefined;
  }
  throw new CatalogueTooLarge(
    `its list passes ${MAX_PAGES} pages, ${MAX_TOOLS} tools or ${MAX_CATALOGUE_CHARS} characters`,
  );
}

/** Throws a ToolError only if the server cannot have acted. After any other error it may have. */
export async function callTool(
  server: McpServer,
  tool: ListedTool,
  input: Fields,
  { caseId, customerId, metadata, signal, idempotencyKey }: ToolContext,
): Promise<CallToolResult> {
  let sent = false;
  try {
    return await withSession(server, { caseId, customerId, metadata, signal }, (client) => {
      sent = true;
      return client.callTool(
        { name: tool.name, arguments: input, _meta: { "caseboard/idempotencyKey": idempotencyKey } },
        { signal, timeout: NEVER_MS, toolDefinition: tool as McpTool },
      );
    });
  } catch (error) {
    const reason = signal.aborted ? "it did not answer in time" : reasonFor(error);
    if (!sent || TURNED_AWAY.includes(statusOf(error) ?? 0)) {
      throw new ToolError(`Nothing was done: the ${server.name} server is unavailable (${reason}).`);
    }
    throw new Error(`The call to the ${server.name} server failed after it was sent (${reason}).`);
  }
}

export function statusOf(error: unknown): number | undefined {
  return error instanceof SdkHttpError ? error.status : undefined;
}

/** Transport errors quote URLs and response bodies, which can hold the server's credentials. */
function reasonFor(error: unknown): string {
  if (error instanceof ProtocolError) return messageOf(error);
  return statusOf(error) ? `HTTP ${statusOf(error)}` : "no valid answer";
}

/** The stock client waits out its time limit when a stream ends for good without its response. */
class Transport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    const onRequestStreamEnd = (): void => {
      options?.onRequestStreamEnd?.();
      // The client ignores this if the request has been answered.
      const error = { code: ProtocolErrorCode.InternalError, message: "the connection closed" };
      if (isJSONRPCRequest(message)) this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    };
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

async function withSession<T>(
  server: McpServer,
  caller: McpCaller,
  work: (client: Client) => Promise<T>,
  mode: "auto" | "legacy" = "auto",
): Promise<T> {
  const { signal } = caller;
  const headers = await headersFor(server, caller).catch((error: unknown) => {
    report("warn", "mcp.no_headers", { server: server.name, caseId: caller.caseId, ...traceOf(error) });
    throw error;
  });
  const client = new Client({ name: "caseboard", version: "1" }, { versionNegotiation: { mode } });
  const transport = new Transport(new URL(server.url), {
    requestInit: { headers },
    fetch: fetchUntil(signal),
  });
  try {
    await client.connect(transport, { signal, timeout: NEVER_MS });
    signal.throwIfAborted();
    return await work(client);
  } finally {
    // A failed goodbye must not hide what the call did.
    await transport.terminateSession().catch(() => {});
    await client.close().catch(() => {});
  }
}

function fetchUntil(signal: AbortSignal): (url: string | URL, init?: RequestInit) => Promise<Response> {
  return async (url, init = {}) => {
    // The client opens a stream for notifications, which a session this short has no use for.
    if (init.method === "GET" && !new Headers(init.headers).has("last-event-id")) {
      return new Response(null, { status: 405 });
    }
    const limit = init.method === "DELETE" ? AbortSignal.timeout(GOODBYE_MS) : signal;
    return fetch(url, { ...init, signal: AbortSignal.any(init.signal ? [limit, init.signal] : [limit]) });
  };
}
