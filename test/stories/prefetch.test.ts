// What shortens a customer's wait: reads made before the model asks, a reply beside a last call, and no waiting on D1.
import { describe, expect, it } from "vitest";
import { z } from "zod";
import {
  ask,
  call,
  defineTool,
  gate,
  lastResults,
  lastUserText,
  ToolError,
  useDesk,
} from "../support/desk.ts";
import { callsOf, HOLD, lastSent, openShop, refund, times, together } from "./shop.ts";

const desk = useDesk();

async function adaWith(prefetch, { getOrder = {}, opening = { customerId: "ada" } } = {}) {
  const orders = {
    4417: { customer: "ada", status: "shipped", parcel: "P-77" },
    5208: { customer: "bo", status: "a secret of Bo's" },
  };
  const read = { description: "Look it up.", effect: "read" };
  const shop = openShop();
  await desk.deploy({
    prefetch,
    tools: [
      ...shop.tools,
      defineTool({
        ...read,
        name: "get_order",
        input: z.object({ order_id: z.string() }),
        owner: ({ order_id }) => orders[order_id]?.customer,
        run: ({ order_id }) => orders[order_id],
        ...getOrder,
      }),
      defineTool({
        ...read,
        name: "get_parcel",
        input: z.object({ id: z.string() }),
        run: () => "In Leeds.",
      }),
    ],
  });
  return { ...shop, orders, ada: await desk.openCase(opening) };
}

const namedOrders = ({ text, read }) =>
  Promise.all((text.match(/\d{4}/g) ?? []).map((order_id) => read("get_order", { order_id })));
const outputs = (prompt) => lastResults(prompt).map(({ output }) => output);
const count = (text, part) => text.split(part).length - 1;

describe("prefetch", () => {
  it("puts an order and then its parcel before the model, which answers in one step", async () => {
    const { ada } = await adaWith(async ({ text, read }) => {
      const order = await read("get_order", { order_id: text.match(/\d{4}/)[0] });
      await read("get_parcel", { id: order.parcel });
    });
    ada.script((prompt) => `Parcel P-77: ${outputs(prompt)[1]}`);
    expect((await ada.says("Where is order 4417?")).reply).toBe("Parcel P-77: In Leeds.");
    expect(callsOf(desk, "turn")).toHaveLength(1);
    expect(await ada.events("tool.answered")).toMatchObject([
      { ref: "m1p1", tool: "get_order", outcome: "done" },
      { ref: "m1p2", tool: "get_parcel", outcome: "done" },
    ]);
    expect((await ada.window(1)).request.messages).toEqual(callsOf(desk, "turn")[0].request.messages);
  });

  it.each([
    ["someone else's order", "5208", {}],
    ["an anonymous case", "4417", { opening: {} }],
    ["a read that needs approval", "4417", { getOrder: { guard: () => ask("It is sensitive.") } }],
    ["a read that fails", "4417", { getOrder: { run: () => Promise.reject(new ToolError("Down.")) } }],
  ])("logs %s, and shows the model nothing of it", async (_, id, options) => {
    const { ada } = await adaWith(namedOrders, options);
    ada.script("Let me see.");
    expect(await ada.says(`Where is order ${id}?`)).toEqual({ status: "waiting", reply: "Let me see." });
    expect(lastSent(desk)).not.toMatch(/tool_result|secret|shipped/);
    expect(await ada.events("tool.answered")).toMatchObject([
      { outcome: expect.stringMatching(/refused|failed/) },
    ]);
  });

  it("never runs a write, and keeps the reads that came before the mistake", async () => {
    const { ada, refunds } = await adaWith(async ({ read }) => {
      await read("get_order", { order_id: "4417" });
      await read("issue_refund", { order_id: "4417", amount_cents: 1 });
    });
    ada.script((prompt) => outputs(prompt)[0].match(/shipped/)[0]);
    expect([(await ada.says("Hello.")).reply, refunds]).toEqual(["shipped", []]);
    expect(desk.logs).toContainEqual(expect.objectContaining({ event: "prefetch.failed" }));
  });

  it("releases a hold that waited for one of its reads before the model is asked", async () => {
    const { ada } = await adaWith(({ read }) => read("check_address", { order_id: "4417" }));
    await ada.rule({ ...HOLD, until: { tool: "check_address", result: { verified: true } } });
    ada.script("Shall I refund the lamp?");
    await ada.says("What now?");
    expect(lastSent(desk)).toContain("verified");
    expect(lastSent(desk)).not.toContain(HOLD.text);
  });

  it("makes twelve reads at most, and one for a repeated input", async () => {
    const { ada } = await adaWith(({ read }) =>
      Promise.allSettled(times(40, (index) => read("get_parcel", { id: `P-${index >> 1}` }))),
    );
    await ada.says("Hello.");
    expect(await ada.events("tool.answered")).toHaveLength(12);
  });

  it("goes on with what it has when a read takes too long", async () => {
    const slow = gate();
    const { ada } = await adaWith(
      async ({ read }) => {
        await read("get_parcel", { id: "P-77" });
        await read("get_order", { order_id: "4417" });
      },
      { getOrder: { run: () => slow.wait() } },
    );
    ada.script((prompt) => outputs(prompt).join());
    await ada.sends("Hello.");
    await slow.reached;
    await desk.advance(3_000);
    expect((await ada.settled()).reply).toBe("In Leeds.");
    slow.open();
  });

  it("runs again after a crash, and is logged once", async () => {
    const first = gate();
    let runs = 0;
    const run = async () => (runs++ === 0 ? first.wait() : "shipped");
    const { ada } = await adaWith(namedOrders, { getOrder: { run } });
    ada.script((prompt) => outputs(prompt).join());
    await ada.sends("Where is order 4417?");
    await first.reached;
    await desk.crash(ada.id);
    expect((await ada.settled()).reply).toBe("shipped");
    expect(await ada.events("calls.prefetched")).toHaveLength(1);
    first.open();
  });

  it("shows a result again only when it differs from the newest one in the window", async () => {
    const { ada, orders } = await adaWith(namedOrders);
    const shown = [];
    for (const status of ["shipped", "shipped", "lost", "shipped"]) {
      orders[4417].status = status;
      await ada.says("And order 4417?");
      shown.push(count(lastSent(desk), '"tool_result"'));
    }
    expect(shown).toEqual([1, 1, 2, 3]);
  });

  it("makes a pointer of a large result, and notices a change that the preview does not show", async () => {
    const lines = times(600, (index) => ({
      line: index,
      sku: `SKU-${index}`,
      note: `Carton ${index} is sound.`,
    }));
    const { ada } = await adaWith(namedOrders, { getOrder: { run: () => lines } });
    ada.script(
      call("read_result", { ref: "m1p1", search: "SKU-333" }),
      (prompt) => {
        expect(outputs(prompt)[0]).toContain("Carton 333 is sound.");
        return "It is sound.";
      },
      "Yes.",
      "No.",
    );
    await ada.says("How is order 4417?");
    expect(lastSent(desk)).not.toContain("Carton 250");
    await ada.says("How is order 4417?");
    expect(lastSent(desk)).not.toContain("m3p1");
    lines[250].note = "Carton 250 is split.";
    await ada.says("How is order 4417?");
    expect(lastSent(desk)).toContain("m5p1");
  });
});

