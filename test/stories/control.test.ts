import { afterEach, describe, expect, it } from "vitest";
import { afterOpenMs, nextOpening, WEEKDAYS } from "../../src/core/hours.ts";
import { DAY_MS, HOUR_MS } from "../../src/core/limits.ts";
import { ask, deny } from "../../src/define/tool.ts";
import { listen } from "../api/support.ts";
import { gate, useDesk } from "../support/desk.ts";
import { ECHO_LINE } from "../support/puppet/protocol.ts";
import { lastSent, openShop, refund } from "./shop.ts";

const desk = useDesk();
afterEach(() => desk.ok("PATCH", "/v1/desk", { mode: null, hours: null }));

let customers = 0;
async function adaWith(tool = {}, agent = {}, opening = {}) {
  const shop = openShop(tool);
  await desk.deploy({ tools: shop.tools, ...agent });
  const customerId = `ada${++customers}`;
  return { ...shop, customerId, ada: await desk.openCase({ customerId, ...opening }) };
}

async function adaWithCard(tool = {}, agent = {}) {
  const shop = await adaWith({ guard: () => ask("A person decides."), ...tool }, agent);
  desk.script(refund("4417", 14_700), "It is being checked.", "That is settled.");
  await shop.ada.says("Please refund 4417.");
  const [card] = await shop.ada.approvals();
  const approve = (input?) => desk.api("POST", `/v1/approvals/${card.id}`, { decision: "approve", input });
  return { ...shop, card, approve };
}

const setDesk = (body) => desk.ok("PATCH", "/v1/desk", body);
const setMode = (ada, mode, options?) => desk.api("POST", `/v1/cases/${ada.id}/mode`, { mode }, options);
const told = async (ada) =>
  (await ada.messages()).filter(({ author }) => author === "agent").map(({ text }) => text);
const DRAFTED = { status: "needs_approval", reply: null };

it("streams nothing to a customer whose write ended unknown while their case was closed", async () => {
  const paying = gate();
  const run = () => paying.wait().then(() => Promise.reject(new Error("The line went dead.")));
  const { ada } = await adaWith({ run }, { replies: { stream: true } });
  const stream = await listen(desk, ada);
  ada.script(refund(), "A colleague is checking it.");
  await ada.sends("Please refund 4417.");
  await paying.reached;
  await ada.close();
  paying.open();
  await expect.poll(() => ada.approvals()).toMatchObject([{ kind: "unknown" }]);
  await ada.says("Was it paid?");
  await expect.poll(stream.texts).toContain("A colleague is checking it.");
  expect(stream.of("draft")).toEqual([]);
});

