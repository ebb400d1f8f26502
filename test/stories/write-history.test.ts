// A write's life around the call: what came before it, and what happens while its card is up.
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { allow, ask, call, gate, lastUserText, useDesk } from "../support/desk.ts";
import { echo, hurry, lastSent, openShop, refund, times, together } from "./shop.ts";

const desk = useDesk();
const HOUR_MS = 3_600_000;
const BY_ORDER = { key: ({ order_id }) => order_id };
const UP_TO_100 = { guard: ({ amount_cents }) => (amount_cents > 10_000 ? ask("Over the limit.") : allow()) };

async function adaWith(refundTool, agent = {}) {
  const shop = openShop(refundTool);
  await desk.deploy({ tools: shop.tools, ...agent });
  return { ...shop, ada: await desk.openCase({ customerId: "ada" }) };
}

/** The customer writes, and the model makes these calls. It gives what the model was told of them. */
async function asks(handle, ...calls) {
  let told;
  handle.script(together(...calls), (prompt) => {
    told = echo(prompt);
    return "Noted.";
  });
  await handle.says("Please help.");
  return told;
}

/** Staff decide the case's last card. It gives what the model was told of that. */
async function decides(handle, body) {
  let told;
  handle.script((prompt) => {
    told = lastUserText(prompt);
    return "Noted.";
  });
  const { id } = (await handle.approvals()).at(-1);
  await desk.ok("POST", `/v1/approvals/${id}`, body, { token: await desk.supervisorToken("Sam") });
  await handle.settled();
  return told;
}

describe("a denial", () => {
  it("is still on the card when D1 is down, and the card says that its history is missing", async () => {
    const { ada } = await adaWith({ ...BY_ORDER, ...UP_TO_100 });
    await asks(ada, refund("4417", 15_000));
    await decides(ada, { decision: "deny" });
    await asks(ada, refund("4417", 10_000));
    expect((await ada.approvals())[0]).not.toHaveProperty("isIncomplete");

    await desk.fail("d1", { matching: /"claims"/ });
    expect(await ada.approvals()).toMatchObject([
      { reason: expect.stringContaining("A person denied"), history: [], isIncomplete: true },
    ]);
    await desk.mend();
  });

  it("stays in a card's history however many tries came after it", async () => {
    const { ada } = await adaWith({ ...BY_ORDER, ...UP_TO_100 });
    await asks(ada, refund("4417", 15_000));
    await decides(ada, { decision: "deny" });
    for (let cents = 1; cents <= 12; cents++) await asks(ada, refund("4417", cents));
    const { history } = (await ada.approvals()).at(-1);
    expect(history.map(({ state }) => state)).toEqual(["denied", ...times(10, () => "waiting")]);
  });

  it("reaches the model with its reason, and is on the card of a smaller try in any case, months later", async () => {
    const { ada, refunds } = await adaWith({ ...BY_ORDER, ...UP_TO_100 });
    await asks(ada, refund("4417", 15_000));
    expect(await decides(ada, { decision: "deny", reason: "Out of warranty." })).toContain(
      "Out of warranty.",
    );

    await desk.advance(180 * 24 * HOUR_MS);
    await desk.cron();
    const later = await desk.openCase({ customerId: "ada" });
    expect(await asks(later, refund("4417", 10_000))).toMatch(/^An earlier call.*denied by a person/);
    expect(refunds).toEqual([]);
    expect(await later.approvals()).toMatchObject([
      {
        reason: expect.stringMatching(/denied.*by Sam.*Out of warranty/),
        history: [{ state: "denied", caseId: ada.id, input: { amount_cents: 15_000 }, by: "Sam" }],
      },
    ]);
    await decides(later, { decision: "approve" });
    expect(refunds).toMatchObject([{ amount_cents: 10_000 }]);
  });

  it("holds a repeatable write too, until a person approves the very same one", async () => {
    const { ada, refunds } = await adaWith({ repeatable: true });
    const rule = await ada.rule({ text: "Ask me.", guard: { tool: "*", effect: "approve" } });
    await asks(ada, refund());
    await decides(ada, { decision: "deny" });
    await ada.release(rule.id);
    await asks(ada, refund());
    expect(refunds).toEqual([]);
    await decides(ada, { decision: "approve" });
    await asks(ada, refund());
    expect(refunds).toHaveLength(2);
  });

  it("brings a new card when it comes after another card for the same order was raised", async () => {
    const { ada, refunds } = await adaWith({ ...BY_ORDER, ...UP_TO_100 });
    const other = await desk.openCase({ customerId: "ada" });
    await asks(ada, refund("4417", 15_000));
    await asks(other, refund("4417", 9_000));
    await decides(ada, { decision: "deny" });
    await decides(other, { decision: "approve" });
    expect([refunds, (await other.approvals())[0].reason]).toEqual([[], expect.stringContaining("denied")]);
  });
});

