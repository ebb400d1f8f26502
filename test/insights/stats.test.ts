import { describe, expect, it } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/core/limits.ts";
import { talks, tool } from "../lifecycle/support.ts";
import { ask, byKind, call, deny, useDesk } from "../support/desk.ts";

const desk = useDesk();
const tools = [
  tool("refund", () => "Refunded.", { effect: "write" }),
  tool("look_up", () => "", { guard: () => deny("Not signed in.") }),
];

const stats = (query = "") => desk.ok("GET", `/v1/stats?${query}`);
const listed = async (query) => (await desk.list(`/v1/cases?${query}`)).map(({ id }) => id).sort();
const idsOf = (...cases) => cases.map(({ id }) => id).sort();
const sum = (values) => values.reduce((total, value) => total + value, 0);

async function answered(customerId?) {
  const customer = await desk.openCase({ customerId });
  await customer.says("Where is my order?");
  return customer;
}

async function handedOff() {
  const customer = await desk.openCase();
  customer.script(call("hand_off", { reason: "They asked for a person." }));
  await customer.says("A person, please.");
  return customer;
}

describe("what became of the cases", () => {
  it("has nothing to average on an empty desk", async () => {
    await desk.deploy({ tools });
    expect(await stats()).toMatchObject({
      cases: 0,
      dollars: 0,
      dollarsPerCase: null,
      cacheHitRate: null,
      firstReply: { meanSeconds: null },
      days: [],
    });
  });

  it("sorts every case into one outcome, and lists the cases behind each count", async () => {
    const [resolved, open, resumed, waiting] = [
      await answered(),
      await answered(),
      await handedOff(),
      await handedOff(),
    ];
    const [silent, takenOver] = [await desk.openCase(), await answered()];
    await resolved.close();
    await silent.close();
    await takenOver.staffSays("Let me add something.");
    await resumed.resume();
    resumed.script("It is on its way.");
    await resumed.says("Never mind. Where is my order?");
    await resumed.close();

    const behind = {
      resolvedByAgent: [resolved],
      answeredByAgent: [open],
      neededPerson: [resumed, takenOver],
      unanswered: [silent, waiting],
      handedOff: [resumed, waiting, takenOver],
      everNeededPerson: [resumed, waiting, takenOver],
      "reasons.agent": [resumed, waiting],
      "reasons.staff": [takenOver],
      "handoffs.agent": [resumed, waiting],
      "handoffs.staff": [takenOver],
      "handoffs.fault": [],
      "toPerson.waiting": [waiting],
    };
    const totals = await stats();
    expect(totals.cases).toBe(6);
    for (const [figure, cases] of Object.entries(behind)) {
      expect(totals, figure).toHaveProperty(figure, cases.length);
      expect(await listed(`figure=${figure}`), figure).toEqual(idsOf(...cases));
    }
    expect(await listed("figure=handedOff&search=never+mind")).toEqual([resumed.id]);

    // A customer who comes back was not done after all.
    await resolved.says("It still has not come.");
    expect(await stats()).toMatchObject({ cases: 6, resolvedByAgent: 0, answeredByAgent: 2 });
    expect(await listed("figure=resolvedByAgent")).toEqual([]);
  });

  it("counts each handoff, and its case once", async () => {
    const ada = await handedOff();
    await ada.resume();
    ada.script(call("hand_off", { reason: "They asked again." }));
    await ada.says("No, a person.");
    expect(await stats()).toMatchObject({ handedOff: 1, handoffs: { agent: 2 }, reasons: { agent: 1 } });
  });

  it("gives every case that needed a person a reason, which leads back to it", async () => {
    const write = (name, behaviour) => tool(name, () => "Done.", { effect: "write", ...behaviour });
    const ship = tool("ship", () => Promise.reject(new Error("Lost.")), { effect: "write" });
    await desk.deploy({ tools: [...tools, ship, write("pay", { guard: () => ask("Too much.") })] });
    async function caseIn(steps, before?, opening?) {
      const customer = await desk.openCase(opening);
      await before?.(customer);
      customer.script(...steps);
      await customer.says("Hello.");
      return customer;
    }
    const handOff = (kind, message?) => [call("hand_off", { kind, reason: "Why.", message })];
    const hold = (customer) =>
      customer.rule({ text: "Ask me.", guard: { tool: "refund", effect: "approve" } });
    const steppedIn = await desk.openCase({ mode: "draft" });
    await steppedIn.staffSays("How can I help?");
    const asked = await caseIn(handOff("customer_asked", "A colleague will answer."));
    const drafted = await caseIn(handOff("policy", "One moment."), undefined, { mode: "draft" });
    const behind = {
      customer_asked: [asked],
      cannot_do: [await caseIn(handOff("cannot_do"))],
      agent: [await caseIn(handOff("made_up"))],
      policy: [drafted],
      draft: [drafted],
      staff: [steppedIn],
      tool_approval: [await caseIn([call("pay", {}), "It is being checked."])],
      rule_approval: [await caseIn([call("refund", {}), "It is being checked."], hold)],
      unknown_write: [await caseIn([call("ship", {}), "It is being checked."])],
    };
    await answered();

    const { reasons, everNeededPerson } = await stats();
    expect([everNeededPerson, sum(Object.values(reasons))]).toEqual([8, 9]);
    for (const [reason, cases] of Object.entries(behind))
      expect(await listed(`figure=reasons.${reason}`), reason).toEqual(idsOf(...cases));
    expect((await asked.view()).handoff).toMatchObject({ reason: "agent", kind: "customer_asked" });
    expect(await desk.list("/v1/cases?figure=reasons.customer_asked")).toMatchObject([
      { handoffReason: "agent", handoffKind: "customer_asked" },
    ]);
    await desk.deploy({ tools });
  });

  it("times the wait for a person, and does not take the handoff line for a reply", async () => {
    const ada = await handedOff();
    expect(await stats()).toMatchObject({ firstReply: { cases: 0 }, toPerson: { cases: 0, waiting: 1 } });
    await desk.advance(20 * MINUTE_MS);
    await ada.staffSays("Hello, I am Sam.");
    await desk.advance(HOUR_MS);
    await ada.staffSays("Are you still there?");

    const [asked, , reply] = (await ada.events("message.created")).map(({ at }) => new Date(at).getTime());
    const [handoff] = (await ada.events("case.handed_off")).map(({ at }) => new Date(at).getTime());
    const { firstReply, toPerson } = await stats();
    expect(firstReply).toMatchObject({ cases: 1, meanSeconds: (reply - asked) / 1_000 });
    expect(toPerson).toMatchObject({ cases: 1, waiting: 0, meanSeconds: (reply - handoff) / 1_000 });
    expect(toPerson.bands.filter(({ cases }) => cases)).toEqual([
      { under: 3_600, cases: 1, figure: "toPerson.under_3600" },
    ]);
    expect(await listed("figure=toPerson.under_3600")).toEqual([ada.id]);
  });

  it("counts what became of each draft, and times the reply from when a person sent it", async () => {
    await desk.deploy({ tools, mode: "draft" });
    const cases = [await answered(), await answered(), await answered()];
    expect(await stats()).toMatchObject({ firstReply: { cases: 0 } });
    const rulings = [
      { decision: "approve" },
      { decision: "approve", text: "It comes today." },
      { decision: "deny" },
    ];
    for (const [index, each] of cases.entries())
      await desk.ok("POST", `/v1/approvals/${(await each.approvals())[0].id}`, rulings[index]);
    await cases[0].close();
    expect(await stats()).toMatchObject({
      drafts: { as_written: 1, edited: 1, discarded: 1, replaced: 0 },
      firstReply: { cases: 2 },
      resolvedByAgent: 0,
    });
    expect(await listed("figure=drafts.edited")).toEqual([cases[1].id]);
    await desk.deploy({ tools });
  });

  it("counts each case's latest rating", async () => {
    const [ada, bo] = [await answered(), await answered()];
    for (const [customer, score] of [
      [ada, 1],
      [bo, 4],
      [ada, 5],
    ])
      await desk.ok("POST", `/v1/cases/${customer.id}/rating`, { score }, customer);
    await expect
      .poll(async () => (await stats()).ratings)
      .toEqual({ cases: 2, mean: 4.5, scores: { 1: 0, 2: 0, 3: 0, 4: 1, 5: 1 } });
    expect([await listed("figure=ratings.1"), await listed("figure=ratings.5")]).toEqual([[], [ada.id]]);
  });

  it("counts refused writes and stopped replies, and no refused read", async () => {
    const ada = await desk.openCase();
    await ada.rule({ text: "No refunds.", guard: { tool: "refund" } });
    const verdicts = [{ ok: false, problem: "Nothing was refunded." }];
    desk.simulator.model = byKind({ check: () => JSON.stringify(verdicts.shift() ?? { ok: true }) });
    ada.script(call("look_up"), call("refund"), "I have refunded it.", "I cannot refund it.");
    await ada.says("Refund me.");
    expect(await stats()).toMatchObject({ refusedWrites: 1, stoppedReplies: 1, uncheckedReplies: 0 });
    expect(await listed("figure=stoppedReplies")).toEqual([ada.id]);
  });
});

