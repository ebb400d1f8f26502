// Whatever a customer is owed has someone working on it: the agent has a turn due, or the case is in the queue.
import { describe, expect, it } from "vitest";
import { Chatwoot } from "../channels/loopback/chatwoot.ts";
import { useDeskWith } from "../channels/stories.ts";
import { ask, call, gate, lastResults, lastUserText, ToolError } from "../support/desk.ts";
import { callsOf, HOLD, hurry, lastSent, openShop, refund, times } from "./shop.ts";

const chatwoot = new Chatwoot();
const { desk, caseOf, asTimePasses } = useDeskWith([chatwoot]);
const HOUR_MS = 3_600_000;
const WEEKS_MS = 15 * 24 * HOUR_MS;
const NEEDS_APPROVAL = { guard: () => ask("It is a large refund.") };
const silence = call("no_reply", { reason: "Nothing to say." });
const POST_MESSAGE = /POST .*messages/;

async function shopWith(refundTool = {}, agent = {}) {
  const shop = openShop(refundTool);
  await desk.deploy({ tools: shop.tools, channels: [{ chatwoot: chatwoot.options() }], ...agent });
  return shop;
}

async function adaAsks(...steps) {
  const ada = await desk.openCase({ customerId: "ada" });
  ada.script(...steps);
  await ada.says("Please refund order 4417.");
  return ada;
}

const queue = async () => (await desk.list("/v1/cases?needsPerson=true")).map(({ id }) => id);
const owed = async (handle) => (await handle.view()).owed.map(({ kind }) => kind);
const lastWords = async (handle) => (await handle.messages()).at(-1).text;

/** The case is in the queue, is counted as not answered, and is still open after the time for idle cases. */
async function expectQueued(handle) {
  await expect.poll(queue).toEqual([handle.id]);
  await desk.advance(WEEKS_MS);
  expect((await handle.view()).status).not.toBe("closed");
  await expect.poll(() => desk.list("/v1/cases?figure=unanswered")).toMatchObject([{ id: handle.id }]);
}

describe("when staff give a case back without writing", () => {
  it("the agent takes up a request whose card their takeover cancelled", async () => {
    await shopWith(NEEDS_APPROVAL);
    const ada = await adaAsks(refund(), "A colleague is checking it.");
    await ada.handOff();
    expect(await owed(ada)).toEqual(["undone", "colleague"]);
    ada.script(
      silence,
      (prompt) => {
        expect(lastResults(prompt)[0].output).toContain("has not been told");
        return refund();
      },
      "I have asked for it again.",
    );
    await ada.resume();
    expect(await ada.settled()).toEqual({ status: "needs_approval", reply: "I have asked for it again." });
    expect(await owed(ada)).toEqual([]);
  });

  it("silence about an update does not settle the question that was left to them", async () => {
    await shopWith();
    const ada = await adaAsks(call("hand_off", { reason: "Unsure." }));
    await ada.update({ text: "A label was printed." });
    ada.script(silence, "About your refund: which item?");
    await ada.resume();
    await ada.settled();
    await desk.advance(6_000);
    await expect.poll(() => lastWords(ada)).toBe("About your refund: which item?");
  });

  it("the agent has nothing to do if they had answered", async () => {
    await shopWith();
    const ada = await adaAsks(call("hand_off", { reason: "Unsure." }));
    await ada.staffSays("It is refunded.");
    await ada.resume();
    await desk.advance(WEEKS_MS);
    await expect.poll(async () => (await ada.view()).status).toBe("closed");
    expect(callsOf(desk, "turn")).toHaveLength(1);
  });

  it("500 unread messages fill neither the case's storage nor its window", async () => {
    await shopWith();
    const ada = await adaAsks(call("hand_off", { reason: "Unsure." }));
    const notification = (index) => `Notification ${index}. ${"The build has finished. ".repeat(150)}`;
    for (let sent = 0; sent < 500; sent += 50)
      await Promise.all(times(50, (index) => ada.sends(notification(sent + index))));
    const [{ chars }] = await desk.sql(ada.id, "SELECT sum(length(body)) AS chars FROM snapshots");
    expect(chars).toBeLessThan(600_000);

    ada.script(
      (prompt) => {
        expect(lastUserText(prompt)).toMatch(/4\d\d are left out here: refs m7 to m4\d\d/);
        return call("read_result", { ref: "m100" });
      },
      (prompt) => lastResults(prompt)[0].output.match(/The build has finished/)[0],
    );
    await ada.resume();
    expect(await ada.settled()).toEqual({ status: "waiting", reply: "The build has finished" });
  });
});

