import { beforeEach, describe, expect, it } from "vitest";
import { byKind, gate, useDesk } from "../support/desk.ts";
import { callsOf, lastSent, openShop, paper, refund, times } from "./shop.ts";

const desk = useDesk();
const SECOND_MS = 1_000;
const MINUTE_MS = 60_000;
const DELAY = expect.stringContaining("longer than usual");
const HANDOFF = expect.stringContaining("colleague");
const ASK_FIRST = { text: "Ask before any refund.", guard: { tool: "issue_refund", effect: "approve" } };
let shop;
let isDown;

/** The API answers every call of any kind with this fault, until `isDown` is false. */
function goesDown(fault = { status: 529 }, filter = {}) {
  isDown = true;
  desk.simulator.inject(fault, { while: () => isDown, ...filter });
}

const deploy = (settings = {}) => desk.deploy({ tools: shop.tools, ...settings });
const heardBy = async (customer) =>
  (await customer.messages()).filter(({ author }) => author === "agent").map(({ text }) => text);
const health = () => desk.api("GET", "/health", undefined, { token: null });

/** Waits until the case has made every try that is due. */
const waits = (customer) =>
  expect
    .poll(async () => {
      const { outage } = await customer.view();
      return outage !== null && (outage.retryAt === null || Date.parse(outage.retryAt) > desk.now());
    })
    .toBe(true);

async function passes(ms, customers) {
  for (let left = ms; left > 0; left -= 30 * SECOND_MS) {
    await desk.advance(Math.min(left, 30 * SECOND_MS));
    await Promise.all(customers.map(waits));
  }
}

async function writesInVain(customerId = "ada") {
  const customer = await desk.openCase({ customerId, message: "My lamp is broken." });
  await waits(customer);
  return customer;
}

beforeEach(async () => {
  shop = openShop();
  await deploy();
});

it("brings 100 cases through ten minutes of 529s, with every customer answered and no card lost", async () => {
  await desk.ok("POST", "/v1/rules", { ...ASK_FIRST, scope: "all" }, { token: await desk.supervisorToken() });
  const customers = await Promise.all(times(100, (index) => desk.openCase({ customerId: `c${index}` })));
  for (const customer of customers.slice(0, 10)) {
    customer.script(refund(), "I have asked for approval.", "Here I am.");
    await customer.says("Refund me.");
  }
  const cards = await desk.list("/v1/approvals");
  expect(cards).toHaveLength(10);

  goesDown();
  await Promise.all(customers.map((customer) => customer.sends("Hello?")));
  for (let seconds = 0; seconds < 600; seconds += 30) {
    const before = desk.simulator.calls.length;
    await desk.advance(30 * SECOND_MS);
    const tried = () => new Set(desk.simulator.calls.slice(before).map(({ caseId }) => caseId)).size;
    await expect.poll(tried, { timeout: 60_000 }).toBe(100);
  }
  expect(await desk.list("/v1/cases?status=handed_off")).toEqual([]);

  isDown = false;
  desk.simulator.model = byKind({ turn: "Here I am." });
  await desk.advance(30 * SECOND_MS);
  for (const customer of customers) {
    await customer.settled();
    expect((await heardBy(customer)).slice(-3).filter((text) => !text.includes("approval"))).toEqual([
      DELAY,
      "Here I am.",
    ]);
  }
  expect(await desk.list("/v1/approvals")).toMatchObject(cards.map(({ id, input }) => ({ id, input })));
}, 600_000);

