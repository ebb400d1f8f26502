// Reads real bank and shop exports as a model would, and compares the figures with ones that were worked out
// from the files without this code. The files are those of reubano/csv2ofx (Reuben Cummings, MIT).
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../src/core/text.ts";
import { pointerTo } from "../src/results/preview/pointer.ts";
import { readResult } from "../src/results/read/read.ts";
import { textSource } from "../src/results/read/source.ts";

interface Figures {
  rows: number;
  amounts: [column: string, totals: { min: number; max: number; sum: number }];
  /** What the note on the sum must say, where debits and credits are both positive. */
  parts?: string;
  dates: [column: string, day: string, rowsFromThatDay: number];
}

const EXPORTS: Record<string, Figures> = {
  amazon: {
    rows: 6,
    amounts: ["total", { min: 4.22, max: 34.12, sum: 45.76 }],
    dates: ["date", "2022-12-20", 3],
  },
  creditunion: {
    rows: 8,
    amounts: ["Amount", { min: 45_000, max: 75_000, sum: 465_000 }],
    dates: ["Date", "2015-03-01", 4],
  },
  ingesp: {
    rows: 10,
    amounts: ["amount", { min: -1_000, max: 1_394.11, sum: 350.21 }],
    dates: ["date", "2022-07-01", 5],
  },
  mint: {
    rows: 4,
    amounts: ["Amount", { min: 1_000, max: 2_500, sum: 7_000 }],
    parts: "debit = 5000 (3 rows); credit = 2000 (1 row)",
    dates: ["Date", "2015-06-13", 2],
  },
  "n26-fr": {
    rows: 2,
    amounts: ["Amount (EUR)", { min: -328, max: 328, sum: 0 }],
    dates: ["Booking Date", "2020-03-07", 2],
  },
  outbank: {
    rows: 4,
    amounts: ["Amount", { min: -63.89, max: 100, sum: -35.89 }],
    dates: ["Date", "2019-02-01", 2],
  },
  "schwab-checking": {
    rows: 4,
    amounts: ["Withdrawal", { min: 57.27, max: 103, sum: 235.27 }],
    dates: ["Date", "2022-08-09", 3],
  },
  xero: {
    rows: 13,
    amounts: ["NetAmount", { min: -209_000, max: 209_000, sum: 0 }],
    dates: ["JournalDate", "2015-01-25", 6],
  },
};

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error("Usage: check-exports.ts DIR");
  process.exit(2);
}

for (const [name, { rows, amounts, parts = "covers", dates }] of Object.entries(EXPORTS)) {
  const text = readFileSync(join(resolve(process.env.INIT_CWD ?? "", folder), `${name}.csv`), "utf8");
  const ask = (query: string): Promise<unknown> =>
    readResult(textSource(text), { query }, 2_000).then(
      (page) => JSON.parse(JSON.parse(page).content),
      messageOf,
    );
  const [[column, totals], [dateColumn, day, later]] = [amounts, dates];

  const cells = `[]."${column}"`;
  const { preview } = JSON.parse(pointerTo("r1", text));
  const { note } = JSON.parse(await readResult(textSource(text), { query: `sum(${cells})` }, 2_000));
  const checks: [what: string, got: unknown, right: unknown][] = [
    ["the preview", preview.rows, rows],
    ["the parts of the sum", note.includes(parts), true],
    ["the count", await ask("length(@)"), rows],
    ["the totals", await ask(`{min: min(${cells}), max: max(${cells}), sum: sum(${cells})}`), totals],
    ["the largest row", await ask(`to_number(max_by(@, &"${column}")."${column}")`), totals.max],
    ["the date filter", await ask(`length([?"${dateColumn}" >= '${day}'])`), later],
  ];
  const wrong = checks.filter(([, got, right]) => !isDeepStrictEqual(got, right));
  for (const [what, got, right] of wrong)
    console.error(`${name}: ${what} gave ${JSON.stringify(got)}, not ${JSON.stringify(right)}`);
  console.log(`${name}: ${checks.length - wrong.length} of ${checks.length} right`);
  if (wrong.length > 0) process.exitCode = 1;
}
