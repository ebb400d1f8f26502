import { once } from "node:events";
import { mkdir, rm } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { messageOf } from "../../core/text.ts";
import type { Connection } from "../../model/client.ts";
import { createSimulator, passingChecks, serveSimulator } from "../simulator/index.ts";
import { preload } from "../sync/sync.ts";
import {
  ownDatabases,
  type Project,
  readProject,
  requireConfigs,
  scriptedModelOf,
} from "../testing/project.ts";
import { nearestModel } from "../testing/stand-ins.ts";
import { keptKey, readSettings, type Settings, writeEnvFile } from "./settings.ts";
import { runWrangler, type Wrangler, type WranglerOptions } from "./wrangler.ts";

const HOST = "127.0.0.1";
const START_MS = 120_000;
/** How long to wait for the rest of an error, which wrangler prints in several writes. */
const ERROR_TAIL_MS = 300;

export interface LaunchOptions {
  /** The folder with package.json. By default, the current one. */
  root?: string;
  /** By default, a free one. */
  port?: number;
  /** Where D1, R2 and the cases are kept. By default, .wrangler/state under `root`. */
  state?: string;
  /** Leaves the project's articles out, so that a new desk is empty enough for a restore. */
  withoutArticles?: boolean;
  /** These override the environment and .dev.vars. A blank ANTHROPIC_API_KEY forces the simulator. */
  settings?: Settings;
  /**
   * Starts the Workers in their own process group, which `kill` needs. They then miss the terminal's Ctrl-C, so
   * the caller must always stop them.
   */
  killable?: boolean;
  /** Variables for the main Worker. They reach it even if its config lists its secrets. */
  vars?: Record<string, string>;
  signal?: AbortSignal;
  /** What wrangler and the Workers print once they are up. */
  onOutput?(text: string): void;
}

export interface DevServer {
  url: string;
  key: string;
  /** True when the key was generated for this state folder, and is not the user's own. */
  madeKey: boolean;
  /** The simulator plays the model. */
  scripted: boolean;
  /** How the Workers reach the model. */
  connection: Connection;
  project: Project;
  /** Resolves with wrangler's exit code or signal. */
  ended: Promise<number | string>;
  stop(): Promise<void>;
  /** Sends SIGKILL to wrangler and workerd, to play a power cut. */
  kill(): Promise<void>;
}

/** Migrates D1 and runs `wrangler dev` with all of a project's Workers. Resolves once they answer. */
export function launch(options: LaunchOptions = {}): Promise<DevServer> {
  // Another program can take a free port between its being found and wrangler's start.
  return start(options).catch((error) => {
    if (options.port || !/Address already in use/.test(error.message)) throw error;
    return start(options);
  });
}