it("adds up to the logs, with the checks, and a summary and a rule that came after the last turn", async () => {
  const cases = [await answered(), await answered()];
  const [ada] = cases;
  await talks(ada, 4);
  expect(await ada.compact()).toEqual({ outcome: "compacted" });
  await ada.rule({ text: "Be careful with refunds." });
  const kinds = async () => new Set((await ada.events("model.spent")).map(({ kind }) => kind));
  await expect.poll(kinds).toEqual(new Set(["check", "summary", "rule"]));

  const spent = (await Promise.all(cases.map((each) => each.events()))).flat().filter(({ usage }) => usage);
  const total = (field, events = spent) => sum(events.map(({ usage }) => usage[field]));
  await expect.poll(async () => (await stats()).dollars).toBeCloseTo(total("dollars"), 7);
  const { usage, dollarsByKind, cacheHitRate, window } = await stats();
  for (const field of Object.keys(usage)) expect(usage[field], field).toBe(total(field));
  for (const kind of ["check", "summary", "rule"]) {
    const ofKind = spent.filter((event) => event.kind === kind);
    expect(dollarsByKind[kind], kind).toBeCloseTo(total("dollars", ofKind), 7);
  }
  const read = total("cacheReadTokens");
  expect(cacheHitRate).toBe(read / (read + total("inputTokens") + total("cacheWriteTokens")));
  const steps = spent.filter(({ type }) => type === "model.replied");
  expect(window.sentTokens).toBe(sum(steps.map(({ windowTokens }) => windowTokens)));
  expect(window.unmanagedTokens).toBe(sum(steps.map(({ unmanagedTokens }) => unmanagedTokens)));
  expect(window.summaryTokens).toBeGreaterThan(0);
  expect(sum((await desk.list("/v1/cases")).map(({ dollars }) => dollars))).toBeCloseTo(total("dollars"), 9);
});

