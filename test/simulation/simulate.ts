import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { z } from "zod";
import { failuresOf, firstSeeds, runCampaign, totalsOf } from "./campaign.ts";
import { BUGS, type Bug } from "./planted.ts";
import type { Outcome } from "./thread.ts";

const PLOTS = [
  "faults",
  "hostile",
  "history",
  "rollbacks",
  "totals",
  "erasure",
  "redaction",
  "replies",
  "outages",
  "people",
  "control",
  "moments",
  "adoption",
  "strangers",
] as const;
const USAGE = `npm run simulate -- [--plot P] [--seeds N] [--from S]
npm run simulate -- [--plot P] --seed S      replays one, with its trace
npm run simulate -- --planted [--bug WORDS]  plants each bug, or those so named, and shows that it is caught

--threads N uses fewer cores than the machine has. The plots are ${PLOTS.join(", ")}.`;

const whole = z.coerce.number().int().positive();
const schema = z.strictObject({
  plot: z.enum(PLOTS).default("faults"),
  seeds: whole.default(10_000),
  from: whole.default(1),
  seed: whole.optional(),
  threads: whole.default(availableParallelism()),
  bug: z.string().default(""),
  planted: z.boolean().optional(),
});

function readOptions(): z.output<typeof schema> {
  const text = { type: "string" } as const;
  try {
    return schema.parse(
      parseArgs({
        options: {
          plot: text,
          seeds: text,
          from: text,
          seed: text,
          threads: text,
          bug: text,
          planted: { type: "boolean" },
        },
      }).values,
    );
  } catch (error) {
    console.error(
      `${error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message}\n\n${USAGE}`,
    );
    process.exit(2);
  }
}

const { plot, seeds, from, seed, threads, planted, bug: words } = readOptions();
const seconds = (): string => `${Math.round(performance.now() / 1000)} s`;

async function replay(seed: number): Promise<boolean> {
  const [{ trace = [], violation, fingerprint }] = await runCampaign({ plot, seeds: [seed], traced: true });
  console.log(trace.join("\n"));
  console.log(
    violation
      ? `\nBroken: ${violation.check}: ${violation.detail}`
      : `\nEvery check held. Trace ${fingerprint}.`,
  );
  return !violation;
}

async function isCaught(name: string, bug: Bug): Promise<boolean> {
  const outcomes = await runCampaign({ plot: bug.plot, seeds: firstSeeds(seeds, from), bug, threads: 1 });
  const { seed, violation } = outcomes.at(-1) as Outcome;
  const caught = violation !== undefined && bug.breaks.includes(violation.check);
  const how = violation
    ? `${bug.plot} seed ${seed}, ${violation.check}: ${violation.detail.slice(0, 100)}`
    : "";
  console.log(`${caught ? "caught" : "MISSED"}  ${name.padEnd(58)} ${how}`);
  return caught;
}

/** Each bug gets one thread, because a thread takes longer to warm up than most bugs take to show. */
async function hunt(): Promise<boolean> {
  const waiting = Object.entries(BUGS).filter(([name]) => name.includes(words));
  const verdicts: boolean[] = [];
  async function work(): Promise<void> {
    for (let next = waiting.shift(); next; next = waiting.shift()) verdicts.push(await isCaught(...next));
  }
  await Promise.all(Array.from({ length: threads }, work));
  console.log(
    `\n${verdicts.filter(Boolean).length} of ${verdicts.length} planted bugs caught in ${seconds()}.`,
  );
  return verdicts.length > 0 && verdicts.every(Boolean);
}

async function explore(): Promise<boolean> {
  let played = 0;
  const outcomes = await runCampaign({
    plot,
    seeds: firstSeeds(seeds, from),
    threads,
    onOutcome(outcome) {
      for (const failure of failuresOf(plot, [outcome])) console.log(failure);
      if (++played % 500 === 0) console.log(`${played} of ${seeds} seeds, ${seconds()}`);
    },
  });
  for (const [what, count] of Object.entries(totalsOf(outcomes)).sort())
    console.log(`${count.toLocaleString("en").padStart(11)}  ${what}`);
  const failed = failuresOf(plot, outcomes).length;
  console.log(
    `\n${seeds} seeds of ${plot} in ${seconds()}: ${failed === 0 ? "every check held" : `${failed} failed`}.`,
  );
  return failed === 0;
}

const passed = await (planted ? hunt() : seed === undefined ? explore() : replay(seed));
process.exitCode = passed ? 0 : 1;
