import { beforeEach, describe, expect, it, vi } from "vitest";
import { defineAgent } from "../../src/define/agent.ts";
import { defineTool, deny, isToolError } from "../../src/define/tool.ts";
import { FRESH_MS, LISTING_MS, PATIENCE_MS, RETRY_MS } from "../../src/tools/mcp/catalogue.ts";
import { MAX_PAGES } from "../../src/tools/mcp/session.ts";
import { loadToolbox } from "../../src/tools/toolbox.ts";
import { bucket, listed, manualClock, mcpServer, said } from "./support.ts";

const never = () => new Promise(() => {});
const status = (code) => () => new Response("token sk-secret was refused", { status: code });
const namesIn = ({ tools }) => tools.map(({ name }) => name);

/** A new agent starts with an empty memory, as a new isolate does. */
function isolate(servers, { blobs = bucket(), tools = [] } = {}) {
  const agent = defineAgent({ instructions: "Help.", tools, mcp: () => servers });
  const env = { BLOBS: blobs };
  const clock = manualClock();
  const load = () => loadToolbox(agent, env, clock);
  async function call(name, input = {}, signal = new AbortController().signal) {
    const tool = (await load()).tools.find((each) => each.name === name);
    return tool.run(await tool.parse(input), { env, caseId: "c1", idempotencyKey: "c1.7", signal });
  }
  return { load, call, clock, blobs };
}

beforeEach(() => {
  vi.spyOn(console, "warn").mockImplementation(() => {});
});

describe.each([
  ["a stateless server", false],
  ["a server with sessions", true],
])("%s", (_, sessions) => {
  async function connected(tools = [listed("refund")], settings = {}) {
    const shop = await mcpServer(tools, { sessions, pageSize: 2 });
    const server = { name: "shop", url: shop.url, ...settings };
    const worker = isolate([server]);
    await worker.load();
    return { shop, server, ...worker };
  }

  it("is listed page by page and called, with credentials on every request and no session left open", async () => {
    const headers = { authorization: "Bearer sk-secret\n" };
    const { shop, load, call } = await connected(
      [..."edcba"].map((name) => listed(name)),
      { headers },
    );
    expect(namesIn(await load())).toEqual(["shop__a", "shop__b", "shop__c", "shop__d", "shop__e"]);
    expect(await call("shop__c", { order: 7 })).toBe("done");
    expect(shop.calls).toMatchObject([
      { name: "c", arguments: { order: 7 }, _meta: { "caseboard/idempotencyKey": "c1.7" } },
    ]);
    expect(new Set(shop.requests.map((request) => request.headers.get("authorization")))).toEqual(
      new Set(["Bearer sk-secret"]),
    );
    expect(shop.open.size).toBe(0);
  });

  it("gets a rotated token at the next call, and the toolbox stays the same", async () => {
    const { shop, server, load, call } = await connected();
    const before = await load();
    server.headers = { authorization: "Bearer new" };
    await call("shop__refund");
    expect(shop.requests.at(-1).headers.get("authorization")).toBe("Bearer new");
    expect(await load()).toBe(before);
  });

  it("is sent no header that its function leaves undefined", async () => {
    const { shop } = await connected(undefined, {
      headers: ({ customerId }) => ({ "x-customer": customerId }),
    });
    expect(shop.requests.map(({ method }) => method)).toContain("tools/list");
    expect(shop.requests.filter(({ headers }) => headers.has("x-customer"))).toEqual([]);
  });

  it("reports isError as a ToolError", async () => {
    const { shop, call } = await connected();
    shop.answer = () => ({ ...said("No such order."), isError: true });
    await expect(call("shop__refund")).rejects.toMatchObject({
      name: "ToolError",
      message: "No such order.",
    });
  });

  it("returns structured content once, even if it breaks the tool's own output schema", async () => {
    const outputSchema = { type: "object", required: ["missing"] };
    const { shop, call } = await connected([listed("check", { outputSchema })]);
    shop.answer = () => ({ ...said('{ "verified": true }'), structuredContent: { verified: true } });
    expect(await call("shop__check")).toEqual({ verified: true });
    shop.answer = () => ({ ...said("The postcode was corrected."), structuredContent: { verified: true } });
    expect(await call("shop__check")).toEqual({ verified: true, _text: "The postcode was corrected." });
  });

  it("takes a document out of its wrapper, gives a list once, and keeps the digits of a long id", async () => {
    const { shop, call } = await connected();
    const answered = (texts, structuredContent) => {
      shop.answer = () => ({ content: texts.map((text) => ({ type: "text", text })), structuredContent });
      return call("shop__refund");
    };
    expect(await answered(['{"id":1}'], { result: '{"id":1}' })).toBe('{"id":1}');
    expect(await answered(["verified"], { result: "verified" })).toEqual({ result: "verified" });
    const list = { result: [{ id: 1 }, { id: 2 }] };
    expect(await answered(['{"id": 1}', '{"id": 2}'], list)).toEqual(list);
    const long = '{"id":12345678901234567891}';
    expect(await answered([long], JSON.parse(long))).toBe(long);
  });

  it("keeps the text of resources and says what it cannot show", async () => {
    const { shop, call } = await connected();
    const resource = { type: "resource", resource: { uri: "shop://terms", text: "Thirty days." } };
    shop.answer = () => ({ content: [resource, { type: "audio", mimeType: "audio/wav", data: "AAAA" }] });
    expect(await call("shop__refund")).toBe("Thirty days.\n[audio/wav not shown]");
  });

  it.each([
    ["the server is down", status(503)],
    ["the call is turned away", (method) => (method === "tools/call" ? status(401)() : undefined)],
  ])("says that nothing happened when %s", async (_, intercept) => {
    const { shop, call } = await connected();
    shop.intercept = intercept;
    const error = await call("shop__refund").catch((thrown) => thrown);
    expect(isToolError(error)).toBe(true);
    expect(error.message).not.toContain("sk-secret");
    expect(shop.calls).toEqual([]);
  });

  it.each([
    ["hangs up", (shop) => shop.hangUp()],
    ["throws", () => JSON.parse("{")],
    ["outlasts the signal", (_, limit) => limit.abort()],
  ])(
    "leaves the outcome unknown, and sends no second call, when the server takes it and %s",
    async (_, act) => {
      const { shop, call } = await connected();
      const limit = new AbortController();
      shop.answer = () => act(shop, limit) ?? never();
      const error = await call("shop__refund", {}, limit.signal).catch((thrown) => thrown);
      expect(error).toMatchObject({ name: "Error", message: expect.stringContaining("after it was sent") });
      expect(shop.calls).toHaveLength(1);
    },
  );

  it("says that nothing happened when time runs out while connecting", async () => {
    const { shop, call } = await connected();
    const limit = new AbortController();
    shop.intercept = () => limit.abort() ?? never();
    await expect(call("shop__refund", {}, limit.signal)).rejects.toSatisfy(isToolError);
  });

  it("offers a tool whose schema has no type, under argument names that the API takes", async () => {
    const inputSchema = { properties: { $top: { type: "integer" } }, required: ["$top"] };
    const { shop, call } = await connected([listed("orders", { inputSchema })]);
    await call("shop__orders", { _top: 3 });
    expect(shop.calls[0].arguments).toEqual({ $top: 3 });
  });
});

