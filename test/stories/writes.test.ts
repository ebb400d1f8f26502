import { describe, expect, it } from "vitest";
import { z } from "zod";
import {
  allow,
  ask,
  call,
  defineTool,
  deny,
  gate,
  lastUserText,
  ToolError,
  useDesk,
} from "../support/desk.ts";
import { callsOf, echo, HOLD, hurry, lastSent, openShop, refund, times, together } from "./shop.ts";

const desk = useDesk();
const DAY_MS = 86_400_000;
const NEEDS_A_LOOK = { guard: () => ask("Over the limit."), facts: () => ({ total: 900 }) };

async function adaWith(refundTool, agent = {}) {
  const shop = openShop(refundTool);
  await desk.deploy({ tools: shop.tools, ...agent });
  return { ...shop, ada: await desk.openCase({ customerId: "ada" }) };
}

/** A shop that takes the money and then loses its answer, the first `losses` times. */
function losingAnswers(losses, extra = {}) {
  const keys = [];
  const run = (_, { idempotencyKey }) => {
    if (keys.push(idempotencyKey) <= losses)
      throw new Error("socket hang up at https://shop.example/?key=secret");
    return "Refunded.";
  };
  return { keys, tool: { run, ...extra } };
}

describe("at most once", () => {
  it("sends one refund when its answer is lost and the model asks again", async () => {
    const { keys, tool } = losingAnswers(1);
    const { ada } = await adaWith(tool);
    desk.script(refund(), refund("#4417"), "We are checking.");
    expect(await ada.says("Refund me.")).toMatchObject({ status: "needs_approval" });
    expect(keys).toHaveLength(1);
    expect((await ada.approvals()).map(({ kind }) => kind)).toEqual(["unknown", "approval"]);
    expect(lastSent(desk)).toContain("may or may not have happened");
    expect(lastSent(desk)).not.toContain("secret");
  });

  it.each([
    ["happened", 1],
    ["did_not_happen", 2],
  ])("lets a person settle it as %s", async (decision, sends) => {
    const { keys, tool } = losingAnswers(1);
    const { ada } = await adaWith(tool);
    desk.script(refund(), "We are checking.", refund(), "Done.");
    await ada.says("Refund me.");
    const [{ id }] = await ada.approvals();
    expect((await desk.api("POST", `/v1/approvals/${id}`, { decision: "approve" })).status).toBe(422);
    await ada.decide(id, decision);
    await ada.settled();
    expect(keys).toHaveLength(sends);
  });

  it("knows a repeat whatever the schema fills in, and tells the model that it is one", async () => {
    const { ada, refunds } = await adaWith({
      input: z.object({
        order_id: z.string(),
        note: z.string().nullish(),
        method: z.string().default("card"),
        request_id: z.string().default(() => crypto.randomUUID()),
      }),
    });
    const again = (more) => call("issue_refund", { order_id: "4417", ...more });
    desk.script(again(), again({ note: null }), again({ method: "card" }), echo);
    expect((await ada.says("Refund me.")).reply).toMatch(/^An earlier call.*already done/);
    expect(refunds).toHaveLength(1);
  });

  it("tells two orders apart when the schema renames the id", async () => {
    const { ada, refunds } = await adaWith({
      input: z
        .object({ order_id: z.string(), amount_cents: z.number() })
        .transform(({ order_id, amount_cents }) => ({ orderId: order_id, amount_cents })),
    });
    desk.script(refund("4417"), refund("5208"), "Done.");
    await ada.says("Refund both.");
    expect(refunds).toHaveLength(2);
  });

  it("sends an idempotent write again with the same key", async () => {
    const { keys, tool } = losingAnswers(2, { idempotent: true });
    const { ada } = await adaWith(tool);
    desk.script(refund(), echo);
    await ada.sends("Refund me.");
    expect(await hurry(desk, ada)).toEqual({ status: "waiting", reply: "Refunded." });
    expect(keys).toEqual([keys[0], keys[0], keys[0]]);
  });

  it("does not send it again once a hold has arrived", async () => {
    const sending = gate();
    let sends = 0;
    const { ada } = await adaWith({
      idempotent: true,
      run: () => ++sends && sending.wait().then(() => Promise.reject(new Error("reset"))),
    });
    desk.script(refund(), echo);
    await ada.sends("Refund me.");
    await sending.reached;
    await ada.rule(HOLD);
    sending.open();
    expect((await hurry(desk, ada)).reply).toMatch(/^Outcome unknown/);
    expect(sends).toBe(1);
  });

  it("does not take a ToolError on the second send to mean that the first did nothing", async () => {
    const errors = [new Error("reset"), new ToolError("The shop is closed.")];
    const { ada } = await adaWith({ idempotent: true, run: () => Promise.reject(errors.shift()) });
    desk.script(refund(), echo);
    await ada.sends("Refund me.");
    expect((await hurry(desk, ada)).reply).toMatch(/^Outcome unknown/);
  });

  it("calls a write that times out unknown", async () => {
    const running = gate();
    const { ada } = await adaWith({ run: () => running.wait() });
    desk.script(refund(), echo);
    await ada.sends("Refund me.");
    await running.reached;
    await desk.advance(30_000);
    expect(await ada.settled()).toMatchObject({
      status: "needs_approval",
      reply: expect.stringMatching(/^Outcome unknown/),
    });
  });

  it("takes a ToolError to mean that nothing happened, so the write may be tried again", async () => {
    const errors = [new ToolError("The card has expired.")];
    const { ada } = await adaWith({
      run: () => (errors.length > 0 ? Promise.reject(errors.pop()) : "Refunded."),
    });
    desk.script(together(refund(), refund()), echo);
    expect(await ada.says("Refund me.")).toEqual({
      status: "waiting",
      reply: "The card has expired.\nRefunded.",
    });
  });

  it("lets one of five cases that race for the same refund have it", async () => {
    const { refunds } = await adaWith({ key: ({ order_id }) => order_id });
    const asking = gate();
    const cases = await Promise.all(times(5, () => desk.openCase({ customerId: "ada" })));
    for (const [index, handle] of cases.entries())
      handle.script(() => asking.wait().then(() => refund("4417", 100 + index)), "Noted.");
    await Promise.all(cases.map((handle) => handle.sends("Refund me.")));
    asking.open();
    const ended = await Promise.all(cases.map((handle) => handle.settled()));
    expect(refunds).toHaveLength(1);
    expect(ended.filter(({ status }) => status === "needs_approval")).toHaveLength(4);
  });

  it("allows the same write for another customer, a day later, or on a repeatable tool", async () => {
    const { ada, refunds } = await adaWith();
    desk.script(...times(3, () => [refund(), "Done."]).flat());
    await ada.says("Refund me.");
    await (await desk.openCase({ customerId: "bo" })).says("Refund me.");
    await desk.advance(DAY_MS + 1);
    await ada.says("Again.");
    expect(refunds).toHaveLength(3);

    const again = await adaWith({ repeatable: true });
    desk.script(together(refund(), refund()), "Done.");
    await again.ada.says("Twice.");
    expect(again.refunds).toHaveLength(2);
  });

  it("holds the refund when the customer changes her mind in mid-turn", async () => {
    const { ada, refunds } = await adaWith();
    const thinking = gate();
    desk.script(() => thinking.wait().then(() => refund()), lastUserText);
    await ada.sends("Refund me.");
    await thinking.reached;
    await ada.sends("Wait, a replacement instead.");
    thinking.open();
    expect((await ada.settled()).reply).toBe("Wait, a replacement instead.");
    expect(refunds).toEqual([]);
  });

  it.each([
    ["denies", { guard: () => deny("Not her order.") }],
    ["forgets to answer", { guard: () => undefined }],
    ["throws", { guard: () => Promise.reject(new Error("down")) }],
    ["allows, and facts throws", { guard: allow, facts: () => Promise.reject(new Error("down")) }],
  ])("runs nothing when the guard %s", async (_, tool) => {
    const { ada, refunds } = await adaWith(tool);
    desk.script(refund(), echo);
    expect((await ada.says("Refund me.")).reply).toContain("Nothing was done");
    expect(refunds).toEqual([]);
  });
});

