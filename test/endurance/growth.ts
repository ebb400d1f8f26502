// Grows one case to 6,000 steps and another to 600, and compares the last 300 steps of each.
// The checks are on rows and bytes, which do not depend on the machine. Times are only reported.
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { HOUR_MS } from "../../src/core/limits.ts";
import { defineTool } from "../../src/define/tool.ts";
import { type CaseHandle, call } from "../../src/kit/testing/index.ts";
import { startPuppetDesk } from "../support/puppet/desk.ts";
import { conclude } from "./checks.ts";

const [SHORT_STEPS, LONG_STEPS, COMPARED_STEPS] = [600, 6_000, 300];
const STEPS_PER_TURN = 20;
/** Where a case stands between two snapshots or compactions moves its figures this much. Growth would be tenfold. */
const TOLERANCE = 1.5;

const input = z.object({ parcel: z.string() });
const scans = (parcel: string, count: number): string =>
  `${parcel} was scanned at the depot in the morning.\n`.repeat(count);

const desk = await startPuppetDesk({
  simulator: { keepRequests: false },
  agent: {
    tools: [
      defineTool({
        name: "track",
        description: "Track.",
        input,
        effect: "read",
        run: ({ parcel }) => scans(parcel, 8),
      }),
      defineTool({
        name: "history",
        description: "All.",
        input,
        effect: "read",
        run: ({ parcel }) => scans(parcel, 400),
      }),
      defineTool({
        name: "redirect",
        description: "Move.",
        input,
        effect: "write",
        run: () => "Redirected.",
      }),
    ],
    // A small window, so that the 300 steps span several compactions.
    window: { clear: { trigger: 6_000 }, compact: { trigger: 8_000 } },
    limits: { dollarsPerCase: 1_000 },
  },
});

class Story {
  readonly figures: Record<string, number[]> = {};
  readonly customer: CaseHandle;
  steps = 0;

  constructor(customer: CaseHandle) {
    this.customer = customer;
  }

  async turn(): Promise<void> {
    const parcel = `P${100_000 + this.steps}`;
    // A case remembers its last 100 writes and 30 pointers. The first 300 steps fill both lists, as a long case has.
    const times = (count: number, name: string) => ({
      calls: Array.from({ length: this.steps < SHORT_STEPS - COMPARED_STEPS ? count : 1 }, (_, box) => ({
        name,
        input: { parcel: `${parcel}-${box}` },
      })),
    });
    const rare = [times(2, "history"), call("recall", { search: parcel }), times(7, "redirect")];
    const tracking = Array.from({ length: STEPS_PER_TURN - rare.length - 1 }, (_, box) =>
      call("track", { parcel: `${parcel}-${box}` }),
    );
    this.customer.script(...tracking, ...rare, "It is on its way.");
    const { status } = await this.customer.says(`Where is parcel ${parcel}?`);
    if (status !== "waiting") throw new Error(`The case is ${status} after ${this.steps} steps.`);
    this.steps += STEPS_PER_TURN;
  }

  async measuredTurn(): Promise<void> {
    await this.#measure("a step", STEPS_PER_TURN, () => this.turn());
    await desk.crash(this.customer.id);
    await this.#measure("a wake", 1, () => this.customer.view());
  }

  async #measure(what: string, times: number, work: () => Promise<unknown>): Promise<void> {
    await desk.meter();
    const startedAt = performance.now();
    await work();
    const ms = performance.now() - startedAt;
    while ((await desk.sql(this.customer.id, "SELECT name FROM jobs")).length > 0) await sleep(5);
    const { sql, operations } = await desk.meter();
    const remote = operations.filter((operation) => /^(d1|r2) /.test(operation.what)).length;
    for (const [name, value] of Object.entries({ ...sql, d1AndR2Calls: remote, ms })) {
      this.figures[`${what}: ${name}`] = [...(this.figures[`${what}: ${name}`] ?? []), value / times];
    }
  }

  async summary(): Promise<Record<string, number>> {
    const { id } = this.customer;
    const { steps, compactions } = await this.customer.view();
    const { objects } = await desk.blobs.list({ prefix: `cases/${id}/` });
    const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;
    return {
      steps,
      compactions,
      ...Object.fromEntries(Object.entries(this.figures).map(([name, values]) => [name, mean(values)])),
      "stored for a step: SQLite bytes": (await desk.storedBytes(id)) / steps,
      "stored for a step: R2 bytes": objects.reduce((sum, object) => sum + object.size, 0) / steps,
    };
  }
}

try {
  const [short, long] = [new Story(await desk.openCase()), new Story(await desk.openCase())];
  while (long.steps < LONG_STEPS - COMPARED_STEPS) {
    await long.turn();
    // The case takes 24 days. Each write is compared with those of its last day, and here each comparison calls this process.
    await desk.moveClock(2 * HOUR_MS);
  }
  while (short.steps < SHORT_STEPS - COMPARED_STEPS) await short.turn();
  // Turn about, so that whatever else the machine is doing slows both alike.
  while (long.steps < LONG_STEPS) for (const story of [short, long]) await story.measuredTurn();

  const [few, many] = [await short.summary(), await long.summary()];
  const rows = Object.keys(few).map((name) => ({ name, short: few[name] ?? 0, long: many[name] ?? 0 }));
  const rounded = (value: number): number => Math.round(value * 10) / 10;
  console.table(
    Object.fromEntries(
      rows.map(({ name, short, long }) => [name, { short: rounded(short), long: rounded(long) }]),
    ),
  );
  const costs = rows.filter(({ name }) => name.includes(":") && !name.endsWith(": ms"));
  conclude({
    "the cases took 600 and 6,000 steps":
      few.steps === SHORT_STEPS && many.steps === LONG_STEPS ? [] : [few.steps, many.steps],
    "the meter saw the work": costs.filter(
      ({ name, short }) => short === 0 && !/^a wake: (\w+Written|d1)/.test(name),
    ),
    ...Object.fromEntries(
      costs.map((row) => [`${row.name} does not grow`, row.long <= row.short * TOLERANCE ? [] : [row]]),
    ),
  });
} finally {
  await desk.stop();
}
