import { serve } from "@hono/node-server";
import {
  createMcpHandler,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";

export const listed = (name, more = {}) => ({
  name,
  description: `The ${name} tool.`,
  inputSchema: { type: "object", properties: {} },
  ...more,
});

export const said = (text) => ({ content: [{ type: "text", text }] });

/** A server on the official SDK. With `sessions` it speaks the 2025 protocol, which has them. */
export async function mcpServer(tools, { pageSize = 100, sessions = false } = {}) {
  const open = new Map();
  const shop = {
    tools,
    url: "",
    open,
    requests: [],
    calls: [],
    answer: (_params) => said("done"),
    /** Answers in the server's place when it returns a response. */
    intercept: (_method, _connection) => undefined,
    startOf: (cursor) => Number(cursor ?? 0),
    nextCursor: (end) => (end < shop.tools.length ? String(end) : undefined),
  };

  function protocol() {
    const server = new Server({ name: "shop", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", ({ params }) => {
      const start = shop.startOf(params?.cursor);
      return {
        tools: shop.tools.slice(start, start + pageSize),
        nextCursor: shop.nextCursor(start + pageSize),
      };
    });
    server.setRequestHandler("tools/call", ({ params }) => {
      shop.calls.push(params);
      return shop.answer(params);
    });
    return server;
  }

  async function inSession(request) {
    const known = open.get(request.headers.get("mcp-session-id"));
    if (known) return known.handleRequest(request);
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => void open.set(id, transport),
      onsessionclosed: (id) => void open.delete(id),
    });
    await protocol().connect(transport);
    return transport.handleRequest(request);
  }

  const handle = sessions ? inSession : createMcpHandler(protocol).fetch;
  const listening = Promise.withResolvers();
  async function fetch(request, { incoming }) {
    const method = request.method === "POST" ? (await request.clone().json()).method : request.method;
    shop.requests.push({ method, headers: request.headers });
    return (await shop.intercept(method, incoming.socket)) ?? handle(request);
  }
  const http = serve(
    { fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false },
    listening.resolve,
  );
  shop.url = `http://127.0.0.1:${(await listening.promise).port}/mcp`;
  shop.hangUp = () => http.closeAllConnections();
  onTestFinished(() => {
    http.close();
    shop.hangUp();
  });
  return shop;
}

export function manualClock() {
  let now = 1_000_000;
  const timers = new Set();
  return {
    timers,
    now: () => now,
    after(ms, fire) {
      const timer = { at: now + ms, fire };
      timers.add(timer);
      return () => timers.delete(timer);
    },
    advance(ms) {
      now += ms;
      for (const timer of [...timers].sort((a, b) => a.at - b.at)) {
        if (timer.at <= now && timers.delete(timer)) timer.fire();
      }
    },
  };
}

export function bucket() {
  const blobs = {
    objects: new Map(),
    puts: 0,
    refusing: false,
    get: async (key) => (blobs.objects.has(key) ? new Response(blobs.objects.get(key)) : null),
    async put(key, value) {
      if (blobs.refusing) throw new Error("429: reduce your request rate");
      blobs.puts++;
      blobs.objects.set(key, value);
    },
  };
  return blobs;
}