describe("approvals", () => {
  async function pending() {
    const made = await adaWith(NEEDS_A_LOOK);
    await made.ada.rule({ text: "Be gentle.", guard: null });
    desk.script(refund(), "It is being checked.");
    await made.ada.says("Refund me.");
    const [approval] = await made.ada.approvals();
    desk.script(lastUserText);
    return { ...made, approval };
  }

  it("shows the input, facts, reason and rules, and runs once however often it is approved", async () => {
    const { ada, refunds, approval } = await pending();
    const input = { order_id: "4417", amount_cents: 4_900 };
    expect(approval).toMatchObject({
      tool: "issue_refund",
      input,
      facts: { total: 900 },
      reason: "Over the limit.",
      rules: [{ text: "Be gentle." }],
    });
    await Promise.all([ada.decide(approval.id, "approve"), ada.decide(approval.id, "approve")]);
    expect(await ada.settled()).toMatchObject({
      status: "waiting",
      reply: expect.stringContaining("Outcome: done"),
    });
    expect(refunds).toEqual([input]);
    expect((await desk.api("POST", `/v1/approvals/${approval.id}`, { decision: "deny" })).status).toBe(409);
  });

  it("goes on talking meanwhile, and yes from the customer approves nothing", async () => {
    const { ada, refunds, approval } = await pending();
    desk.script(refund(), "Still being checked.");
    expect(await ada.says("Yes, I approve.")).toEqual({
      status: "needs_approval",
      reply: "Still being checked.",
    });
    expect(
      (await desk.api("POST", `/v1/approvals/${approval.id}`, { decision: "approve" }, { token: ada.token }))
        .status,
    ).toBe(403);
    expect(await ada.approvals()).toMatchObject([{ id: approval.id, since: [{ text: "Yes, I approve." }] }]);
    expect(refunds).toEqual([]);
  });

  it("says plainly that nothing was done when it is denied", async () => {
    const { ada, refunds, approval } = await pending();
    await ada.decide(approval.id, "deny");
    expect((await ada.settled()).reply).toContain("denied it. Nothing was done");
    expect(refunds).toEqual([]);
  });

  it("expires into a handoff", async () => {
    const { ada, refunds, approval } = await pending();
    await desk.advance(DAY_MS);
    await expect.poll(async () => (await ada.view()).handoff?.reason).toBe("approval_expired");
    expect((await desk.api("POST", `/v1/approvals/${approval.id}`, { decision: "approve" })).status).toBe(
      409,
    );
    await ada.resume();
    expect((await ada.says("Well?")).reply).toContain("nobody approved it in time. Nothing was done");
    expect(refunds).toEqual([]);
  });

  it("is refused when a hold was placed after it was asked for", async () => {
    const { ada, refunds, approval } = await pending();
    await ada.rule(HOLD);
    await expect(ada.decide(approval.id, "approve")).rejects.toThrow(/409.*still waiting/);
    expect(await ada.approvals()).toHaveLength(1);
    expect(refunds).toEqual([]);
  });

  it("asks again about a rule that the approver had not seen", async () => {
    const { ada, refunds, approval } = await pending();
    await ada.rule({ text: "Ask me first.", guard: { tool: "*", effect: "approve" } });
    await ada.decide(approval.id, "approve");
    expect((await ada.settled()).status).toBe("needs_approval");
    expect(refunds).toEqual([]);
    desk.script("Refunded.");
    await ada.decide((await ada.approvals())[0].id, "approve");
    await ada.settled();
    expect(refunds).toHaveLength(1);
  });

  it("asks again when a fact that the rule compares has changed", async () => {
    let total = 120;
    const { ada, refunds } = await adaWith({ facts: () => ({ total }) });
    await ada.rule({
      text: "Ask above 100.",
      guard: { tool: "*", where: { total: { gt: 100 } }, effect: "approve" },
    });
    desk.script(refund(), "It is being checked.", "It is being checked again.");
    await ada.says("Refund me.");
    total = 9_000;
    await ada.decide((await ada.approvals())[0].id, "approve");
    await ada.settled();
    expect(await ada.approvals()).toMatchObject([{ facts: { total: 9_000 } }]);
    expect(refunds).toEqual([]);
  });

  it("runs on the first approval when only volatile facts have moved, unless that brings in a hold", async () => {
    let hours = 10.5;
    const { ada, refunds } = await adaWith({
      ...NEEDS_A_LOOK,
      facts: () => ({ flight: { hours, number: "BA117" }, quote: { id: `q${hours}` } }),
      volatileFacts: ["flight.hours", "quote"],
    });
    const guard = { tool: "issue_refund", where: { "flight.hours": { lt: 2 } } };
    await ada.rule({ text: "Not in the last two hours.", guard });
    desk.script(together(refund("1"), refund("2")), "They are being checked.", "Refunded.", "Too late.");
    await ada.says("Refund me.");
    for (hours of [9.25, 1]) {
      await ada.decide((await ada.approvals())[0].id, "approve");
      await ada.settled();
    }
    expect([refunds, await ada.approvals()]).toMatchObject([[{ order_id: "1" }], []]);
  });

  describe("while a large refund waits, a smaller one for the same order", () => {
    async function waiting(limits = {}) {
      const made = await adaWith({
        key: ({ order_id }) => order_id,
        guard: ({ amount_cents }) => (amount_cents > 10_000 ? ask("Over the limit.") : allow()),
      });
      await desk.deploy({ tools: made.tools, limits });
      desk.script(refund("4417", 50_000), "It is being checked.");
      await made.ada.says("Refund me.");
      return { ...made, second: await desk.openCase({ customerId: "ada" }) };
    }

    it.each(["ada", "second"])("waits too, and can be approved (in case %s)", async (which) => {
      const { refunds, [which]: handle } = await waiting();
      desk.script(refund("4417", 9_000), "It is being checked.", "Refunded.");
      await handle.says("Then refund part of it.");
      const card = (await handle.approvals()).at(-1);
      expect([card?.reason, refunds]).toEqual([expect.stringMatching(/already waiting/), []]);
      await handle.decide(card.id, "approve");
      await handle.settled();
      expect(refunds).toMatchObject([{ amount_cents: 9_000 }]);
    });

    it("still waits after a day, if the card lasts that long", async () => {
      const { second, refunds } = await waiting({ approvalMs: 3 * DAY_MS });
      await desk.advance(2 * DAY_MS);
      desk.script(refund("4417", 9_000), "It is being checked.");
      expect(await second.says("Then refund part of it.")).toMatchObject({ status: "needs_approval" });
      expect(refunds).toEqual([]);
    });
  });

  it("does not pay twice when two cases each have the same refund approved", async () => {
    const { ada, refunds, approval } = await pending();
    const other = await desk.openCase({ customerId: "ada" });
    desk.script(refund(), "It is being checked.", "Refunded.", "It is being checked again.");
    await other.says("Refund me.");
    await ada.decide(approval.id, "approve");
    await ada.settled();
    await other.decide((await other.approvals())[0].id, "approve");
    await other.settled();
    expect(refunds).toHaveLength(1);
    expect((await other.approvals())[0].reason).toContain("already made");
  });
});

