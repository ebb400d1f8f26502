import { resolve } from "node:path";
import { parseArgs } from "node:util";
import type { Fields } from "../../core/json.ts";
import { type Placement, placementOf } from "../../core/placement.ts";
import { readProject, requireConfigs, wranglerEnvironment } from "../testing/project.ts";
import { Account } from "./account.ts";
import { missingSecrets, readSecrets, refuseSimulator, withSecretsFile } from "./secrets.ts";
import { wranglerBin } from "./wrangler.ts";

export interface DeployOptions {
  root?: string;
  dryRun?: boolean;
  /** Uploaded with the main Worker. Nothing is ever taken from .dev.vars or the environment. */
  secretsFile?: string;
  /** The script to run as wrangler. */
  bin?: string;
  say(line: string): void;
}

interface Step {
  label: string;
  run(): void | Promise<void>;
}

interface Database {
  binding: string;
  database_name?: string;
  database_id?: string;
  jurisdiction?: string;
}

const PUBLIC_FETCH = "global_fetch_strictly_public";
const D1_LOCATIONS = ["wnam", "enam", "weur", "eeur", "apac", "oc"];

/** `caseboard deploy`. */
export async function deploy(args: string[]): Promise<void> {
  const options = { "dry-run": { type: "boolean" }, "secrets-file": { type: "string" } } as const;
  const { values } = parseArgs({ args, options });
  await deployProject({ dryRun: values["dry-run"], secretsFile: values["secrets-file"], say: console.log });
}

/** Checks all that it can before it changes anything. Each step is safe to repeat after a failure. */
export async function deployProject({ root, dryRun, secretsFile, bin, say }: DeployOptions): Promise<void> {
  const project = await readProject(root);
  requireConfigs(project);
  const [main, ...helpers] = project.configs;
  const account = new Account(project.root, bin ?? wranglerBin());

  Object.assign(process.env, wranglerEnvironment());
  const { unstable_readConfig } = await import("wrangler");
  const config = unstable_readConfig({ config: resolve(project.root, main) }, { hideWarnings: true });
  const database = (config.d1_databases as Database[]).find(({ binding }) => binding === "DB");
  if (!database?.database_name && !database?.database_id) {
    throw new Error(`${main} needs a D1 database with the binding DB and a database_name.`);
  }
  const secrets = secretsFile ? await readSecrets(resolve(project.root, secretsFile)) : undefined;
  const shipped = { ...config.vars, ...secrets };
  refuseSimulator(shipped);
  const placement = placementOf(shipped);
  const advice = adviceOn(main, config, placement);

  const missing = missingSecrets(
    shipped,
    dryRun ? [] : account.secretNames(main),
    config.secrets?.required ?? [],
  );
  if (missing.length > 0 && !dryRun) {
    throw new Error(
      `Nothing was deployed, because ${config.name} lacks these secrets: ${missing.join(", ")}.\n` +
        "Put them in .prod.vars as NAME=value lines, keep that file out of git, and run\n\n" +
        "  npm run deploy -- --secrets-file .prod.vars",
    );
  }
  for (const each of project.configs) {
    say(`Building ${each}`);
    account.run(["deploy", "--dry-run", `--config=${each}`]);
  }

  const upload = (path: string, withSecrets?: Fields): Step => {
    const run = (...args: string[]): void => account.runAloud(["deploy", `--config=${path}`, ...args]);
    return {
      label: `Deploy ${path}`,
      run: () =>
        withSecrets ? withSecretsFile(withSecrets, (file) => run(`--secrets-file=${file}`)) : run(),
    };
  };
  // The order matters. A Worker has to exist before another binds it, and new code must not run on an old
  // schema.
  const steps = [
    ...helpers.toReversed().map((helper) => upload(helper)),
    ...databaseSteps(account, main, database, placement, say),
    upload(main, secrets),
  ];
  if (dryRun) say("\nThis is a dry run, which does not contact Cloudflare. A deploy would:");
  for (const [index, { label, run }] of steps.entries()) {
    say(`${dryRun ? "" : "\n"}${index + 1}. ${label}`);
    if (!dryRun) await run();
  }
  if (!dryRun)
    say(`\nDeployed ${config.name}. GET /health at its address checks the bindings and the migrations.`);
  else if (missing.length > 0)
    say(`\nUnless the Worker has them already, these secrets are missing: ${missing.join(", ")}.`);
  for (const line of advice) say(`\nWarning: ${line}`);
}

/** The settings that a config lacks, and whose absence shows only in production. */
function adviceOn(
  path: string,
  { compatibility_flags: flags, limits }: { compatibility_flags: string[]; limits?: { cpu_ms?: number } },
  { locationHint, homes }: Placement,
): string[] {
  return [
    !flags.includes(PUBLIC_FETCH) &&
      `Add "${PUBLIC_FETCH}" to compatibility_flags in ${path}. Without it, a fetch to another Worker on the same zone fails with error 1042.`,
    !limits?.cpu_ms &&
      `Set cpu_ms = 300_000 under [limits] in ${path}. A turn with many large results can pass the default of 30 s.`,
    !locationHint &&
      !homes[0] &&
      `Set CASE_LOCATION, such as "enam" or "weur", under [vars] in ${path}. Without it, a case is created near its first caller, where Anthropic may refuse every request.`,
  ].filter((line) => line !== false);
}

function databaseSteps(
  account: Account,
  main: string,
  database: Database,
  { locationHint }: Placement,
  say: DeployOptions["say"],
): Step[] {
  const { database_name: name, database_id: id, jurisdiction } = database;
  const migrate: Step = {
    label: "Migrate the D1 database",
    // This runs without a terminal. With one, wrangler asks first, and reports success even if the answer is
    // no.
    run: () => say(account.run(["d1", "migrations", "apply", "DB", "--remote", `--config=${main}`]).trim()),
  };
  if (id || !name) return [migrate];
  // Wrangler would create it along with the main Worker, which is too late for the migration.
  const create: Step = {
    label: `Create the D1 database ${name}, unless it exists`,
    run() {
      if (account.databaseNames(main).includes(name)) return;
      // Every step of a case reads the database, so the two belong in the same region.
      const near = D1_LOCATIONS.filter((place) => place === locationHint).map(
        (place) => `--location=${place}`,
      );
      const where = jurisdiction ? [`--jurisdiction=${jurisdiction}`] : near;
      account.run(["d1", "create", name, ...where, `--config=${main}`]);
    },
  };
  return [create, migrate];
}
