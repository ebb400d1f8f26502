// Measures what a case costs D1, which all cases share, and works out how many cases a day one database can take.
// The counts are D1's own and do not depend on the machine. The time of a query is an assumption.
import { setTimeout as sleep } from "node:timers/promises";
import { startDesk } from "caseboard/testing";
import { playVisitor } from "../../examples/northwind/crowd/play.ts";
import { playDrivingCase } from "../../examples/northwind/driving-case.ts";
import { diceFor } from "../../examples/northwind/shop/dice.ts";
import { photo } from "../live/files.ts";

const DATABASE_BYTES = 10e9;
/** D1 runs one query at a time. Cloudflare gives about 1 ms for an indexed read, and "several" for a write. */
const [READ_MS, WRITE_MS] = [1, 10];
/** The busiest hour has this share of a day's cases, and should keep D1 no more than half busy. */
const PEAK_HOUR_SHARE = 0.15;
const USABLE_MS_AN_HOUR = 3_600_000 / 2;
const QUIET_MS = 500;

const desk = await startDesk({ config: "test/endurance/wrangler.scale.toml" });
const send: typeof fetch = (path, init) => fetch(new URL(String(path), desk.url), init);

/** What was used since the last reading, once the work in the background has ended. */
async function meter(): Promise<Record<string, number>> {
  const total = { reads: 0, writes: 0, rowsRead: 0, rowsWritten: 0 };
  for (;;) {
    await sleep(QUIET_MS);
    const reading = await desk.ok("GET", "/test/meter");
    for (const name of Object.keys(total)) total[name] += reading[name];
    if (reading.reads + reading.writes === 0) return { ...total, size: reading.size };
  }
}

/** Six exchanges, in which the customer writes 300 words that are all different. */
async function wordyCase(number: number): Promise<void> {
  const dice = diceFor(`words ${number}`);
  const word = (): string => Array.from({ length: 6 }, () => dice.pick([..."bdfgklmnprtv"])).join("");
  const customer = await desk.openCase({ customerId: `wordy-${number}` });
  for (let exchange = 0; exchange < 6; exchange++)
    await customer.says(Array.from({ length: 50 }, word).join(" "));
}

const WORKLOADS: [name: string, cases: number, play: (number: number) => Promise<unknown>][] = [
  ["short", 96, (number) => playVisitor(number, desk.key, send, new Blob([photo()]))],
  ["wordy", 20, wordyCase],
  ["dispute", 8, () => playDrivingCase({ url: desk.url, token: desk.key })],
];

const rounded = (value: number): number => Number(value.toPrecision(2));

try {
  const table = {};
  for (const [name, cases, play] of WORKLOADS) {
    const before = await meter();
    const since = new Date().toISOString();
    for (let number = 0; number < cases; number++) await play(number);
    // Every case closes in the end, so that is part of its cost.
    for (const { id } of await desk.list(`/v1/cases?since=${since}&limit=200`))
      await desk.ok("POST", `/v1/cases/${id}/close`);
    const { size, ...used } = await meter();
    const bytes = (size - before.size) / cases;
    const busyMs = (used.reads * READ_MS + used.writes * WRITE_MS) / cases;
    table[name] = {
      ...Object.fromEntries(Object.entries(used).map(([figure, total]) => [figure, rounded(total / cases)])),
      bytes: rounded(bytes),
      "cases in 10 GB": rounded(DATABASE_BYTES / bytes),
      "cases a day": rounded(USABLE_MS_AN_HOUR / busyMs / PEAK_HOUR_SHARE),
    };
  }
  console.log("For each case, with the scripted model:");
  console.table(table);
} finally {
  await desk.stop();
}
