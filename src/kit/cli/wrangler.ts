import { type ChildProcess, spawn } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { wranglerEnvironment } from "../testing/project.ts";

export interface WranglerOptions {
  cwd: string;
  env?: Record<string, string>;
  /** Aborting it sends SIGTERM, on which wrangler ends its own children. */
  signal: AbortSignal;
  /** Runs wrangler in a process group of its own. */
  detached?: boolean;
  onOutput(text: string): void;
}

export interface Wrangler {
  process: ChildProcess;
  /** Resolves with the exit code or the signal, once all of the output has been read. */
  ended: Promise<number | string>;
}

export function wranglerBin(): string {
  return join(createRequire(import.meta.url).resolve("wrangler/package.json"), "../bin/wrangler.js");
}

export function runWrangler(
  args: string[],
  { cwd, env, signal, detached, onOutput }: WranglerOptions,
): Wrangler {
  signal.throwIfAborted();
  const child = spawn(process.execPath, [wranglerBin(), ...args], {
    cwd,
    detached,
    env: { ...process.env, ...wranglerEnvironment(), ...env },
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  signal.addEventListener("abort", () => child.kill("SIGTERM"));
  for (const stream of [child.stdout, child.stderr]) stream?.setEncoding("utf8").on("data", onOutput);
  const ended = new Promise<number | string>((resolve) => {
    child.on("error", (error) => resolve(error.message));
    child.on("close", (code, killedBy) => resolve(code ?? String(killedBy)));
  });
  return { process: child, ended };
}