describe("a reply that did not reach the helpdesk", () => {
  it("keeps the case queued, and is written again once staff resume", async () => {
    await shopWith();
    chatwoot.fail({ on: POST_MESSAGE, status: 403 });
    desk.script("It ships on Monday.");
    const ada = await caseOf(chatwoot.customerWrites("When does it ship?"));
    await expect.poll(async () => (await ada.view()).handoff?.reason).toBe("undeliverable");
    await expectQueued(ada);

    desk.script((prompt) => {
      expect(lastUserText(prompt)).toContain("m2 may not have reached the customer");
      return "As I said, it ships on Monday.";
    });
    await ada.resume();
    await expect.poll(chatwoot.replies).toEqual(["As I said, it ships on Monday."]);
  });

  it("is owed again if a takeover held it back", async () => {
    await shopWith();
    chatwoot.fail({ on: POST_MESSAGE, status: 503, times: 1_000 });
    desk.script("It ships on Monday.", "It does ship on Monday.");
    const ada = await caseOf(chatwoot.customerWrites("When does it ship?"));
    await ada.settled();
    await chatwoot.deliver(chatwoot.statusChange("open"));
    chatwoot.mend();
    await asTimePasses(ada, () => owed(ada)).toEqual(["unsent"]);
    await chatwoot.deliver(chatwoot.statusChange("pending"));
    await expect.poll(chatwoot.replies).toEqual(["It does ship on Monday."]);
  });

  it("reopens a case that was closed while it was on its way", async () => {
    await shopWith();
    chatwoot.fail({ on: POST_MESSAGE, status: 503, times: 1_000 });
    desk.script("It ships on Monday.");
    const ada = await caseOf(chatwoot.customerWrites("When does it ship?"));
    await ada.settled();
    await ada.close();
    await asTimePasses(ada, queue).toEqual([ada.id]);
  });
});

it("still owes a question when a person's reply, written before it, arrives after it", async () => {
  await shopWith();
  desk.script(call("hand_off", { reason: "Unsure." }));
  const ada = await caseOf(chatwoot.customerWrites("Hello"));
  await ada.settled();
  await chatwoot.customerWrites("And where is my parcel?");
  await chatwoot.personWrites("Hello, I am Sam.", {
    created_at: new Date(Date.now() - 60_000).toISOString(),
  });
  expect(await owed(ada)).toEqual(["message"]);
});

it("still owes a question whose draft was discarded, though the agent says nothing about an update", async () => {
  await shopWith({}, { mode: "draft" });
  const ada = await adaAsks("No.", silence);
  await ada.decide((await ada.approvals())[0].id, "deny");
  await ada.update({ text: "A label was printed." });
  expect(await ada.events("reply.skipped")).toHaveLength(1);
  expect(await owed(ada)).toEqual(["message"]);
  await expectQueued(ada);
});

describe("a draft", () => {
  const cardsOf = async (handle) => (await handle.approvals()).map(({ kind }) => kind);

  it("stays as it is when it was written for a case that staff gave back", async () => {
    await shopWith({}, { mode: "draft" });
    const ada = await adaAsks("Which item?", "Is it the lamp?");
    await ada.handOff();
    await ada.sends("Hello?");
    await ada.resume();
    await ada.settled();
    await desk.advance(6_000);
    await ada.decide("d2", "approve");
    expect([await lastWords(ada), await owed(ada)]).toEqual(["Is it the lamp?", []]);
  });

  it("does not tell the customer of a card that expired after it was written", async () => {
    await shopWith({}, { mode: "draft", limits: { approvalMs: HOUR_MS } });
    const ada = await adaAsks(refund(), "A colleague is checking it.");
    await desk.advance(HOUR_MS);
    await expect.poll(() => cardsOf(ada)).toEqual(["reply"]);
    await ada.decide("d2", "approve");
    expect(await owed(ada)).toEqual(["undone", "colleague"]);
    await expectQueued(ada);
  });

  it("leaves its question with the person who discarded it, though an outage comes and goes", async () => {
    await shopWith({}, { mode: "draft", limits: { outageMs: 1_000 } });
    const ada = await adaAsks("No.", silence, silence);
    await ada.decide("d1", "deny");
    let isDown = true;
    desk.simulator.inject({ status: 529 }, { while: () => isDown });
    await ada.update({ text: "A label was printed." });
    isDown = false;
    await asTimePasses(ada, () => ada.events("reply.skipped")).toHaveLength(2);
    expect(await owed(ada)).toEqual(["message"]);
  });
});

