// Builds dist/assets, which the Worker serves, and the one source file that is generated.
// A part is skipped when nothing it is made of has changed.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

/** Each script writes `output`, and `sources` are the files and folders that it reads. */
const PARTS = [
  {
    script: "scripts/hash-fold.ts",
    output: "src/store/snapshot-format.ts",
    sources: ["src/log", "src/core", "src/text", "src/store"],
  },
  { script: "scripts/build-docs-assets.ts", output: "dist/assets/docs", sources: [] as string[] },
  {
    script: "scripts/build-console.ts",
    output: "dist/assets/console",
    sources: ["console", "src/client", "examples/northwind", "widget"],
  },
  {
    script: "scripts/build-widget.ts",
    output: "dist/assets/widget.js",
    sources: ["widget", "src/client", "src/core", "src/text"],
  },
];

const STAMPS = "dist/stamps";

/** Wrangler keeps its own files beside a config. A build on their account would restart a desk that is running. */
function changedAt(path: string): number {
  if (!statSync(path).isDirectory()) return statSync(path).mtimeMs;
  const names = readdirSync(path).filter((name) => name !== ".wrangler");
  return Math.max(0, ...names.map((name) => changedAt(join(path, name))));
}

process.chdir(resolve(import.meta.dirname, ".."));
mkdirSync("dist/assets", { recursive: true });
mkdirSync(STAMPS, { recursive: true });
for (const { script, output, sources } of PARTS) {
  const stamp = join(STAMPS, script.replaceAll("/", "-"));
  const builtAt = existsSync(output) && existsSync(stamp) ? changedAt(stamp) : 0;
  if ([script, "package-lock.json", ...sources].every((source) => changedAt(source) < builtAt)) continue;
  execFileSync(process.execPath, [script], { stdio: "inherit" });
  writeFileSync(stamp, "");
}
