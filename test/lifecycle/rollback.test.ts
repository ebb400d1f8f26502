// Promise 11: D1 is put back to an earlier time, and nothing else is.
import { beforeEach, describe, expect, it } from "vitest";
import { Http } from "../../src/client/http.ts";
import { repairDesk } from "../../src/kit/cli/backup.ts";
import { KEEPER_NAME } from "../../src/store/database.ts";
import { HOLD, lastSent, openShop, refund } from "../stories/shop.ts";
import { call, useDesk } from "../support/desk.ts";
import { bookmark, inD1, placesWith, rowsOf } from "./storage.ts";
import { DAY_MS, MINUTE_MS, rests } from "./support.ts";

const desk = useDesk();
let shop: ReturnType<typeof openShop>;
beforeEach(() => {
  shop = openShop();
  return desk.deploy({ tools: shop.tools });
});

const repair = () => repairDesk(new Http({ url: desk.url, token: desk.key }), () => {});
const problems = async (): Promise<string[]> => (await desk.api("GET", "/health")).body.problems ?? [];
const queue = async () => (await desk.list("/v1/cases?needsPerson=true")).map(({ id }) => id);
const BEHIND = [expect.stringMatching(/^D1 is behind.*Run caseboard repair\.$/)];

async function talkedTo(customerId: string, text = "Hello.") {
  const customer = await desk.openCase({ customerId });
  await customer.says(text);
  await rests(desk, customer);
  return customer;
}

/** Without the stamp, and the time at which each case next wakes, which a repair sets anew. */
async function contents() {
  const { stamp: _, uncopied: __, ...tables } = await rowsOf(inD1(desk));
  const sorted = (rows: object[]) => rows.map((row) => JSON.stringify({ ...row, wake_at: 0, seq: 0 })).sort();
  return Object.fromEntries(Object.entries(tables).map(([name, rows]) => [name, sorted(rows)]));
}

