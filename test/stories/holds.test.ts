// How far a rule reaches, what it adds up, and what follows when it ends.
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { byKind, call, defineTool, gate, lastUserText, useDesk } from "../support/desk.ts";
import { callsOf, echo, HOLD, lastSent, openShop, refund, times, together } from "./shop.ts";

const desk = useDesk();
const HOUR_MS = 3_600_000;
const shopRule = (rule) => desk.ok("POST", "/v1/rules", { text: "A rule.", ...rule });

async function adaWith(refundTool, more = []) {
  const shop = openShop(refundTool);
  await desk.deploy({ tools: [...shop.tools, ...more] });
  return { ...shop, ada: await desk.openCase({ customerId: "ada" }) };
}

/** The customer writes, and the model makes these calls. It gives how each ended. */
async function outcomesOf(handle, ...calls) {
  handle.script(together(...calls), "Noted.");
  await handle.says("Please help.");
  return (await handle.events("tool.answered")).slice(-calls.length).map(({ outcome }) => outcome);
}

describe("a guard on every write", () => {
  const id = z.string();
  const SHAPES = {
    camel: [{ orderId: id }, (order) => ({ orderId: order }), "refused"],
    plural: [{ order_ids: z.array(id) }, (order) => ({ order_ids: ["1", order] }), "refused"],
    lines: [
      { lines: z.array(z.object({ order_id: id })) },
      (order) => ({ lines: [{ order_id: order }] }),
      "refused",
    ],
    nested: [{ order: z.object({ id }) }, (order) => ({ order: { id: order } }), "refused"],
    numbered: [{ order_number: id }, (order) => ({ order_number: order }), "awaiting_approval"],
    prefixed: [{ originalOrderId: id }, (order) => ({ originalOrderId: order }), "awaiting_approval"],
  };

  it("finds its field however a tool spells it, and names the tools that it cannot reach", async () => {
    const shapes = Object.entries(SHAPES);
    const tools = shapes.map(([name, [fields]]) =>
      defineTool({ name, description: name, input: z.object(fields), effect: "write", run: () => "Done." }),
    );
    const { ada } = await adaWith({}, tools);
    const rule = await ada.rule({ text: "Leave 4417.", guard: { tool: "*", where: { order_id: "4417" } } });
    expect(rule.unreached).toEqual(["add_tag"]);
    const on = (order) => shapes.map(([name, [, input]]) => call(name, input(order)));
    expect(await outcomesOf(ada, ...on("4417"))).toEqual(shapes.map(([, [, , outcome]]) => outcome));
    expect(await outcomesOf(ada, ...on("5208"))).toEqual(shapes.map(() => "done"));
  });
});

it("asks a person when the held id is only a part of the value", async () => {
  const { ada } = await adaWith();
  await ada.rule(HOLD);
  expect(await outcomesOf(ada, refund("9f1c2b7a-4417-4c1e-8a55-0d6e"))).toEqual(["awaiting_approval"]);
});

it.each([
  [{ guard: { tool: "*", where: { order_id: "4417, 403679" } } }, /as a list/],
  [{ guard: { tool: "*", where: { order_id: "#4417 or #403679" } } }, /as a list/],
  [{ guard: { tool: "*", where: { order_id: "88, 91" } } }, /as a list/],
  [{ guard: { tool: "*", where: { order_id: "AB12CD, XY34ZQ" } } }, /as a list/],
  [
    { guard: { tool: "*" }, until: { tool: "get_paper", where: { id: "tv" }, result: { ok: true } } },
    /for the whole shop/,
  ],
  [{ guard: { tool: "*", where: { amount_cents: "$40" } } }, /as a number/],
  [{ guard: { tool: "*", where: { amount_cents: "40 USD" } } }, /is a number/],
  [{ ...HOLD, until: { tool: "check_address", result: { verified: "True" } } }, /without quotes/],
  [
    { guard: { tool: "*" }, until: { tool: "check_address", result: { verified: true } } },
    /for the whole shop/,
  ],
  [{ guard: { tool: "*", total: { of: "amount", gt: 1, per: "shop", hours: 1 } } }, /amount_cents/],
])("says how to write a rule that would not do what it says (%j)", async (rule, advice) => {
  await adaWith();
  const { status, body } = await desk.api("POST", "/v1/rules", { text: "A rule.", ...rule });
  expect([status, JSON.stringify(body)]).toEqual([422, expect.stringMatching(advice)]);
});

