// A stand-in for the shop's own site, so that `caseboard dev` has a page with the chat box on it.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { proxy } from "hono/proxy";
import { createClient } from "../../client/index.ts";
import type { DevServer } from "./launch.ts";

const HOST = "127.0.0.1";

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
<meta name="color-scheme" content="light dark">
<title>Your chat box</title>
<link rel="icon" href="data:,">
<style>
  body { margin: 0; font-family: system-ui, sans-serif }
  main { box-sizing: border-box; display: grid; grid-template: auto minmax(0, 1fr) / minmax(0, 1fr); gap: 12px;
    max-width: 40rem; height: 100dvh; margin: auto; padding: 12px }
  form { display: flex; align-items: center; justify-content: space-between }
  h1 { margin: 0; font-size: 1.1rem }
  button { padding: 6px 12px; font: inherit }
  caseboard-chat { height: auto }
</style>
<script src="/widget.js" async></script>
<main>
  <form method="post" action="close"><h1>Your chat box</h1><button>Close the case</button></form>
  <caseboard-chat src="session"></caseboard-chat>
</main>
</html>`;

export interface ShopFront {
  url: string;
  close(): void;
}

/** This page hands out tokens to anyone, so it is a separate server on loopback, and is never part of a deployed Worker. */
export async function serveShopFront({ url, key, project }: DevServer): Promise<ShopFront> {
  const client = createClient({ url, token: key });
  const { customerId = "you" } = project.try;
  const chat = (): Promise<{ caseId: string }> =>
    client.request("POST", "/v1/chats", { body: { customerId } });
  // Other pages in the browser can reach this port, so the path is one that they cannot guess.
  const folder = `/${randomUUID().slice(-12)}/`;

  const app = new Hono();
  app.onError((error, c) => c.text(error.message, 503));
  app.get(folder, (c) => c.html(PAGE));
  app.post(`${folder}session`, async (c) => c.json(await chat()));
  app.post(`${folder}close`, async (c) => {
    await client.case((await chat()).caseId).close();
    return c.redirect(folder, 303);
  });
  // The Worker is served from this origin too, so the project need not list it in `allowedOrigins`.
  app.on(["GET", "POST"], ["/widget.js", "/widget/*", "/v1/*"], (c) => {
    const { pathname, search } = new URL(c.req.url);
    return proxy(url + pathname + search, { raw: c.req.raw });
  });

  const server = serve({ fetch: app.fetch, hostname: HOST, port: 0, overrideGlobalObjects: false }) as Server;
  await once(server, "listening");
  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}${folder}`,
    close: () => server.close().closeAllConnections(),
  };
}
