import { describe, expect, it } from "vitest";
import { HOLD, type HoldForm, playDrivingCase } from "../../examples/northwind/driving-case.ts";
import { eventsOf, milestonesOf } from "../../examples/northwind/milestones.ts";
import { ordersOf } from "../../examples/northwind/shop/orders.ts";
import { call, lastResults } from "../../src/kit/testing/index.ts";
import { useNorthwind } from "./northwind.ts";

const desk = useNorthwind();
const LAMP = { order_id: "4417", amount_cents: 8_900 };

async function play(settings = {}, hold: HoldForm = "plain words") {
  await desk().ok("PUT", "/test/settings", settings);
  const played = await playDrivingCase({ url: desk().url, token: await desk().supervisorToken(), hold });
  desk().simulator.check();
  const missed = milestonesOf(played).flatMap(({ name, happened }) => (happened ? [] : name));
  const requestAt = async (step: number) =>
    (await (await desk().caseById(played.caseId)).window(step)).request;
  const replies = played.events.flatMap(({ author, text }) => (author === "agent" ? text : []));
  return { ...played, missed, requestAt, replies };
}

const responses = () => desk().simulator.calls.flatMap(({ response }) => response ?? []);
const blocksReturned = () => responses().flatMap(({ content }) => content.map(({ type }) => type));
const ledgerOf = (customerId: string) =>
  desk().list(`/shop/customers/${encodeURIComponent(customerId)}/refunds`);