describe("when D1 goes back", () => {
  it("holds the refund, in the case that knew of the hold and in a new one", async () => {
    const ada = await talkedTo("ada");
    const goBack = await bookmark(desk);
    await ada.rule(HOLD);
    await ada.says("Any news?");
    await rests(desk, ada);
    await goBack();

    desk.script(refund(), "It is on hold.", refund(), "It is on hold here too.");
    await ada.says("Refund 4417.");
    expect(lastSent(desk)).toContain(HOLD.text);
    const again = await talkedTo("ada", "Refund 4417.");

    expect(shop.refunds).toEqual([]);
    expect([await ada.approvals(), await again.approvals()]).toEqual([[], []]);
    expect(await problems()).toEqual(BEHIND);
  });

  it("asks a person about every write until the repair, and still knows which were made", async () => {
    const goBack = await bookmark(desk);
    desk.script(refund("1"), "Done.");
    await talkedTo("ada", "Refund 1.");
    await goBack();

    desk.script(refund("2"), "It is being checked.", "Done.");
    const bo = await talkedTo("bo", "Refund 2.");
    const [card] = await bo.approvals();
    expect(card.reason).toContain("D1 is behind");
    expect(shop.refunds).toHaveLength(1);
    await bo.decide(card.id, "approve");
    await bo.settled();
    expect(shop.refunds).toHaveLength(2);

    await repair();
    desk.script(refund("3"), refund("1"), "One is done, and one was done before.");
    const ada = await talkedTo("ada", "Refund 3 and 1.");
    expect(shop.refunds.map(({ order_id }) => order_id)).toEqual(["1", "2", "3"]);
    expect(await ada.approvals()).toMatchObject([{ input: { order_id: "1" }, history: [{ state: "done" }] }]);
  });

  it("notices that nothing but a waiting customer was lost, and has them back in the queue", async () => {
    const ada = await talkedTo("ada");
    const goBack = await bookmark(desk);
    await ada.handOff();
    await rests(desk, ada);
    expect(await problems()).toEqual([]);
    await goBack();

    expect(await problems()).toEqual(BEHIND);
    await repair();
    expect(await queue()).toEqual([ada.id]);
    expect(await problems()).toEqual([]);
  });

  it("refuses a revoked token at the first request, and keeps the desk's switch on", async () => {
    const token = await desk.supervisorToken("Mallory");
    const ada = await talkedTo("ada");
    const goBack = await bookmark(desk);
    await desk.ok("DELETE", "/v1/staff/Mallory/tokens");
    await desk.ok("PATCH", "/v1/desk", { mode: "draft" });
    await ada.says("Hello again.");
    await rests(desk, ada);

    await goBack();
    expect((await desk.api("GET", "/v1/cases", undefined, { token })).status).toBe(401);
    await goBack();
    await desk.moveClock(5_000);
    expect(await ada.says("Anyone?")).toMatchObject({ reply: null });
    expect((await ada.events("mode.changed")).length).toBe(1);
  });

  it("erases no customer by half, and erases all of them after the repair", async () => {
    const goBack = await bookmark(desk);
    const ada = await talkedTo("ada", "I live at Quillon Yard.");
    await goBack();

    const refused = await desk.api("DELETE", "/v1/customers/ada");
    expect(refused).toMatchObject({
      status: 503,
      body: { detail: expect.stringContaining("caseboard repair") },
    });
    await repair();
    expect(await desk.ok("DELETE", "/v1/customers/ada")).toMatchObject({ cases: 1 });
    expect(await placesWith(desk, /quillon/i, ada)).toEqual([]);
  });

  it("brings back nothing that was erased or redacted", async () => {
    desk.script(
      call("write_note", { key: "home", text: "Quillon Yard", scope: "customer" }),
      "Noted.",
      "Do not share it.",
    );
    const ada = await talkedTo("ada", "I live at Quillon Yard.");
    await ada.rule({ text: "Send nothing to Quillon Yard.", guard: null });
    const bo = await talkedTo("bo", "My password is zebrafish77.");
    await bo.rule({ text: "Never repeat zebrafish77.", guard: null });
    const goBack = await bookmark(desk);
    await desk.ok("DELETE", "/v1/customers/ada");
    await desk.ok("POST", `/v1/cases/${bo.id}/redactions`, { text: "zebrafish77" });
    await goBack();
    expect(await placesWith(desk, /quillon|zebrafish/i, ada, bo)).toContain("d1 case_words");

    await repair();
    expect(await placesWith(desk, /quillon|zebrafish/i, ada, bo)).toEqual([]);
    expect(await desk.ok("GET", "/v1/stats")).toMatchObject({ cases: 1 });
  });

  it("lets no case copy redacted words from it before anyone has noticed", async () => {
    const ada = await desk.openCase({ customerId: "ada" });
    ada.script(call("write_note", { key: "login", text: "zebrafish77", scope: "customer" }), "Noted.");
    await ada.says("My password is zebrafish77.");
    const bo = await talkedTo("bo");
    await bo.rule({ text: "Never repeat zebrafish77.", guard: null });
    await bo.says("Any news?");
    const goBack = await bookmark(desk);
    for (const { id } of [ada, bo])
      await desk.ok("POST", `/v1/cases/${id}/redactions`, { text: "zebrafish77" });
    await Promise.all([ada, bo].map((each) => rests(desk, each)));

    // Each of these is the first thing to happen after a rollback.
    await goBack();
    const later = await desk.openCase({ customerId: "ada", message: "Hello again." });
    await later.settled();
    await goBack();
    await bo.says("Anyone?");
    await rests(desk, bo);
    ada.script(() => goBack().then(() => call("read_notes")), "I have read them.");
    await ada.says("What do you know?");

    await repair();
    expect(await placesWith(desk, /zebrafish/i, ada, bo, later)).toEqual([]);
    await later.says("Remember me?");
    expect(lastSent(desk)).toContain("My password is [redacted].");
  });

  it.each([
    ["A redaction", "POST", "/redactions", { text: "zebrafish77" }],
    ["An erasure", "DELETE", "", undefined],
  ])("%s waits for the repair, and then reaches a case that D1 had lost", async (_, method, path, body) => {
    const ada = await talkedTo("ada", "My password is zebrafish77.");
    const goBack = await bookmark(desk);
    const later = await talkedTo("ada");
    await goBack();

    expect((await desk.api(method, `/v1/cases/${ada.id}${path}`, body)).status).toBe(503);
    await repair();
    await desk.advance(5 * MINUTE_MS);
    await expect.poll(() => placesWith(desk, /zebrafish/i, ada, later)).toEqual([]);
  });

  it("still knows a refund whose case is erased before anyone has noticed", async () => {
    const goBack = await bookmark(desk);
    desk.script(refund(), "Done.", refund(), "It is being checked.");
    const ada = await talkedTo("ada", "Refund 4417.");
    await goBack();
    await desk.api("DELETE", `/v1/cases/${ada.id}`);
    await repair();

    const again = await talkedTo("ada", "Refund 4417.");
    expect(shop.refunds).toHaveLength(1);
    expect(await again.approvals()).toMatchObject([{ history: [{ state: "done" }] }]);
  });

  it("rebuilds every table of an empty D1, though it goes back again during the repair and after it", async () => {
    await desk.deploy({ tools: shop.tools, retentionDays: 1 });
    const empty = await bookmark(desk);
    await (await talkedTo("dee")).close();
    await desk.advance(2 * DAY_MS);
    await expect.poll(() => desk.list("/v1/cases")).toEqual([]);
    desk.script(refund(), call("write_note", { key: "size", text: "42", scope: "customer" }), "Done.");
    const ada = await talkedTo("ada", "Refund 4417.");
    await ada.release((await ada.rule(HOLD)).id);
    const others = await Promise.all(Array.from({ length: 30 }, () => desk.openCase({ customerId: "bo" })));
    await others[0].handOff();
    for (const each of [ada, ...others]) await rests(desk, each);
    const before = await contents();

    await empty();
    expect(await desk.ok("POST", "/v1/repair", { begins: true })).toEqual({ cases: 25, isDone: false });
    const halfway = await bookmark(desk);
    await empty();
    await repair();
    expect(await contents()).toEqual(before);

    await halfway();
    expect(await problems()).toEqual(BEHIND);
    await repair();
    expect(await contents()).toEqual(before);
  });
});