describe("the desk's switch", () => {
  it("makes open and new cases drafts, and gives each its own mode back", async () => {
    const { ada } = await adaWith();
    const own = await desk.openCase({ mode: "draft" });
    expect(await setDesk({ mode: "draft" })).toMatchObject({ mode: "draft", modeBy: "service" });
    const late = await desk.openCase({ mode: "live" });
    for (const each of [ada, late])
      expect(await each.view()).toMatchObject({ mode: "draft", draftedBy: "desk" });
    expect((await setMode(ada, "live")).body.mode).toBe("draft");
    desk.script("One.", "Two.");
    expect(await ada.says("Hello?")).toEqual(DRAFTED);

    await setDesk({ mode: null });
    expect([await told(ada), (await own.view()).mode]).toEqual([[], "draft"]);
    expect((await ada.says("Anyone?")).reply).toBe("Two.");
    expect(lastSent(desk)).toMatch(/nobody reviews your replies.*Anyone/);
  });

  it("catches a reply that is being written, and streams no more of it", async () => {
    const { ada } = await adaWith({}, { replies: { stream: true } });
    const stream = await listen(desk, ada);
    const thinking = gate();
    desk.script(() => thinking.wait().then(() => "Too late."));
    await ada.sends("Hello?");
    await thinking.reached;
    await setDesk({ mode: "draft" });
    thinking.open();
    expect(await ada.settled()).toEqual(DRAFTED);
    expect(await ada.approvals()).toMatchObject([{ text: "Too late." }]);
    await expect.poll(() => stream.of("status.changed")).toHaveLength(2);
    expect(stream.of("draft")).toEqual([]);
  });

  it("catches a write that has passed its guard, and asks for one approval", async () => {
    const looking = gate();
    const { ada, refunds } = await adaWith({ facts: () => looking.wait().then(() => ({})) });
    desk.script(refund(), "It is being checked.", "It is refunded.");
    await ada.sends("Refund me.");
    await looking.reached;
    await setDesk({ mode: "draft" });
    looking.open();
    await ada.settled();
    expect([refunds, await told(ada)]).toEqual([[], []]);
    await ada.decide((await ada.approvals())[0].id, "approve");
    await ada.settled();
    expect(refunds).toHaveLength(1);
  });

  it("holds for a case that opens while D1 is down", async () => {
    await desk.deploy({});
    await setDesk({ mode: "draft" });
    await desk.fail("d1");
    desk.script("Unseen.");
    const ada = await desk.openCase({ message: "Hello?" });
    expect(await ada.settled()).toEqual(DRAFTED);
    await desk.mend();
  });

  it("does not ask again for a card from before it", async () => {
    const { ada, approve, refunds } = await adaWithCard();
    await setDesk({ mode: "draft" });
    await approve();
    await ada.settled();
    expect([refunds.length, await told(ada)]).toEqual([1, ["It is being checked."]]);
  });

  it("leaves a case a draft if a person has written in it meanwhile", async () => {
    const { ada } = await adaWith();
    await setDesk({ mode: "draft" });
    await ada.staffSays("I am on it.");
    await setDesk({ mode: null });
    expect(await ada.view()).toMatchObject({ mode: "draft", draftedBy: null });
  });

  it("is anyone's to throw, and a supervisor's to lift", async () => {
    const { ada } = await adaWith();
    const kim = await desk.ok("POST", "/v1/tokens", { role: "staff", name: "Kim" });
    const statusOf = async (body) => (await desk.api("PATCH", "/v1/desk", body, kim)).status;
    expect([
      await statusOf({ mode: "draft" }),
      await statusOf({ mode: null }),
      await statusOf({ hours: null }),
    ]).toEqual([200, 403, 403]);
    expect([(await setMode(ada, "draft", kim)).status, (await setMode(ada, "live", kim)).status]).toEqual([
      200, 403,
    ]);
    expect([await statusOf({ mode: "live" }), await statusOf({ draft: true })]).toEqual([422, 422]);
    expect(await setDesk({})).toMatchObject({ mode: "draft", modeBy: "Kim" });
  });
});

describe("a case's mode", () => {
  it("goes live without sending the draft that waits, which a person can still edit and send", async () => {
    const { ada } = await adaWith({}, { mode: "draft" });
    desk.script("One.", "Two.");
    await ada.says("Hello?");
    expect((await setMode(ada, "live")).body).toMatchObject({ mode: "live", pendingApprovals: 1 });
    await ada.decide((await ada.approvals())[0].id, "approve", { text: "One, edited." });
    expect(await ada.view()).toMatchObject({ status: "waiting", owed: [] });
    expect((await ada.says("And?")).reply).toBe("Two.");
    expect(lastSent(desk)).toContain("One, edited.");
  });

  it("follows a deploy of draft mode, however the case had become live, and comes back after it", async () => {
    const { ada, tools, refunds } = await adaWith({}, {}, { mode: "live" });
    await desk.deploy({ tools, mode: "draft" });
    desk.script(refund(), "It is being checked.");
    expect(await ada.says("Refund me.")).toEqual(DRAFTED);
    expect([refunds, (await ada.view()).draftedBy]).toEqual([[], "deploy"]);
    expect((await (await desk.openCase({ mode: "live" })).view()).mode).toBe("live");
    await desk.deploy({ tools });
    expect((await ada.view()).mode).toBe("live");
  });

  it("is chosen by the subject and the first words, even in a chat that opened before them", async () => {
    await desk.deploy({ mode: ({ subject, text }) => (/parcel/.test(subject + text) ? "live" : "draft") });
    desk.script("One.", "Two.", "Three.", "Four.", "Five.");
    const modeAfter = async (opening, ...texts) => {
      const ada = await desk.openCase(opening);
      await ada.settled();
      for (const text of texts) await ada.says(text);
      return (await ada.view()).mode;
    };
    expect(await modeAfter({ subject: "My parcel" })).toBe("live");
    expect(await modeAfter({ message: "Where is my parcel?" })).toBe("live");
    expect(await modeAfter({}, "Where is my parcel?")).toBe("live");
    expect(await modeAfter({}, "Refund me.", "It is about a parcel.")).toBe("draft");
    expect(await modeAfter({ mode: "draft" }, "Where is my parcel?")).toBe("draft");
  });
});

