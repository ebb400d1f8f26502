// What format 1 stored in shapes that its recorded case does not hold.
import { readdirSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { expect, it } from "vitest";
import { Log } from "../../src/store/log.ts";
import { Marks } from "../../src/store/marks.ts";

function storedInFormat1(events, marked = {}) {
  const database = new DatabaseSync(":memory:");
  const sql = { all: (query, ...values) => database.prepare(query).all(...values) };
  const [log, marks] = [new Log(sql), new Marks(sql)];
  log.create();
  marks.create();
  const channel = { name: "chatwoot", conversationId: "7" };
  for (const [index, event] of [
    { type: "case.opened", format: 1, caseId: "c1", channel },
    ...events,
  ].entries()) {
    const body = JSON.stringify({ seq: index + 1, at: 0, ...event });
    sql.all(
      "INSERT INTO events VALUES (?, ?, ?, ?, ?)",
      index + 1,
      event.type,
      event.ref ?? null,
      body.length,
      body,
    );
  }
  for (const [name, value] of Object.entries(marked)) marks.set(name, value);
  return { state: log.stateAt(), events: log.page(1, 100).items };
}

it("keeps a file that staff never sent from the customer", () => {
  const stored = (ref) => ({ type: "attachment.stored", ref, attachment: { ref } });
  expect(storedInFormat1([stored("a1"), stored("a2")], { "unsent:a2": true }).state.staffOnlyFiles).toEqual([
    "a2",
  ]);
});

it("remembers when the helpdesk's conversation changed hands", () => {
  const hands = { takenAt: 5, givenBackAt: 3, writtenAt: 4, seq: 1 };
  expect(storedInFormat1([], { hands }).state.helpdesk).toEqual({ ...hands, resolvedAt: 0 });
});

it("tells a change in the helpdesk from one by staff or by the runtime", () => {
  const closes = ["chatwoot", "Sam", "idle"].map((by) => ({ type: "case.closed", by }));
  expect(storedInFormat1(closes).events.map(({ by }) => by.via)).toEqual(["channel", "api", "runtime"]);
});

it("carries on with a summary that was half written", () => {
  const draft = { throughSeq: 9, doneSeq: 4, chunkTokens: 500, text: "So far." };
  expect(storedInFormat1([{ type: "summary.drafted", draft }]).state.compaction.partial).toEqual(draft);
});

it("reads what a card's approver is asked to settle", () => {
  const grounds = ["guard:Over $100: check.", "rule:rule_a@2:[[120]]", "duplicate:c0.r1"];
  const { state } = storedInFormat1([{ type: "approval.requested", approval: { id: "p1", grounds } }]);
  expect(state.approvals[0].concerns).toMatchObject([
    { kind: "guard", reason: "Over $100: check." },
    { kind: "rule", id: "rule_a", version: 2 },
    { claimId: "c0.r1" },
  ]);
});

it.each([
  ["chatwoot", ["unsent"]],
  ["WEBHOOK_URL", []],
])("knows what is owed for a reply that did not reach %s", (destination, kinds) => {
  const { state } = storedInFormat1([
    { type: "message.created", ref: "m1", author: "staff", text: "It ships on Monday." },
    { type: "delivery.failed", destination, eventSeq: 2, reason: "It was refused." },
  ]);
  expect(state.owed.map(({ kind }) => kind)).toEqual(kinds);
});

it("migrates claims so that none holds less than it did, and has their cases woken to say more", () => {
  const d1 = new DatabaseSync(":memory:");
  const [released, ...later] = readdirSync("migrations")
    .filter((name) => name.endsWith(".sql"))
    .sort();
  d1.exec(readFileSync(`migrations/${released}`, "utf8"));
  d1.exec(`INSERT INTO cases VALUES ('c1', 'ada', 'needs_approval', NULL, NULL, 2, 0, 1, 1, NULL), ('c2', 'ada', 'closed', NULL, NULL, 0, 0, 1, 1, NULL);
    INSERT INTO claims VALUES ('waiting:c1.r1', 'waiting:a', 'c1', 'ada', 1), ('c1.r2', 'b', 'c1', 'ada', 1), ('c2.r1', 'c', 'c2', 'ada', 1)`);
  for (const name of later) d1.exec(readFileSync(`migrations/${name}`, "utf8"));
  expect(d1.prepare("SELECT id, key, state FROM claims ORDER BY key").all()).toEqual([
    { id: "c1.r1", key: "a", state: "waiting" },
    { id: "c1.r2", key: "b", state: "unknown" },
    { id: "c2.r1", key: "c", state: "done" },
  ]);
  expect(d1.prepare("SELECT id FROM cases WHERE wake_at = 0").all()).toEqual([{ id: "c1" }]);
});
