import { describe, expect, it } from "vitest";
import { defineAgent } from "../../src/define/agent.ts";
import { defineTool } from "../../src/define/tool.ts";
import { findTools } from "../../src/tools/search.ts";
import { loadToolbox } from "../../src/tools/toolbox.ts";
import { bucket, listed, manualClock, mcpServer } from "./support.ts";

const tool = (name, description, more = {}) =>
  defineTool({ name, description, input: { type: "object" }, effect: "read", run() {}, ...more });
const load = (definition) =>
  loadToolbox(defineAgent({ instructions: "Help.", ...definition }), { BLOBS: bucket() }, manualClock());
const loadedIn = ({ tools }) => tools.filter(({ deferred }) => !deferred).map(({ name }) => name);

const WORDY = "Works on one record of the warehouse system. ".repeat(20);
const MANY = ["invoice", "parcel", "voucher"].flatMap((topic) =>
  Array.from({ length: 30 }, (_, at) => `wms_get_${topic}_${at}`),
);

describe("deferral", () => {
  it("loads a small agent whole, in order of name", async () => {
    const toolbox = await load({ tools: [tool("refund", "Refund."), tool("order", "Order.")] });
    expect(toolbox.kinds).toBe("");
    expect(loadedIn(toolbox)).toEqual(["order", "refund"]);
  });

  it("defers a large one and says what kinds of tool there are", async () => {
    const toolbox = await load({ tools: MANY.map((name) => tool(name, WORDY)) });
    expect(loadedIn(toolbox)).toEqual([]);
    expect(toolbox.kinds).toBe("invoice, parcel, voucher");
  });

  it("names the deferred tools while they are few enough, so that each can be asked for", async () => {
    const names = MANY.slice(0, 35).sort();
    const toolbox = await load({ tools: names.map((name) => tool(name, WORDY.repeat(2))) });
    expect(toolbox.kinds.split(", ")).toEqual(names);
    expect(names.map((name) => findTools(toolbox, name)[0].name)).toEqual(names);
  });

  it("lets a tool's own setting win, either way", async () => {
    const pinned = tool("order", WORDY, { deferred: false });
    expect(loadedIn(await load({ tools: [pinned, ...MANY.map((name) => tool(name, WORDY))] }))).toEqual([
      "order",
    ]);
    const small = await load({
      tools: [tool("order", "Order."), tool("export_data", "", { deferred: true })],
    });
    expect(loadedIn(small)).toEqual(["order"]);
    expect(small.kinds).toBe("export_data");
  });

  it("keeps the agent's few tools, and a small server's, loaded beside a large catalogue", async () => {
    const large = await mcpServer(MANY.map((name) => listed(name, { description: WORDY })));
    const small = await mcpServer([listed("track")]);
    const mcp = () => [
      { name: "depot", url: large.url },
      { name: "post", url: small.url },
    ];
    const toolbox = await load({ tools: [tool("order", "Order.")], mcp });
    expect(loadedIn(toolbox)).toEqual(["order", "post__track"]);
    expect(toolbox.kinds).toBe("depot (invoice, parcel, voucher)");
    expect(findTools(toolbox, "wms_get_parcel_17")[0].name).toBe("depot__wms_get_parcel_17");
  });
});

describe("search", async () => {
  const carrier = { type: "object", properties: { carrier: { enum: ["dhl", "fedex"] } } };
  const deferred = [
    ["getShippingLabel", "Returns a PDF."],
    ["delete_address", "Takes an address off the account."],
    ["create_address", "Puts an address on the account."],
    ["giftcard_balance", "How much is left."],
    ["book_pickup", "Arranges a collection.", carrier],
    ["subscription_pause", "Skips the next delivery."],
    ["vozvrat", "Оформить возврат платежа."],
    ["wuliu", "查询包裹的物流状态。"],
    ["remboursement", "Crée un avoir détaillé."],
    ...MANY.map((name) => [name, WORDY]),
  ].map(([name, description, input = { type: "object" }]) =>
    tool(name, description, { deferred: true, input }),
  );
  const toolbox = await load({ tools: [...deferred, tool("get_order", "An order.")] });
  const find = (search) => findTools(toolbox, search).map(({ name }) => name);

  it.each([
    ["shipping labels", "getShippingLabel"],
    ["remove her old address", "delete_address"],
    ["add an address", "create_address"],
    ["gift card", "giftcard_balance"],
    ["FedEx", "book_pickup"],
    ["skipping deliveries", "subscription_pause"],
    ["subscr", "subscription_pause"],
    ["платёж", "vozvrat"],
    ["包裹在哪里", "wuliu"],
    ["detaille", "remboursement"],
  ])("finds %s", (search, name) => {
    expect(find(search)[0]).toBe(name);
  });

  it("puts tools that are named first, and returns five at most", () => {
    const found = find("wms_get_voucher_9, BOOK_PICKUP and any parcel tool");
    expect(found.slice(0, 2)).toEqual(["wms_get_voucher_9", "book_pickup"]);
    expect(found).toHaveLength(5);
  });

  it("never returns a tool that is loaded already", () => {
    expect(find("get_order")).not.toContain("get_order");
  });

  it.each(["", "the", "*(\\", "🙂\ud83d", "__proto__", "z".repeat(100_000)])(
    "finds nothing for odd search %#",
    (odd) => {
      expect(find(odd)).toEqual([]);
    },
  );
});