describe("a write that paid and then threw", () => {
  const renamedFields = { name: "pay_back", input: z.object({ id: z.string() }), key: undefined };
  it.each([
    ["a day later", {}, refund()],
    ["under a new name", { name: "pay_back" }, call("pay_back", { order_id: "4417", amount_cents: 4_900 })],
    ["with new fields too", renamedFields, call("pay_back", { id: "4417" })],
  ])("is held in a new case %s, until it is settled", async (_, change, again) => {
    const { ada } = await adaWith({ run: () => Promise.reject(new Error("socket hang up")) });
    await asks(ada, refund());
    await desk.advance(25 * HOUR_MS);
    const { ada: later, refunds } = await adaWith(change);
    expect(await asks(later, again)).toMatch(/^An earlier call.*may or may not have happened/);
    expect(refunds).toEqual([]);

    await decides(ada, { decision: "did_not_happen" });
    await asks(later, again);
    expect([refunds.length, await later.approvals()]).toEqual([1, []]);
  });
});

it("closes the card when its rule is released and the model calls again", async () => {
  const { ada, refunds } = await adaWith({ repeatable: true });
  const rule = await ada.rule({ text: "Ask me.", guard: { tool: "issue_refund", effect: "approve" } });
  await asks(ada, refund());
  const [card] = await ada.approvals();
  await ada.release(rule.id);
  await asks(ada, refund());
  expect(await ada.approvals()).toEqual([]);
  expect((await desk.api("POST", `/v1/approvals/${card.id}`, { decision: "approve" })).status).toBe(409);
  expect(refunds).toHaveLength(1);
});

it.each(["first", "second"])(
  "brings a new card when a repeatable write waits in two cases and the %s is approved",
  async (which) => {
    const { ada, refunds } = await adaWith({ repeatable: true, guard: () => ask("Look.") });
    const cases = [ada, await desk.openCase({ customerId: "ada" })];
    for (const handle of cases) await asks(handle, refund());
    if (which === "second") cases.reverse();
    for (const handle of cases) await decides(handle, { decision: "approve" });
    expect(refunds).toHaveLength(1);
    expect(await cases[1].approvals()).toMatchObject([{ reason: expect.stringContaining("already made") }]);
    await decides(cases[1], { decision: "approve" });
    expect(refunds).toHaveLength(2);
  },
);

it("pays once when the card is approved while the same call is being checked again", async () => {
  const checking = gate();
  let looks = 0;
  const { ada, refunds } = await adaWith({
    repeatable: true,
    async guard() {
      if (++looks === 2) await checking.wait();
      return looks === 1 ? ask("Look.") : allow();
    },
  });
  await asks(ada, refund());
  ada.script(refund(), "Done.");
  await ada.sends("Well?");
  await checking.reached;
  await ada.decide("p1", "approve");
  checking.open();
  await ada.settled();
  expect(refunds).toHaveLength(1);
});