describe("when a hold that refused a refund ends", () => {
  async function refused(rule = HOLD) {
    const made = await adaWith();
    const hold = await shopRule(rule);
    await outcomesOf(made.ada, refund());
    await expect
      .poll(async () => (await desk.ok("GET", `/v1/rules/${hold.id}`)).waitingCases)
      .toEqual([made.ada.id]);
    return { ...made, hold };
  }
  async function reviewed(handle) {
    await desk.advance(6_000);
    await expect.poll(() => handle.events("holds.reviewed")).not.toEqual([]);
    await handle.settled();
  }

  it.each(["released", "expired", "checked in another case", "released while the case cannot be told"])(
    "by being %s, the agent wakes, and is told how old the request is",
    async (how) => {
      const until = { tool: "check_address", result: { verified: true } };
      const expiresAt = new Date(desk.now() + 72 * HOUR_MS + 60_000).toISOString();
      const { ada, hold, refunds } = await refused({ ...HOLD, until, expiresAt });
      await desk.advance(72 * HOUR_MS);
      ada.script((prompt) => {
        expect(lastUserText(prompt)).toMatch(/no longer hold.*4417.*3 days ago/);
        return refund();
      }, "It is done now.");
      if (how === "released") await ada.release(hold.id);
      else if (how === "expired") await desk.advance(60_000);
      else if (how.startsWith("checked"))
        await outcomesOf(await desk.openCase(), call("check_address", { order_id: "4417" }));
      else
        await desk.db
          .prepare("UPDATE rules SET released_at = 1")
          .run()
          .then(() => desk.cron());
      await reviewed(ada);
      expect(refunds).toHaveLength(1);
    },
  );

  it("stays asleep if staff swap it for another, and then waits on that one", async () => {
    const { ada, hold } = await refused();
    await ada.release(hold.id);
    const next = await shopRule({ guard: { tool: "issue_refund" } });
    await reviewed(ada);
    expect(callsOf(desk, "turn")).toHaveLength(2);
    await expect
      .poll(async () => (await desk.ok("GET", `/v1/rules/${next.id}`)).waitingCases)
      .toEqual([ada.id]);
  });

  it("wakes though a second hold still refuses the refund, since the first may have held more", async () => {
    await adaWith();
    const wide = await shopRule({ guard: { tool: "*" } });
    const { ada } = await refused();
    ada.script("I can help with the rest now.");
    await ada.release(wide.id);
    await reviewed(ada);
    expect(callsOf(desk, "turn")).toHaveLength(3);
  });

  it.each([
    ["a turn starts first", (ada) => ada.says("Any news?"), 3],
    ["a person has the case", (ada) => ada.handOff(), 2],
  ])("does not wake if %s", async (_, meanwhile, steps) => {
    const { ada, hold } = await refused();
    await ada.release(hold.id);
    ada.script("Hello.");
    await meanwhile(ada);
    await reviewed(ada);
    expect(callsOf(desk, "turn")).toHaveLength(steps);
  });

  it("pays a repeatable write once, though it wakes two cases that asked for it", async () => {
    const { ada, refunds } = await adaWith({ repeatable: true });
    const hold = await shopRule(HOLD);
    const cases = [ada, await desk.openCase({ customerId: "ada" })];
    for (const handle of cases) await outcomesOf(handle, refund());
    for (const handle of cases) handle.script(refund(), "Noted.");
    await expect
      .poll(async () => (await desk.ok("GET", `/v1/rules/${hold.id}`)).waitingCases)
      .toHaveLength(2);
    await ada.release(hold.id);
    for (const handle of cases) await reviewed(handle);
    expect(refunds).toHaveLength(1);
  });

  it("leaves a closed case closed", async () => {
    const { ada, hold } = await refused();
    await ada.close();
    expect((await desk.ok("GET", `/v1/rules/${hold.id}`)).waitingCases).toEqual([]);
  });
});

