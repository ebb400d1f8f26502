import { beforeEach, describe, expect, it } from "vitest";
import { z } from "zod";
import { byKind, call, defineTool, gate, useDesk } from "../support/desk.ts";
import { callsOf, echo, HOLD, lastSent, openShop, refund, together } from "./shop.ts";

const desk = useDesk();
const UNTIL = { tool: "check_address", result: { verified: true } };
const checkAddress = (order_id) => call("check_address", { order_id });
const tag = (name = "vip") => call("add_tag", { tag: name });
let ada;
let shop;

beforeEach(async () => {
  shop = openShop({
    facts: ({ order_id }) => ({ total: order_id === "12" ? 20 : 900 }),
    factNames: ["total"],
  });
  await desk.deploy({ tools: shop.tools });
  ada = await desk.openCase({ customerId: "ada" });
});

/** How the last of these calls ended. */
async function outcomeOf(handle, ...steps) {
  desk.script(...steps, "Noted.");
  await handle.says("Please.");
  return (await handle.events("tool.answered")).at(-1).outcome;
}

it("refuses a refund when the rule arrives after the model asked for it", async () => {
  const asking = gate();
  desk.script(() => asking.wait().then(() => refund()), echo);
  await ada.sends("Refund me.");
  await asking.reached;
  await desk.ok("POST", "/v1/rules", { ...HOLD, scope: "all" });
  asking.open();
  expect((await ada.settled()).reply).toMatch(
    /^Refused: a standing rule from staff holds this.*\nNothing was done/,
  );
  expect(shop.refunds).toEqual([]);
});

it("refuses a refund when the rule arrives while its guard is being asked", async () => {
  const guarding = gate();
  shop = openShop({ guard: () => guarding.wait().then(() => ({ decision: "allow" })) });
  await desk.deploy({ tools: shop.tools });
  const outcome = outcomeOf(ada, refund());
  await guarding.reached;
  await ada.rule(HOLD);
  guarding.open();
  expect(await outcome).toBe("refused");
});

it("runs no write when the rules cannot be read, and still talks", async () => {
  await desk.fail("d1", { matching: /from "rules"/ });
  desk.script(together(checkAddress("1"), refund()), echo);
  expect((await ada.says("Refund me.")).reply).toMatch(
    /verified.*\nRefused: the standing rules and earlier writes could not be checked/,
  );
  expect(shop.refunds).toEqual([]);
});

it.each([
  ["case", ["refused", "done", "done"]],
  [undefined, ["refused", "refused", "done"]],
  ["all", ["refused", "refused", "refused"]],
])(
  "scope %s reaches this case, the customer's other one and a stranger's as it should",
  async (scope, expected) => {
    await ada.rule({ ...HOLD, scope });
    const cases = [
      ada,
      await desk.openCase({ customerId: "ada" }),
      await desk.openCase({ customerId: "bo" }),
    ];
    const outcomes = [];
    for (const handle of cases) outcomes.push(await outcomeOf(handle, refund("#4417")));
    expect(outcomes).toEqual(expected);
  },
);

it("stops every write with the stop switch, and no read or note", async () => {
  const { id } = await desk.ok("POST", "/v1/rules", { text: "Stop.", scope: "all", guard: { tool: "*" } });
  expect(await outcomeOf(ada, tag())).toBe("refused");
  expect(await outcomeOf(ada, checkAddress("1"))).toBe("done");
  expect(await outcomeOf(ada, call("write_note", { key: "a", text: "b" }))).toBe("done");
  await desk.ok("DELETE", `/v1/rules/${id}`);
  expect(await outcomeOf(ada, tag())).toBe("done");
});

it("compares a fact, which the model cannot supply", async () => {
  await ada.rule({
    text: "Large orders need a look.",
    guard: { tool: "*", where: { total: { gt: 100 } }, effect: "approve" },
  });
  expect(await outcomeOf(ada, refund("12"))).toBe("done");
  expect(await outcomeOf(ada, tag())).toBe("done");
  expect(await outcomeOf(ada, call("issue_refund", { order_id: "13", amount_cents: 1, total: 1 }))).toBe(
    "awaiting_approval",
  );
});

it("holds until it expires, and tells the model when it has", async () => {
  await ada.rule({ ...HOLD, expiresAt: new Date(desk.now() + 3_600_000).toISOString() });
  expect(await outcomeOf(ada, refund())).toBe("refused");
  await desk.advance(3_600_001);
  expect(await outcomeOf(ada, refund())).toBe("done");
  expect(lastSent(desk)).not.toMatch(/Standing rules(?!.*no longer apply)/);
});

