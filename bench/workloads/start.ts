import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { wranglerEnvironment } from "../../src/kit/testing/project.ts";
import { count, type Options, type Sheet } from "../sheet.ts";
import { quantile } from "./quantile.ts";

const ROOT = resolve(import.meta.dirname, "../..");
const WORKERD: string = createRequire(import.meta.url)("workerd").default;
const ROUNDS = 11;

const CONFIG = `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (services = [(name = "main", worker = (
  compatibilityDate = "2026-12-01",
  modules = [(name = "test.js", esModule = embed "test.js"), (name = "worker.js", esModule = embed "worker.js")],
))]);`;

/** The Worker that `caseboard init` writes from a checkout's templates, as wrangler would upload it. */
function bundle(checkout: string, into: string): void {
  // A project's assets are uploaded apart from its Worker, so any folder can stand in for them.
  const args = ["deploy", "--dry-run", "--assets", "articles", "--outdir", into];
  execFileSync(process.execPath, [join(ROOT, "node_modules/wrangler/bin/wrangler.js"), ...args], {
    cwd: join(checkout, "templates"),
    env: { ...process.env, ...wranglerEnvironment() },
  });
}

/** The CPU that workerd takes to load the folder's Worker, run a test that does nothing, and exit. */
function cpuMsToRun(folder: string): number {
  writeFileSync(join(folder, "test.js"), 'import "./worker.js"; export default { test() {} };');
  writeFileSync(join(folder, "config.capnp"), CONFIG);
  const timed = 'TIMEFORMAT="%U %S"; { time "$0" test config.capnp 2>/dev/null; } 2>&1';
  const [user = Number.NaN, system = Number.NaN] = String(
    execFileSync("bash", ["--norc", "-c", timed, WORKERD], {
      cwd: folder,
      env: { LC_ALL: "C", PATH: process.env.PATH },
    }),
  )
    .split(" ")
    .map(Number);
  return 1000 * (user + system);
}

/** What a customer waits for in each new isolate. Only the size is the same on every machine. */
export function start(sheet: Sheet, { earlierCheckout }: Options): void {
  const scratch = mkdtempSync(join(tmpdir(), "caseboard-start-"));
  try {
    writeFileSync(join(scratch, "worker.js"), "");
    const workers = [ROOT, ...(earlierCheckout ? [earlierCheckout] : [])].map((checkout) => {
      const folder = mkdtempSync(join(scratch, "worker-"));
      bundle(checkout, folder);
      return { folder, code: readFileSync(join(folder, "worker.js")), runsMs: [] as number[] };
    });
    // The Workers take turns, so that a busy moment falls on them all. An empty one shows workerd's own share.
    for (let round = 0; round < ROUNDS; round++) {
      const emptyMs = cpuMsToRun(scratch);
      for (const { folder, runsMs } of workers) runsMs.push(cpuMsToRun(folder) - emptyMs);
    }
    const measured = workers.map(({ code, runsMs }, index) => ({
      name: index === 0 ? "This checkout" : "The earlier one",
      kib: code.length / 1024,
      gzippedKib: gzipSync(code).length / 1024,
      cpuMs: quantile(runsMs, 0.5),
    }));
    sheet.table([
      ["A new project's Worker", "KiB", "Gzipped", "CPU to start, ms"],
      ...measured.map(({ name, kib, gzippedKib, cpuMs }) => [name, ...[kib, gzippedKib, cpuMs].map(count)]),
    ]);
    const [now, earlier] = measured;
    if (now) sheet.atMost("KiB, gzipped", now.gzippedKib, 800, count);
    if (now && earlier) sheet.atMost("CPU against the earlier checkout", now.cpuMs / earlier.cpuMs, 0.5);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
