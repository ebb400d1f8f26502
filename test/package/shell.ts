import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { delimiter } from "node:path";

const COMMAND_MS = 10 * 60_000;
const START_MS = 3 * 60_000;

/** A newcomer's shell: the host's own Node, no keys, and nothing that `npm run` added for this checkout. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(ANTHROPIC_|CASEBOARD_|WEBHOOK_|npm_(?!config_(registry|cache|userconfig)$))/.test(name),
    ),
  ),
  PATH: process.env.PATH?.split(delimiter)
    .filter((folder) => !folder.includes("node_modules"))
    .join(delimiter),
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_update_notifier: "false",
};

/** Prints the command with its time. */
export function attempt(cwd: string, command: string, ...args: string[]) {
  const startedAt = performance.now();
  const ran = spawnSync(command, args, { cwd, env, encoding: "utf8", timeout: COMMAND_MS });
  const seconds = ((performance.now() - startedAt) / 1000).toFixed(1);
  console.log(`${seconds.padStart(6)} s  ${command} ${args.join(" ")}`);
  return ran;
}

/** Prints the command's output only if it fails. */
export function run(cwd: string, command: string, ...args: string[]): string {
  const ran = attempt(cwd, command, ...args);
  if (ran.status !== 0) throw new Error(`It failed in ${cwd}.\n${ran.error ?? ran.stdout + ran.stderr}`);
  return ran.stdout;
}

/** Runs `npm start` for as long as `use` takes, and gives it what was printed. */
export async function whileServing(cwd: string, use: (welcome: string) => Promise<void>): Promise<void> {
  console.log("          npm start");
  const server = spawn("npm", ["start", "--", "--port", "0"], { cwd, env, detached: true });
  const closed = once(server, "close");
  // The whole group, as Ctrl-C would.
  const interrupt = (): boolean => server.exitCode === null && process.kill(-Number(server.pid), "SIGINT");
  process.once("SIGINT", interrupt);
  try {
    let output = "";
    await new Promise<void>((resolve, reject) => {
      const fail = (): void => reject(new Error(`It did not start.\n${output}`));
      closed.then(fail);
      setTimeout(fail, START_MS).unref();
      for (const stream of [server.stdout, server.stderr]) {
        stream.setEncoding("utf8").on("data", (text) => {
          output += text;
          if (output.includes("Ctrl-C")) resolve();
        });
      }
    });
    await use(output);
  } finally {
    process.off("SIGINT", interrupt);
    interrupt();
    await closed;
  }
}
