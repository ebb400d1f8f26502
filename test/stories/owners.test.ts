import { describe, expect, it } from "vitest";
import { z } from "zod";
import { ask, byKind, call, defineTool, ToolError, useDesk } from "../support/desk.ts";
import { listed, mcpServer } from "../tools/support.ts";
import { echo, refund, together } from "./shop.ts";

const desk = useDesk();
const getOrder = (order_id = "4417") => call("get_order", { order_id });
const outcomesOf = async (handle) => (await handle.events("tool.answered")).map(({ outcome }) => outcome);

/** Order 4417 is Ada's. `reached` lists each function that ran, apart from `owner`. */
async function openShop({ lookUp = undefined, signInBy = "read" } = {}) {
  const owners = { 4417: "ada" };
  const reached = [];
  const noting = (what, value) => (_, context) => {
    reached.push(`${what} for ${context.customerId}`);
    return value;
  };
  const common = {
    description: "A tool.",
    input: z.object({ order_id: z.string(), amount_cents: z.number().optional() }),
    owner: lookUp ?? (({ order_id }) => owners[order_id] ?? null),
  };
  const tools = [
    defineTool({ ...common, name: "get_order", effect: "read", run: noting("read", "A lamp.") }),
    defineTool({ ...common, name: "cancel_order", effect: "write", run: noting("cancel", "Cancelled.") }),
    defineTool({
      ...common,
      name: "issue_refund",
      effect: "write",
      key: ({ order_id }) => order_id,
      guard: noting("guard", ask("A person sees every refund.")),
      facts: noting("facts", {}),
      run: noting("refund", "Refunded."),
    }),
    defineTool({ ...common, owner: undefined, name: "tag", effect: "write", run: noting("tag", "Tagged.") }),
    defineTool({
      name: "sign_in",
      description: "Sign in.",
      input: z.object({}),
      effect: signInBy,
      run: (_, { identify }) => identify("ada").then(() => "Signed in."),
    }),
  ];
  await desk.deploy({ tools });
  return { owners, reached };
}

describe.each([
  ["another customer", "bo"],
  ["an anonymous visitor", undefined],
])("%s", (_, customerId) => {
  it("is refused before anything else runs, and does not stand in the owner's way", async () => {
    const { reached } = await openShop();
    const stranger = await desk.openCase({ customerId });
    stranger.script(together(getOrder(), refund()), "I cannot do that.");
    await stranger.says("Refund order 4417.");
    expect(await outcomesOf(stranger)).toEqual(["refused", "refused"]);
    expect(reached).toEqual([]);

    const ada = await desk.openCase({ customerId: "ada" });
    ada.script(refund(), "A colleague will look.");
    await ada.says("Refund order 4417.");
    expect(await desk.list("/v1/approvals")).toMatchObject([{ caseId: ada.id, history: [] }]);
  });

  it("cannot tell someone else's order from one that does not exist, even if the look-up throws", async () => {
    await openShop({
      lookUp({ order_id }) {
        if (order_id === "1") throw new ToolError("There is no such order.");
        if (order_id === "2") throw new TypeError("Cannot read properties of undefined");
        return { 3: null, 4417: "ada" }[order_id];
      },
    });
    const stranger = await desk.openCase({ customerId });
    stranger.script(together(...["4417", "1", "2", "3", "4"].map((id) => getOrder(id))), "No.");
    await stranger.says("Which of these exist?");
    const answers = await stranger.events("tool.answered");
    expect(answers).toHaveLength(5);
    expect(new Set(answers.map(({ outcome, content }) => outcome + content[0].text)).size).toBe(1);
  });

  it("gets no further through a subagent", async () => {
    const { reached } = await openShop();
    desk.simulator.model = byKind({
      subagent: (prompt) =>
        prompt.messages.length === 1 ? getOrder() : call("report", { answer: echo(prompt), findings: [] }),
    });
    const stranger = await desk.openCase({ customerId });
    stranger.script(call("delegate", { task: "Read order 4417." }), "No.");
    await stranger.says("What is in order 4417?");
    expect(JSON.stringify(await stranger.events("tool.answered"))).toContain("Refused");
    expect(reached).toEqual([]);
  });
});

