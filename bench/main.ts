import { execSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../src/core/text.ts";
import { svgChart, textChart } from "./chart.ts";
import { commit, readCommitted, regressions } from "./figures.ts";
import { markdownTable, type Options, Sheet } from "./sheet.ts";

const USAGE = `Usage: npm run bench -- [--only WORKLOAD]… [--no-peers] [--data DIR] [--earlier DIR] [--guard] [--update]
  --only      growth, lookup, recorded, wait, day, catalogue, knowledge, start,
              library, features, overhead, load or subagents
  --no-peers  Compares with the peers' committed figures, and installs nothing
  --data      The folder that holds support-trajectories, tool-schemas and help-centre
  --earlier   An earlier checkout with its packages installed, whose start is measured in the same run
  --guard     Runs no peer and times nothing, and fails if a figure has moved
  --update    Writes bench/figures.json and, after a run with the peers, docs/pictures/window-by-step.svg`;

interface Workload {
  /** Its figures depend on the machine. */
  timed?: boolean;
  /** The folder of public data that it reads. */
  data?: string;
}

const WORKLOADS: Record<string, Workload> = {
  growth: {},
  lookup: {},
  recorded: { data: "support-trajectories" },
  wait: {},
  day: { data: "support-trajectories" },
  catalogue: { data: "tool-schemas" },
  knowledge: { data: "help-centre" },
  start: {},
  library: { timed: true, data: "help-centre" },
  features: { timed: true },
  overhead: { timed: true },
  load: { timed: true },
  subagents: { timed: true },
};

function readArguments(): {
  names: string[];
  peers: boolean;
  dataFolder?: string;
  earlierCheckout?: string;
  guard: boolean;
  update: boolean;
} {
  const flag = { type: "boolean", default: false } as const;
  const { values } = parseArgs({
    options: {
      only: { type: "string", multiple: true },
      data: { type: "string" },
      earlier: { type: "string" },
      "no-peers": flag,
      guard: flag,
      update: flag,
    },
  });
  const { guard, update, data, earlier } = values;
  const names = values.only ?? Object.keys(WORKLOADS).filter((name) => !(guard && WORKLOADS[name]?.timed));
  // npm runs a script from the project's root, wherever it was called.
  const [dataFolder, earlierCheckout] = [data, earlier].map(
    (path) => path && resolve(process.env.INIT_CWD ?? "", path),
  );
  for (const name of names) {
    if (!Object.hasOwn(WORKLOADS, name)) throw new Error(`There is no workload called ${name}.`);
    const needed = WORKLOADS[name]?.data;
    if (dataFolder && needed && !existsSync(join(dataFolder, needed)))
      throw new Error(`There is no ${needed} in ${dataFolder}.`);
  }
  return { names, peers: !guard && !values["no-peers"], dataFolder, earlierCheckout, guard, update };
}

/** It comes before any workload is loaded, because Node remembers where it first found a package. */
function installPeers(): void {
  if (existsSync(join(import.meta.dirname, "node_modules/.package-lock.json"))) return;
  console.error("Installing the peers into bench/node_modules.");
  execSync("npm ci --no-audit --no-fund", { cwd: import.meta.dirname, stdio: ["ignore", 2, 2] });
}

async function run(names: string[], options: Options): Promise<Sheet[]> {
  const sheets: Sheet[] = [];
  for (const name of names) {
    if (WORKLOADS[name]?.data && !options.dataFolder) {
      console.log(`\n## ${name}\n\nSkipped: it needs the public data, given with --data DIR.`);
      continue;
    }
    const sheet = new Sheet(name);
    const { [name]: workload } = await import(`./workloads/${name}.ts`);
    await workload(sheet, options);
    console.log(
      [`\n## ${name}`, ...sheet.sections, ...(sheet.series.size > 0 ? [textChart(sheet.series)] : [])].join(
        "\n\n",
      ),
    );
    sheets.push(sheet);
  }
  return sheets;
}

function printTargets(sheets: Sheet[]): void {
  const rows = sheets.flatMap(({ targets }) =>
    targets.map(({ name, measured, wanted, met }) => [name, measured, wanted, met ? "met" : "MISSED"]),
  );
  console.log(`\n## Targets\n\n${markdownTable([["Target", "Measured", "Wanted", "Result"], ...rows])}`);
  const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
  console.log(`\nThe model is scripted and tokens are simulated. Node ${process.version} on ${machine}.`);
}

async function main({
  names,
  peers,
  dataFolder,
  earlierCheckout,
  guard,
  update,
}: ReturnType<typeof readArguments>): Promise<void> {
  if (peers) installPeers();
  const committed = readCommitted();
  let loaded: ReturnType<NonNullable<Options["peers"]>> | undefined;
  const loadPeers: Options["peers"] = () => (loaded ??= import("./peers/index.ts"));
  const options = {
    peers: peers ? loadPeers : undefined,
    dataFolder,
    earlierCheckout,
    committed: committed.figures,
  };
  const sheets = await run(names, options).finally(async () => (await loaded)?.stopThink());
  printTargets(sheets);

  const repeatable = sheets.filter(({ workload }) => !WORKLOADS[workload]?.timed);
  if (update) {
    commit(repeatable);
    const charted = sheets.filter(({ series }) => series.size > 0);
    if (peers && charted.length === 2)
      writeFileSync(join(import.meta.dirname, "../docs/pictures/window-by-step.svg"), svgChart(charted));
  } else if (!guard) {
    const isNewMiss = ({ name, met }: Sheet["targets"][number]): boolean =>
      !met && !committed.missed.includes(name);
    if (sheets.some(({ targets }) => targets.some(isNewMiss))) process.exitCode = 1;
  } else {
    const problems = repeatable.flatMap((sheet) => regressions(committed, sheet));
    if (problems.length === 0) return;
    console.error(
      `\n${problems.join("\n")}\nIf that is intended, run npm run check -- costs --update, and correct docs/benchmarks.md.`,
    );
    process.exitCode = 1;
  }
}

let given: ReturnType<typeof readArguments>;
try {
  given = readArguments();
} catch (error) {
  console.error(`${messageOf(error)}\n${USAGE}`);
  process.exit(2);
}
await main(given);