describe("opening hours", () => {
  const week = (...shifts) => Object.fromEntries(WEEKDAYS.slice(0, 5).map((day) => [day, shifts]));
  const BERLIN = {
    timeZone: "Europe/Berlin",
    week: week("13:00-17:00", "09:00-12:00"),
    closedOn: ["2027-03-29"],
  };
  const NIGHTS = { timeZone: "Pacific/Honolulu", week: week("22:00-06:00") };
  const iso = (ms) => ms && new Date(ms).toISOString().slice(0, 16);

  it.each([
    ["in a shift", BERLIN, "2027-03-26T08:00Z", undefined, "2027-03-26T10:00"],
    ["at lunch", BERLIN, "2027-03-26T11:00Z", "2027-03-26T12:00", "2027-03-26T14:00"],
    [
      "over a weekend, a holiday and a change of clocks",
      BERLIN,
      "2027-03-26T15:00Z",
      undefined,
      "2027-03-30T08:00",
    ],
    ["late in Friday's night shift", NIGHTS, "2027-03-27T15:00Z", undefined, "2027-03-30T09:00"],
    [
      "far east of UTC",
      { ...BERLIN, timeZone: "Pacific/Kiritimati" },
      "2027-03-21T12:00Z",
      "2027-03-21T19:00",
      "2027-03-21T21:00",
    ],
    [
      "in shifts that overlap",
      { timeZone: "UTC", week: week("23:00-24:00", "22:30-23:30") },
      "2027-03-22T00:00Z",
      "2027-03-22T22:30",
      "2027-03-23T23:00",
    ],
  ])("say who is in, and when two hours' work is over, %s", (_, hours, from, opens, twoHoursOn) => {
    const now = Date.parse(from);
    expect([iso(nextOpening(hours, now)), iso(afterOpenMs(hours, now, 2 * HOUR_MS))]).toEqual([
      opens,
      twoHoursOn,
    ]);
  });

  /** The team is in from 09:00 to 17:00 UTC, but not before the day that is three days off. */
  function awayForDays() {
    const date = (days) => new Date(desk.now() + days * DAY_MS).toISOString().slice(0, 10);
    const everyDay = Object.fromEntries(WEEKDAYS.map((day) => [day, ["09:00-17:00"]]));
    return {
      hours: { timeZone: "UTC", week: everyDay, closedOn: [0, 1, 2].map(date) },
      opensAt: `${date(3)}T09:00:00.000Z`,
    };
  }

  it("reach the model, and leave the shared prefix alone", async () => {
    const { ada } = await adaWithCard();
    const { system, tools } = JSON.parse(lastSent(desk));
    const { hours, opensAt } = awayForDays();
    expect(await setDesk({ hours })).toMatchObject({ hours, opensAt });
    await ada.says("When will I hear?");
    expect(lastSent(desk)).toMatch(/No colleague is in until \w+day.* 09:00 \(UTC\)/);
    expect(JSON.parse(lastSent(desk))).toMatchObject({ system, tools });
  });

  it("reach the function that words a delay", async () => {
    const { hours, opensAt } = awayForDays();
    await setDesk({ hours });
    const { ada, customerId } = await adaWith({}, { delayMessage: ECHO_LINE });
    const silence = gate();
    desk.script(() => silence.wait().then(() => "Soon."));
    await ada.sends("When?");
    await silence.reached;
    await desk.advance(25_000);
    await expect.poll(() => told(ada)).toHaveLength(1);
    const facts = { line: "delayMessage", customerId, lastCustomerMessage: "When?", opensAt };
    expect(JSON.parse((await told(ada))[0])).toMatchObject(facts);
    silence.open();
    expect((await ada.settled()).reply).toBe("Soon.");
  });

  it.each([
    ["still waits", () => {}],
    ["was cancelled by a takeover", (ada) => ada.handOff()],
  ])(
    "reach the function that words a cancellation, in a case that slept while its card %s",
    async (_, then) => {
      const { hours, opensAt } = awayForDays();
      await setDesk({ hours });
      const { ada } = await adaWithCard({}, { cancelledMessage: ECHO_LINE });
      await then(ada);
      await desk.crash(ada.id);
      await ada.close();
      expect(JSON.parse((await told(ada)).at(-1))).toMatchObject({ line: "cancelledMessage", opensAt });
    },
  );

  it("keep a card until someone has been in for its time, even one from before they were set", async () => {
    const agent = { limits: { approvalMs: HOUR_MS } };
    const { ada: early } = await adaWithCard({}, agent);
    const { hours, opensAt } = awayForDays();
    await setDesk({ hours });
    const { ada: late } = await adaWithCard({}, agent);
    await desk.advance(2 * DAY_MS);
    const expiresAt = opensAt.replace("T09", "T10");
    for (const ada of [early, late]) await expect.poll(() => ada.approvals()).toMatchObject([{ expiresAt }]);
    await desk.advance(2 * DAY_MS);
    for (const ada of [early, late]) await expect.poll(() => ada.approvals()).toEqual([]);
  });

  it.each([
    { timeZone: "Berlin" },
    { week: {} },
    { week: { mon: ["9-5"] } },
    { week: { monday: ["09:00-17:00"] } },
    { closedOn: ["2027-02-30"] },
  ])("refuse %j", async (fault) => {
    expect((await desk.api("PATCH", "/v1/desk", { hours: { ...BERLIN, ...fault } })).status).toBe(422);
  });
});

