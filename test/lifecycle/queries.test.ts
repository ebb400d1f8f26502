// D1 is shared by all cases and runs one query at a time, so none may grow with the shop.

import { drizzle } from "drizzle-orm/d1";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { afterAll, beforeAll, expect, it } from "vitest";
import { countWords } from "../../src/store/case-words.ts";
import * as cases from "../../src/store/cases.ts";
import * as claims from "../../src/store/claims.ts";
import * as codes from "../../src/store/codes.ts";
import type { Database } from "../../src/store/database.ts";
import * as erasure from "../../src/store/erasure.ts";
import * as figures from "../../src/store/figures.ts";
import * as notes from "../../src/store/notes.ts";
import { pastOf } from "../../src/store/past.ts";
import * as rules from "../../src/store/rules.ts";

const CASES = 100_000;
const MAX_ROWS_READ = 200;
/** Released ones, nearly all. Only a case's full history of rules may read them: once to find, and once to sort. */
const SHOP_WIDE_RULES = CASES / 200;

// Four cases a customer. The rare rows are the oldest, where a walk from the newest finds them last.
const each = (step: number) =>
  `WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + ${step} FROM n WHERE i + ${step} < ${CASES})`;
const SHOP = [
  `${each(1)} INSERT INTO cases (id, customer_id, status, subject, handoff_reason, pending_approvals, dollars, created_at,
    updated_at, wake_at, waiting_since, assignee, assignee_key, search_key, figures)
    SELECT 'case' || i, 'customer' || (i / 4), iif(i < 5, 'handed_off', 'closed'),
    NULL, NULL, i < 5, 0, i, i, iif(i < 5, i, NULL), iif(i < 5, i, NULL), iif(i < 5, 'Sam', NULL), iif(i < 5, 'sam', NULL), i, iif(i < 5, NULL, '{"cases":1}') FROM n`,
  // Every case says "order", every other one "lamp", and one in a thousand "crack".
  ...Object.entries({ order: 1, lamp: 2, crack: 1_000 }).map(
    ([word, step]) => `${each(step)} INSERT INTO case_words SELECT '${word}', i, i FROM n`,
  ),
  `${each(2)} INSERT INTO notes SELECT 'customer', 'customer' || (i / 4), i, '', 'case' || i, 0, i FROM n`,
  `${each(2)} INSERT INTO claims (id, key, case_id, customer_id, at, subject, is_shared, state, held_by)
    SELECT i, 'refund', 'case' || i, 'customer' || (i / 4), i, i, 1, iif(i < 10, 'held', 'done'), '[{"id":"rule0","version":1}]' FROM n`,
  `${each(4)} INSERT INTO rules (id, version, text, author, scope, case_id, customer_id, guard, proposal, until, created_at,
    expires_at, released_at, is_note)
    SELECT 'rule' || i, 1, '', '', CASE WHEN i < 20 OR i % 200 = 4 THEN 'all' WHEN i < 40 THEN 'case' ELSE 'customer' END,
    'case' || i, 'customer' || (i / 4), NULL, iif(i = 0, '{"state":"pending"}', NULL), NULL, i, NULL,
    iif(i < 40 OR (i < ${CASES / 2} AND i % 200 != 4), NULL, i), 0 FROM n`,
  `${each(10)} INSERT INTO sent_codes SELECT i, i, i, i FROM n`,
  "INSERT INTO rule_changes SELECT NULL, id, 'created', '', 0, '{}' FROM rules",
];

const miniflare = new Miniflare(
  convertV4MiniflareOptions({ modules: true, script: "export default {}", d1Databases: ["DB"], cf: false }),
);
let d1: D1Database;

beforeAll(async () => {
  ({ DB: d1 } = await miniflare.getBindings<{ DB: D1Database }>());
  const schema = readMigrationFiles({ migrationsFolder: "migrations" }).flatMap(({ sql }) => sql);
  await d1.batch([...schema, ...SHOP].map((statement) => d1.prepare(statement)));
});
afterAll(() => miniflare.dispose());