it("says after a compaction that rules are in force, with no count to be taken for a list", async () => {
  await ada.rule(HOLD);
  await outcomeOf(ada, checkAddress("12"));
  await ada.compact();
  await outcomeOf(ada, checkAddress("12"));
  expect(lastSent(desk)).toContain("no person does. Staff rules are in force: the system prompt");
  expect(lastSent(desk)).not.toMatch(/has been released|has ended/);
});

it("is only guidance with a null guard", async () => {
  await ada.rule({ text: "Be gentle: she has been waiting.", guard: null });
  expect(await outcomeOf(ada, refund())).toBe("done");
  expect(lastSent(desk)).toContain("Be gentle");
  expect(callsOf(desk, "rule")).toEqual([]);
});

it.each([
  [{ guard: { tool: "refund" } }, /add_tag, issue_refund/],
  [{ guard: { tool: "check_address" } }, /add_tag, issue_refund/],
  [{ guard: { tool: "issue_refund", where: { orderId: "1" } } }, /order_id, amount_cents, total/],
  [{ guard: { tool: "*", where: { sku: "1" } } }, /tag, order_id/],
  [{ guard: { tool: "*", where: { total: { gt: 100, lt: 50 } } } }, /two rules/],
  [{ guard: { tool: "*", where: { total: "> $100" } } }, /Write a bound/],
  [{ until: { ...UNTIL, tool: "check" } }, /check_address/],
  [{ until: { ...UNTIL, tool: "get_paper" } }, /id, words/],
  [{ expiresAt: "2020-01-01T00:00:00Z" }, /has passed/],
])("rejects %j, says what would be valid, and stores nothing", async (flaw, hint) => {
  const { status, body } = await desk.api("POST", `/v1/cases/${ada.id}/rules`, { ...HOLD, ...flaw });
  expect([status, body.detail]).toEqual([422, expect.stringMatching(hint)]);
  expect(await desk.list("/v1/rules")).toEqual([]);
});

it("holds text that looks like a bound when it is given in a list", async () => {
  await ada.rule({ text: "No tags for minors.", guard: { tool: "add_tag", where: { tag: ["<18"] } } });
  expect(await outcomeOf(ada, call("add_tag", { tag: "<18" }))).toBe("refused");
});

it("falls back to approval when a deploy renames the tool", async () => {
  await ada.rule(HOLD);
  shop = openShop({ name: "send_money" });
  await desk.deploy({ tools: shop.tools });
  expect(await outcomeOf(ada, call("send_money", { order_id: "4417", amount_cents: 1 }))).toBe(
    "awaiting_approval",
  );
});

describe("until", () => {
  it("releases on the right check alone, and the audit trail says so", async () => {
    const { id } = await ada.rule({ ...HOLD, until: UNTIL });
    expect(await outcomeOf(ada, checkAddress("12"), checkAddress("#4417"), refund())).toBe("refused");
    expect(await outcomeOf(ada, together(checkAddress("4417"), refund()))).toBe("done");
    const { history } = await desk.ok("GET", `/v1/rules/${id}`);
    expect(history.map(({ action }) => action)).toEqual(["created", "released"]);
  });

  it("tells staff of a check that passed for another spelling, and leaves the release to them", async () => {
    await ada.rule({
      text: "Hold it.",
      guard: { tool: "issue_refund", where: { order_id: "#4417" } },
      until: UNTIL,
    });
    expect(await outcomeOf(ada, checkAddress("12"), checkAddress("4417"), refund())).toBe("refused");
    expect(await desk.list(`/v1/cases/${ada.id}/events?types=staff.alerted`)).toMatchObject([
      { text: expect.stringMatching(/not spelled exactly.*4417.*still holds: Hold it/s) },
    ]);
  });

  it("releases when the check's schema reshapes its input", async () => {
    const reshaping = defineTool({
      name: "check_address",
      description: "Check an address.",
      input: z.object({ order_id: z.string() }).transform(({ order_id }) => ({ orderId: order_id })),
      effect: "read",
      run: () => ({ verified: true }),
    });
    await desk.deploy({ tools: [shop.tools[0], reshaping] });
    await ada.rule({ ...HOLD, until: UNTIL });
    expect(await outcomeOf(ada, checkAddress("12"), refund())).toBe("refused");
    expect(await outcomeOf(ada, checkAddress("4417"), refund())).toBe("done");
  });

  it("does not release on a check that fails", async () => {
    await ada.rule({
      text: "Hold 666.",
      guard: { tool: "issue_refund", where: { order_id: 666 } },
      until: UNTIL,
    });
    expect(await outcomeOf(ada, checkAddress("666"), refund("666"))).toBe("refused");
  });

  it("does not count a check that began before the rule", async () => {
    const checking = gate();
    const slow = defineTool({
      name: "check_address",
      description: "Check.",
      input: { type: "object", properties: { order_id: {} } },
      effect: "read",
      run: () => checking.wait().then(() => ({ verified: true })),
    });
    await desk.deploy({ tools: [shop.tools[0], slow] });
    const outcome = outcomeOf(ada, checkAddress("4417"), refund());
    await checking.reached;
    await ada.rule({ ...HOLD, until: UNTIL });
    checking.open();
    expect(await outcome).toBe("refused");
  });
});

