import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { build, type Plugin } from "esbuild";
import type { Bug } from "./planted.ts";
import type { Plot } from "./plots.ts";
import type { Order, Outcome } from "./thread.ts";

const ROOT = join(import.meta.dirname, "../..");

export interface Campaign {
  plot: Plot;
  seeds: number[];
  /** Patched into the source as it is bundled. The campaign stops at the first seed that shows it. */
  bug?: Bug;
  traced?: boolean;
  threads?: number;
  onOutcome?(outcome: Outcome): void;
}

export function firstSeeds(count: number, from = 1): number[] {
  return Array.from({ length: count }, (_, index) => from + index);
}

/** The bug's file with the bug in it. */
export async function withBug({ file, find, put }: Bug): Promise<string> {
  const source = await readFile(join(ROOT, file), "utf8");
  const contents = source.replace(find, put);
  if (contents === source) throw new Error(`${file} no longer holds ${find}. Update planted.ts.`);
  return contents;
}

function planting(bug: Bug): Plugin {
  return {
    name: "plant",
    setup: ({ onLoad }) =>
      onLoad({ filter: new RegExp(`${bug.file}$`) }, async () => ({
        contents: await withBug(bug),
        loader: "ts",
      })),
  };
}

/** Bundles the engine with the simulation, and plays the seeds on threads of their own. */
export async function runCampaign({
  plot,
  seeds,
  bug,
  traced = false,
  threads = availableParallelism(),
  onOutcome,
}: Campaign): Promise<Outcome[]> {
  const folder = await mkdtemp(join(tmpdir(), "caseboard-simulation-"));
  const outfile = join(folder, "thread.mjs");
  const outcomes: Outcome[] = [];
  const waiting = seeds.toReversed();

  async function work(): Promise<void> {
    const worker = new Worker(outfile, {
      execArgv: ["--no-warnings", ...(traced ? ["--enable-source-maps"] : [])],
      resourceLimits: { maxYoungGenerationSizeMb: 96 },
    });
    try {
      for (let seed = waiting.pop(); seed !== undefined; seed = waiting.pop()) {
        worker.postMessage({ plot, seed, traced } satisfies Order);
        const [outcome]: Outcome[] = await once(worker, "message");
        outcomes.push(outcome);
        onOutcome?.(outcome);
        if (bug && outcome.violation) waiting.length = 0;
      }
    } finally {
      await worker.terminate();
    }
  }

  try {
    await build({
      absWorkingDir: ROOT,
      entryPoints: ["test/simulation/thread.ts"],
      outfile,
      bundle: true,
      platform: "node",
      format: "esm",
      sourcemap: traced && "inline",
      logLevel: "silent",
      banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
      plugins: bug ? [planting(bug)] : [],
    });
    await Promise.all(Array.from({ length: Math.min(threads, seeds.length) }, work));
  } finally {
    await rm(folder, { recursive: true });
  }
  return outcomes.sort((a, b) => a.seed - b.seed);
}

export function totalsOf(outcomes: Outcome[]): Record<string, number> {
  const totals: Record<string, number> = {};
  for (const { counts } of outcomes)
    for (const [what, count] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + count;
  return totals;
}

export function failuresOf(plot: Plot, outcomes: Outcome[]): string[] {
  return outcomes.flatMap(({ seed, violation }) =>
    violation
      ? [`${violation.check}: ${violation.detail} (npm run simulate -- --plot ${plot} --seed ${seed})`]
      : [],
  );
}

/** The things that were expected to happen, and happened in no run. */
export function unexercised(outcomes: Outcome[], expected: string[]): string[] {
  const totals = totalsOf(outcomes);
  return expected.filter((what) => !totals[what]);
}
