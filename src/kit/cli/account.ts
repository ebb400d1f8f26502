import { spawnSync } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Fields } from "../../core/json.ts";
import { wranglerEnvironment } from "../testing/project.ts";

/** Enough for the JSON list of the 50,000 databases that an account may have. */
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** A Cloudflare account, reached through wrangler one command at a time. A command that fails throws. */
export class Account {
  readonly #root: string;
  readonly #bin: string;
  readonly #env: string | undefined;

  constructor(root: string, bin: string, env: string | undefined) {
    this.#root = root;
    this.#bin = bin;
    this.#env = env;
  }

  /** Runs wrangler without a terminal, so that it asks no questions. */
  run(config: string, ...args: string[]): string {
    return this.#run(config, args, "pipe");
  }

  /**
   * Gives the Worker's address, if it has one. Wrangler gets the terminal, because a first deploy may ask for a
   * workers.dev subdomain. It gets the secrets as JSON, so that it uploads exactly what was checked. Given NAME=value
   * lines, it would expand `$` and prefer the shell's value of a variable, which may be the simulator's.
   */
  async deploy(config: string, secrets?: Fields): Promise<string | undefined> {
    const folder = await mkdtemp(join(tmpdir(), "caseboard-deploy-"));
    const [secretsFile, report] = [join(folder, "secrets.json"), join(folder, "report.jsonl")];
    // On Ctrl-C, wrangler exits and this process stays alive long enough to delete the secrets.
    const outlive = (): void => {};
    process.on("SIGINT", outlive);
    try {
      await writeFile(secretsFile, JSON.stringify(secrets ?? {}), { mode: 0o600 });
      await writeFile(report, "");
      const args = ["deploy", ...(secrets ? [`--secrets-file=${secretsFile}`] : [])];
      this.#run(config, args, "inherit", { WRANGLER_OUTPUT_FILE_PATH: report });
      return addressIn(await readFile(report, "utf8"));
    } finally {
      await rm(folder, { recursive: true });
      process.off("SIGINT", outlive);
    }
  }

  secretNames(config: string): string[] {
    try {
      return namesIn(this.run(config, "secret", "list", "--format=json"));
    } catch (error) {
      // Wrangler has no exit code of its own for a Worker that has never been deployed.
      if (/Worker "[^"]*".* not found/.test(String(error))) return [];
      throw error;
    }
  }

  databaseNames(config: string): string[] {
    return namesIn(this.run(config, "d1", "list", "--json"));
  }

  databaseRegion(config: string): string | undefined {
    return jsonIn<{ running_in_region?: string }>(this.run(config, "d1", "info", "DB", "--json"))
      .running_in_region;
  }

  #run(config: string, command: string[], stdio: "inherit" | "pipe", variables?: object): string {
    const args = [...command, `--config=${config}`, ...(this.#env ? [`--env=${this.#env}`] : [])];
    const { status, stdout, stderr, error } = spawnSync(process.execPath, [this.#bin, ...args], {
      cwd: this.#root,
      env: { ...process.env, ...wranglerEnvironment(), ...variables },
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
function jsonIn<Value>(output: string): Value {
  return JSON.parse(output.slice(output.search(/^[[{]/m)));
}

function namesIn(output: string): string[] {
  return jsonIn<{ name: string }[]>(output).map(({ name }) => name);
}

/** A deploy's targets are its workers.dev address, its routes and domains, and its other triggers. */
function addressIn(report: string): string | undefined {
  const targets: string[] = report.split("\n").flatMap((line) => (line && JSON.parse(line).targets) || []);
  const domain = targets.find((target) => target.includes(" (custom domain"))?.split(" ")[0];
  return targets.find((target) => /^https?:\/\/[^/*\s]+$/.test(target)) ?? (domain && `https://${domain}`);
}