describe("in plain words", () => {
  const text = "Не возвращайте деньги за заказ 4417, пока не проверен адрес.";
  const proposing = (changes) =>
    JSON.stringify({
      tools: ["issue_refund"],
      conditions: [{ field: "order_id", operator: "equals", value: "4417" }],
      effect: "deny",
      until: { tool: "check_address", resultField: "verified", equals: "true" },
      ...changes,
    });
  const proposalOf = async (id) => {
    await expect
      .poll(async () => (await desk.ok("GET", `/v1/rules/${id}`)).proposal.state)
      .not.toBe("pending");
    return (await desk.ok("GET", `/v1/rules/${id}`)).proposal;
  };

  it("asks at once, refuses what is proposed, and narrows only when a person confirms", async () => {
    const thinking = gate();
    desk.simulator.model = byKind({ rule: () => thinking.wait().then(() => proposing()) });
    const { id } = await ada.rule({ text });
    expect(await outcomeOf(ada, tag("one"))).toBe("awaiting_approval");

    thinking.open();
    expect(await proposalOf(id)).toMatchObject({ guard: HOLD.guard, until: UNTIL });
    expect(await outcomeOf(ada, checkAddress("4417"), refund())).toBe("refused");
    expect(await outcomeOf(ada, tag("two"))).toBe("awaiting_approval");

    await desk.ok(
      "PATCH",
      `/v1/rules/${id}`,
      { confirm: true },
      { token: await desk.supervisorToken("Sam") },
    );
    expect(await outcomeOf(ada, tag("three"))).toBe("done");
    expect(await outcomeOf(ada, refund())).toBe("refused");
    expect(await outcomeOf(ada, checkAddress("4417"), refund())).toBe("done");
    const { history } = await desk.ok("GET", `/v1/rules/${id}`);
    expect(history.map(({ action }) => action)).toEqual(["created", "proposed", "confirmed", "released"]);
    expect(history[2].by).toBe("Sam");
  });

  it.each([
    [
      "is about another order",
      proposing({ conditions: [{ field: "order_id", operator: "equals", value: "1" }] }),
    ],
    ["is empty", proposing({ tools: [] })],
    ["names no real tool", proposing({ tools: ["refund"] })],
    [
      "compares with no number",
      proposing({ conditions: [{ field: "total", operator: "gt", value: "lots" }] }),
    ],
    ["is not JSON", "I would rather not."],
    ["is refused", { stopReason: "refusal" }],
  ])("lets no write through when the proposal %s", async (_, reply) => {
    desk.simulator.model = byKind({ rule: reply });
    await proposalOf((await ada.rule({ text })).id);
    expect(await outcomeOf(ada, refund())).toBe("awaiting_approval");
  });

  it("proposes no release by which one customer's check would end a policy for the whole shop", async () => {
    const conditions = [{ field: "total", operator: "gt", value: "100" }];
    desk.simulator.model = byKind({ rule: proposing({ conditions }) });
    const { id } = await ada.rule({
      text: "No refund above $100 until the address is checked.",
      scope: "all",
    });
    await proposalOf(id);
    await desk.ok("PATCH", `/v1/rules/${id}`, { confirm: true });
    await outcomeOf(await desk.openCase({ customerId: "bo" }), checkAddress("12"));
    expect(await outcomeOf(ada, refund())).toBe("refused");
  });

  it("takes an until, which waits for the confirmed guard to say which order", async () => {
    desk.simulator.model = byKind({ rule: proposing({ until: null }) });
    const { id } = await ada.rule({ text, until: UNTIL });
    await proposalOf(id);
    expect(await outcomeOf(ada, checkAddress("12"), checkAddress("4417"), refund())).toBe("refused");
    await desk.ok("PATCH", `/v1/rules/${id}`, { confirm: true });
    expect(await outcomeOf(ada, checkAddress("12"), refund())).toBe("refused");
    expect(await outcomeOf(ada, checkAddress("4417"), refund())).toBe("done");
  });

  it("publishes the message that a model proposes only once a person confirms it", async () => {
    const tellCustomer = "we are checking the delivery address before we refund this order";
    const reply = `I am sorry that ${tellCustomer}.`;
    desk.simulator.model = byKind({ rule: proposing({ tellCustomer }) });
    const { id } = await ada.rule({ text: `${HOLD.text} Tell her that ${tellCustomer}.` });
    expect(await proposalOf(id)).toMatchObject({ tellCustomer });
    desk.script(reply, "It has to wait.", reply);
    expect((await ada.says("Refund me.")).reply).toBe("It has to wait.");

    expect(await desk.ok("PATCH", `/v1/rules/${id}`, { confirm: true })).toMatchObject({ tellCustomer });
    expect((await ada.says("Why?")).reply).toBe(reply);
    expect(lastSent(desk)).toContain(`You may tell the customer: \\"${tellCustomer}`);

    await desk.ok("PATCH", `/v1/rules/${id}`, { ...HOLD, tellCustomer: null });
    desk.script(reply, "It has to wait.");
    expect((await ada.says("Why, again?")).reply).toBe("It has to wait.");
  });

  it("keeps the proposed message private when the person who confirms turns it down", async () => {
    desk.simulator.model = byKind({ rule: proposing({ tellCustomer: "She is under investigation." }) });
    const { id } = await ada.rule({ text });
    await proposalOf(id);
    expect(await desk.ok("PATCH", `/v1/rules/${id}`, { confirm: true, tellCustomer: null })).toMatchObject({
      state: "enforced",
      tellCustomer: null,
    });
  });

  it("holds the order that new words name, and confirms no guard that was made for the old ones", async () => {
    desk.simulator.model = byKind({ rule: proposing() });
    const { id } = await ada.rule(HOLD);
    const edit = (body) => desk.api("PATCH", `/v1/rules/${id}`, body);
    expect((await edit({ text: "Do not refund order 5208." })).body.state).toBe("unconfirmed");
    expect(await outcomeOf(ada, refund("5208"))).toBe("awaiting_approval");
    await proposalOf(id);
    expect((await edit({ text: "Do not refund order 6931.", confirm: true })).status).toBe(422);
    expect((await edit({ text: "Hold 4417, please.", guard: HOLD.guard })).body.state).toBe("enforced");
  });

  it("tells the model how the rule is enforced, and again when confirming it changes that", async () => {
    desk.simulator.model = byKind({ rule: proposing() });
    const { id } = await ada.rule({ text });
    await outcomeOf(ada, checkAddress("12"));
    expect(lastSent(desk)).toContain(`to get a sign-off, make the call:\\n- ${text}`);
    await proposalOf(id);
    await desk.ok("PATCH", `/v1/rules/${id}`, { confirm: true });
    await outcomeOf(ada, checkAddress("12"));
    expect(lastSent(desk)).toMatch(
      /Code refuses a call that one covers, and asks nobody[^-]*- Не возвращайте/,
    );
    expect(lastSent(desk)).not.toContain("no longer apply");
  });

  it("lists the old guard's tools beside the proposal's when a rule is reworded", async () => {
    desk.simulator.model = byKind({ rule: proposing({ tools: ["add_tag"], conditions: [], until: null }) });
    const { id } = await ada.rule(HOLD);
    await desk.ok("PATCH", `/v1/rules/${id}`, { text: "Do not tag her." });
    await proposalOf(id);
    expect((await desk.ok("GET", `/v1/rules/${id}`)).tools).toEqual(["issue_refund", "add_tag"]);
  });

  it("starts again when a confirmed rule is reworded", async () => {
    const { id } = await ada.rule(HOLD);
    await desk.ok("PATCH", `/v1/rules/${id}`, { text: "Do not refund order 5000 either." });
    expect(await outcomeOf(ada, refund("5000"))).toBe("awaiting_approval");
    expect(await outcomeOf(ada, refund("4417"))).toBe("refused");
    expect((await desk.api("PATCH", `/v1/rules/${id}`, { guard: null, version: 1 })).status).toBe(409);
  });
});
