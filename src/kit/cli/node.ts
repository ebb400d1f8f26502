import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { manifestAt, PACKAGE_ROOT } from "./installed.ts";

/** `caseboard link-node`, which a project's `prepare` script runs. */
export async function linkNode(args: string[]): Promise<void> {
  parseArgs({ args });
  const script = join(PACKAGE_ROOT, "scripts/link-node.mjs");
  process.exitCode = spawnSync(process.execPath, [script], { stdio: "inherit" }).status ?? 1;
}

export function requireNewNode(): void {
  const least = String(manifestAt(PACKAGE_ROOT).engines?.node).replace(">=", "");
  if (process.versions.node.localeCompare(least, "en", { numeric: true }) >= 0) return;
  throw new Error(
    `This needs Node ${least} or later, not ${process.versions.node}. In a project made by \`caseboard init\`, ` +
      "`npm install` links a newer one for npm scripts and npx.",
  );
}