/** The statements that the work sends, to a database that answers each with nothing. */
async function statementsOf(work: (db: Database) => Promise<unknown>) {
  const sent: { sql: string; values: unknown[] }[] = [];
  const nothing = async () => ({ results: [] });
  const recorder = {
    prepare: (sql: string) => ({
      bind: (...values: unknown[]) =>
        sent.push({ sql, values }) && { all: nothing, run: nothing, raw: async () => [] },
    }),
    batch: (statements: unknown[]) => Promise.all(statements.map(nothing)),
  };
  await work(drizzle(recorder as unknown as D1Database));
  return sent;
}

const party = { caseId: "case400", customerId: "customer100" };
const page = { limit: 50 };
const deep = { ...page, before: { createdAt: CASES / 2, id: "" } };
const claim = {
  ref: "r1",
  seq: 1,
  at: CASES,
  write: { key: "k", subject: "8", isShared: true, tool: "refund" },
};
const lookup = { ...party, since: 0, subjects: ["8"], everyone: { since: CASES - 50, exceptTools: [] } };
const note = { key: "door", text: "Blue.", scope: "customer", updatedAt: 0 } as const;

const CASE_FILTERS: cases.CaseFilter[] = [page, deep].flatMap((range) => [
  range,
  { ...range, status: "closed" },
  { ...range, status: "handed_off" },
  { ...range, customerId: party.customerId },
  { ...range, customerId: party.customerId, status: "closed" },
  { ...range, withApprovals: true },
  { ...range, withApprovals: true, status: "closed" },
  { ...range, status: "closed", byActivity: true },
  { ...range, needsPerson: true },
  { ...range, needsPerson: true, withApprovals: true },
  { ...range, needsPerson: true, words: ["order"] },
  { ...range, needsPerson: false },
  { ...range, assignee: "Sam" },
  { ...range, gap: { topic: "gift card", since: 0, until: CASES, marks: {} } },
  { ...range, since: 10, until: 2_000 },
  { ...range, words: ["order"] },
  { ...range, words: ["crack"], status: "closed" },
  { ...range, words: ["nowhere"] },
  { ...range, words: ["order"], since: 10, until: 2_000 },
  { ...range, words: ["order"], customerId: party.customerId },
]);
const RULE_FILTERS: rules.RuleFilter[] = [page, deep].flatMap((range) =>
  [{}, { inForce: true }].flatMap((standing) =>
    [
      {},
      { party },
      { customerId: party.customerId },
      { scope: "all" },
      { scope: "case" },
      { party, scope: "customer" },
    ].map((which) => ({ ...range, ...standing, ...which }) as rules.RuleFilter),
  ),
);