describe("when the customer writes while a card waits", () => {
  it("the card shows it, and an approver who has not seen it is stopped", async () => {
    const { ada, refunds } = await adaWith(UP_TO_100);
    await asks(ada, refund("4417", 15_000));
    const [stale] = await ada.approvals();
    ada.script("I see.");
    await ada.says("No, stop!");
    expect([stale.since, (await ada.approvals())[0].since]).toMatchObject([[], [{ text: "No, stop!" }]]);
    const decided = await desk.api("POST", `/v1/approvals/${stale.id}`, {
      decision: "approve",
      seenSeq: stale.seq,
    });
    expect([decided.status, refunds]).toEqual([409, []]);
  });

  it("the model can withdraw it, by the ref that it was given", async () => {
    const { ada, refunds } = await adaWith(UP_TO_100);
    const [, ref] = (await asks(ada, refund("4417", 15_000))).match(/withdraw with ref (\w+)/);
    const told = await asks(ada, call("withdraw", { ref: "r9" }), call("withdraw", { ref }));
    expect(told).toMatch(/not waiting.*r1 issue_refund.*\nWithdrawn/s);
    expect((await desk.api("POST", `/v1/approvals/${ada.id}.p1`, { decision: "approve" })).status).toBe(409);
    expect([refunds, (await ada.view()).status]).toEqual([[], "waiting"]);
  });
});

describe("an approval covers what its card showed", () => {
  it("so facts that no rule compares bring a new card each time", async () => {
    let total = 120;
    const { ada, refunds } = await adaWith({ guard: () => ask("Look."), facts: () => ({ total }) });
    await asks(ada, refund());
    for (const next of [2_400, 9_000]) {
      const from = total;
      total = next;
      await decides(ada, { decision: "approve" });
      expect(await ada.approvals()).toMatchObject([{ changes: [{ field: "facts.total", from, to: next }] }]);
    }
    expect(refunds).toEqual([]);
    await decides(ada, { decision: "approve" });
    expect(refunds).toHaveLength(1);
  });

  it("so a deploy from cents to dollars brings a new card", async () => {
    const inUnits = (unit) => ({
      guard: () => ask("Look."),
      input: z.object({ amount: z.number().describe(unit) }),
    });
    const { ada } = await adaWith(inUnits("In cents."));
    await asks(ada, call("issue_refund", { amount: 4_900 }));
    const { refunds } = await adaWith(inUnits("In dollars."));
    await decides(ada, { decision: "approve" });
    expect([refunds, await ada.approvals()]).toMatchObject([[], [{ changes: [{ field: "definition" }] }]]);
  });

  it("and the card names only the rules that bear on it, as they are now", async () => {
    const { ada } = await adaWith();
    for (const order_id of times(30, String))
      await desk.ok("POST", "/v1/rules", { text: "Not this.", guard: { tool: "*", where: { order_id } } });
    const rule = await ada.rule({ text: "Ask me.", guard: { tool: "*", effect: "approve" } });
    await asks(ada, refund());
    await desk.ok("PATCH", `/v1/rules/${rule.id}`, { text: "Ask Sam.", guard: rule.guard });
    await ada.rule({ text: "Not 4417.", guard: { tool: "*", where: { order_id: "4417" } } });
    expect((await ada.approvals())[0].rules.map(({ text }) => text)).toEqual(["Ask Sam.", "Not 4417."]);
  });
});

describe("a key on the order", () => {
  it("counts across anonymous cases, and only staff learn of the other one", async () => {
    const { ada, refunds } = await adaWith(BY_ORDER);
    const [first, ...others] = await Promise.all(times(3, () => desk.openCase()));
    await asks(first, refund("4417", 1_234));
    for (const other of [...others, ada]) {
      expect(await asks(other, refund())).toMatch(/^Not done yet/);
      expect(lastSent(desk)).not.toMatch(new RegExp(`1234|${first.id}`));
      expect((await other.approvals())[0].reason).toContain(first.id);
    }
    expect(refunds).toHaveLength(1);
  });

  it("stops a write that identifies a customer who has one waiting", async () => {
    let paid = 0;
    const { ada } = await adaWith({
      guard: (_, { customerId }) => (customerId ? ask("Look.") : allow()),
      run: (_, { identify }) => identify("ada").then(() => ++paid),
    });
    await asks(ada, refund());
    await asks(await desk.openCase(), refund());
    expect(paid).toBe(0);
  });
});