describe("the customer", () => {
  it("is told of the delay once, however often they write, and the model knows that they were", async () => {
    goesDown();
    const ada = await writesInVain();
    expect(await heardBy(ada)).toEqual([]);
    await passes(25 * SECOND_MS, [ada]);
    await ada.sends("Anyone?");
    await passes(MINUTE_MS, [ada]);
    expect(await heardBy(ada)).toEqual([DELAY]);
    isDown = false;
    desk.script("Sorry for the wait.");
    await desk.advance(30 * SECOND_MS);
    expect((await ada.settled()).reply).toBe("Sorry for the wait.");
    expect(lastSent(desk)).toContain("longer than usual");
  });

  it("is told when the model is silent", async () => {
    const silence = gate();
    desk.script(() => silence.wait().then(() => "Here I am."));
    const ada = await desk.openCase({ message: "Hello?" });
    await silence.reached;
    await desk.advance(25 * SECOND_MS);
    await expect.poll(() => heardBy(ada)).toEqual([DELAY]);
    silence.open();
    expect((await ada.settled()).reply).toBe("Here I am.");
  });

  it("is told when the stream stalls", async () => {
    desk.simulator.inject({ stream: "stall" });
    const ada = await desk.openCase({ message: "Hello?" });
    await expect.poll(() => desk.simulator.calls[0]?.status).toBe(200);
    await expect.poll(() => desk.advance(10 * SECOND_MS).then(() => heardBy(ada))).toEqual([DELAY]);
  });

  it("hears nothing of an outage that only holds up an update", async () => {
    goesDown();
    const ada = await desk.openCase();
    await desk.ok("POST", `/v1/cases/${ada.id}/updates`, { text: "Label printed." });
    await waits(ada);
    await desk.advance(20 * MINUTE_MS);
    expect((await ada.view()).status).toBe("handed_off");
    expect(await heardBy(ada)).toEqual([]);
  });

  it.each([{ delayMessage: false }, { mode: "draft" }])("hears nothing under %j", async (settings) => {
    await deploy(settings);
    goesDown();
    const ada = await writesInVain();
    await passes(MINUTE_MS, [ada]);
    expect(await heardBy(ada)).toEqual([]);
  });
});

it("waits out a long Retry-After, across a restart, and runs an approved write meanwhile", async () => {
  const ada = await desk.openCase({ customerId: "ada" });
  await ada.rule(ASK_FIRST);
  desk.script(refund(), "I have asked.", "It is refunded.");
  await ada.says("Refund me.");
  desk.simulator.inject({ status: 429, retryAfterMs: 121 * SECOND_MS });
  await ada.sends("And?");
  await waits(ada);
  await ada.decide("p1", "approve");
  await expect.poll(() => ada.writes()).toMatchObject([{ outcome: "done" }]);
  await desk.crash(ada.id);
  await passes(90 * SECOND_MS, [ada]);
  expect(callsOf(desk, "turn")).toHaveLength(3);
  await desk.advance(31 * SECOND_MS);
  expect(await ada.settled()).toEqual({ status: "waiting", reply: "It is refunded." });
});

describe("past outageMs", () => {
  let ada;
  beforeEach(async () => {
    await deploy({ limits: { outageMs: MINUTE_MS } });
    ada = await desk.openCase({ customerId: "ada" });
    await ada.rule(ASK_FIRST);
    desk.script(refund(), "I have asked.", "I am back.");
    await ada.says("Refund me.");
    goesDown();
    await ada.sends("And?");
    await waits(ada);
    await passes(2 * MINUTE_MS, [ada]);
  });

  it("a person who gives it back starts a new turn, though a try was refused as too long", async () => {
    isDown = false;
    let isTooLong = true;
    desk.simulator.inject({ status: 413 }, { kind: "turn", while: () => isTooLong });
    await desk.advance(30 * SECOND_MS);
    await expect.poll(async () => (await ada.events("case.kept")).length).toBe(1);
    isTooLong = false;
    await ada.resume();
    expect(await ada.settled()).toEqual({ status: "needs_approval", reply: "I am back." });
  });

  it("people get the case with its card, and the agent takes it back when the model returns", async () => {
    expect(await ada.view()).toMatchObject({ handoff: { reason: "model_unavailable" }, pendingApprovals: 1 });
    isDown = false;
    await desk.advance(30 * SECOND_MS);
    await expect.poll(() => heardBy(ada)).toEqual(["I have asked.", DELAY, HANDOFF, "I am back."]);
    expect(await ada.view()).toMatchObject({ status: "needs_approval", outage: null });
    await expect
      .poll(() => desk.ok("GET", "/v1/stats"))
      .toMatchObject({ handoffs: { model_unavailable: 1 }, toPerson: { cases: 0, waiting: 0 } });
  });

  it.each([
    ["replied", () => ada.staffSays("I am on it.")],
    ["taken it", () => ada.handOff()],
    ["been given it", () => desk.ok("POST", `/v1/cases/${ada.id}/assign`, { assignee: "Sam" })],
  ])("the agent leaves it alone once a person has %s", async (_, touch) => {
    await touch();
    isDown = false;
    await ada.sends("Thank you.");
    await desk.advance(10 * MINUTE_MS);
    expect(await ada.view()).toMatchObject({ status: "handed_off", outage: null });
    await expect.poll(() => desk.sql(ada.id, "SELECT name FROM jobs")).toEqual([]);
    expect(await heardBy(ada)).not.toContain("I am back.");
  });

  it("a person who takes it while the model is answering keeps it", async () => {
    const answering = gate();
    desk.script(() => answering.wait().then(() => "I am back."));
    isDown = false;
    await desk.advance(30 * SECOND_MS);
    await answering.reached;
    await ada.staffSays("I am on it.");
    answering.open();
    await expect.poll(() => desk.sql(ada.id, "SELECT name FROM jobs")).toEqual([]);
    expect(await ada.events("case.resumed")).toEqual([]);
  });
});