describe("words beside a call that ends the turn", () => {
  const note = call("write_note", { key: "lamp", text: "Cracked." });
  const followUp = (at) => call("follow_up", { at, note: "Ask the carrier." });
  const WORDS = "I will check back in two days.";

  it("are checked and sent once the calls have succeeded, with no further step", async () => {
    const { ada } = await adaWith();
    ada.script({ text: WORDS, ...together(note, followUp("P2D")) }, "You are welcome.");
    expect(await ada.says("My lamp is cracked.")).toEqual({ status: "waiting", reply: WORDS });
    expect([callsOf(desk, "turn").length, (await ada.view()).followUps.length]).toEqual([1, 1]);
    expect(await ada.events("reply.checked")).toHaveLength(1);
    await ada.says("Thanks.");
    expect(lastSent(desk)).not.toContain("were not sent");
  });

  it.each([
    ["the call fails", followUp("yesterday")],
    ["another kind of call comes with it", together(note, call("get_parcel", { id: "P-77" }))],
  ])("are not sent if %s, and the model is told", async (_, { calls }) => {
    const { ada } = await adaWith();
    ada.script({ text: WORDS, calls }, (prompt) => {
      expect(lastUserText(prompt)).toContain("were not sent");
      return "Sorry.";
    });
    await ada.says("My lamp is cracked.");
    expect((await ada.messages()).map(({ text }) => text)).toEqual(["My lamp is cracked.", "Sorry."]);
  });
});

it("waits for a stalled D1 once in a turn, and not at each step", async () => {
  const { ada } = await adaWith();
  ada.script(call("get_parcel", { id: "P-77" }), "It is in Leeds.");
  await desk.fail("d1", { stalls: true });
  await ada.sends("Where is my parcel?");
  expect((await ada.settled()).reply).toBe("It is in Leeds.");
  await desk.mend();
  expect(desk.logs.filter(({ event }) => event === "rules.unreadable")).toHaveLength(1);
});

it("asks a D1 that is merely slow for the rules only once before the first request", async () => {
  const { ada } = await adaWith();
  ada.script(call("get_parcel", { id: "P-77" }), "It is in Leeds.");
  const rules = /from "rules"/;
  await desk.fail("d1", { matching: rules, takesMs: 2_500, times: 1 });
  await desk.fail("d1", { matching: rules });
  await ada.sends("Where is my parcel?");
  await expect.poll(() => callsOf(desk, "turn").length, { timeout: 20_000 }).toBeGreaterThan(0);
  expect(desk.logs.filter(({ event }) => event === "rules.unreadable")).toEqual([]);
  expect((await ada.settled()).reply).toBe("It is in Leeds.");
});

it.for([
  ["claims", refund(), 1],
  ["notes", call("write_note", { key: "lamp", text: "Cracked." }), 0],
])("tells the customer of the delay while a call waits for D1's %s", async ([table, made, paid]) => {
  const { ada, refunds } = await adaWith();
  ada.script(made, "I have seen to it.");
  await desk.fail("d1", { matching: new RegExp(`insert into "${table}"`), stalls: true });
  await ada.sends("Order 4417 arrived cracked.");
  await expect.poll(() => ada.events("model.replied")).toHaveLength(1);
  const heard = async () => (await ada.messages()).slice(1).map(({ text }) => text);
  const sorry = expect.stringContaining("taking longer than usual");
  await expect.poll(() => desk.advance(10_000).then(heard)).toEqual([sorry]);
  await desk.mend();
  await ada.settled();
  expect([await heard(), refunds.length]).toEqual([[sorry, "I have seen to it."], paid]);
});

it("tells a prefetch which message is the first, so that later ones need not wait for the same reads", async () => {
  const { ada } = await adaWith(({ isFirst, read }) => isFirst && read("get_order", { order_id: "4417" }));
  desk.script("It has shipped.", "You are welcome.");
  await ada.says("Where is my order?");
  await ada.says("Thank you.");
  expect(await ada.events("tool.answered")).toMatchObject([{ ref: "m1p1", outcome: "done" }]);
});