describe("periods", () => {
  it("counts a case on the day that it opened, in any time zone and between any two times", async () => {
    const start = Date.parse(`${new Date().getUTCFullYear() + 2}-01-10T00:00:00Z`);
    const [d10, d11, d12] = [0, 1, 2].map((days) =>
      new Date(start + days * DAY_MS).toISOString().slice(0, 10),
    );
    const cases = [];
    // Midnight in India is at 18:30 UTC, between the first two.
    for (const hours of [18.25, 18.75, 30]) {
      await desk.advance(start + hours * HOUR_MS - desk.now());
      cases.push(await answered());
    }
    await cases[0].handOff();

    const byDay = async (query) =>
      (await stats(query)).days.map(({ date, cases, handedOff }) => [date, cases, handedOff]);
    expect(await byDay("")).toEqual([
      [d10, 2, 1],
      [d11, 1, 0],
    ]);
    expect(await byDay("timeZone=Asia/Kolkata")).toEqual([
      [d10, 1, 1],
      [d11, 2, 0],
    ]);
    expect(await byDay(`since=${d11}&until=${d12}&timeZone=Asia/Kolkata`)).toEqual([[d11, 2, 0]]);
    expect(await byDay(`until=${d11}`)).toEqual([[d10, 2, 1]]);
    expect(await byDay(`since=${d10}T18:40:00Z`)).toEqual([
      [d10, 1, 0],
      [d11, 1, 0],
    ]);
    expect(await byDay(`since=${d10}T19:10:00+01:00&until=${d10}T18:20:00Z`)).toEqual([[d10, 1, 1]]);
    expect(await byDay(`since=${d10}T18:55:00Z&until=${d11}`)).toEqual([]);

    const [, { since, until }] = (await stats("timeZone=Asia/Kolkata")).days;
    expect(await listed(`since=${since}&until=${until}`)).toEqual(idsOf(cases[1], cases[2]));
  });

  it.each([
    ["/v1/stats?from=2027-01-01", "from"],
    ["/v1/stats?customerId=ada", "customerId"],
    ["/v1/stats?since=yesterday", "since"],
    ["/v1/stats?since=2027-02-30", "since"],
    ["/v1/stats?since=2027-01-02&until=2027-01-02", "until"],
    ["/v1/stats?timeZone=Atlantis", "timeZone"],
    ["/v1/cases?after=2027-01-01", "after"],
    ["/v1/cases?figure=handoffs.boredom", "figure"],
    ["/v1/rules?since=2027-01-01", "since"],
    ["/v1/approvals?since=2027-01-01", "since"],
  ])("refuses %s", async (path, field) => {
    const { status, body } = await desk.api("GET", path);
    expect(status).toBe(422);
    expect(JSON.stringify(body)).toContain(`"${field}"`);
  });

  it("says that a time needs a zone", async () => {
    const { status, body } = await desk.api("GET", "/v1/stats?since=2027-01-31T17:00:00");
    expect([status, body.detail]).toEqual([422, expect.stringMatching(/^since: .* with a zone/)]);
  });
});

describe("erasure", () => {
  it("takes an erased customer out of every sum", async () => {
    await answered("bo");
    const before = await stats();
    await (await answered("ada")).handOff();
    await desk.ok("DELETE", "/v1/customers/ada");
    expect(await stats()).toEqual(before);
    expect(await listed("figure=handedOff")).toEqual([]);
  });

  it("goes on counting a case that retention erased, and says so", async () => {
    await desk.deploy({ tools, retentionDays: 1 });
    await (await answered("ada")).close();
    const { days: _, ...before } = await stats();
    await desk.advance(DAY_MS + MINUTE_MS);
    await expect.poll(() => listed("")).toEqual([]);
    expect(await stats()).toMatchObject({ ...before, resolvedByAgent: 1, erased: 1 });
  });
});
