// Every release must open the cases in ./stored, and carry on with them.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { LOG_FORMAT } from "../../src/log/events.ts";
import { call, lastResults, textOf, useDesk } from "../support/desk.ts";
import { inCase, placesWith, rowsOf } from "./storage.ts";
import { agent, refunds } from "./stored/agent.ts";

const desk = useDesk({ agent });
const FORMATS = Array.from({ length: LOG_FORMAT }, (_, index) => index + 1);

/** Puts a stored case in place, at the time when it was stored. `edits` are run on the object before it wakes. */
async function restore(format: number, ...edits: string[]) {
  const folder = join(import.meta.dirname, `stored/format-${format}`);
  const read = (name: string) => readFileSync(join(folder, name), "utf8");
  const statements = (name: string) =>
    read(name)
      .split(/;\r?\n/)
      .filter(Boolean);
  const { id, storedAt } = JSON.parse(read("case.json"));
  await desk.advance(storedAt - desk.now());
  for (const statement of [...statements("object.sql"), ...edits]) await desk.sql(id, statement);
  await desk.db.batch(statements("d1.sql").map((statement) => desk.db.prepare(statement)));
  for (const file of readdirSync(join(folder, "r2"), { recursive: true, withFileTypes: true })) {
    const key = relative(join(folder, "r2"), join(file.parentPath, file.name)).replaceAll(sep, "/");
    if (file.isFile()) await desk.blobs.put(key, read(`r2/${key}`));
  }
  await desk.crash(id);
  refunds.length = 0;
  return { id, requests: read("requests.jsonl").trim().split(/\r?\n/) };
}

describe.each(FORMATS)("a case stored in format %i", (format) => {
  it.each([
    ["as it is", []],
    ["with its snapshots thrown away", ["DELETE FROM snapshots"]],
    ["with snapshots from another release", ["UPDATE snapshots SET format = -1, body = 'unreadable'"]],
  ])("opens %s, shows its old requests byte for byte, and carries on", async (_, edits) => {
    const { id, requests } = await restore(format, ...edits);
    const ada = await desk.caseById(id);
    expect(await ada.view()).toMatchObject({
      status: "needs_approval",
      compactions: 1,
      steps: requests.length,
    });
    for (const [index, sent] of requests.entries()) {
      expect(JSON.stringify((await ada.window(index + 1)).request)).toBe(sent);
    }

    desk.script(
      (prompt) => {
        expect(textOf(prompt)).toMatch(/Do not refund order 4300.*My lamp from order 4417 arrived cracked/s);
        return call("read_result", { ref: "r1", search: "cracked" });
      },
      (prompt) => {
        expect(lastResults(prompt)[0]?.output).toContain("27");
        return call("issue_refund", { order_id: "4300" });
      },
      (prompt) => `${lastResults(prompt)[0]?.output.split(":")[0]}, but the lamp is refunded.`,
    );
    await ada.decide("p1", "approve");
    expect(await ada.settled()).toEqual({ status: "waiting", reply: "Refused, but the lamp is refunded." });
    expect(refunds).toEqual([{ order_id: "4417" }]);
    expect(await ada.notes()).toMatchObject([{ key: "lamp" }]);
    await expect.poll(() => desk.list("/v1/cases")).toMatchObject([{ id, status: "waiting" }]);
  });

  it("can be redacted, and carries on", async () => {
    const { id } = await restore(format);
    const ada = await desk.caseById(id);
    await desk.ok("POST", `/v1/cases/${id}/redactions`, { text: "cracked" });
    expect(await placesWith(desk, /crack/i, ada)).toEqual([]);
    desk.script("The lamp is refunded.");
    await ada.decide("p1", "approve");
    expect(await ada.settled()).toEqual({ status: "waiting", reply: "The lamp is refunded." });
    expect(refunds).toEqual([{ order_id: "4417" }]);
  });

  it("is counted in the statistics once the sweep has been by", async () => {
    const { id } = await restore(format);
    await desk.cron();
    await expect.poll(() => desk.list("/v1/cases?figure=neededPerson")).toMatchObject([{ id }]);
    const { usage } = await (await desk.caseById(id)).view();
    expect(await desk.ok("GET", "/v1/stats")).toMatchObject({
      cases: 1,
      uncounted: 0,
      firstReply: { cases: 1 },
      dollars: expect.closeTo(usage.dollars, 7),
    });
  });
});

it("spells a stored case's words anew once the sweep has been by", async () => {
  const { id } = await restore(
    2,
    "UPDATE events SET body = replace(body, 'My lamp', 'My przesyłka') WHERE type = 'message.created'",
  );
  expect(await desk.list("/v1/cases?search=przesylka")).toEqual([]);
  await desk.cron();
  await expect.poll(() => desk.list("/v1/cases?search=przesylka")).toMatchObject([{ id }]);
});

