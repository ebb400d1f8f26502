import { beforeEach, describe, expect, it } from "vitest";
import { Shop } from "../channels/loopback/shop.ts";
import { byKind, type CaseHandle, call, gate, useDesk } from "../support/desk.ts";
import { blobsOf, inCase, inD1, rowsOf } from "./storage.ts";
import { DAY_MS, MINUTE_MS, photo, reaches, rests, talks, tool } from "./support.ts";

const shop = new Shop();
shop.serve().deskUrl = () => desk.url;
const desk = useDesk(() => ({ vars: { WEBHOOK_SECRET: shop.vars().WEBHOOK_SECRET } }));

const longHistory = () => "Left with a neighbour.\n".repeat(2_000);
const tools = [tool("history", longHistory), tool("refund", () => "Sent.", { effect: "write" })];
const HOLD = { tool: "refund" };
beforeEach(() => desk.deploy({ tools }));

/** A case with something in every place that a case stores anything. */
async function fullCase(customerId: string) {
  const customer = await desk.openCase({ customerId, subject: `The lamp of ${customerId}` });
  await desk.ok("POST", `/v1/cases/${customer.id}/attachments`, photo());
  const calls = [
    { name: "history", input: {} },
    { name: "write_note", input: { key: "lamp", text: "Broken." } },
    { name: "write_note", input: { key: customer.id, text: "Prefers email.", scope: "customer" } },
    { name: "refund", input: { order: customer.id } },
    { name: "recall", input: { search: "neighbour" } },
  ];
  customer.script({ calls }, "Refunded.");
  await customer.says("My lamp is broken.");
  await customer.rule({ text: "No more refunds here.", guard: HOLD, scope: "case" });
  await rests(desk, customer);
  return customer;
}

const erase = ({ id }: { id: string }) => desk.api("DELETE", `/v1/cases/${id}`);

async function stored(...cases: { id: string }[]) {
  const objects = await Promise.all(cases.map(({ id }) => rowsOf(inCase(desk, id))));
  // The list of the team, the day's totals and the stamp hold nothing of a case's.
  const { people: _, spending: _totals, stamp: _stamp, ...d1 } = await rowsOf(inD1(desk));
  // The last rows that the keeper took stay there until its next transaction. They are searched by `placesWith`.
  delete d1.uncopied;
  // What is left of a write, to go on counting, is the subject of redaction.test.ts.
  d1.claims = d1.claims?.filter(({ case_id }) => case_id !== "");
  if (!d1.claims?.length) delete d1.claims;
  return { objects, d1, r2: await blobsOf(desk) };
}

const ONLY_SUMS = { hourly_figures: expect.any(Array), retired_figures: expect.any(Array) };
const expectOnlyTombstones = (...cases: { id: string }[]) => expectLeft({}, cases);

/** Those tables in D1, a tombstone, and at most the counts that nobody has been told yet. */
async function expectLeft(d1: object, cases: { id: string }[]) {
  await expect
    .poll(async () => {
      const { objects, ...shared } = await stored(...cases);
      const kept = objects.map((tables) => ({
        ...tables,
        marks: tables.marks?.filter(({ name }) => name !== "erased"),
      }));
      return { ...shared, kept };
    })
    .toEqual({
      d1,
      r2: {},
      kept: cases.map(({ id }) => ({
        marks: [
          {
            name: "tombstone",
            value: expect.stringMatching(
              `^{"caseId":"${id}","endedAt":\\d+,"finished":true(,"againAt":\\d+)?}$`,
            ),
          },
        ],
      })),
    });
  await desk.advance(MINUTE_MS);
  for (const { id } of cases) {
    await expect.poll(() => desk.alarm(id)).toBeNull();
    expect((await desk.api("POST", `/v1/cases/${id}/messages`, { text: "Hello?" })).status).toBe(410);
  }
}