it("tells the model when a write that it asks for again was done", async () => {
  const { ada } = await adaWith();
  await asks(ada, refund());
  const day = new Date(desk.now()).getUTCDate();
  await desk.advance(20 * HOUR_MS);
  const told = await asks(await desk.openCase({ customerId: "ada" }), refund());
  expect(told).toMatch(new RegExp(`^An earlier call, of ${day} .*already done.*4417`));
  expect(told).not.toContain("Not done yet");
});

describe("when the agent loses the case", () => {
  it("one card's expiry leaves the others, which can still be approved", async () => {
    const { ada, refunds } = await adaWith(UP_TO_100);
    await asks(ada, refund("1", 15_000));
    await desk.advance(12 * HOUR_MS);
    await asks(ada, refund("2", 15_000));
    await desk.advance(12 * HOUR_MS);
    await expect.poll(async () => (await ada.view()).handoff?.reason).toBe("approval_expired");
    await ada.staffSays("Sam here. I am looking at it.");
    await ada.decide((await ada.approvals())[0].id, "approve");
    await expect.poll(() => refunds).toMatchObject([{ order_id: "2" }]);
  });

  it("a close tells the customer that what was waiting has not been done, and only then", async () => {
    const { ada } = await adaWith(UP_TO_100, { cancelledMessage: "Nicht ausgeführt." });
    await asks(ada, refund("4417", 15_000));
    await ada.close();
    expect([(await ada.messages()).at(-1).text, await ada.approvals()]).toEqual(["Nicht ausgeführt.", []]);
    await asks(ada, refund("4417", 100));
    await ada.close();
    expect((await ada.messages()).at(-1).text).toBe("Noted.");
  });
});

describe("the size of things", () => {
  it("keeps a case with over a hundred unknown writes listed", async () => {
    const { ada } = await adaWith({ run: () => Promise.reject(new Error("reset")) });
    ada.script(together(...times(101, (order) => refund(String(order)))), "We are checking.");
    await ada.sends("Refund them all.");
    await ada.settled(120);
    await hurry(desk, ada);
    await expect.poll(() => desk.list("/v1/cases")).toMatchObject([{ pendingApprovals: 101 }]);
  }, 150_000);

  it("keeps a case's notes apart from the limit on its customer's", async () => {
    const { ada } = await adaWith();
    const note = desk.db.prepare("INSERT INTO notes VALUES ('customer', 'ada', ?, 'x', 'old', 0, 0)");
    await desk.db.batch(times(100, (key) => note.bind(String(key))));
    const told = await asks(
      ada,
      ...["case", "customer"].map((scope) => call("write_note", { key: "a", text: "b", scope })),
    );
    expect(told).toMatch(/^Noted.\nThere are 100 customer notes/);
  });

  it("deletes a claim once no total can need it", async () => {
    const { ada } = await adaWith();
    await asks(ada, refund());
    const claimsAfter = async (days) => {
      await desk.advance(days * 24 * HOUR_MS);
      await desk.cron();
      return desk.db.prepare("SELECT count(*) AS left FROM claims").first("left");
    };
    expect([await claimsAfter(30), await claimsAfter(2)]).toEqual([1, 0]);
  });
});

