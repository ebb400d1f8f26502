// Builds all that the package ships into dist. `prepare` runs it, because that is the only script npm runs
// when it installs from a git URL. It checks no types: `npm run typecheck` does.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { resolve } from "node:path";

process.chdir(resolve(import.meta.dirname, ".."));
// tsc leaves the output of a deleted source file behind.
for (const folder of ["dist/src", "dist/durable-objects"]) rmSync(folder, { recursive: true, force: true });
for (const args of [
  ["scripts/build-assets.ts"],
  ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"],
]) {
  execFileSync(process.execPath, args, { stdio: "inherit" });
}