describe("erasing a case", () => {
  it("empties the object, D1 and R2, and says what went, once", async () => {
    const ada = await fullCase("ada");
    const { lastSeq } = await ada.view();
    const { d1, r2, objects } = await stored(ada);
    expect(Object.keys(d1).sort()).toEqual([
      "case_words",
      "cases",
      "claims",
      "hourly_figures",
      "notes",
      "rule_changes",
      "rules",
    ]);
    expect(objects[0]).toHaveProperty("recall_passages");
    expect(Object.keys(r2)).toHaveLength(2);

    expect((await erase(ada)).body).toEqual({ events: lastSeq, blobs: 2, notes: 2, rules: 1 });
    await expectOnlyTombstones(ada);
    expect((await erase(ada)).body).toEqual({ events: 0, blobs: 0, notes: 0, rules: 0 });
  });

  it("also takes what a crashed instance had in flight, and landed afterwards", async () => {
    const ada = await fullCase("ada");
    await erase(ada);
    await desk.blobs.put(`cases/${ada.id}/late`, "Left with a neighbour.");
    await desk.db
      .prepare("INSERT INTO notes VALUES ('case', ?1, 'late', 'Broken.', ?1, 0, 0)")
      .bind(ada.id)
      .run();
    await desk.advance(MINUTE_MS);
    await expectOnlyTombstones(ada);
  });

  it("leaves the customer's hold in force", async () => {
    const first = await desk.openCase({ customerId: "ada" });
    await first.rule({ text: "No refunds for this customer.", guard: HOLD });
    await erase(first);
    const second = await desk.openCase({ customerId: "ada" });
    desk.script(call("refund"), "I cannot.");
    await second.says("Refund me.");
    expect(await second.events("tool.answered")).toMatchObject([{ outcome: "refused" }]);
    expect(JSON.stringify(await stored())).not.toContain(first.id);
  });

  it("lets that hold have the proposal that was on its way", async () => {
    const late = gate();
    desk.simulator.model = byKind({ rule: () => late.wait().then(() => ({ stopReason: "refusal" })) });
    const ada = await desk.openCase({ customerId: "ada" });
    await ada.rule({ text: "No refunds." });
    await late.reached;
    await erase(ada);
    late.open();
    await expect
      .poll(() => desk.list("/v1/rules"))
      .toMatchObject([{ proposal: { reason: "The model stopped at refusal." } }]);
  });

  it.each(["d1", "r2"] as const)(
    "answers 503 while %s is down, and what went when it is asked again",
    async (store) => {
      const ada = await fullCase("ada");
      await desk.fail(store);
      expect(await erase(ada)).toMatchObject({
        status: 503,
        body: { detail: expect.stringContaining("has begun") },
      });
      expect((await desk.api("GET", `/v1/cases/${ada.id}`)).status).toBe(410);
      await desk.mend();
      expect(await erase(ada)).toMatchObject({ status: 200, body: { blobs: 2, notes: 2, rules: 1 } });
      await expectOnlyTombstones(ada);
    },
  );

  it("goes on by itself after a crash, and keeps its counts for whoever asks", async () => {
    const ada = await fullCase("ada");
    await desk.meter();
    await desk.fail("r2", { matching: /^list/, stalls: true, times: 1 });
    const cutShort = erase(ada);
    await reaches(desk, /^r2 list/);
    await desk.crash(ada.id);
    expect((await cutShort).status).toBe(503);
    await expect.poll(() => desk.list("/v1/cases")).toEqual([]);
    await expectOnlyTombstones(ada);
    expect((await erase(ada)).body).toMatchObject({ blobs: 2, notes: 2, rules: 1 });
  });

  it("is finished by the sweep when its alarm is lost too", async () => {
    const ada = await fullCase("ada");
    await ada.close();
    await rests(desk, ada);
    await desk.fail("r2");
    await erase(ada);
    await desk.sql(ada.id, "UPDATE jobs SET not_before = 0");
    await desk.setAlarm(ada.id, null);
    await desk.crash(ada.id);
    await desk.mend();
    await desk.cron();
    await expect.poll(() => desk.list("/v1/cases")).toEqual([]);
    await expectOnlyTombstones(ada);
  });
});