it("asks again whose order it is when a person has approved the write", async () => {
  const { owners, reached } = await openShop();
  const ada = await desk.openCase({ customerId: "ada" });
  ada.script(refund(), "A colleague will look.", "It could not be made.");
  await ada.says("Refund order 4417.");
  owners[4417] = "bo";
  await ada.decide("p1", "approve");
  await ada.settled();
  expect(await outcomesOf(ada)).toEqual(["awaiting_approval", "refused"]);
  expect(reached).not.toContain("refund for ada");
});

it("takes a customer's id that the backend gives as a number", async () => {
  const { reached } = await openShop({ lookUp: () => 42 });
  const customer = await desk.openCase({ customerId: "42" });
  customer.script(getOrder(), "A lamp.");
  await customer.says("What is in order 4417?");
  expect(reached).toEqual(["read for 42"]);
});

it("identifies the customer first, wherever the model put that call, and keeps the writes in order", async () => {
  const { reached } = await openShop();
  const visitor = await desk.openCase();
  const order = { order_id: "4417" };
  visitor.script(
    together(getOrder(), call("cancel_order", order), call("tag", order), call("sign_in")),
    "Done.",
  );
  await visitor.says("It is Ada. Cancel order 4417.");
  expect(reached).toEqual(["read for ada", "cancel for ada", "tag for ada"]);
});

it("waits for a write that identifies the customer, too", async () => {
  const { reached } = await openShop({ signInBy: "write" });
  const visitor = await desk.openCase();
  visitor.script(together(getOrder(), call("sign_in")), "A lamp.");
  await visitor.says("It is Ada. What is in order 4417?");
  expect(reached).toEqual(["read for ada"]);
});

describe("an MCP server", () => {
  async function connect(settings) {
    const depot = await mcpServer([listed("track"), listed("resend")]);
    await desk.deploy({ mcp: [{ name: "depot", url: depot.url, reads: ["track"], ...settings }] });
    return depot;
  }

  async function asks(customerId, ...tools) {
    const customer = await desk.openCase({ customerId });
    customer.script(together(...tools.map((tool) => call(`depot__${tool}`))), "That is all.");
    await customer.says("Where is my parcel?");
    return customer;
  }

  it("is called only for the owner", async () => {
    const owner = () => "ada";
    const depot = await connect({ tools: { track: { owner }, resend: { owner } } });
    expect(await outcomesOf(await asks("bo", "track", "resend"))).toEqual(["refused", "refused"]);
    expect(depot.calls).toEqual([]);
    expect(await outcomesOf(await asks("ada", "track", "resend"))).toEqual(["done", "done"]);
  });

  it("is not left open by an owner on a tool that it does not have", async () => {
    const depot = await connect({ tools: { trak: { owner: () => "ada" } } });
    expect(await outcomesOf(await asks("bo", "track"))).toEqual(["refused"]);
    expect(depot.calls).toEqual([]);
  });

  it("gets fresh headers for each call, which say whose call it is", async () => {
    let issued = 0;
    const depot = await connect({
      headers: async ({ caseId, customerId = "nobody" }) => ({
        authorization: caseId ? `${customerId} ${++issued}` : "listing",
      }),
    });
    for (const customerId of ["ada", "bo", undefined, "ada"]) await asks(customerId, "track");
    const sentWith = (wanted) =>
      depot.requests.flatMap(({ method, headers }) =>
        method === wanted ? headers.get("authorization") : [],
      );
    expect(sentWith("tools/list")).toEqual(["listing"]);
    expect(sentWith("tools/call")).toEqual(["ada 1", "bo 2", "nobody 3", "ada 4"]);
  });

  it.each([
    ["throws", () => Promise.reject(new Error("sk-secret has expired"))],
    ["gives a broken header", () => ({ authorization: "sk-secret\nx: y" })],
    ["gives nothing", () => undefined],
  ])("is sent no write if the function for its headers %s", async (_, broken) => {
    const depot = await connect({ headers: ({ caseId }) => (caseId ? broken() : {}) });
    const ada = await asks("ada", "resend");
    expect(await outcomesOf(ada)).toEqual(["failed"]);
    expect(depot.calls).toEqual([]);
    expect(JSON.stringify([await ada.events(), desk.logs])).not.toContain("sk-secret");
  });
});