describe("takeover", () => {
  it("hands off when the agent asks to, and runs nothing after that", async () => {
    const { ada, refunds } = await adaWith({}, { handoffMessage: "Передаю коллеге." });
    desk.script(together(refund("12"), call("hand_off", { reason: "She wants a person." }), refund()));
    expect(await ada.says("A person, please.")).toEqual({ status: "handed_off", reply: "Передаю коллеге." });
    expect(refunds).toHaveLength(1);
    expect((await ada.view()).handoff.brief).toMatch(
      /She wants a person.*A person, please.*order id 12.*done.*not finished:\n- issue refund \(order id 4417/s,
    );
  });

  it("goes silent when staff reply in mid-turn, keeps logging, and knows all of it after a resume", async () => {
    const { ada, refunds } = await adaWith();
    const thinking = gate();
    desk.script(() => thinking.wait().then(() => refund()));
    await ada.sends("Refund me.");
    await thinking.reached;
    await ada.staffSays("Sam here. I will look.");
    thinking.open();
    expect(await ada.says("Thanks, Sam.")).toEqual({ status: "handed_off", reply: null });

    desk.script("Back with you.");
    await ada.resume();
    expect((await ada.settled()).reply).toBe("Back with you.");
    expect(lastSent(desk)).toMatch(/Refund me.*A colleague wrote to the customer.*Sam here.*Thanks, Sam/);
    expect((await ada.messages()).map(({ author }) => author)).toEqual([
      "customer",
      "staff",
      "customer",
      "agent",
    ]);
    expect(refunds).toEqual([]);
  });

  it("answers the question when staff take the case in mid-turn and give it back without a word", async () => {
    const { ada } = await adaWith();
    const thinking = gate();
    desk.script(() => thinking.wait().then(() => "Too late."), "It ships today.");
    await ada.sends("Where is my lamp?");
    await thinking.reached;
    await ada.handOff();
    await ada.resume();
    expect((await ada.settled()).reply).toBe("It ships today.");
  });

  it("cancels approvals, and lets a write that was sent finish", async () => {
    const sending = gate();
    const { ada } = await adaWith({
      guard: ({ order_id }) => (order_id === "1" ? ask("Look.") : allow()),
      run: () => sending.wait().then(() => "Refunded."),
    });
    desk.script(together(refund("1"), refund("2"), refund("3")));
    await ada.sends("Refund all three.");
    await sending.reached;
    await ada.staffSays("Sam here.");
    sending.open();
    await expect.poll(ada.writes.bind(ada)).toMatchObject([{ input: { order_id: "2" }, outcome: "done" }]);
    expect(await ada.approvals()).toEqual([]);
    // The refund went through after Sam wrote, so the customer is still owed word of it.
    desk.script(echo);
    await ada.resume();
    expect((await ada.settled()).reply).toMatch(/^Not done yet.*\nRefunded\.\nCancelled/);
  });

  it("closes an idle case, and reopens it when the customer writes", async () => {
    const { ada } = await adaWith();
    await ada.says("Hello.");
    await desk.advance(7 * DAY_MS);
    await expect.poll(async () => (await ada.view()).status).toBe("closed");
    expect(await ada.says("One more thing.")).toMatchObject({ status: "waiting", reply: expect.any(String) });
  });

  it("closes a case that a person answered last, and keeps it theirs until they close or resume it", async () => {
    const { ada } = await adaWith();
    const goesQuiet = async () => {
      await ada.staffSays("I have sent a new lamp.");
      await desk.advance(7 * DAY_MS);
      await expect.poll(async () => (await ada.view()).status).toBe("closed");
    };
    await goesQuiet();
    expect(await ada.says("It has not come.")).toMatchObject({ status: "handed_off", reply: null });
    await goesQuiet();
    await ada.close();
    expect(await ada.says("One more thing.")).toMatchObject({ status: "waiting", reply: expect.any(String) });
  });
});

describe("identity", () => {
  const signIn = (effect, then = () => "Signed in.") =>
    defineTool({
      name: "sign_in",
      description: "Sign in.",
      input: { type: "object" },
      effect,
      run: ({ as }, { identify }) => identify(as).then(then),
    });
  const whoseOrder = defineTool({
    name: "get_order",
    description: "Read an order.",
    input: { type: "object" },
    effect: "read",
    guard: (_, { customerId }) => (customerId === "ada" ? allow() : deny("Not this customer's order.")),
    run: () => "One lamp.",
  });

  it.each([
    [" ada  ", "ada"],
    [{ id: "ada" }, null],
    ["undefined", null],
    ["a".repeat(257), null],
  ])("takes only an id that a rule or an erasure could name (%#)", async (as, customerId) => {
    await desk.deploy({ tools: [signIn("read")] });
    const visitor = await desk.openCase();
    desk.script(call("sign_in", { as }), "Noted.");
    await visitor.says("It is me.");
    expect(await visitor.view()).toMatchObject({ customerId });
  });

  it("brings the customer's rules and notes to a case once it is identified, and only once", async () => {
    const { ada, refunds, tools } = await adaWith();
    await desk.deploy({ tools: [signIn("read"), whoseOrder, ...tools] });
    await ada.rule(HOLD);
    desk.script(call("write_note", { key: "door", text: "Ring twice.", scope: "customer" }), "Noted.");
    await ada.says("Ring twice.");

    const stranger = await desk.openCase();
    desk.script(
      call("get_order"),
      call("sign_in", { as: "ada" }),
      together(call("sign_in", { as: "bo" }), call("get_order"), refund()),
      echo,
    );
    expect((await stranger.says("It is me.")).reply).toMatch(/another customer.*\nOne lamp\.\nRefused/);
    const [, anonymous, known] = callsOf(desk, "turn")
      .slice(-4)
      .map(({ request }) => JSON.stringify(request));
    expect(anonymous).toContain("Not this customer's order.");
    expect(anonymous).not.toMatch(/Ring twice|address check/);
    expect(known).toMatch(/Ring twice.*address check/);
    expect(refunds).toEqual([]);
  });

  it("carries an anonymous case's hold, note and refund over to the customer", async () => {
    const { ada, refunds, tools } = await adaWith();
    await desk.deploy({ tools: [signIn("read"), ...tools] });
    const stranger = await desk.openCase();
    await stranger.rule(HOLD);
    desk.script(
      refund("12"),
      call("write_note", { key: "door", text: "Ring twice.", scope: "customer" }),
      call("sign_in", { as: "ada" }),
      "Hello, Ada.",
    );
    await stranger.says("It is me.");

    desk.script(together(refund(), refund("12")), echo);
    expect((await ada.says("Refund both.")).reply).toMatch(/^Refused.*already done/s);
    expect(await ada.notes()).toMatchObject([{ text: "Ring twice.", scope: "customer" }]);
    expect(refunds).toHaveLength(1);
  });

  it("keeps an anonymous case's own note apart from one for the customer under the same key", async () => {
    const { ada, tools } = await adaWith();
    await desk.deploy({ tools: [signIn("read"), ...tools] });
    const stranger = await desk.openCase();
    const forCustomer = { key: "door", text: "Ring twice.", scope: "customer" };
    const forCase = { key: "door", text: "It came dented.", scope: "case" };
    desk.script(call("write_note", forCustomer), call("write_note", forCase), "Noted.");
    await stranger.says("About the door.");
    expect(await stranger.notes()).toMatchObject([forCustomer, forCase]);

    desk.script(call("sign_in", { as: "ada" }), "Hello, Ada.");
    await stranger.says("It is me.");
    expect(await stranger.notes()).toMatchObject([forCustomer, forCase]);
    expect(await ada.notes()).toMatchObject([forCustomer]);
  });

  it.each([false, true])(
    "stops a write that identifies a customer who has had it (idempotent: %s)",
    async (idempotent) => {
      let paid = 0;
      await adaWith({ idempotent, run: (_, { identify }) => identify("ada").then(() => ++paid) });
      desk.script(refund(), "Done.", refund(), "We are checking.");
      await (await desk.openCase()).says("Refund me.");
      const again = await desk.openCase({ message: "Refund me." });
      expect(await hurry(desk, again)).toMatchObject({ status: "needs_approval" });
      expect(paid).toBe(1);
    },
  );

  it("stops a write that identifies a customer whose writes are held", async () => {
    let paid = false;
    await desk.deploy({ tools: [signIn("write", () => (paid = true))] });
    await desk.ok("POST", "/v1/rules", { text: "Fraud check.", customerId: "ada", guard: { tool: "*" } });
    desk.script(call("sign_in", { as: "ada" }), "Noted.");
    await (await desk.openCase()).says("Pay me.");
    expect(paid).toBe(false);
  });
});