it("lists a stored gap until the sweep has been by, and then only what the log bears out", async () => {
  const { id } = await restore(2);
  await desk.deploy({ ...agent, knowledge: true });
  onTestFinished(() => desk.deploy(agent));
  const gap =
    "INSERT INTO article_gaps (case_id, ref, search, topic, at) VALUES (?, 'r9', 'gifts', 'gift', ?)";
  await desk.db.prepare(gap).bind(id, desk.now()).run();
  expect(await desk.list("/v1/article-gaps")).toMatchObject([{ search: "gifts", caseId: id }]);
  await desk.cron();
  await expect.poll(() => desk.list("/v1/article-gaps")).toEqual([]);
});

it("keeps a stored rule private, and a stored claim in force under a new key", async () => {
  const { id } = await restore(2);
  expect(await desk.list("/v1/rules")).toMatchObject([{ tellCustomer: null }]);
  const key = ({ order_id }: { order_id: string }) => `${order_id}/refund`;
  await desk.deploy({ ...agent, tools: agent.tools.map((tool) => ({ ...tool, key })) });
  onTestFinished(() => desk.deploy(agent));
  const ada = await desk.openCase({ customerId: "ada" });
  ada.script(call("issue_refund", { order_id: "4417" }), "It is being checked.");
  await ada.says("Refund me.");
  expect(await ada.approvals()).toMatchObject([{ history: [{ caseId: id, state: "waiting" }] }]);
});

it("says that a case from format 1 is not counted yet, and has it counted", async () => {
  await restore(1);
  const stats = () => desk.ok("GET", "/v1/stats");
  expect(await stats()).toMatchObject({ cases: 0, uncounted: 1 });
  await expect.poll(stats).toMatchObject({ cases: 1, uncounted: 0 });
});

describe("once the sweep has been by, a case from format 1", () => {
  /** Adds events to the stored log, as release 0.1.0 wrote them, and opens another case for its customer. */
  async function upgradedAfter(...events: object[]) {
    const inserts = events.map(
      (event) => `INSERT INTO events SELECT max(seq) + 1, '${event.type}', NULL, 0,
        json_set('${JSON.stringify(event)}', '$.seq', max(seq) + 1, '$.at', max(body ->> 'at')) FROM events`,
    );
    const { id } = await restore(1, ...inserts);
    await desk.cron();
    await expect
      .poll(() => desk.sql(id, "SELECT 1 FROM events WHERE type = 'claims.shared'"))
      .not.toEqual([]);
    return desk.openCase({ customerId: "ada" });
  }

  it("still has its denial, until a person overrules it", async () => {
    const ada = await upgradedAfter({ type: "approval.decided", id: "p1", decision: "deny", by: "Sam" });
    const ask = call("issue_refund", { order_id: "4417" });
    ada.script(ask, "It is being checked.", "Refunded.", ask, "It is being checked.");
    await ada.says("Refund me.");
    expect(await ada.approvals()).toMatchObject([{ history: [{ state: "denied", by: "Sam" }] }]);
    await ada.decide("p1", "approve");
    await ada.settled();
    await ada.says("Once more.");
    expect(await ada.approvals()).toMatchObject([{ history: [{ state: "done" }] }]);
  });

  it("has its writes counted in a total", async () => {
    const ada = await upgradedAfter(
      { type: "approval.decided", id: "p1", decision: "approve", by: "Sam", ref: "r4" },
      { type: "write.started", ref: "r4", facts: {} },
      { type: "tool.answered", ref: "r4", tool: "issue_refund", label: "", outcome: "done", content: [] },
    );
    const total = { gt: 1, per: "customer", hours: 24 } as const;
    await ada.rule({ text: "One refund a day.", guard: { tool: "issue_refund", total } });
    ada.script(call("issue_refund", { order_id: "5208" }), "Not today.");
    await ada.says("Refund another.");
    expect(await ada.events("tool.answered")).toMatchObject([{ outcome: "refused" }]);
  });
});

describe("a case from a later release is refused, and left as it is", () => {
  const later = (table: string) => `UPDATE ${table} SET body = json_set(body, '$.format', ${LOG_FORMAT + 1})`;
  const unknownEvent = `INSERT INTO events SELECT max(seq) + 1, 'case.merged', NULL, 0,
    json_object('seq', max(seq) + 1, 'at', 0, 'type', 'case.merged') FROM events`;

  it.each([
    ["by its first event", [`${later("events")} WHERE seq = 1`, "DELETE FROM snapshots"]],
    ["past its snapshot", [`${later("events")} WHERE seq = 1`, "UPDATE snapshots SET format = -1"]],
    ["by an event that this release does not know", [unknownEvent]],
  ])("%s", async (_, edits) => {
    const { id } = await restore(LOG_FORMAT, ...edits);
    const before = await rowsOf(inCase(desk, id));
    const refusal = {
      status: 409,
      body: { detail: expect.stringContaining("from a later release of Caseboard") },
    };
    expect(await desk.api("GET", `/v1/cases/${id}`)).toMatchObject(refusal);
    expect(await desk.api("POST", `/v1/cases/${id}/messages`, { text: "Hello?" })).toMatchObject(refusal);
    expect(await desk.api("POST", `/v1/approvals/${id}.p1`, { decision: "approve" })).toMatchObject(refusal);
    expect(await rowsOf(inCase(desk, id))).toEqual(before);
  });
});
