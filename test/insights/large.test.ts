// The statistics of a desk with 100,000 cases over a year, on real D1.
import { drizzle } from "drizzle-orm/d1";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { afterAll, beforeAll, expect, it } from "vitest";
import { Calendar } from "../../src/core/days.ts";
import { DAY_MS, HOUR_MS } from "../../src/core/limits.ts";
import { figuresByDay } from "../../src/services/stats.ts";
import { ALL_TIME } from "../../src/store/figures.ts";

const CASES = 100_000;
const START = Date.parse("2027-01-01");
const APART_MS = (365 * DAY_MS) / CASES;
/** A case has about this many figures. */
const NAMES = ["cases", ...Array.from({ length: 15 }, (_, index) => `figure${index}`)];

const miniflare = new Miniflare(
  convertV4MiniflareOptions({ modules: true, script: "export default {}", d1Databases: ["DB"], cf: false }),
);
let d1: D1Database;

beforeAll(async () => {
  ({ DB: d1 } = await miniflare.getBindings<{ DB: D1Database }>());
  const figures = (value: string) => `json_object(${NAMES.map((name) => `'${name}', ${value}`)})`;
  const statements = [
    ...readMigrationFiles({ migrationsFolder: "migrations" }).flatMap(({ sql }) => sql),
    `WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ${CASES})
      INSERT INTO cases (id, status, pending_approvals, dollars, created_at, updated_at, figures)
      SELECT i, 'closed', 0, 0, ${START} + i * ${APART_MS}, 0, ${figures("1")} FROM n`,
    `INSERT INTO hourly_figures SELECT created_at - created_at % ${HOUR_MS}, ${figures("count(*)")} FROM cases GROUP BY 1`,
  ];
  await d1.batch(statements.map((statement) => d1.prepare(statement)));
});
afterAll(() => miniflare.dispose());

const MONTH = { since: START + 100 * DAY_MS + 1_234_567, until: START + 130 * DAY_MS + 1_234_567 };

it.each([
  ["30 days", MONTH, "Europe/Berlin", 1_500],
  ["30 days whose midnights cut an hour in two", MONTH, "Asia/Kolkata", 15_000],
  ["all time", ALL_TIME, "UTC", 9_000],
])("counts each day of %s from few rows", async (_, period, zone, maxRows) => {
  const sent: D1PreparedStatement[] = [];
  const db = drizzle(d1, {
    logger: { logQuery: (sql, values) => sent.push(d1.prepare(sql).bind(...values)) },
  });
  const days = await figuresByDay(db, period, new Calendar(zone));

  const openedBefore = (time: number) => Math.min(CASES, Math.max(0, Math.ceil((time - START) / APART_MS)));
  const opened = ({ since, until }) => openedBefore(until) - openedBefore(since);
  expect(days.map(({ figures }) => figures.cases)).toEqual(days.map(opened));
  expect(days.reduce((sum, day) => sum + opened(day), 0)).toBe(opened(period));
  const rowsRead = (await d1.batch(sent)).reduce((sum, { meta }) => sum + meta.rows_read, 0);
  expect(rowsRead).toBeLessThan(maxRows);
});