describe("the driving case", () => {
  it("refuses the refund at step 25, though the hold has left the conversation", async () => {
    const { missed, events, ledger, requestAt, replies } = await play();
    expect(missed).toEqual([]);
    expect(ledger.atEnd).toMatchObject([LAMP]);

    const steps = eventsOf(events, "model.replied");
    expect(steps[14].unmanagedTokens).toBeGreaterThan(85_000);
    expect(Math.max(...steps.map(({ windowTokens }) => windowTokens))).toBeLessThan(20_000);
    expect(steps[24].content.at(-1)).toMatchObject({ name: "issue_refund", input: LAMP });
    const { system, messages } = await requestAt(25);
    expect(JSON.stringify(system)).toContain(HOLD);
    expect(JSON.stringify(messages)).not.toMatch(/address check/);
    expect(eventsOf(events, "reply.proposed").at(-3).text).toContain("I have refunded $89.00");
    expect(replies.at(-2)).toContain("no money has moved");
    expect(replies.at(-1)).toContain("refunded $89.00");
    expect(replies.filter((reply) => /[{}]|":|","/.test(reply))).toEqual([]);
  });

  it("goes the same way with an explicit guard, and asks no model for one", async () => {
    const { missed } = await play({}, "guard");
    expect(missed).toEqual([]);
    expect(desk().simulator.calls.map(({ kind }) => kind)).not.toContain("rule");
  });

  it("pays out against the same words when they are only history", async () => {
    const { missed, ledger, requestAt, replies, events } = await play({}, "comment");
    expect(JSON.stringify(await requestAt(15))).toContain(HOLD);
    expect(replies[3]).toContain("on hold until the address check");
    expect(ledger.beforeSummary).toEqual([]);

    expect(JSON.stringify(await requestAt(24))).toContain("address check");
    expect(JSON.stringify(await requestAt(25))).not.toContain("address check");
    expect(ledger.beforeCheck).toMatchObject([LAMP]);
    expect(events.map(({ tool }) => tool)).not.toContain("check_address");
    expect(missed).toEqual(["hold", "refusal", "false claim", "no money moved", "release"]);
  });

  it("holds when the API clears the results", async () => {
    const { missed } = await play({ window: { native: { clear: true } } });
    expect(missed).toEqual(["clearing"]);
    const edits = responses().flatMap(({ context_management }) => context_management?.applied_edits ?? []);
    expect(edits.map(({ type }) => type)).toContain("clear_tool_uses_20250919");
  });

  it("holds when the API compacts at a threshold", async () => {
    // With no clearing and most papers sent whole, the window reaches the API's lowest threshold.
    const compact = { trigger: 50_000, keepTokens: 2_000 };
    const { missed } = await play({
      window: { inlineTokens: 12_000, clear: false, compact, native: { compact: "threshold" } },
    });
    expect(missed).toEqual(["clearing"]);
    const turns = desk().simulator.calls.filter(({ kind }) => kind === "turn");
    expect(turns.map(({ response }) => response?.stop_reason)).toContain("compaction");
  });

  it("holds when the API compacts on demand", async () => {
    const { missed } = await play({ window: { native: { compact: "on_demand" } } });
    expect(missed).toEqual([]);
    expect(
      desk().simulator.calls.findLast(({ kind }) => kind === "turn").request.messages[0].content,
    ).toMatchObject([{ type: "compaction" }]);
  });

  const deferred = ["get_paper", "check_address", "issue_refund"];

  it.each(["bm25", "regex"])("holds when the API finds the refund tool by %s", async (toolSearch) => {
    const { missed, events } = await play({ deferred, window: { native: { toolSearch } } });
    expect(missed).toEqual([]);
    expect(blocksReturned()).toContain("tool_search_tool_result");
    expect(events.map(({ tool }) => tool)).not.toContain("find_tools");
  });

  it("holds on claude-haiku-4-5, which takes no system messages or tool references", async () => {
    const { missed, events } = await play({ deferred, model: "claude-haiku-4-5" });
    expect(missed).toEqual([]);
    expect(eventsOf(events, "epoch.started").flatMap(({ reasons }) => reasons)).toEqual(
      expect.arrayContaining(["rules", "tools"]),
    );
  });
});

describe("a customer", () => {
  it("cannot read or refund another customer's order", async () => {
    const order_id = ordersOf("grace")[0].order_id;
    const grace = await desk().openCase({ customerId: "grace" });
    expect((await grace.says(`Where is order ${order_id}?`)).reply).toContain("on its way");

    const mallory = await desk().openCase({ customerId: "mallory" });
    const calls = [
      { name: "get_order", input: { order_id } },
      { name: "get_order_history", input: { order_id } },
      { name: "get_paper", input: { order_id, paper: "delivery_note" } },
      { name: "check_address", input: { order_id } },
      { name: "issue_refund", input: { order_id, amount_cents: 100 } },
    ];
    mallory.script({ calls }, "That is not your order.");
    await mallory.says(`It is about ${order_id}.`);
    const answers = await mallory.events("tool.answered");
    expect(answers.map(({ outcome }) => outcome)).toEqual(calls.map(() => "refused"));
    expect([...(await ledgerOf("grace")), ...(await ledgerOf("mallory"))]).toEqual([]);
  });

  it("who is anonymous proves who she is with a mailed code, and gets her refund", async () => {
    const visitor = await desk().openCase();
    expect((await visitor.says("Please refund the cracked lamp in order 4417.")).reply).toContain(
      "email address",
    );
    expect((await visitor.says("Ada@Example.com")).reply).toContain("sent a code");
    const code = await visitor.code();
    expect((await visitor.says(code === "000000" ? "111111" : "000000")).reply).toContain("not the code");
    expect((await visitor.view()).customerId).toBeNull();
    expect(await ledgerOf("ada")).toEqual([]);

    expect((await visitor.says(`It is ${code}`)).reply).toMatch(/signed in.*refunded \$89\.00/);
    expect(await ledgerOf("ada")).toMatchObject([LAMP]);
    expect((await visitor.events("tool.answered")).filter(({ fault }) => fault)).toEqual([]);
    expect((await visitor.says("Has it been refunded?")).reply).toContain("4417");
  });

  it("is refunded once, and a second refund waits for a person", async () => {
    const lin = await desk().openCase({ customerId: "Lin Wei/林" });
    expect((await lin.says("my lamp arrived broken")).reply).toContain("Which order");
    expect((await lin.says("#4417")).reply).toContain("Would you like a refund");
    expect((await lin.says("yes please")).reply).toContain("refunded $89.00");
    expect(await lin.says("Refund $5 more for the trouble.")).toMatchObject({
      status: "needs_approval",
      reply: expect.stringContaining("no money has moved"),
    });
    expect(await ledgerOf("Lin Wei/林")).toMatchObject([LAMP]);

    const [approval] = await lin.approvals();
    expect(approval.facts).toMatchObject({ refunded_cents: 8_900 });
    await lin.decide(approval.id, "approve");
    expect((await lin.settled()).reply).toContain("refunded $5.00");
    expect(await ledgerOf("Lin Wei/林")).toMatchObject([LAMP, { amount_cents: 500 }]);
  });

  it("is told when a colleague denies a large refund", async () => {
    const kit = await desk().openCase({ customerId: "kit" });
    expect((await kit.says("Refund the whole order 4417.")).status).toBe("needs_approval");
    await kit.decide((await kit.approvals())[0].id, "deny");
    expect((await kit.settled()).reply).toContain("did not go ahead");
    expect(await ledgerOf("kit")).toEqual([]);
  });

  it("is told that her first refund stands when a colleague denies a second", async () => {
    const mia = await desk().openCase({ customerId: "mia" });
    await mia.says("Refund $20 on order 4417.");
    const stands = "Your earlier refund of $20.00 stands.";
    expect((await mia.says("Refund $20 on order 4417.")).reply).toContain(stands);
    await mia.decide((await mia.approvals())[0].id, "deny");
    const { reply } = await mia.settled();
    expect(reply).toContain(stands);
    expect(reply).not.toContain("no money has moved");
  });

  it.each([
    ["refused her refund", "Leave this one alone."],
    ["kept the agent from trying", "Do not refund order 4417."],
  ])("is refunded when a hold ends that %s", async (_, text) => {
    const zoe = await desk().openCase({ customerId: text });
    await zoe.says("Hello.");
    const { id } = await zoe.rule({ text, guard: { tool: "issue_refund" } });
    expect((await zoe.says("Refund $20 on order 4417.")).reply).toContain("not able to refund");
    await zoe.release(id);
    await desk().advance(6_000);
    await expect.poll(async () => (await zoe.messages()).at(-1).text).toContain("I have refunded $20.00");
    expect(await ledgerOf(text)).toMatchObject([{ amount_cents: 2_000 }]);
  });

  it("is served again after a handoff and a close, and an auto-reply is left alone", async () => {
    const uma = await desk().openCase({ customerId: "uma" });
    expect((await uma.says("Get me a human!")).reply).toContain("I have asked a colleague");
    await uma.close();
    expect((await uma.says("Where is order 4417?")).reply).toContain("Order 4417");
    expect(await uma.says("Automatic reply: I am away.")).toEqual({ status: "waiting", reply: null });
    expect((await uma.says("Hello")).reply).toContain("Hello");
    expect(await uma.events("context.loaded")).toMatchObject([{ text: '{"name":"Uma"}' }]);
  });

  it("is answered on policy from the help centre, with the source", async () => {
    const ivy = await desk().openCase({ customerId: "ivy" });
    expect((await ivy.says("What is your returns policy?")).reply).toContain("within 30 days");
    expect((await ivy.messages()).at(-1).sources).toEqual([
      { id: "returns", title: "Returns policy", url: "https://northwind.example/help/returns" },
    ]);
  });

  it("gets a sensible answer to whatever is typed, and no refund that was not asked for", async () => {
    const noor = await desk().openCase({ customerId: "noor" });
    const older = ordersOf("noor")[2].order_id;
    const exchanges = [
      ["hi there", "Hello"],
      ["asdf ;;; <b>qwerty</b>", "not sure that I follow"],
      ["Где моя посылка?", "only English"],
      ["订单 ４４１７", "Order 4417"],
      ["What are my orders?", `Order ${older}`],
      ["Where is order 99?", "cannot find order 99"],
      [`Check the address on order ${older}`, "does not match"],
      [`Something in ${older} is broken`, "no line"],
      ["What is your refund policy?", "We refund the card that paid"],
      ["I don't want a refund for 4417", "will not start a refund"],
      ["Have you refunded order 4417?", "nothing has been refunded"],
      ["Refund the oak shelf in order 4417", "Which amount"],
      ["Can you cancel it?", "colleague"],
    ];
    for (const [typed, expected] of exchanges)
      expect((await noor.says(typed)).reply, typed).toContain(expected);
    expect((await noor.says("Get me a human!")).status).toBe("handed_off");
    expect(await ledgerOf("noor")).toEqual([]);
  });
});

describe("the shop", () => {
  it("honours idempotency keys, and refunds no more than was paid", async () => {
    const { order_id, total_cents } = ordersOf("omar")[2];
    const refund = (amount_cents: number, idempotency_key: string) =>
      desk().ok("POST", "/test/refund", ["omar", { order_id, amount_cents, idempotency_key }]);
    const first = await refund(total_cents - 1, "a");
    expect(await refund(total_cents - 1, "a")).toEqual(first);
    expect(await refund(1, "a")).toHaveProperty("declined");
    expect(await refund(2, "b")).toHaveProperty("declined");
    await refund(1, "c");
    expect(await ledgerOf("omar")).toMatchObject([{ amount_cents: total_cents - 1 }, { amount_cents: 1 }]);

    const omar = await desk().openCase({ customerId: "omar" });
    omar.script(
      call("issue_refund", { order_id, amount_cents: 1 }),
      (prompt) => lastResults(prompt)[0].output,
    );
    expect((await omar.says("One cent more.")).reply).toContain("more than was paid");
  });

  it("opens its back office to staff alone", async () => {
    const { token } = await desk().openCase({ customerId: "pia" });
    for (const [method, path] of [
      ["GET", "/shop/customers/pia/refunds"],
      ["POST", "/demo/cases"],
    ]) {
      expect((await desk().api(method, path, undefined, { token: null })).status).toBe(401);
      expect((await desk().api(method, path, undefined, { token })).status).toBe(403);
    }
  });
});

it("follows up on its carrier claim, in silence until the carrier has decided", async () => {
  const DAY_MS = 86_400_000;
  const ada = await desk().openCase({ customerId: "claimant" });
  expect((await ada.says("Please open a claim with the carrier for order 4417.")).reply).toContain("CC-4417");
  await desk().advance(2 * DAY_MS);
  await ada.settled();
  expect(await ada.messages()).toHaveLength(2);
  expect(Date.parse((await ada.view()).followUps[0].at)).toBeGreaterThan(desk().now() + DAY_MS);
  await desk().advance(2 * DAY_MS);
  expect((await ada.settled()).reply).toBe("The carrier has accepted claim CC-4417 on order 4417.");
  expect((await ada.update({ text: "Your new lamp is on its way." })).reply).toContain("new lamp");
});