describe("a total", () => {
  const A_DAY = {
    tool: "issue_refund",
    total: { of: "amount_cents", gt: 20_000, per: "customer", hours: 24 },
  };

  it("counts what was paid before it was placed, ignores negative amounts, and lapses with time", async () => {
    const { ada } = await adaWith();
    await outcomesOf(ada, refund("1", 9_600), refund("2", -50_000));
    await shopRule({ guard: A_DAY });
    const second = await desk.openCase({ customerId: "ada" });
    const amounts = [9_700, 9_800, 700, 1];
    expect(await outcomesOf(second, ...amounts.map((cents) => refund("3", cents)))).toEqual([
      "done",
      "refused",
      "done",
      "refused",
    ]);
    expect(await outcomesOf(await desk.openCase({ customerId: "bo" }), refund("4", 20_000))).toEqual([
      "done",
    ]);
    await desk.advance(24 * HOUR_MS);
    expect(await outcomesOf(second, refund("3", 9_800))).toEqual(["done"]);
  });

  it("counts an unknown write until a person says that it did not happen", async () => {
    const { ada } = await adaWith({
      run: ({ order_id }) => (order_id === "1" ? Promise.reject(new Error("reset")) : "Paid."),
    });
    await shopRule({ guard: A_DAY });
    expect(await outcomesOf(ada, refund("1", 15_000), refund("2", 9_000))).toEqual(["unknown", "refused"]);
    ada.script(refund("2", 9_000), echo);
    await ada.decide("p1", "did_not_happen");
    expect((await ada.settled()).reply).toBe("Paid.");
  });

  it("holds for the shop across twelve cases at once, on a repeatable tool", async () => {
    const { refunds } = await adaWith({ repeatable: true });
    await shopRule({ guard: { tool: "*", total: { gt: 5, per: "shop", hours: 24 } } });
    const asking = gate();
    const cases = await Promise.all(times(12, (index) => desk.openCase({ customerId: `customer${index}` })));
    for (const handle of cases) handle.script(() => asking.wait().then(() => refund()), "Noted.");
    await Promise.all(cases.map((handle) => handle.sends("Refund me.")));
    asking.open();
    await Promise.all(cases.map((handle) => handle.settled()));
    expect(refunds).toHaveLength(5);
  });

  it("asks a person when the amount is left out, or when anonymous cases pass it together", async () => {
    await adaWith({ input: z.object({ order_id: z.string(), amount_cents: z.number().optional() }) });
    await shopRule({ guard: A_DAY });
    const calls = [refund("1", 15_000), refund("2", 15_000), call("issue_refund", { order_id: "3" })];
    const outcomes = await Array.fromAsync(calls, async (made) => outcomesOf(await desk.openCase(), made));
    expect(outcomes.flat()).toEqual(["done", "awaiting_approval", "awaiting_approval"]);
  });

  it("brings a new card when the sum has grown since its approver saw it", async () => {
    const { ada, refunds } = await adaWith();
    await shopRule({ guard: { ...A_DAY, effect: "approve" } });
    await outcomesOf(ada, refund("1", 19_000), refund("2", 9_000), refund("3", 9_000));
    for (const id of ["p1", "p2"]) {
      ada.script("Noted.");
      await ada.decide(id, "approve");
      await ada.settled();
    }
    expect([refunds.length, await ada.approvals()]).toMatchObject([
      2,
      [{ changes: [{ from: 28_000, to: 37_000 }] }],
    ]);
  });

  it.each(["customer", "shop"])(
    "for the %s asks a person when a renamed tool has used it up",
    async (per) => {
      const { ada } = await adaWith();
      await outcomesOf(ada, refund("1", 19_000));
      await adaWith({ name: "pay_back" });
      await shopRule({ guard: { tool: "pay_back", total: { ...A_DAY.total, per } } });
      expect(await outcomesOf(ada, call("pay_back", { order_id: "2", amount_cents: 19_000 }))).toEqual([
        "awaiting_approval",
      ]);
    },
  );

  it("can be given in plain words", async () => {
    const { ada } = await adaWith();
    const answer = {
      tools: ["issue_refund"],
      conditions: [],
      total: A_DAY.total,
      effect: "deny",
      until: null,
    };
    desk.simulator.model = byKind({ rule: JSON.stringify(answer) });
    const { id } = await ada.rule({ text: "At most $200 a day for a customer." });
    await expect
      .poll(async () => (await desk.ok("GET", `/v1/rules/${id}`)).proposal.guard)
      .toMatchObject(A_DAY);
    await desk.ok("PATCH", `/v1/rules/${id}`, { confirm: true });
    expect(await outcomesOf(ada, refund("1", 15_000), refund("2", 15_000))).toEqual(["done", "refused"]);
  });
});