describe("the second copy", () => {
  it("keeps no ordinary reply waiting", async () => {
    await desk.fail("d1", { matching: /stamp/, stalls: true });
    const ada = await desk.openCase({ customerId: "ada" });
    ada.script(call("check_address", { order_id: "4417" }), "It is right.");

    expect(await ada.says("Is my address right?")).toMatchObject({ reply: "It is right." });
    expect(desk.logs.filter(({ level }) => level !== "info")).toEqual([]);
    await desk.mend();
  });

  it("is named by /health while it is down, when replies go on and no write runs", async () => {
    const ada = await talkedTo("ada");
    await ada.rule({ text: "Call her Countess.", guard: null });
    // Only the keeper reads the stamp.
    await desk.fail("d1", { matching: /max\(at\)/ });

    expect(await problems()).toEqual([expect.stringContaining("second copy")]);
    desk.script(refund(), "I cannot do that now.");
    const again = await desk.openCase({ customerId: "ada" });
    expect(await again.says("Refund 4417.")).toMatchObject({ reply: "I cannot do that now." });
    expect(lastSent(desk)).toContain("Call her Countess.");
    expect(shop.refunds).toEqual([]);
    await desk.mend();
    expect(await problems()).toEqual([]);
  });

  it("starts from all that D1 holds on a desk that had none, however many pages that is", async () => {
    const empty = await bookmark(desk);
    const ada = await talkedTo("ada");
    await ada.rule(HOLD);
    await rests(desk, ada);
    await inD1(desk)(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1200)
      INSERT INTO notes SELECT 'customer', 'c' || i, 'k', printf('%.*c', i * 2, 'é'), 'old', 0, i FROM n`);
    // This is how release 0.2.0 left a desk.
    await desk.crash(KEEPER_NAME);
    for (const table of ["copies", "marks"]) await desk.sql(KEEPER_NAME, `DROP TABLE ${table}`);
    await inD1(desk)("DELETE FROM stamp");
    const before = await contents();

    expect(await problems()).toEqual([]);
    await empty();
    await repair();
    expect(await contents()).toEqual(before);
  });

  it("undoes damage that was done by hand, and keeps a row that only D1 has", async () => {
    const ada = await talkedTo("ada");
    await ada.rule(HOLD);
    await inD1(desk)("INSERT INTO notes VALUES ('customer', 'ada', 'size', '42', 'old', 0, 1)");
    const before = await contents();
    await inD1(desk)("DELETE FROM rules");

    await repair();
    expect(await contents()).toEqual(before);
  });
});