describe("the catalogue", () => {
  it("is fetched and stored once, and stays the same object until the tools change", async () => {
    const shop = await mcpServer([listed("a"), listed("b")]);
    const { load, clock, blobs } = isolate([{ name: "shop", url: shop.url }]);
    const [first, twin] = await Promise.all([load(), load()]);
    expect(twin).toBe(first);
    const requests = shop.requests.length;
    expect(await load()).toBe(first);
    expect(shop.requests).toHaveLength(requests);

    shop.tools.reverse();
    clock.advance(FRESH_MS);
    expect(await load()).toBe(first);
    expect(blobs.puts).toBe(1);

    shop.tools.push(listed("c"));
    clock.advance(FRESH_MS);
    expect(namesIn(await load())).toContain("shop__c");
    expect(blobs.puts).toBe(2);
  });

  it("gives a cold isolate the same tools while the server is down, and holds no secret", async () => {
    const shop = await mcpServer([listed("refund")]);
    const servers = [{ name: "shop", url: `${shop.url}?key=sk-secret`, headers: { "x-key": "sk-secret" } }];
    const warm = isolate(servers);
    const before = await warm.load();
    shop.intercept = status(503);
    const after = await isolate(servers, warm).load();
    expect(JSON.stringify(after)).toBe(JSON.stringify(before));
    expect(JSON.stringify([[...warm.blobs.objects], console.warn.mock.calls])).not.toContain("sk-secret");
  });

  it("is stored later if R2 refuses the write, and survives a corrupt copy", async () => {
    const shop = await mcpServer([listed("refund")]);
    const servers = [{ name: "shop", url: shop.url }];
    const { load, clock, blobs } = isolate(servers);
    blobs.refusing = true;
    expect(namesIn(await load())).toEqual(["shop__refund"]);
    blobs.refusing = false;
    clock.advance(RETRY_MS);
    await load();
    expect(blobs.puts).toBe(1);
    for (const key of blobs.objects.keys()) blobs.objects.set(key, "{");
    expect(namesIn(await isolate(servers, { blobs }).load())).toEqual(["shop__refund"]);
  });

  it("gives up on a silent server, leaves it alone for a while, and takes it back when it recovers", async () => {
    const shop = await mcpServer([listed("refund")]);
    const { load, clock } = isolate([{ name: "shop", url: shop.url }]);
    shop.intercept = () => clock.advance(LISTING_MS) ?? never();
    const down = await load();
    expect(down.tools).toEqual([]);
    expect(await load()).toBe(down);
    expect(shop.requests).toHaveLength(1);

    shop.intercept = () => undefined;
    clock.advance(RETRY_MS);
    expect(await load()).toMatchObject({ tools: [{ name: "shop__refund" }] });
  });

  it("holds up one step, briefly, when a known server goes silent", async () => {
    const shop = await mcpServer([listed("refund")]);
    const { load, clock } = isolate([{ name: "shop", url: shop.url }]);
    const known = await load();
    const asked = Promise.withResolvers();
    shop.intercept = () => asked.resolve() ?? never();
    clock.advance(FRESH_MS);
    const refreshing = load();
    await asked.promise;
    expect(await load()).toBe(known);
    clock.advance(PATIENCE_MS);
    expect(await refreshing).toBe(known);
  });

  it("follows an empty cursor, whether it leads to more tools or back to the start", async () => {
    const shop = await mcpServer([listed("a"), listed("b"), listed("c")], { pageSize: 2 });
    const names = async () => namesIn(await isolate([{ name: "shop", url: shop.url }]).load());
    shop.nextCursor = (end) => (end < 3 ? String(end) : "");
    expect(await names()).toHaveLength(3);
    shop.startOf = (cursor) => (cursor === "" ? 2 : 0);
    shop.nextCursor = (end) => (end < 3 ? "" : undefined);
    expect(await names()).toHaveLength(3);
  });

  it("stops reading a list that never ends", async () => {
    const shop = await mcpServer([listed("refund")]);
    shop.nextCursor = String;
    expect((await isolate([{ name: "shop", url: shop.url }]).load()).tools).toEqual([]);
    expect(shop.requests.filter(({ method }) => method === "tools/list")).toHaveLength(MAX_PAGES);
    expect(console.warn).toHaveBeenLastCalledWith(expect.stringContaining("CatalogueTooLarge"));
  });
});