describe("erasing a customer", () => {
  it("takes their cases, notes and rules, and nobody else's", async () => {
    const ben = await fullCase("ben");
    await ben.rule({ text: "Ask before refunding Ben.", guard: HOLD });
    const before = await stored(ben);

    const [first, second] = [await fullCase("ada"), await fullCase("ada")];
    await first.rule({ text: "No refunds for Ada.", guard: HOLD });
    await desk.deploy({ tools: [tool("sign_in", (_, { identify }) => identify("ada"))] });
    const anonymous = await desk.openCase();
    anonymous.script(
      call("write_note", { key: "door", text: "Blue.", scope: "customer" }),
      call("sign_in"),
      "Hello, Ada.",
    );
    await anonymous.says("It is me.");

    const erased = await desk.ok("DELETE", "/v1/customers/ada");
    expect(erased).toMatchObject({ cases: 3, blobs: 4, notes: 5, rules: 3 });
    const after = await stored(ben);
    const { erased_customers: _, ...d1 } = after.d1;
    expect({ ...after, d1 }).toEqual(before);
    expect(JSON.stringify(await stored(first, second, anonymous))).not.toMatch(/\bada\b/i);
  });

  it("leaves a shop-wide hold that was placed through their case before they signed in", async () => {
    await desk.deploy({ tools: [...tools, tool("sign_in", (_, { identify }) => identify("ada"))] });
    const anonymous = await desk.openCase();
    await anonymous.rule({ text: "No refunds for anyone.", guard: HOLD, scope: "all" });
    anonymous.script(call("sign_in"), "Hello, Ada.");
    await anonymous.says("It is me.");
    await desk.ok("DELETE", "/v1/customers/ada");

    const ben = await desk.openCase({ customerId: "ben" });
    ben.script(call("refund"), "Let me see.");
    await ben.says("Refund me.");
    expect(await ben.events("tool.answered")).toMatchObject([{ outcome: "refused" }]);
  });

  it("is finished by the sweep after an outage", async () => {
    const cases = [await fullCase("ada"), await fullCase("ada")];
    await desk.fail("r2");
    expect((await desk.api("DELETE", "/v1/customers/ada")).status).toBe(503);
    await desk.mend();
    await desk.cron();
    await desk.advance(2 * DAY_MS);
    await desk.cron();
    await expectOnlyTombstones(...cases);
  });

  it("reaches a case that D1 had not heard of yet, and spares one opened later", async () => {
    await desk.fail("d1", { matching: /insert into "cases"/ });
    const unlisted = await desk.openCase({ customerId: "ada", message: "My lamp is broken." });
    await desk.ok("DELETE", "/v1/customers/ada");
    const later = await desk.openCase({ customerId: "ada", message: "I am back." });
    await desk.mend();
    await desk.advance(MINUTE_MS);
    await expect.poll(async () => (await desk.api("GET", `/v1/cases/${unlisted.id}`)).status).toBe(410);
    await expect.poll(() => desk.list("/v1/cases")).toMatchObject([{ id: later.id }]);
  });
});