describe("a write that is still running", () => {
  it("is told of by the agent, if staff have replied and given the case back by its end", async () => {
    const paying = gate();
    await shopWith({ run: () => paying.wait().then(() => "Refunded.") });
    const ada = await desk.openCase({ customerId: "ada" });
    ada.script(refund(), "It is refunded.");
    await ada.sends("Please refund order 4417.");
    await paying.reached;
    await ada.staffSays("I will look into it.");
    await ada.resume();
    paying.open();
    expect((await ada.settled()).reply).toBe("It is refunded.");
  });

  it("goes to a person if it fails after its approver has closed the case", async () => {
    const paying = gate();
    const run = () => paying.wait().then(() => Promise.reject(new ToolError("The card has expired.")));
    await shopWith({ ...NEEDS_APPROVAL, run });
    const ada = await adaAsks(refund(), "A colleague is checking it.");
    await ada.decide("p1", "approve");
    await paying.reached;
    await ada.close();
    paying.open();
    await expect.poll(() => owed(ada)).toContain("undone");
    await expectQueued(ada);
  });
});

describe("when a hold ends that the agent obeyed without trying the write", () => {
  async function obeyed(rule) {
    const shop = await shopWith();
    const before = await adaAsks("Which item?");
    const hold = await desk.ok("POST", "/v1/rules", rule);
    const ada = await adaAsks("I cannot refund that yet.");
    return { ...shop, before, ada, hold };
  }
  const waitingOn = async ({ id }) => (await desk.ok("GET", `/v1/rules/${id}`)).waitingCases;

  it.each(["released", "expired", "reworded"])("by being %s, the cases that it lists wake", async (how) => {
    const expiresAt = new Date(desk.now() + HOUR_MS).toISOString();
    const { ada, before, hold, refunds } = await obeyed({ ...HOLD, expiresAt });
    await expect.poll(() => waitingOn(hold)).toEqual([ada.id]);
    ada.script(refund(), "It is refunded now.");
    const another = { text: "Leave 5208.", guard: { tool: "issue_refund", where: { order_id: "5208" } } };
    if (how === "released") await ada.release(hold.id);
    else if (how === "expired") await desk.advance(HOUR_MS);
    else await desk.ok("PATCH", `/v1/rules/${hold.id}`, another);
    await desk.advance(6_000);
    await expect.poll(() => lastWords(ada)).toBe("It is refunded now.");
    expect(refunds).toHaveLength(1);
    expect(await before.events("model.replied")).toHaveLength(1);
  });

  it("the agent may stay silent, and the rule no longer lists the case", async () => {
    const { ada, hold } = await obeyed(HOLD);
    await expect.poll(() => waitingOn(hold)).toEqual([ada.id]);
    ada.script(silence);
    await ada.release(hold.id);
    await desk.advance(6_000);
    await expect.poll(() => ada.events("reply.skipped")).toHaveLength(1);
    await expect.poll(() => waitingOn(hold)).toEqual([]);
    expect([await owed(ada), await queue()]).toEqual([[], []]);
  });

  it.each([
    ["guidance", { text: "Be brief.", guard: null }],
    ["a rule that asks for approval", { text: "Ask first.", guard: { tool: "*", effect: "approve" } }],
  ])("nothing wakes for %s, which holds nothing back", async (_, rule) => {
    const { ada, hold } = await obeyed(rule);
    await ada.release(hold.id);
    await desk.advance(6_000);
    await ada.settled();
    expect([await waitingOn(hold), (await ada.events("model.replied")).length]).toEqual([[], 1]);
  });
});

