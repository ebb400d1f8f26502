// Runs the checks that take too long for `npm test`, side by side. docs/contributing.md says what each is for.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { availableParallelism, constants, setPriority } from "node:os";
import { join, resolve } from "node:path";
import "./scratch.ts";

const ROOT = resolve(import.meta.dirname, "..");
const DATA = resolve(process.env.INIT_CWD ?? "", process.env.CASEBOARD_DATA ?? join(ROOT, "../shared/data"));
const TRAJECTORIES = join(DATA, "support-trajectories");
const VITEST = "node_modules/vitest/vitest.mjs";

interface Check {
  /** What Node is given. */
  args: string[];
  /** It keeps its own clock, so it can wait for whatever CPU the others leave. */
  isPatient?: true;
}

/** The longest come first, so that the lanes end together. */
const CHECKS: Record<string, Check> = {
  planted: { args: ["test/simulation/simulate.ts", "--planted"], isPatient: true },
  plots: { args: [VITEST, "run", "--config", "test/simulation/vitest.config.ts"], isPatient: true },
  browser: { args: [VITEST, "run", "--config", "test/browser/vitest.config.ts"] },
  growth: { args: ["test/endurance/growth.ts"] },
  costs: { args: ["bench/main.ts", "--guard", ...(existsSync(DATA) ? ["--data", DATA] : [])] },
  evals: { args: ["test/eval/outside.ts", TRAJECTORIES] },
  recorded: { args: ["scripts/replay-recorded.ts", TRAJECTORIES] },
  package: { args: ["test/package/run.ts"] },
  kill: { args: ["test/endurance/kill.ts"] },
  live: { args: ["test/live/run.ts", "--rehearse"] },
  scenarios: { args: ["src/kit/cli/main.ts", "eval", "--runs", "1"] },
  demo: { args: ["examples/northwind/demo.ts"] },
  mail: { args: ["scripts/check-mail.ts", join(DATA, "mail")] },
  simulator: { args: ["scripts/check-recordings.ts", join(DATA, "anthropic-recordings")] },
  counting: { args: ["scripts/check-counting.ts", TRAJECTORIES] },
  identifiers: { args: ["scripts/check-identifiers.ts", TRAJECTORIES] },
  exports: { args: ["scripts/check-exports.ts", join(DATA, "exports")] },
  catalogue: { args: ["scripts/check-catalogue.ts", join(DATA, "tool-schemas")] },
};

const lacksData = ({ args }: Check): boolean => !existsSync(DATA) && args.some((arg) => arg.startsWith(DATA));

function start(args: string[], stdio: "inherit" | "pipe"): ReturnType<typeof spawn> {
  return spawn(process.execPath, ["--conditions=caseboard-source", ...args], { cwd: ROOT, stdio });
}

/** Checks that run together would mix their lines, so each one's output is printed when it ends. */
async function passes(name: string, { args, isPatient }: Check): Promise<boolean> {
  const startedAt = performance.now();
  const child = start(args, "pipe");
  if (isPatient && child.pid) setPriority(child.pid, constants.priority.PRIORITY_LOW);
  const output: Buffer[] = [];
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => output.push(chunk));
  const [status] = await once(child, "close");
  const seconds = Math.round((performance.now() - startedAt) / 1_000);
  console.log(
    `\n=== ${name} ${status === 0 ? "passed" : "FAILED"} in ${seconds} s\n${Buffer.concat(output)}`,
  );
  return status === 0;
}

async function runAll(): Promise<number> {
  const {
    skipped = [],
    patient = [],
    timely = [],
  } = Object.groupBy(Object.entries(CHECKS), ([, check]) => {
    if (lacksData(check)) return "skipped";
    return check.isPatient ? "patient" : "timely";
  });
  const failed: string[] = [];
  async function lane(waiting: [string, Check][]): Promise<void> {
    for (let next = waiting.shift(); next; next = waiting.shift())
      if (!(await passes(...next))) failed.push(next[0]);
  }
  await Promise.all([lane(patient), ...Array.from({ length: availableParallelism() }, () => lane(timely))]);
  if (skipped.length > 0)
    console.log(
      `Not run, since there is no public data at ${DATA}: ${skipped.map(([name]) => name).join(", ")}.`,
    );
  console.log(failed.length > 0 ? `Failed: ${failed.join(", ")}.` : "Every check that ran has passed.");
  return failed.length > 0 ? 1 : 0;
}

async function runOne(name: string, more: string[]): Promise<number> {
  const check = Object.hasOwn(CHECKS, name) ? CHECKS[name] : undefined;
  if (!check)
    console.error(`Usage: npm run check -- [NAME [OPTION…]]\nThe names: ${Object.keys(CHECKS).join(", ")}.`);
  else if (lacksData(check))
    console.error(`There is no public data at ${DATA}. Set CASEBOARD_DATA to its folder.`);
  else return (await once(start([...check.args, ...more], "inherit"), "close"))[0] ?? 1;
  return 2;
}

await import("./build-assets.ts");
const [name, ...more] = process.argv.slice(2);
process.exitCode = await (name ? runOne(name, more) : runAll());