describe("nothing comes back from", () => {
  /** Erases the case while something is held in mid-flight, and then lets that go. */
  async function eraseDuring(ada: CaseHandle, late: ReturnType<typeof gate>) {
    await late.reached;
    expect((await erase(ada)).status).toBe(200);
    late.open();
    await desk.advance(10 * MINUTE_MS);
    await expectOnlyTombstones(ada);
  }

  it.each(["read", "write"])("a running %s tool", async (effect) => {
    const late = gate();
    await desk.deploy({ tools: [tool("slow", () => late.wait().then(longHistory), { effect })] });
    desk.script(call("slow"));
    await eraseDuring(await desk.openCase({ customerId: "ada", message: "Hello." }), late);
  });

  it("a model call", async () => {
    const late = gate();
    desk.script(() => late.wait().then(() => call("write_note", { key: "late", text: "Too late." })));
    await eraseDuring(await desk.openCase({ customerId: "ada", message: "Hello." }), late);
  });

  it("a summary", async () => {
    const late = gate();
    const ada = await desk.openCase({ customerId: "ada" });
    await talks(ada, 3);
    desk.simulator.model = byKind({ summary: () => late.wait().then(() => "It is late.") });
    const compacting = desk.api("POST", `/v1/cases/${ada.id}/compact`);
    await eraseDuring(ada, late);
    expect((await compacting).status).toBe(410);
  });

  it("a subagent", async () => {
    const late = gate();
    desk.simulator.model = byKind({ subagent: () => late.wait().then(() => call("history")) });
    desk.script(call("delegate", { task: "Read the history." }));
    await eraseDuring(await desk.openCase({ customerId: "ada", message: "Hello." }), late);
  });

  it("a proposal for a rule", async () => {
    const late = gate();
    desk.simulator.model = byKind({ rule: () => late.wait().then(() => ({ stopReason: "refusal" })) });
    const ada = await desk.openCase({ customerId: "ada" });
    await ada.rule({ text: "No refunds.", scope: "case" });
    await eraseDuring(ada, late);
  });

  const post = (action: string, body: unknown) => (ada: CaseHandle) =>
    desk.api("POST", `/v1/cases/${ada.id}/${action}`, body, { headers: { "Idempotency-Key": "once" } });
  const asks =
    (name: string, input = {}) =>
    (ada: CaseHandle) => {
      ada.script(call(name, input), "Done.");
      return ada.sends("Go on.");
    };

  it.each([
    ["a recall that is indexing", "r2", /get /, asks("recall", { search: "neighbour" })],
    ["a result on its way to R2", "r2", /put /, asks("history")],
    ["an upload", "r2", /put /, post("attachments", photo())],
    [
      "a note on its way to D1",
      "d1",
      /insert into "notes"/,
      asks("write_note", { key: "late", text: "Too late." }),
    ],
    ["a write's claim", "d1", /insert into "claims"/, asks("refund")],
    ["the case's row in the index", "d1", /insert into "cases"/, post("close", {})],
    [
      "a rule on its way to D1",
      "d1",
      /insert into "rules"/,
      post("rules", { text: "No refunds.", guard: HOLD }),
    ],
  ] as const)("%s", async (_, store, matching, start) => {
    const ada = await desk.openCase({ customerId: "ada" });
    ada.script(call("history"), "Here it is.");
    await ada.says("Where is it?");
    await rests(desk, ada);
    await desk.meter();
    await desk.fail(store, { matching, stalls: true, times: 1 });
    const started = start(ada);
    await reaches(desk, matching);

    // An erasure waits for the case's own jobs, and not for requests.
    const isJob = (await desk.sql(ada.id, "SELECT name FROM jobs")).length > 0;
    // The keeper does one thing at a time, so only the case's own erasure can begin while it waits for D1.
    const holdsKeeper = /notes|claims|rules/.test(matching.source);
    const erasing = Promise.all([holdsKeeper && erase(ada), desk.ok("DELETE", "/v1/customers/ada")]);
    await expect.poll(async () => (await desk.api("GET", `/v1/cases/${ada.id}`)).status).toBe(410);
    if (!isJob && !holdsKeeper) await erasing;
    await desk.mend();
    await Promise.all([started, erasing]);
    await desk.advance(2 * DAY_MS);
    await desk.cron();
    await expectOnlyTombstones(ada);
  });

  it("a webhook that is sent again", async () => {
    const message = { customerId: "ada", text: "My lamp is broken." };
    const { body } = await shop.sends(message, "msg_1");
    await erase({ id: body.caseId });
    const note = JSON.stringify({
      type: "note.created",
      data: { conversationId: "chat-1", text: "No refunds." },
    });
    for (const again of [shop.sends(message, "msg_1"), shop.sends(message), shop.deliver(note)]) {
      expect(await again).toMatchObject({ status: 200, body: { caseId: null } });
    }
    await expectOnlyTombstones({ id: body.caseId });
  });
});