describe("an approved write", () => {
  it.each([
    ["before its first check", "early"],
    ["after its intent was logged", "late"],
  ])("waits while D1 is down %s, and then runs once", async (_, when) => {
    const { refunds } = await shopWith(NEEDS_APPROVAL);
    const ada = await adaAsks(refund(), "A colleague is checking it.", "It is refunded.");
    await expect.poll(queue).toEqual([ada.id]);
    const token = await desk.supervisorToken();
    // The rules are read at the approval, before the claim, with it, and once more after the intent.
    await desk.fail("d1", { matching: /from "rules"/, ...(when === "late" && { after: 3 }) });
    await desk.ok("POST", `/v1/approvals/${ada.id}.p1`, { decision: "approve" }, { token });
    await expect.poll(() => ada.events("write.postponed")).not.toEqual([]);
    expect([refunds.length, (await ada.events("write.started")).length]).toEqual([
      0,
      when === "late" ? 1 : 0,
    ]);
    await desk.mend();
    expect(await hurry(desk, ada)).toEqual({ status: "waiting", reply: "It is refunded." });
    expect(refunds).toHaveLength(1);
  });

  it.each(["fails", "expires"])("that %s while staff have the case is put before them", async (how) => {
    const run = () => {
      throw new ToolError("The card has expired.");
    };
    await shopWith({ ...NEEDS_APPROVAL, run }, { limits: { approvalMs: HOUR_MS } });
    desk.script(refund(), call("hand_off", { reason: "They are upset." }));
    const ada = await caseOf(chatwoot.customerWrites("Please refund order 4417."));
    await ada.settled();
    await chatwoot.personWrites("I am seeing to your refund.");
    if (how === "fails") await ada.decide("p1", "approve");
    else await desk.advance(HOUR_MS);
    await expect.poll(() => chatwoot.notes().at(-1)).toMatch(/4417.*The customer has not been told/s);
    expect(await owed(ada)).toEqual(["undone"]);
    await expectQueued(ada);
  });
});

describe("a total that refuses $20 while $90 is in flight", () => {
  async function refusedBehind(end) {
    const paying = gate();
    const paid = [];
    await shopWith({
      async run({ amount_cents }) {
        if (amount_cents === 9_000) await paying.wait().then(end);
        paid.push(amount_cents);
        return "Refunded.";
      },
    });
    const total = { of: "amount_cents", gt: 10_000, per: "customer", hours: 24 };
    await desk.ok("POST", "/v1/rules", { text: "$100 a day.", guard: { tool: "issue_refund", total } });
    const first = await desk.openCase({ customerId: "ada" });
    first.script(refund("1", 9_000), "Noted.", "Noted.");
    await first.sends("Refund order 1.");
    await paying.reached;
    const second = await adaAsks(refund("2", 2_000), "Not today.", refund("2", 2_000), "It is refunded.");
    paying.open();
    await first.settled();
    return { first, second, paid };
  }
  async function afterAWhile(handle) {
    await desk.advance(60_000);
    await expect.poll(() => handle.events("holds.reviewed")).not.toEqual([]);
    await handle.settled();
  }

  it("wakes the second case if the $90 fails", async () => {
    const { second, paid } = await refusedBehind(() => Promise.reject(new ToolError("Declined.")));
    await afterAWhile(second);
    expect([await lastWords(second), paid]).toEqual(["It is refunded.", [2_000]]);
  });

  it("wakes it when a person finds that the $90 did not happen", async () => {
    const { first, second, paid } = await refusedBehind(() => Promise.reject(new Error("No answer.")));
    await afterAWhile(second);
    expect(paid).toEqual([]);
    await first.decide("p1", "did_not_happen");
    await desk.advance(HOUR_MS);
    await expect.poll(() => paid).toEqual([2_000]);
  });

  it("leaves it asleep if the $90 is paid", async () => {
    const { second, paid } = await refusedBehind(() => {});
    await afterAWhile(second);
    expect([await lastWords(second), paid]).toEqual(["Not today.", [9_000]]);
  });
});

it("queues a case whose follow-up comes due while a person has it", async () => {
  await shopWith();
  const ada = await adaAsks(call("follow_up", { at: "PT1H", note: "Ask the bank." }), "I will write again.");
  await ada.staffSays("I will take this.");
  await expect.poll(queue).toEqual([]);
  await desk.advance(2 * HOUR_MS);
  await expectQueued(ada);
  ada.script("The bank has paid.");
  await ada.resume();
  await expect.poll(() => lastWords(ada)).toBe("The bank has paid.");
  expect(lastSent(desk)).toContain("Ask the bank.");
});

it("queues a case whose write succeeds after a person has replied", async () => {
  const paying = gate();
  await shopWith({ run: () => paying.wait().then(() => "Refunded.") });
  const ada = await desk.openCase({ customerId: "ada" });
  ada.script(refund());
  await ada.sends("Please refund order 4417.");
  await paying.reached;
  await ada.staffSays("I will look into it.");
  paying.open();
  await expect.poll(() => owed(ada)).toEqual(["write"]);
  await expectQueued(ada);
});
