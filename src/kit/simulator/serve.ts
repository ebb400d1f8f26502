import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { createAdaptorServer, type HttpBindings } from "@hono/node-server";
import type { Simulator } from "./types.ts";

export interface ServedSimulator {
  url: string;
  close(): Promise<void>;
}

/** Serves on loopback, at a free port unless one is given. */
export async function serveSimulator(
  simulator: Simulator,
  { port = 0 }: { port?: number } = {},
): Promise<ServedSimulator> {
  const server = createAdaptorServer({
    overrideGlobalObjects: false,
    fetch: (request, bindings) =>
      simulator.fetch(request).catch(() => {
        (bindings as HttpBindings).outgoing.destroy();
        return new Response(null);
      }),
  }) as Server;
  // Closing an idle connection races with a client reusing it, which would look like a fault nobody injected.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
