import { spawnSync } from "node:child_process";
import { stripVTControlCharacters } from "node:util";
import { wranglerEnvironment } from "../testing/project.ts";

/** Enough for the JSON list of the 50,000 databases that an account may have. */
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** A Cloudflare account, reached through wrangler one command at a time. A command that fails throws. */
export class Account {
  readonly #root: string;
  readonly #bin: string;

  constructor(root: string, bin: string) {
    this.#root = root;
    this.#bin = bin;
  }

  /** Runs wrangler attached to the terminal, because a first deploy may ask for a workers.dev subdomain. */
  runAloud(args: string[]): void {
    this.#run(args, "inherit");
  }

  /** Runs wrangler without a terminal, so that it asks no questions. */
  run(args: string[]): string {
    return this.#run(args, "pipe");
  }

  secretNames(config: string): string[] {
    try {
      return namesIn(this.run(["secret", "list", "--format=json", `--config=${config}`]));
    } catch (error) {
      // Wrangler has no exit code of its own for a Worker that has never been deployed.
      if (/Worker "[^"]*".* not found/.test(String(error))) return [];
      throw error;
    }
  }

  databaseNames(config: string): string[] {
    return namesIn(this.run(["d1", "list", "--json", `--config=${config}`]));
  }

  #run(args: string[], stdio: "inherit" | "pipe"): string {
    const { status, stdout, stderr, error } = spawnSync(process.execPath, [this.#bin, ...args], {
      cwd: this.#root,
      env: { ...process.env, ...wranglerEnvironment() },
      encoding: "utf8",
      maxBuffer: MAX_OUTPUT_BYTES,
      stdio,
    });
    if (status === 0) return stdout ?? "";
    const said = stripVTControlCharacters(error?.message ?? (stderr || stdout || ""));
    throw new Error(`wrangler ${args.join(" ")} failed.\n\n${said}`.trim());
  }
}

/** Wrangler may print a notice, such as one about a proxy, ahead of the JSON. */
function namesIn(output: string): string[] {
  const items: { name: string }[] = JSON.parse(output.slice(output.search(/^\[/m)));
  return items.map(({ name }) => name);
}