describe("a conversation that outlives its case", () => {
  const writes = async (text: string) => (await shop.sends({ customerId: "ada", text })).body.caseId;
  const heard = async (id: string) =>
    (await desk.list(`/v1/cases/${id}/messages`))
      .filter(({ author }) => author === "customer")
      .map(({ text }) => text);

  it("starts a new one once no retry can still be on its way", async () => {
    const first = await writes("My lamp is broken.");
    await erase({ id: first });
    await desk.advance(3 * DAY_MS);
    expect(await writes("My lamp is broken.")).toBeNull();
    await desk.advance(2 * DAY_MS);
    const second = await writes("Now it is the table.");
    expect(await writes("One leg is short.")).toBe(second);
    expect(await heard(second)).toEqual(["Now it is the table.", "One leg is short."]);
    expect((await desk.api("GET", `/v1/cases/${first}`)).status).toBe(410);
  });

  it("is heard at once after each time that retention erased it", async () => {
    await desk.deploy({ tools, retentionDays: 30 });
    for (const text of ["My lamp is broken.", "Now it is the table.", "And the chair."]) {
      const ada = await desk.caseById(await writes(text));
      expect(await heard(ada.id)).toEqual([text]);
      await ada.settled();
      await ada.close();
      await desk.advance(30 * DAY_MS);
      await expectLeft(ONLY_SUMS, [ada]);
    }
  });
});

describe("retention", () => {
  it("erases a case that has been closed for retentionDays, counting again if it reopens", async () => {
    await desk.deploy({ tools, retentionDays: 30 });
    const ada = await fullCase("ada");
    await ada.close();
    await desk.advance(29 * DAY_MS);
    ada.script("You are welcome.");
    await ada.says("Thank you.");
    await ada.close();
    await desk.advance(29 * DAY_MS);
    await rests(desk, ada);
    expect((await ada.view()).status).toBe("closed");
    await desk.advance(DAY_MS);
    await expectLeft(ONLY_SUMS, [ada]);
  });

  it("keeps a case until a person has settled its unknown write", async () => {
    const lost = tool("refund", () => Promise.reject(new Error("Socket closed.")), { effect: "write" });
    await desk.deploy({ tools: [lost], retentionDays: 1 });
    const ada = await desk.openCase();
    desk.script(call("refund"), "A colleague will check.");
    await ada.says("Refund me.");
    await ada.close();
    await rests(desk, ada);
    await desk.advance(2 * DAY_MS);
    await desk.cron();
    await desk.api("POST", `/v1/approvals/${ada.id}.p1`, { decision: "happened" });
    await expectLeft(ONLY_SUMS, [ada]);
    await expect.poll(() => desk.logs).toContainEqual(expect.objectContaining({ event: "sweep", cases: 0 }));
  });

  it("reaches a case that a person answered, and none whose customer still waits for one", async () => {
    await desk.deploy({ tools, retentionDays: 30 });
    const [answered, unanswered, askedAgain] = await Promise.all([1, 2, 3].map(() => desk.openCase()));
    await answered.staffSays("I have sent a new lamp.");
    await unanswered.handOff();
    await askedAgain.staffSays("I have sent a new lamp.");
    await askedAgain.says("When will it come?");
    await desk.advance(7 * DAY_MS);
    await expect.poll(async () => (await answered.view()).status).toBe("closed");
    await desk.advance(30 * DAY_MS);
    await expect
      .poll(async () => (await desk.list("/v1/cases")).map(({ id, status }) => `${id} ${status}`).sort())
      .toEqual([`${unanswered.id} handed_off`, `${askedAgain.id} handed_off`].sort());
  });

  it("reaches cases that were closed before it was switched on", async () => {
    const ada = await fullCase("ada");
    await ada.close();
    await desk.advance(31 * DAY_MS);
    await rests(desk, ada);
    await desk.deploy({ retentionDays: 30 });
    await desk.cron();
    await expect.poll(() => desk.list("/v1/cases")).toEqual([]);
    await expectLeft(ONLY_SUMS, [ada]);
  });
});
