// A shop's site on an origin of its own, a phone to visit it with, and a line to the Worker that a test can cut.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, request as forward } from "node:http";
import { afterAll, afterEach, beforeAll, beforeEach, expect } from "vitest";
import { useDesk } from "../support/desk.ts";
import { launchChromium } from "./support.ts";

const PHONE = { viewport: { width: 375, height: 740 }, isMobile: true, hasTouch: true, deviceScaleFactor: 2 };

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
}

async function asset(request) {
  const file = await readFile(`dist/assets${new URL(request.url).pathname}`);
  return new Response(file, { headers: { "content-type": "text/javascript" } });
}

export function useShopSite() {
  const desk = useDesk({ worker: { serviceBindings: { ASSETS: asset, SUBAGENT: "subagent" } } });
  let browser, line, site, problems, streams;
  const shop = {
    desk,
    /** The case that the site keeps in its session and hands out. Without one, nobody is signed in. */
    customer: undefined,
    /** In place of that, who is signed in to a site that keeps nothing. */
    customerId: undefined,
    /** Answers the session route in place of the site, or returns false after a wait. */
    intercept: undefined,
    /** The site's own frontend, in place of the box. */
    script: undefined,
    /** The errors that a test causes on purpose. */
    forgiven: undefined,
    sessions: 0,
    /** What the line does with a request: "pass", "drop" it, "lose" its answer, or "hold" it in silence. */
    fate: (_) => "pass",
    requests: [],

    /** Ends every stream, even one that has had no answer yet, and drops each request until `fate` is set again. */
    cut() {
      shop.fate = () => "drop";
      for (const stream of streams) stream.destroy();
    },

    /** Signs in a customer whom no other test knows, and gives their case. */
    async signIn(name) {
      shop.customer = undefined;
      shop.customerId = `${name}-${crypto.randomUUID()}`;
      return shop.currentCase();
    },

    async currentCase() {
      return desk.caseById((await desk.ok("POST", "/v1/chats", { customerId: shop.customerId })).caseId);
    },

    async visit(attributes = "", options = {}) {
      const context = await browser.newContext({ ...PHONE, ...options });
      context.setDefaultTimeout(30_000);
      // A cut line is logged as a resource that failed to load. Any other error, such as a CSP's, fails the test.
      context.on("console", (entry) => {
        if (entry.type() === "error" && !/^Failed to load resource/.test(entry.text()))
          problems.push(entry.text());
      });
      context.on("weberror", (error) => problems.push(String(error.error().stack)));
      context.on("dialog", (dialog) => problems.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
      context.on("request", (request) => shop.requests.push(request.url()));
      await context.clock.install();
      const page = await context.newPage();
      await page.goto(`${site.url}/?${new URLSearchParams({ attributes })}`);
      return page;
    },
  };

  function carry(request, response) {
    const fate = request.method === "OPTIONS" ? "pass" : shop.fate(request);
    if (fate === "drop") return request.socket.destroy();
    if (fate === "hold") return;
    streams.push(request.socket);
    const { method, headers } = request;
    const onward = forward(desk.url + request.url, { method, headers, agent: false }, (answer) => {
      if (fate === "lose") return request.socket.destroy();
      answer
        .on("error", () => response.destroy())
        .pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    request.pipe(onward.on("error", () => response.destroy()));
    response.on("close", () => onward.destroy());
  }

  async function serve(request, response) {
    const { pathname, searchParams } = new URL(request.url, site.url);
    if (pathname === "/support/session") {
      shop.sessions++;
      if (await shop.intercept?.(request, response)) return;
      const { customerId } = shop;
      if (customerId)
        return response.end(
          JSON.stringify({ url: line.url, ...(await desk.ok("POST", "/v1/chats", { customerId })) }),
        );
      const caseId = shop.customer?.id;
      if (!caseId) return response.writeHead(401).end();
      const { token } = (await desk.api("POST", "/v1/tokens", { role: "customer", caseId })).body;
      return response.end(JSON.stringify({ caseId, token }));
    }
    if (pathname === "/frontend.js")
      return response.writeHead(200, { "content-type": "text/javascript" }).end(shop.script);
    if (shop.script || pathname === "/sign-in") {
      const frontend = shop.script ? '<main></main><script src="/frontend.js"></script>' : "";
      return response
        .writeHead(200, { "content-type": "text/html; charset=utf-8" })
        .end(`<!doctype html><h1>Lamps</h1>${frontend}`);
    }
    // This is the policy that docs/chat.md asks for, and nothing more.
    const policy = `default-src 'none'; script-src ${line.url}; connect-src 'self' ${line.url}; img-src blob:; require-trusted-types-for 'script'`;
    response.writeHead(200, {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": policy,
    });
    response.end(`<!doctype html><html lang="en"><title>Lamps</title>
      <meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
      <script src="${line.url}/widget.js" async></script>
      <main><h1>Lamps</h1><font face="sans-serif">
      <caseboard-chat src="/support/session" ${searchParams.get("attributes") ?? ""}></caseboard-chat></font></main>`);
  }

  beforeAll(async () => {
    [browser, line, site] = await Promise.all([launchChromium(), listen(carry), listen(serve)]);
  });
  beforeEach(async () => {
    [problems, streams] = [[], []];
    await desk.deploy({ allowedOrigins: [site.url] });
    const customer = await desk.openCase({ customerId: "ada" });
    Object.assign(shop, { url: site.url, customer, sessions: 0, fate: () => "pass", requests: [] });
    Object.assign(shop, {
      customerId: undefined,
      intercept: undefined,
      script: undefined,
      forgiven: undefined,
    });
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(problems.filter((problem) => !shop.forgiven?.test(problem))).toEqual([]);
  });
  afterAll(() => Promise.all([browser?.close(), line?.close(), site?.close()]));
  return shop;
}