describe("names and settings", () => {
  it("gives every tool a distinct, valid name that does not depend on which server is up", async () => {
    const long = "x".repeat(80);
    const awkward = ["recall", "refund", "a.b", "a/b", "a_b", "возврат", "заказ", `${long}1`, `${long}2`];
    const [shop, depot] = await Promise.all([1, 2].map(() => mcpServer(awkward.map((name) => listed(name)))));
    const own = defineTool({
      name: "shop__refund",
      description: "Ours.",
      input: { type: "object" },
      effect: "write",
      run: () => "ours",
    });
    const servers = [
      { name: "depot", url: depot.url },
      { name: "shop", url: shop.url },
    ];
    const both = isolate(servers, { tools: [own] });
    const names = namesIn(await both.load());
    expect(new Set(names).size).toBe(2 * awkward.length + 1);
    for (const name of names) expect(name).toMatch(/^[\w-]{1,64}$/);
    for (const name of names) await both.call(name);
    expect(shop.calls.map(({ name }) => name).sort()).toEqual(awkward.toSorted());

    depot.intercept = status(503);
    const alone = await isolate(servers, { tools: [own] }).load();
    expect(namesIn(alone)).toEqual(names.filter((name) => name.startsWith("shop__")));
  });

  it("treats tools as writes whatever the server claims, and applies each tool's options", async () => {
    const claim = { annotations: { readOnlyHint: true } };
    const shop = await mcpServer([listed("order"), listed("refund", claim), listed("wipe")]);
    const refund = { idempotent: true, deferred: true, timeoutMs: 5_000, guard: () => deny("Too much.") };
    const settings = { reads: ["order"], only: ["order", "refund"], tools: { refund } };
    const { tools } = await isolate([{ name: "shop", url: shop.url, ...settings }]).load();
    expect(tools).toMatchObject([
      { name: "shop__order", effect: "read", deferred: false },
      { name: "shop__refund", effect: "write", ...refund },
    ]);
  });

  it("asks a person about writes when a guard names a tool that the server does not have", async () => {
    const shop = await mcpServer([listed("order"), listed("refund_v2")]);
    const settings = { reads: ["order"], tools: { refund: { guard: () => deny("Too much.") } } };
    const [order, renamed] = (await isolate([{ name: "shop", url: shop.url, ...settings }]).load()).tools;
    expect(order.guard).toBeUndefined();
    expect(renamed.guard({})).toMatchObject({ decision: "ask" });
  });

  it.each([
    [{ url: undefined }, /0\.url/],
    [{ name: "a__b" }, /0\.name/],
    [
      { headers: { authorization: "sk-secret\nx: y" } },
      /0\.headers\.authorization: Expected one line of ASCII$/,
    ],
    [{ tools: { refund: { gaurd: () => {} } } }, /gaurd/],
  ])("names the bad setting in %o", async (bad, message) => {
    const shop = await mcpServer([]);
    await expect(isolate([{ name: "shop", url: shop.url, ...bad }]).load()).rejects.toThrow(message);
  });
});
