import { readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { describe, expect, it } from "vitest";
import { inWords } from "../../src/log/label.ts";
import { call, textOf, useDesk } from "../support/desk.ts";
import { keyed, PHOTO, refund } from "./support.ts";

const desk = useDesk({ agent: { tools: [refund] } });
const MINUTE = 60_000;

const listed = async (query) =>
  (await desk.list(`/v1/cases?${new URLSearchParams(query)}`)).map(({ customerId }) => customerId);
const as = async (name) => {
  const token = await desk.supervisorToken(name);
  return (path, body?) => desk.api("POST", path, body, { token });
};

async function asksForAPerson(customerId) {
  const customer = await desk.openCase({ customerId });
  customer.script(call("hand_off", { reason: "They asked." }));
  await customer.says("A person, please.");
  await desk.advance(MINUTE);
  return customer;
}

describe("the queue", () => {
  it("puts the longest wait first, whoever wrote last, and drops a customer who has been answered", async () => {
    const [ada, bo] = [await asksForAPerson("ada"), await asksForAPerson("bo")];
    const cy = await desk.openCase({ customerId: "cy" });
    await cy.rule({ text: "Ask.", guard: { tool: "refund", effect: "approve" } });
    cy.script(call("refund", { order_id: "1" }), "It is being checked.");
    await cy.says("Refund me.");
    await desk.advance(MINUTE);
    await ada.says("Anyone there?");
    expect(await listed({ needsPerson: true, limit: 1 })).toEqual(["ada", "bo", "cy"]);

    await ada.staffSays("Yes, I am here.");
    expect(await listed({ needsPerson: true })).toEqual(["bo", "cy"]);
    await ada.says("Good. Where is my lamp?");
    await bo.handOff();
    expect(await listed({ needsPerson: true })).toEqual(["bo", "cy", "ada"]);
    expect(
      await desk.ok("GET", "/v1/overview", undefined, { token: await desk.supervisorToken("sam") }),
    ).toMatchObject({
      needsPerson: 3,
      approvals: 1,
      stoppedBy: [],
    });
  });

  it("gives a case to the first who takes it or answers, until it is assigned again, resumed or closed", async () => {
    const [ada, sam, kim] = [await asksForAPerson("ada"), await as("Sam"), await as("Kim")];
    const path = `/v1/cases/${ada.id}`;
    expect((await ada.view()).assignee).toBeNull();
    expect((await sam(`${path}/handoff`)).body.assignee).toBe("Sam");
    await kim(`${path}/messages`, { text: "Hello." });
    expect((await kim(`${path}/handoff`)).body.assignee).toBe("Sam");
    await sam(`${path}/assign`, { assignee: "Kim" });
    expect([await listed({ assignee: "kim" }), await listed({ assignee: "Sam" })]).toEqual([["ada"], []]);
    expect((await kim(`${path}/resume`)).body.assignee).toBeNull();
    await kim(`${path}/messages`, { text: "One more thing." });
    expect(await listed({ assignee: "Kim" })).toEqual(["ada"]);
    expect((await kim(`${path}/close`)).body.assignee).toBeNull();
  });

  it("lists a status by its latest activity, and names a case that opened with a photo", async () => {
    const old = await desk.openCase({ customerId: "old" });
    await desk.advance(MINUTE);
    await (await desk.openCase({ customerId: "new" })).close();
    await desk.advance(MINUTE);
    const { ref } = await desk.ok("POST", `/v1/cases/${old.id}/attachments?name=lamp.png`, PHOTO);
    await desk.ok("POST", `/v1/cases/${old.id}/messages?wait=30`, { attachments: [ref] });
    expect((await old.view()).subject).toBe("Sent a file: lamp.png");
    await old.says("It is cracked.");
    expect((await old.close()).subject).toBe("It is cracked.");
    expect(await listed({ status: "closed", order: "activity", limit: 1 })).toEqual(["old", "new"]);
    expect(await listed({ status: "closed" })).toEqual(["new", "old"]);
  });
});

it("gives a case that was closed by mistake back to whoever takes it up, and tells the customer nothing", async () => {
  const [ada, sam] = [await asksForAPerson("ada"), await as("Sam")];
  const path = `/v1/cases/${ada.id}`;
  await sam(`${path}/handoff`);
  await sam(`${path}/close`);
  const before = await desk.list(`${path}/messages`);
  expect((await sam(`${path}/handoff`)).body).toMatchObject({ status: "handed_off", assignee: "Sam" });
  expect(await desk.list(`${path}/messages`)).toEqual(before);
  expect(await listed({ needsPerson: true })).toEqual(["ada"]);
});

it("gives an amount in a note for staff with the decimals of its currency", () => {
  expect(inWords('refund {"amount_cents":3000}')).toBe("refund (amount 30.00)");
  expect(inWords('refund {"amount_cents":3000,"currency":"jpy"}')).toBe("refund (amount 3000, currency jpy)");
});

describe("a stop", () => {
  const overview = () => desk.ok("GET", "/v1/overview");
  const edit = async (name, id, body) =>
    desk.ok("PATCH", `/v1/rules/${id}`, body, { token: await desk.supervisorToken(name) });

  it("is credited to whoever made it one, and not to whoever reworded it", async () => {
    const { id } = (await (await as("Sam"))("/v1/rules", { text: "Careful.", guard: null })).body;
    await edit("Kim", id, { guard: { tool: "*" } });
    await edit("Lee", id, { text: "Stop, please.", guard: { tool: "*" } });
    expect((await overview()).stoppedBy).toMatchObject([{ author: "Kim", text: "Stop, please." }]);
  });

  it("shows from the moment that it is placed in plain words, until it is confirmed to hold less", async () => {
    const { id } = (await (await as("Sam"))("/v1/rules", { text: "Stop everything." })).body;
    expect(await overview()).toMatchObject({ stoppedBy: [], heldBy: [{ id, author: "Sam" }] });
    await edit("Kim", id, { guard: { tool: "refund" } });
    expect(await overview()).toMatchObject({ stoppedBy: [], heldBy: [] });
  });
});

it("has a line in a rule's history for each time that it expired", async () => {
  const inAMinute = () => new Date(desk.now() + MINUTE).toISOString();
  const { id, expiresAt } = await desk.ok("POST", "/v1/rules", {
    text: "Be brief.",
    guard: null,
    expiresAt: inAMinute(),
  });
  const history = async () => (await desk.ok("GET", `/v1/rules/${id}`)).history;
  expect(await history()).toHaveLength(1);
  await desk.advance(2 * MINUTE);
  await desk.ok("PATCH", `/v1/rules/${id}`, { expiresAt: inAMinute() });
  await desk.ok("DELETE", `/v1/rules/${id}`);
  await desk.advance(2 * MINUTE);
  expect(await history()).toMatchObject([
    { action: "created" },
    { action: "expired", at: expiresAt },
    { action: "edited" },
    { action: "released" },
  ]);
});

describe("acting on what was seen", () => {
  it("refuses an action that crossed a customer's message or a colleague's, and says which", async () => {
    const [ada, sam, kim] = [await asksForAPerson("ada"), await as("Sam"), await as("Kim")];
    const at = (action, seen) => `/v1/cases/${ada.id}/${action}?seen=${seen}`;
    const { lastSeq } = await ada.view();
    await sam(at("messages", lastSeq), { text: "One." });
    expect((await sam(at("messages", lastSeq), { text: "Two." })).status).toBe(202);
    for (const action of ["handoff", "resume", "close", "messages", "assign"]) {
      const { status, body } = await kim(at(action, lastSeq), { text: "Three.", assignee: "Kim" });
      expect([status, body.detail]).toEqual([409, expect.stringContaining("Sam took this case")]);
    }
    await ada.says("Wait!");
    expect((await sam(at("close", lastSeq))).body.detail).toContain("The customer wrote");
    expect(await ada.view()).toMatchObject({ status: "handed_off", assignee: "Sam" });
  });

  it("refuses a close that crossed a colleague's approval, since its sender took the card to be waiting", async () => {
    const [ada, sam, kim] = [await desk.openCase({ customerId: "ada" }), await as("Sam"), await as("Kim")];
    await ada.rule({ text: "Ask.", guard: { tool: "refund", effect: "approve" } });
    ada.script(call("refund", { order_id: "1" }), "It is being checked.");
    await ada.says("A refund, please.");
    const [{ lastSeq }, [card]] = [await ada.view(), await ada.approvals()];
    await kim(`/v1/approvals/${card.id}`, { decision: "approve" });
    const { status, body } = await sam(`/v1/cases/${ada.id}/close?seen=${lastSeq}`);
    expect([status, body.detail]).toEqual([409, expect.stringContaining("Kim approved a card")]);
  });

  it("answers a repeat as it did the first time, whatever came since", async () => {
    const ada = await asksForAPerson("ada");
    const once = keyed("reply", await desk.supervisorToken());
    const path = `/v1/cases/${ada.id}/messages?seen=${(await ada.view()).lastSeq}`;
    const first = await desk.ok("POST", path, { text: "Hello." }, once);
    await ada.says("Hello!");
    expect(await desk.ok("POST", path, { text: "Hello." }, once)).toEqual(first);
  });

  it("still owes an answer to a message that was closed over, and to no other", async () => {
    const ada = await asksForAPerson("ada");
    await ada.staffSays("Is that all?");
    await ada.close();
    expect((await ada.resume()).status).toBe("waiting");

    await ada.handOff();
    await ada.says("No, where is my lamp?");
    await ada.close();
    ada.script((prompt) => (textOf(prompt).includes("where is my lamp") ? "On its way." : "What?"));
    await ada.resume();
    expect(await ada.settled()).toEqual({ status: "waiting", reply: "On its way." });
  });
});

describe("search", () => {
  it("finds a case by its conversation, subject, metadata and customer, however they are typed", async () => {
    const ada = await desk.openCase({
      customerId: "ada@shop.example",
      subject: "Größe der LAMPE",
      metadata: { order: { id: 90210, tags: ["VIP"] } },
    });
    ada.script("A replacement leaves Tuesday.");
    await ada.says(
      "Order ORD-4417 came with two cracked shades. Посылка пришла разбитой. 我的台灯坏了 Café İzmir ΟΔΌΣ",
    );
    await ada.staffSays("Courier booked.");
    await (await desk.openCase({ customerId: "bo" })).says("Order 44170, one shade. 台北灯塔");

    const hits = `4417|#4417|ord4417|４４１７|SHADES 4417|crack|ПОСЫЛКУ|разбитая|台灯|坏|cafe|izmir|οδος|grösse|lampe|90210|vip|ADA@shop.example|tuesday|courier|"4417" (order)*`;
    for (const search of hits.split("|"))
      expect((await listed({ search }))[0], search).toBe("ada@shop.example");
    expect(await listed({ search: "4417" })).toEqual(["ada@shop.example"]);
    for (const search of ["441", "sofa bed", "%", "' OR 1=1 --", "tags"])
      expect(await listed({ search }), search).toEqual([]);
    expect(await listed({ search: "order shade", limit: 1 })).toEqual(["bo", "ada@shop.example"]);
    expect(await listed({ search: "order", status: "handed_off" })).toEqual(["ada@shop.example"]);
  });

  it("ranks the cases that hold only some of the words, by how rare those are, and says which they hold", async () => {
    const texts = {
      ada: "Order 4417 is cracked.",
      bo: "Where is my order?",
      cy: "Where is my order? It is late.",
      di: "Where is my order of lamps?",
      ed: "A question about lamps.",
    };
    const cases = {};
    for (const [customerId, text] of Object.entries(texts)) {
      cases[customerId] = await desk.openCase({ customerId });
      await cases[customerId].says(text);
      await desk.advance(MINUTE);
    }
    expect(await listed({ search: "my order 4417" })).toEqual(["ada", "di", "cy", "bo"]);
    expect((await listed({ search: "Where is my order, 4417?" }))[0]).toBe("ada");
    expect(await listed({ search: "my lamp", limit: 2 })).toEqual(["di", "ed"]);
    expect((await desk.list("/v1/cases?search=my+cracks+sofa"))[0]).toMatchObject({
      matched: ["cracks"],
      missing: ["my", "sofa"],
    });
    await cases.bo.close();
    expect(await listed({ search: "my order 4417", status: "closed" })).toEqual(["bo"]);
  });

  it("narrows by when a case was opened, and forgets an erased case", async () => {
    const ada = await desk.openCase({ customerId: "ada" });
    await ada.says("A lamp.");
    await desk.advance(48 * 60 * MINUTE);
    await (await desk.openCase({ customerId: "bo" })).says("Another lamp.");
    const between = new Date(desk.now() - 24 * 60 * MINUTE).toISOString();
    for (const filter of [{}, { search: "lamp" }]) {
      expect(await listed({ ...filter, since: between })).toEqual(["bo"]);
      expect(await listed({ ...filter, until: between.slice(0, 10) })).toEqual(["ada"]);
    }
    await desk.ok("DELETE", `/v1/cases/${ada.id}`);
    expect(await listed({ search: "lamp" })).toEqual(["bo"]);
    await desk.ok("DELETE", "/v1/customers/bo");
    expect((await desk.db.prepare("SELECT * FROM case_words").all()).results).toEqual([]);
  });

  it("catches up after an outage with more messages than one run takes", async () => {
    const ada = await desk.openCase({ customerId: "ada" });
    await ada.handOff();
    await desk.fail("d1");
    for (let number = 1_000; number < 1_045; number++) await ada.sends(`Carton ${number}`);
    await desk.mend();
    await desk.advance(10 * MINUTE);
    await expect.poll(() => listed({ search: "1000 1022 1044" })).toEqual(["ada"]);
  });
});

it("queues the cases of the first release, and has the sweep index them, those that wait first", () => {
  const db = new DatabaseSync(":memory:");
  db.exec(readFileSync("migrations/0000_start.sql", "utf8"));
  db.exec(`INSERT INTO cases (id, status, pending_approvals, dollars, created_at, updated_at, wake_at) VALUES
    ('closed', 'closed', 0, 0, 1, 9, NULL), ('held', 'handed_off', 0, 0, 1, 2, NULL), ('overdue', 'working', 0, 0, 1, 3, 5)`);
  db.exec(readFileSync("migrations/0001_queue_and_search.sql", "utf8"));
  expect(
    db.prepare("SELECT id, waiting_since FROM cases WHERE wake_at IS NOT NULL ORDER BY wake_at").all(),
  ).toEqual([
    { id: "overdue", waiting_since: null },
    { id: "held", waiting_since: 2 },
    { id: "closed", waiting_since: null },
  ]);
});