describe("after a deploy that keeps the tool's name", () => {
  const camel = { input: z.object({ orderId: z.string(), amount_cents: z.number() }) };
  const inCamel = call("issue_refund", { orderId: "4417", amount_cents: 9_000 });
  it.each([
    ["adds a key", BY_ORDER, refund("4417", 9_000)],
    ["renames a field", camel, inCamel],
  ])("and %s, an unknown write and a denied one still hold", async (_, change, again) => {
    const { ada } = await adaWith({ ...UP_TO_100, run: () => Promise.reject(new Error("reset")) });
    const bo = await desk.openCase({ customerId: "bo" });
    await asks(ada, refund());
    await asks(bo, refund("4417", 15_000));
    await decides(bo, { decision: "deny" });
    const { refunds } = await adaWith(change);
    await asks(ada, again);
    await asks(bo, again);
    expect([refunds, (await bo.approvals())[0].history]).toMatchObject([[], [{ state: "denied" }]]);
  });

  it("and changes a default, an approval brings a new card", async () => {
    const inUnits = (unit) => ({
      guard: () => ask("Look."),
      input: z.object({ unit: z.string().default(unit) }),
    });
    const { ada } = await adaWith(inUnits("cents"));
    await asks(ada, call("issue_refund", {}));
    const { refunds } = await adaWith(inUnits("dollars"));
    await decides(ada, { decision: "approve" });
    expect(refunds).toEqual([]);
  });
});

it.each([
  ["the guard's reason", [120, 121, 122], (value) => ({ guard: () => ask(`A refund of $${value()}.`) })],
  ["what was refunded already", [0, 4_900, 9_800], (value) => ({ facts: () => ({ refunded: value() }) })],
  ["an account", ["DE89", "DE12", "GB29"], (value) => ({ facts: () => ({ payee: { iban: value() } }) })],
  [
    "a fact whose name begins like a volatile one",
    [3, 2, 1],
    (value) => ({ facts: () => ({ hours: 1, hours_billed: value() }), volatileFacts: ["hours"] }),
  ],
])("asks again each time that %s changes, however little", async (_, [first, ...later], toolWith) => {
  let value = first;
  const { ada, refunds } = await adaWith({ guard: () => ask("Look."), ...toolWith(() => value) });
  await asks(ada, refund());
  for (value of later) await decides(ada, { decision: "approve" });
  expect([refunds, (await ada.approvals())[0].changes.length]).toEqual([[], 1]);
  await decides(ada, { decision: "approve" });
  expect(refunds).toHaveLength(1);
});

describe("after a deploy that edits only a helper of the key", () => {
  const keyedWith = (prefix) => ({ ...UP_TO_100, key: ({ order_id }) => `${prefix}/${order_id}/x` });

  it("a done write, a denial and an unknown write still hold, and another order is paid", async () => {
    const run = ({ order_id }) => (order_id === "3" ? Promise.reject(new Error("reset")) : "Refunded.");
    const { ada } = await adaWith({ ...keyedWith("order"), run });
    await asks(ada, refund("1"), refund("2", 15_000));
    await decides(ada, { decision: "deny" });
    await asks(ada, refund("3"));

    const { ada: later, refunds } = await adaWith(keyedWith("purchase"));
    await asks(later, ...["1", "2", "3", "4"].map((order) => refund(order, 900)));
    expect(refunds).toMatchObject([{ order_id: "4" }]);
    const states = (await later.approvals()).map(({ history }) => history.map(({ state }) => state));
    expect(states).toEqual([["done"], ["denied"], ["unknown"]]);
  });
});