describe("an error that cannot clear", () => {
  it("is not retried, shows in /health, and is tried once more when the customer writes again", async () => {
    goesDown({
      status: 429,
      errorCode: "enforced_spend_limit_reached",
      message: "Acme Ltd is over its cap.",
    });
    const ada = await writesInVain();
    await passes(5 * MINUTE_MS, [ada]);
    expect(callsOf(desk, "turn")).toHaveLength(1);
    expect((await ada.view()).handoff.detail).toContain("Acme Ltd is over its cap.");
    await expect.poll(async () => (await health()).status).toBe(503);
    expect((await health()).body.problems).toEqual([
      "The model claude-sonnet-5-5 is failing. The API answered 429 rate_limit_error enforced_spend_limit_reached. The account has met its monthly spending cap. Raise it in the Claude Console.",
    ]);

    isDown = false;
    desk.script("I am back.");
    await ada.sends("Hello?");
    await expect.poll(() => heardBy(ada)).toEqual([HANDOFF, "I am back."]);
    await expect.poll(async () => (await health()).body).toEqual({ status: "ok" });
  });

  it("is ended by staff for all cases at once, but for one that a person has taken", async () => {
    const resumeAll = () => desk.ok("POST", "/v1/desk/resume");
    const stalled = async () => (await desk.ok("GET", "/v1/overview")).stalled;
    goesDown({ status: 401 });
    const [taken, ...left] = await Promise.all(["ada", "bo", "cy"].map(writesInVain));
    await expect.poll(stalled).toBe(3);
    await taken.staffSays("I am on it.");

    // Asking too early tells no customer a second time.
    expect(await resumeAll()).toEqual({ trying: 2, unreached: 0 });
    await expect.poll(() => callsOf(desk, "turn")).toHaveLength(5);
    await Promise.all(left.map(waits));
    await desk.moveClock(20 * 24 * 60 * MINUTE_MS);
    isDown = false;
    desk.script("I am back.", "I am back.");
    await resumeAll();
    for (const customer of left) await expect.poll(() => heardBy(customer)).toEqual([HANDOFF, "I am back."]);
    await expect.poll(stalled).toBe(0);
    expect(await taken.view()).toMatchObject({ status: "handed_off" });
  });

  it("leaves /health when another case is answered", async () => {
    desk.simulator.inject({ status: 400 });
    await writesInVain();
    await expect.poll(async () => (await health()).status).toBe(503);
    await desk.openCase({ message: "Hello?" });
    await expect.poll(async () => (await health()).status).toBe(200);
  });
});

describe("fallbackModel", () => {
  const modelsThatAnswered = () =>
    callsOf(desk, "turn").flatMap(({ status, request }) => (status === 200 ? [request.model] : []));

  it.each(["claude-opus-5-5", "claude-haiku-4-5"])(
    "%s finishes the turn, and the first model has the next",
    async (fallbackModel) => {
      await deploy({ fallbackModel, effort: "low" });
      const ada = await desk.openCase();
      desk.script(
        () => goesDown({ status: 529 }, { model: "claude-sonnet-5-5" }) ?? paper("A"),
        paper("B"),
        "Read.",
        "Again.",
      );
      expect((await ada.says("Read them.")).reply).toBe("Read.");
      await expect.poll(async () => (await health()).body.warnings).toEqual([expect.stringContaining("529")]);
      expect((await ada.window(2)).request.model).toBe(fallbackModel);
      isDown = false;
      await desk.advance(MINUTE_MS);
      await ada.says("And?");
      expect(modelsThatAnswered()).toEqual([
        "claude-sonnet-5-5",
        fallbackModel,
        fallbackModel,
        "claude-sonnet-5-5",
      ]);
    },
  );

  it("is not used for a single error", async () => {
    await deploy({ fallbackModel: "claude-opus-5-5" });
    desk.simulator.inject({ status: 529 });
    await (await desk.openCase()).says("Hello?");
    expect(modelsThatAnswered()).toEqual(["claude-sonnet-5-5"]);
  });

  it("is tried in turn with the first model while both are down", async () => {
    await deploy({ fallbackModel: "claude-opus-5-5" });
    goesDown();
    const ada = await writesInVain();
    await passes(2 * MINUTE_MS, [ada]);
    const lastTwo = callsOf(desk, "turn").slice(-2);
    expect(lastTwo.map(({ request }) => request.model).sort()).toEqual([
      "claude-opus-5-5",
      "claude-sonnet-5-5",
    ]);
    await expect.poll(async () => (await health()).status).toBe(503);
  });
});

