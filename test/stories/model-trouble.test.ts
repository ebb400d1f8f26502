import { beforeEach, expect, it } from "vitest";
import { call, useDesk } from "../support/desk.ts";
import { callsOf, echo, hurry, lastSent, openShop, paper, refund, times } from "./shop.ts";

const desk = useDesk();
let ada;
let shop;

beforeEach(async () => {
  shop = openShop();
  await desk.deploy({ tools: shop.tools, delayMessage: false });
  ada = await desk.openCase({ customerId: "ada" });
});

const agentSaid = async () =>
  (await ada.messages()).filter(({ author }) => author === "agent").map(({ text }) => text);

async function expectHandoff(reason) {
  expect(await hurry(desk, ada)).toMatchObject({
    status: "handed_off",
    reply: expect.stringContaining("colleague"),
  });
  const { handoff } = await ada.view();
  expect(handoff).toMatchObject({ reason, brief: expect.stringContaining("My lamp is broken.") });
  return handoff;
}

it.each([
  { status: 429 },
  { status: 500 },
  { status: 529 },
  { status: 409 },
  { status: 504 },
  { network: true },
  { stream: "cut", after: "Half a" },
  { stream: "error", after: "Half a" },
])("rides out %j and replies once", async (fault) => {
  desk.simulator.inject(fault, { times: 2 });
  desk.script("Here I am.");
  await ada.sends("Hello?");
  await hurry(desk, ada);
  expect(await agentSaid()).toEqual(["Here I am."]);
});

it("waits as long as the API asks", async () => {
  desk.simulator.inject({ status: 429, retryAfterMs: 50_000 });
  await ada.sends("Hello?");
  await expect
    .poll(async () => Date.parse((await ada.view()).outage?.retryAt) - desk.now())
    .toBeGreaterThan(40_000);
  expect(desk.simulator.calls).toHaveLength(1);
});

it("hands off when the model stays down, and answers the question once staff give the case back", async () => {
  let isDown = true;
  desk.simulator.inject({ status: 529 }, { while: () => isDown });
  await ada.sends("My lamp is broken.");
  await expectHandoff("model_unavailable");
  await ada.handOff();
  isDown = false;
  desk.script("Sorry for the wait.");
  await ada.resume();
  expect((await ada.settled()).reply).toBe("Sorry for the wait.");
});

it.each([
  { status: 400 },
  { status: 401 },
  { status: 402 },
  { status: 403 },
  { status: 404 },
  { status: 429, errorCode: "enforced_spend_limit_reached" },
])("does not retry %j", async (fault) => {
  desk.simulator.inject(fault);
  await ada.sends("My lamp is broken.");
  await expectHandoff("model_unavailable");
  expect(desk.simulator.calls).toHaveLength(1);
});

it.each(["max_tokens", "schema_enforcement_failed", "server_timeout", "end_turn"])(
  "runs no call from a reply that stopped at %s",
  async (stopReason) => {
    desk.script({ ...refund(), stopReason }, "Second try.");
    expect((await ada.says("Refund me.")).reply).toBe("Second try.");
    expect(shop.refunds).toEqual([]);
    const [first, second] = callsOf(desk, "turn").map(({ request }) => request.max_tokens);
    expect(second > first).toBe(stopReason === "max_tokens");
  },
);

it.each([
  ["refusal", "refusal"],
  ["something_new", "fault"],
])("discards a reply that stopped at %s, and hands off", async (stopReason, reason) => {
  desk.script({ ...refund(), text: "Partial words", stopReason });
  await ada.sends("My lamp is broken.");
  await expectHandoff(reason);
  expect(shop.refunds).toEqual([]);
  expect(await agentSaid()).toHaveLength(1);
});

it("nudges a model that says nothing, and gives up on one that keeps silent", async () => {
  desk.script({ content: [] }, "Here I am.", ...times(4, () => ({ content: [] })));
  expect((await ada.says("My lamp is broken.")).reply).toBe("Here I am.");
  expect(lastSent(desk)).toContain("has had no reply");
  await ada.sends("Hello?");
  await expectHandoff("fault");
});

it("does not send the customer words that came beside a call", async () => {
  desk.script({ ...refund(), text: "I have refunded you." }, "It is on its way.");
  await ada.says("Refund me.");
  expect(await agentSaid()).toEqual(["It is on its way."]);
});

it.each([
  { status: 400, message: "prompt is too long: 1000001 tokens > 1000000 maximum" },
  { status: 413 },
  "model_context_window_exceeded",
])("shrinks the window after %j", async (trouble) => {
  desk.script(...times(6, (id) => paper(id, 1_000)), "Read.");
  await ada.says("Read them.");
  if (trouble.status) desk.simulator.inject(trouble, { kind: "turn" });
  desk.script(...(trouble.status ? [] : [{ text: "Cut", stopReason: trouble }]), "Smaller now.");
  expect((await ada.says("And?")).reply).toBe("Smaller now.");
  const [refused, taken] = callsOf(desk, "turn")
    .slice(-2)
    .map(({ request }) => JSON.stringify(request).length);
  expect(taken).toBeLessThan(refused * 0.75);
});

it("hands off when every request is too long, and never sends the same one twice", async () => {
  desk.script(...times(6, (id) => paper(id, 1_000)), "Read.");
  await ada.says("My lamp is broken.");
  desk.simulator.inject({ status: 413 }, { kind: "turn", times: 100 });
  await ada.sends("And?");
  await expectHandoff("window_limit");
  const refused = callsOf(desk, "turn")
    .filter(({ status }) => status === 413)
    .map(({ request }) => JSON.stringify(request));
  expect(new Set(refused).size).toBe(refused.length);
});

it("tells the model of a tool that does not exist, and of the field that is wrong", async () => {
  desk.script(
    { calls: [...call("teleport").calls, ...call("issue_refund", { order_id: "4417" }).calls] },
    echo,
  );
  expect((await ada.says("Go.")).reply).toMatch(/no tool called teleport.*\n.*amount_cents/);
});

it("hands off at the step limit", async () => {
  await desk.deploy({ tools: shop.tools, limits: { stepsPerTurn: 3 } });
  desk.script(...times(3, paper));
  await ada.sends("My lamp is broken.");
  await expectHandoff("step_limit");
});

it("hands off at the spend limit, which a resume renews", async () => {
  await desk.deploy({ tools: shop.tools, limits: { dollarsPerCase: 0.05 } });
  desk.script({ ...paper("A"), outputTokens: 6_000 });
  await ada.sends("My lamp is broken.");
  await expectHandoff("spend_limit");
  await ada.resume();
  desk.script("Back again.");
  expect((await ada.says("Hello?")).reply).toBe("Back again.");
  await desk.advance(60_000);
  expect((await agentSaid()).slice(1)).toEqual(["Back again."]);
});

it.each([
  ["agent", [call("hand_off", { reason: "I may not refund lamps." })]],
  ["step_limit", times(3, paper)],
])("answers a customer whom staff gave back unanswered after a handoff for %s", async (reason, steps) => {
  await desk.deploy({ tools: shop.tools, limits: { stepsPerTurn: 3 } });
  desk.script(...steps, "I can help after all.");
  await ada.sends("My lamp is broken.");
  await expectHandoff(reason);
  await ada.resume();
  await desk.advance(5_000);
  await expect.poll(async () => (await agentSaid()).at(-1)).toBe("I can help after all.");
  expect(lastSent(desk)).toContain("No colleague replied");
});