async function start(options: LaunchOptions): Promise<DevServer> {
  const project = await readProject(options.root);
  requireConfigs(project);
  const port = await freePort(options.port ?? 0);
  const state = resolve(options.state ?? join(project.root, ".wrangler/state"));
  await mkdir(state, { recursive: true });

  const settings = { ...(await readSettings(project.root, process.env)), ...options.settings };
  const key = settings.CASEBOARD_KEY || (await keptKey(state));
  const simulator = settings.ANTHROPIC_API_KEY
    ? undefined
    : await serveSimulator(
        createSimulator({
          model: passingChecks(await scriptedModelOf(project)),
          keepRequests: false,
          otherModel: nearestModel,
        }),
      );

  const envFile = join(state, `settings-${port}.env`);
  const stopping = new AbortController();
  const signal = AbortSignal.any([stopping.signal, ...(options.signal ? [options.signal] : [])]);
  let wrangler: Wrangler | undefined;
  async function stop(): Promise<void> {
    stopping.abort();
    await wrangler?.ended;
    await Promise.all([simulator?.close(), rm(envFile, { force: true })]);
  }

  try {
    const model = simulator && { ANTHROPIC_API_KEY: "simulated", ANTHROPIC_BASE_URL: undefined };
    await writeEnvFile(envFile, { ...settings, ...model, CASEBOARD_KEY: key });
    // Each instance gets its own registry of Workers. Otherwise a second one would bind to this one's by name.
    const run = { cwd: project.root, signal, env: { WRANGLER_REGISTRY_PATH: join(state, "registry") } };
    await migrate(project.configs[0], "DB", state, run);
    for (const { config, binding } of await ownDatabases(project)) await migrate(config, binding, state, run);
    const args = [
      ...project.configs.map((config) => `--config=${config}`),
      // The simulator's address is passed apart from the settings file. A config that lists its secrets would
      // drop it from there, and requests would then go to Anthropic.
      ...(simulator ? [`--var=ANTHROPIC_BASE_URL:${simulator.url}`] : []),
      // The local runtime has no jurisdictions.
      "--var=CASE_JURISDICTION:none",
      ...Object.entries(options.vars ?? {}).map(([name, value]) => `--var=${name}:${value}`),
      ...[
        `--ip=${HOST}`,
        `--port=${port}`,
        "--inspector-port=0",
        `--persist-to=${state}`,
        `--env-file=${envFile}`,
      ],
    ];
    const serving = serve(args, {
      ...run,
      detached: options.killable,
      onOutput: options.onOutput ?? (() => {}),
    });
    wrangler = serving;
    await serving.ready;
    const url = `http://${HOST}:${port}`;
    const articles = !options.withoutArticles && project.articles;
    const problems = articles
      ? await preload({ url, key }, resolve(project.root, articles)).catch((error) => [messageOf(error)])
      : [];
    for (const problem of problems) options.onOutput?.(`Warning: ${problem}\n`);
    return {
      url,
      key,
      madeKey: !settings.CASEBOARD_KEY,
      scripted: simulator !== undefined,
      connection: {
        apiKey: settings.ANTHROPIC_API_KEY,
        baseUrl: simulator?.url ?? settings.ANTHROPIC_BASE_URL,
        workspaceId: settings.ANTHROPIC_WORKSPACE_ID,
      },
      project,
      ended: serving.ended,
      stop,
      kill() {
        if (!options.killable) throw new Error("Launch with `killable: true` to use kill().");
        process.kill(-Number(serving.process.pid), "SIGKILL");
        return stop();
      },
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function freePort(wanted: number): Promise<number> {
  const probe = createServer().listen(wanted, HOST);
  await once(probe, "listening").catch((error) => {
    if (error.code !== "EADDRINUSE") throw error;
    throw new Error(`Port ${wanted} is in use. Stop what holds it, or choose another with --port.`);
  });
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

async function migrate(
  config: string,
  binding: string,
  state: string,
  run: Omit<WranglerOptions, "onOutput">,
): Promise<void> {
  const output: string[] = [];
  const args = [
    "d1",
    "migrations",
    "apply",
    binding,
    "--local",
    `--config=${config}`,
    `--persist-to=${state}`,
  ];
  const { ended } = runWrangler(args, { ...run, onOutput: (text) => output.push(text) });
  if ((await ended) !== 0)
    throw new Error(`The D1 database ${binding} could not be migrated.\n\n${output.join("").trim()}`);
}

/** Start-up output is held back unless something goes wrong, because it is only a table of bindings. */
function serve(args: string[], options: WranglerOptions): Wrangler & { ready: Promise<void> } {
  const started = Promise.withResolvers<boolean>();
  const held: string[] = [];
  let isUp = false;
  const wrangler = runWrangler(["dev", ...args], {
    ...options,
    onOutput(text) {
      if (isUp) return options.onOutput(text);
      held.push(text);
      // After a failed build or start, wrangler does not always exit: it waits for the next edit.
      if (text.includes("✘")) setTimeout(started.resolve, ERROR_TAIL_MS, false);
    },
  });
  wrangler.process.on("message", (message) => {
    if (String(message).includes("DEV_SERVER_READY")) started.resolve(true);
  });
  wrangler.ended.then(() => started.resolve(false));
  setTimeout(started.resolve, START_MS, false).unref();
  const ready = started.promise.then((up) => {
    if (!up) throw new Error(`The Workers did not start.\n\n${firstErrorIn(held.join(""))}`);
    isUp = true;
  });
  return { ...wrangler, ready };
}

/** Only the first error is shown. Later ones blame workerd for what is nearly always the project's own mistake. */
function firstErrorIn(output: string): string {
  const plain = stripVTControlCharacters(output);
  return (plain.split(/^✘ \[ERROR\] /m)[1] ?? plain).trim();
}