it("asks a person when today's tool cannot read a denied write, whatever its fields were called", async () => {
  const { ada } = await adaWith({ input: z.object({ pnr: z.string() }), guard: () => ask("Look.") });
  await asks(ada, call("issue_refund", { pnr: "XK4TQZ" }));
  await decides(ada, { decision: "deny" });
  const { refunds } = await adaWith({ input: z.object({ booking: z.number().optional() }) });
  await asks(ada, call("issue_refund", { booking: 77 }), call("add_tag", { tag: "vip" }));
  expect([refunds, await ada.approvals()]).toMatchObject([
    [],
    [{ reason: expect.stringMatching(/denied.*today's tool cannot read its input/) }],
  ]);
});

it("does not ask about another order because an earlier call had a field that the tool ignores", async () => {
  const { ada, refunds } = await adaWith(BY_ORDER);
  await asks(ada, call("issue_refund", { order_id: "1", amount_cents: 1, mood: "cross" }), refund("2"));
  expect(refunds).toHaveLength(2);
});

it.each([
  ["no key", undefined],
  ["a key on the order", BY_ORDER.key],
])("does not call an address done that was changed and changed back, with %s", async (_, key) => {
  const input = z.object({ order_id: z.string(), to: z.string() });
  const { ada, refunds: moves } = await adaWith({ name: "set_address", input, key });
  const move = (to) => call("set_address", { order_id: "4417", to });
  await asks(ada, move("Bath"));
  await asks(ada, move("Aberdeen"));
  if (key) await decides(ada, { decision: "approve" });
  const told = await asks(ada, move("Bath"));
  expect(told).toMatch(/Bath.*\n.*Aberdeen.*\nThis call has not run/);
  expect(told).not.toMatch(/second time|already done.*Bath/);
  await decides(ada, { decision: "approve" });
  expect(moves.map(({ to }) => to)).toEqual(["Bath", "Aberdeen", "Bath"]);
});

it("tells the model that the first refund stands when a duplicate is denied, unless it was a stranger's", async () => {
  const { ada } = await adaWith(BY_ORDER);
  const stranger = await desk.openCase();
  await asks(ada, refund());
  for (const handle of [ada, stranger]) await asks(handle, refund());
  const told = await decides(ada, { decision: "deny" });
  expect(told).toMatch(/denied it.*did not run.\nAn earlier call.*already done.*4417.*\nAll of that stands/);
  expect(told).not.toContain("Nothing was done");
  expect(await decides(stranger, { decision: "deny" })).not.toContain("earlier call");
});

it("shows a rule's total on a card as it is now, and nowhere as it was", async () => {
  const { ada } = await adaWith();
  const total = { of: "amount_cents", gt: 10_000, per: "customer", hours: 24 };
  await ada.rule({ text: "Ask me.", guard: { tool: "issue_refund", total, effect: "approve" } });
  await asks(ada, refund("1", 11_000), refund("2", 2_500));
  const [card] = await ada.approvals();
  expect(card.rules[0].total).toEqual({ ...total, sum: 13_500, sumWhenAsked: 11_000 });
  expect(card.reason).not.toMatch(/\d/);
});

it("holds an order that is named inside an object with any fields", async () => {
  const { refunds, tools } = openShop({ input: z.object({ data: z.record(z.string(), z.unknown()) }) });
  const [cancel] = openShop({ name: "cancel_order" }).tools;
  await desk.deploy({ tools: [...tools, cancel] });
  const ada = await desk.openCase({ customerId: "ada" });
  await ada.rule({ text: "Hold 4417.", guard: { tool: "*", where: { order_id: "4417" } } });
  const of = (orderId) => ({ data: { lines: [{ orderId }] } });
  await asks(ada, call("issue_refund", of("4417")), call("issue_refund", of("5208")));
  expect(refunds).toEqual([of("5208")]);
});

it("keeps a denial when its case is erased, and nothing of it when its customer is", async () => {
  const { ada, refunds } = await adaWith({ ...BY_ORDER, ...UP_TO_100 });
  await asks(ada, refund("4417", 15_000));
  await decides(ada, { decision: "deny", reason: "Out of warranty." });
  await desk.ok("DELETE", `/v1/cases/${ada.id}`);
  const claims = async () => JSON.stringify((await desk.db.prepare("SELECT * FROM claims").all()).results);
  expect(await claims()).not.toMatch(new RegExp(`${ada.id}|order_id|warranty`));
  await asks(await desk.openCase({ customerId: "ada" }), refund("4417", 9_000));
  expect(refunds).toEqual([]);
  await desk.ok("DELETE", "/v1/customers/ada");
  expect(await claims()).toBe("[]");
});

it("tells the customer at a close of a card that expired with nobody saying so", async () => {
  const { ada } = await adaWith(UP_TO_100, { cancelledMessage: "Not done." });
  await asks(ada, refund("4417", 15_000));
  await desk.advance(24 * HOUR_MS);
  await expect.poll(async () => (await ada.view()).status).toBe("handed_off");
  await ada.close();
  expect((await ada.messages()).at(-1).text).toBe("Not done.");
});