const QUERIES: Record<string, (db: Database) => Promise<unknown>> = {
  ...Object.fromEntries(
    CASE_FILTERS.map((filter) => [
      `cases ${JSON.stringify(filter)}`,
      (db: Database) => cases.listCases(db, filter),
    ]),
  ),
  ...Object.fromEntries(
    RULE_FILTERS.map((filter) => [
      `rules ${JSON.stringify(filter)}`,
      (db: Database) => rules.listRules(db, filter, CASES),
    ]),
  ),
  "the cases that a failing model stopped": (db) => cases.stalledCases(db, 10),
  "the queue's counts": (db) => cases.countQueue(db, "Sam"),
  "taking a case's words out of the index": (db) => erasure.blankIndexRow(db, "case800"),
  "the rules before a write": (db) => rules.rulesInForce(db, party, CASES),
  "the rules of an anonymous case": (db) => rules.rulesInForce(db, { caseId: party.caseId }, CASES),
  "a rule's history": (db) => rules.historyOf(db, "rule400"),
  "the notes": (db) => notes.notesOf(db, party),
  "a returning customer's past": (db) => pastOf(db, party.customerId, party.caseId),
  "counting a code": (db) =>
    codes.countCode(db, { id: "r1", address: "ada@example.com", customerId: "ada", at: CASES }),
  "the sweep's old codes": (db) => codes.forgetOldCodes(db, CASES),
  "saving and deleting a note": (db) =>
    notes.saveNote(db, party, note).then(() => notes.deleteNote(db, party, note)),
  "a claim": (db) => claims.takeClaim(db, { ...claim, state: "running" }, lookup),
  "an anonymous case's claims": (db) => claims.readClaims(db, { ...lookup, customerId: undefined }),
  "settling a claim": (db) => claims.changeClaims(db, party, [{ ...claim, state: "done" }]),
  "the cases that wait on a rule": (db) => claims.casesHeldBy(db, ["rule0"], 50),
  "the sweep's ended holds": (db) => claims.casesWithEndedHolds(db, 200),
  "the sweep's spent claims": (db) => claims.deleteSpentClaims(db, CASES, 5_000),
  "the room for a customer's rule": (db) => rules.rulesBeside(db, { ...party, scope: "customer" }, CASES),
  "adopting a case": (db) => cases.adopt(db, party.caseId, party.customerId),
  "the sweep's overdue cases": (db) => cases.overdueCases(db, CASES, 500),
  "the sweep's long-closed cases": (db) => cases.longClosedCases(db, 20, 200),
  "the sweep's proposals": (db) => rules.rulesAwaitingProposal(db, CASES, 10),
  "how many cases are uncounted": (db) => figures.countUncounted(db, figures.ALL_TIME),
  "storing a case's row and its figures": (db) =>
    cases.indexCase(
      db,
      {
        id: "case900",
        customerId: null,
        assignee: null,
        status: "closed",
        pendingApprovals: 0,
        dollars: 0,
        createdAt: 900,
        updatedAt: 900,
      },
      ["lamp"],
      { cases: 1, handedOff: 1 },
    ),
  "deleting a case's row and its figures": (db) => erasure.deleteIndexRow(db, "case900"),
  "erasing a case": (db) => erasure.deleteCaseRows(db, "case800"),
  "erasing a customer": (db) => erasure.finishCustomerErasure(db, "customer300"),
};

it.each(Object.entries(QUERIES))("with 100,000 cases, reads few rows for %s", async (name, work) => {
  const history = name.includes("party") && !name.includes("inForce") ? 2 * SHOP_WIDE_RULES : 0;
  // A search reads the word's row as well as the case's.
  const wordRows = name.includes("words") ? page.limit : 0;
  const statements = await statementsOf(work);
  expect(statements.length).toBeGreaterThan(0);
  for (const { sql, values } of statements) {
    const [plan, ran] = await d1.batch<{ detail: string }>(
      [`EXPLAIN QUERY PLAN ${sql}`, sql].map((each) => d1.prepare(each).bind(...values)),
    );
    const steps = plan?.results.map(({ detail }) => detail).join("\n");
    expect(steps).not.toMatch(/^SCAN (cases|case_words|notes|rules|rule_changes|claims)$/m);
    expect(ran?.meta.rows_read, steps).toBeLessThan(MAX_ROWS_READ + history + wordRows);
  }
});

it("with 100,000 cases, ranks partial matches without walking a common word", async () => {
  const someOf = await countWords(drizzle(d1), ["order", "crack", "nowhere"]);
  for (const filter of [{}, { status: "closed" }, { since: 10, until: CASES }, { needsPerson: false }]) {
    const [{ sql, values }] = await statementsOf((db) => cases.listCases(db, { ...page, ...filter, someOf }));
    const { results, meta } = await d1
      .prepare(sql)
      .bind(...values)
      .all();
    expect(results).toHaveLength(page.limit);
    // Each of the hundred cases that say "crack" is asked about each word.
    expect(meta.rows_read).toBeLessThan(2_500);
  }
});

it("with 100,000 cases, starts a search for several words from the rarest", async () => {
  let rowsRead = 0;
  const metered = drizzle(d1, {
    logger: { logQuery: (sql, values) => sent.push(d1.prepare(sql).bind(...values)) },
  });
  const sent: D1PreparedStatement[] = [];
  const found = await cases.listCases(metered, { words: ["order", "lamp", "crack"], limit: 50 });
  expect(found.map(({ createdAt }) => createdAt)).toEqual(
    Array.from({ length: 50 }, (_, at) => 99_000 - at * 1_000),
  );
  for (const { meta } of await d1.batch(sent)) rowsRead += meta.rows_read;
  // Up to 500 rows are counted for each word, and the rest is the page.
  expect(rowsRead).toBeLessThan(1_500);
});