describe("the daily limits", () => {
  /** Each of these cases spends about a dollar. It gives the reason for its handoff, if there is one. */
  async function spends(customerId) {
    const customer = await desk.openCase({ customerId });
    customer.script(...times(7, (id) => ({ ...paper(id, 2), outputTokens: 14_000 })), "Done.");
    await customer.says("Go.");
    await expect.poll(() => desk.sql(customer.id, "SELECT name FROM jobs")).toEqual([]);
    return { customer, stopped: (await customer.view()).handoff?.detail };
  }

  it("stop one customer's cases in mid-turn, until a person says otherwise or the day ends", async () => {
    await deploy({ limits: { dollarsPerCustomerDay: 1.5 } });
    await desk.advance(86_400_000 - (desk.now() % 86_400_000));
    expect((await spends("ada")).stopped).toBeUndefined();
    expect((await spends("ada")).stopped).toBe("This customer's cases have spent their $1.5 for today.");
    const { customer: third } = await spends("ada");
    expect((await third.view()).usage.dollars).toBe(0);
    expect((await spends("bo")).stopped).toBeUndefined();
    await third.resume();
    expect((await third.settled()).reply).toBe("Done.");
    await desk.advance(86_400_000);
    expect((await spends("ada")).stopped).toBeUndefined();
  });

  it("let a turn that they stopped halfway finish when the case is given back, unless a person answered", async () => {
    await deploy({ limits: { dollarsPerCustomerDay: 0.9 } });
    await desk.advance(86_400_000 - (desk.now() % 86_400_000));
    const { customer: ada, stopped } = await spends("ada");
    expect(stopped).toContain("have spent");
    await ada.resume();
    await desk.advance(5_000);
    await expect.poll(() => heardBy(ada)).toEqual([HANDOFF, "Done."]);

    const { customer: bo } = await spends("bo");
    await bo.staffSays("It is sorted.");
    await bo.resume();
    await desk.advance(5_000);
    expect((await bo.settled()).status).toBe("waiting");
    expect(await heardBy(bo)).toEqual([HANDOFF]);
  });

  it("are shared by anonymous cases, and by the whole desk", async () => {
    await deploy({ limits: { dollarsPerAnonymousDay: 1.5, dollarsPerDay: 3 } });
    await desk.advance(86_400_000 - (desk.now() % 86_400_000));
    expect((await spends()).stopped).toBeUndefined();
    expect((await spends()).stopped).toContain("Anonymous cases");
    expect((await spends("ada")).stopped).toBeUndefined();
    expect((await spends("bo")).stopped).toBe("The desk has spent its $3 for today.");
  });

  it("forget a customer who is erased, and everyone after the day", async () => {
    const payers = async () => (await desk.db.prepare("SELECT payer FROM spending").all()).results;
    await desk.advance(86_400_000 - (desk.now() % 86_400_000));
    await spends("ada");
    expect(await payers()).toHaveLength(2);
    await desk.ok("DELETE", "/v1/customers/ada");
    expect(await payers()).toEqual([{ payer: "everyone" }]);
    await desk.advance(86_400_000 + 5 * MINUTE_MS);
    await desk.cron();
    expect(await payers()).toEqual([]);
  });

  it("are on by default", async () => {
    expect((await desk.ok("GET", "/v1/agent")).limits).toMatchObject({
      dollarsPerCustomerDay: 20,
      dollarsPerAnonymousDay: 50,
    });
  });

  it("count what was spent while D1 was down", async () => {
    await desk.fail("d1", { matching: /"spending"/ });
    const ada = await desk.openCase({ customerId: "ada" });
    expect((await ada.says("Hello?")).status).toBe("waiting");
    await desk.mend();
    const total = () =>
      desk.db.prepare("SELECT sum(dollars) AS sum FROM spending WHERE payer = 'everyone'").first("sum");
    await expect.poll(total).toBeCloseTo((await ada.view()).usage.dollars, 9);
  });
});