describe("an approver", () => {
  const LESS = { order_id: "4417", amount_cents: 4_900 };

  it("changes the amount, which is paid once, and the model is told", async () => {
    const { ada, approve, refunds } = await adaWithCard();
    const statuses = [await approve(LESS), await approve(LESS), await approve()].map(({ status }) => status);
    expect(statuses).toEqual([200, 200, 409]);
    await ada.settled();
    expect([refunds, await ada.writes()]).toMatchObject([[LESS], [{ input: LESS, outcome: "done" }]]);
    expect(lastSent(desk)).toMatch(/will not run, and approved this in its place.*4900.*Outcome: done/);
  });

  it("may send the card's own input, and send it twice", async () => {
    const { ada, approve, card } = await adaWithCard();
    expect([(await approve(card.input)).status, (await approve(card.input)).status]).toEqual([200, 200]);
    await ada.settled();
    expect(lastSent(desk)).not.toContain("in its place");
  });

  it("keeps the card if the schema, the owner, the guard or a rule refuses the change", async () => {
    const { ada, approve, refunds, customerId } = await adaWithCard({
      owner: ({ order_id }, context) => (order_id === "9" ? "bo" : context.customerId),
      guard: ({ amount_cents }) =>
        amount_cents > 50_000 ? deny("That is more than was paid.") : ask("Large."),
    });
    await ada.rule({ text: "Hold 7.", guard: { tool: "issue_refund", where: { order_id: "7" } } });
    const total = { of: "amount_cents", gt: 20_000, per: "customer", hours: 24 };
    await desk.ok("POST", "/v1/rules", {
      text: "Cap.",
      scope: "customer",
      customerId,
      guard: { tool: "issue_refund", total },
    });
    for (const [change, status, why] of [
      [{ amount_cents: "49" }, 422, "amount_cents"],
      [{ amount: 49 }, 422, "no field amount"],
      [{ order_id: "4242 4242 4242 4242" }, 422, "card number"],
      [{ order_id: "9" }, 422, "this customer's account"],
      [{ amount_cents: 60_000 }, 422, "more than was paid"],
      [{ order_id: "7" }, 409, "Hold 7."],
      [{ amount_cents: 30_000 }, 409, "Cap."],
    ])
      expect(await approve({ ...LESS, ...change })).toMatchObject({
        status,
        body: { detail: expect.stringContaining(why) },
      });
    expect([refunds, (await ada.approvals()).length]).toEqual([[], 1]);
  });

  it("gets a new card if the change repeats a write that the first card did not show", async () => {
    const { ada, approve, refunds } = await adaWithCard();
    await approve(LESS);
    await ada.settled();
    desk.script(refund("4417", 14_700), "It is being checked.", "It is still being checked.");
    await ada.says("I want all of it.");
    await ada.decide((await ada.approvals())[0].id, "approve", { input: LESS });
    await ada.settled();
    expect(await ada.approvals()).toMatchObject([{ input: LESS, history: [{ state: "done" }] }]);
    expect(refunds).toEqual([LESS]);
  });

  it("keeps the card through a stop, and approves it afterwards", async () => {
    const { ada, approve, refunds } = await adaWithCard();
    const stop = await desk.ok("POST", "/v1/rules", { text: "Stop.", scope: "all", guard: { tool: "*" } });
    expect((await approve()).status).toBe(409);
    expect(await ada.approvals()).toMatchObject([{ rules: [{ id: stop.id, refuses: true }] }]);
    await ada.release(stop.id);
    await approve();
    await ada.settled();
    expect(refunds).toHaveLength(1);
  });
});