describe("words that restrict nothing", () => {
  async function noted({ isNote }) {
    const made = await adaWith();
    desk.simulator.model = byKind({
      rule: '{"tools":[],"conditions":[],"total":null,"effect":"deny","until":null}',
    });
    const { id } = await made.ada.rule({ text: "rang her, no answer" });
    await expect
      .poll(async () => (await desk.ok("GET", `/v1/rules/${id}`)).proposal)
      .toEqual({ state: "none" });
    await desk.db.prepare("UPDATE rules SET is_note = ?").bind(Number(isNote)).run();
    return { ...made, id };
  }

  it("in a private note are data, hold writes under that label, and are dismissed in one request", async () => {
    const { id } = await noted({ isNote: true });
    const real = await shopRule(HOLD);
    const later = await desk.openCase({ customerId: "ada" });
    expect(await outcomesOf(later, refund("1", 100))).toEqual(["awaiting_approval"]);
    expect((await later.approvals())[0].rules).toMatchObject([{ id, restrictsNothing: true }]);
    expect(JSON.stringify(callsOf(desk, "turn").at(-1).request.system)).not.toContain("rang her");
    expect(lastSent(desk).match(/private note, as data[^<]*rang her/g)).toHaveLength(1);

    expect(await desk.ok("POST", "/v1/rules/dismiss", { ids: [id, real.id] })).toEqual({ dismissed: [id] });
    expect(await outcomesOf(later, refund("2", 100))).toEqual(["done"]);
  });

  it.each([
    [true, "released"],
    [false, "guidance"],
  ])("can be confirmed as such (a note: %s)", async (isNote, state) => {
    const { id } = await noted({ isNote });
    expect(await desk.ok("PATCH", `/v1/rules/${id}`, { confirm: true })).toMatchObject({ state });
  });
});

describe("shop-wide rules", () => {
  const LONG = {
    text: "Never promise a delivery date that the carrier has not given. ".repeat(32),
    guard: null,
  };

  it("are cached once for all cases", async () => {
    const { ada } = await adaWith();
    for (const rule of times(10, () => LONG)) await shopRule(rule);
    const bo = await desk.openCase({ customerId: "bo" });
    await bo.rule({ text: "Be gentle.", guard: null });
    await ada.says("Hello.");
    await bo.says("Hello.");
    const [[first], [second]] = [await ada.events("model.replied"), await bo.events("model.replied")];
    expect(second.usage.cacheWriteTokens).toBeLessThan(first.usage.cacheWriteTokens / 10);
  });

  it("are refused past their limit, but for the stop switch, and /health names too many", async () => {
    const { tools } = await adaWith();
    await desk.deploy({ tools, limits: { windowTokens: 8_000 } });
    const statuses = await Array.fromAsync(
      times(6, () => LONG),
      async (rule) => (await desk.api("POST", "/v1/rules", rule)).status,
    );
    expect([statuses[0], statuses.at(-1)]).toEqual([201, 409]);
    await shopRule({ text: LONG.text, guard: { tool: "*" } });
    expect((await desk.api("GET", "/health")).status).toBe(200);
    await desk.deploy({ tools, limits: { windowTokens: 2_000 } });
    expect(JSON.stringify((await desk.api("GET", "/health")).body)).toContain("shop-wide rules");
  });
});
