import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { CaseboardError, createClient } from "../../client/index.ts";
import { messageOf } from "../../core/text.ts";
import type { Diagnosis } from "../../services/doctor.ts";
import { readProject } from "../testing/project.ts";
import { Account } from "./account.ts";
import { adviceOn, type Deployment, ENV_OPTION, isWithin, mistakesIn, readDeployment } from "./deployment.ts";
import { diagnosisOf, tell } from "./doctor.ts";
import { checkAddress } from "./running-desk.ts";
import { missingSecrets, readSecrets, refuseSimulator } from "./secrets.ts";
import { wranglerBin } from "./wrangler.ts";

export interface DeployOptions {
  root?: string;
  /** One of the wrangler config's environments, such as staging or a second brand. */
  env?: string;
  dryRun?: boolean;
  /** Uploaded with the main Worker. Nothing is ever taken from .dev.vars or the environment. */
  secretsFile?: string;
  /** Where to check the desk afterwards. By default, the address that wrangler reports. */
  url?: string;
  /** The script to run as wrangler. */
  bin?: string;
  say(line: string): void;
}

interface Step {
  label: string;
  run(): unknown;
}

const D1_LOCATIONS = ["wnam", "enam", "weur", "eeur", "apac", "oc"];
/** A new address, version or secret takes some seconds to reach every data centre. */
const SETTLING_WAITS_MS = [2_000, 8_000, 20_000];

/** `caseboard deploy`. */
export async function deploy(args: string[]): Promise<void> {
  const options = {
    ...ENV_OPTION,
    url: { type: "string" },
    "dry-run": { type: "boolean" },
    "secrets-file": { type: "string" },
  } as const;
  const { env, url, "dry-run": dryRun, "secrets-file": secretsFile } = parseArgs({ args, options }).values;
  checkAddress("--url", url);
  await deployProject({ env, url, dryRun, secretsFile, say: console.log });
}

/** Checks all that it can before it changes anything. Each step is safe to repeat after a failure. */
export async function deployProject({
  root,
  env,
  dryRun,
  secretsFile,
  url,
  bin,
  say,
}: DeployOptions): Promise<void> {
  const project = await readProject(root);
  const [main, ...helpers] = project.configs;
  const account = new Account(project.root, bin ?? wranglerBin(), env);
  const secrets = secretsFile ? await readSecrets(resolve(project.root, secretsFile)) : undefined;
  const deployment = await readDeployment(project, env, secrets);
  const { config, shipped } = deployment;
  refuseSimulator(shipped);
  const mistakes = mistakesIn(deployment);
  if (mistakes.length > 0) throw new Error(["Nothing was deployed.", ...mistakes].join("\n"));

  const missing = missingSecrets(
    shipped,
    dryRun ? [] : account.secretNames(main),
    config.secrets?.required ?? [],
  );
  if (missing.length > 0 && !dryRun) {
    const file = `.${env ?? "prod"}.vars`;
    throw new Error(
      `Nothing was deployed, because ${config.name} lacks these secrets: ${missing.join(", ")}.\n` +
        `Put them in ${file} as NAME=value lines, keep that file out of git, and run\n\n` +
        `  npm run deploy -- ${env ? `--env ${env} ` : ""}--secrets-file ${file}`,
    );
  }
  for (const each of project.configs) {
    say(`Building ${each}`);
    account.run(each, "deploy", "--dry-run");
  }

  let reported: string | undefined;
  // The order matters. A Worker has to exist before another binds it, and new code must not run on an old schema.
  const steps: Step[] = [
    ...databaseSteps(account, main, deployment),
    ...helpers
      .toReversed()
      .map((helper) => ({ label: `Deploy ${helper}`, run: () => account.deploy(helper) })),
    {
      label: "Migrate the D1 database",
      // This runs without a terminal. With one, wrangler asks first, and reports success even if the answer is no.
      run: () => say(account.run(main, "d1", "migrations", "apply", "DB", "--remote").trim()),
    },
    { label: `Deploy ${main}`, run: async () => (reported = await account.deploy(main, secrets)) },
    {
      label: "Check the desk with caseboard doctor",
      run: () =>
        examine(url ?? reported, String(shipped.CASEBOARD_KEY ?? process.env.CASEBOARD_KEY ?? ""), say),
    },
  ];
  for (const line of adviceOn(deployment)) say(`\nWarning: ${line}`);
  if (dryRun) say("\nThis is a dry run, which does not contact Cloudflare. A deploy would:");
  for (const [index, { label, run }] of steps.entries()) {
    say(`${dryRun ? "" : "\n"}${index + 1}. ${label}`);
    if (!dryRun) await run();
  }
  if (!dryRun) say(`\nDeployed ${config.name}.`);
  else if (missing.length > 0)
    say(`\nUnless the Worker has them already, these secrets are missing: ${missing.join(", ")}.`);
}

/** Wrangler would create the database along with the main Worker, which is too late for the migration. */
function databaseSteps(
  account: Account,
  main: string,
  { database, locationHint, homes: [home] }: Deployment,
): Step[] {
  const { database_name: name, database_id: id, jurisdiction = home?.replace("-high", "") } = database ?? {};
  function create(name: string): void {
    // Every step of a case reads the database, so the two belong in the same region.
    const near = D1_LOCATIONS.filter((place) => place === locationHint).map((place) => `--location=${place}`);
    account.run(main, "d1", "create", name, ...(jurisdiction ? [`--jurisdiction=${jurisdiction}`] : near));
  }
  function refuseIfAbroad(): void {
    const region = home && account.databaseRegion(main);
    if (!region || isWithin(home, region)) return;
    throw new Error(
      `Nothing was deployed. CASE_JURISDICTION is "${home}", but the database is in ${region}, and cannot move. ` +
        "Give DB a new database_name, deploy, and fill it with `caseboard repair`.",
    );
  }
  if (id || !name) return home ? [{ label: "Check where the D1 database is", run: refuseIfAbroad }] : [];
  const run = (): void => (account.databaseNames(main).includes(name) ? refuseIfAbroad() : create(name));
  return [{ label: `Create the D1 database ${name}, unless it exists`, run }];
}

async function examine(url: string | undefined, key: string, say: DeployOptions["say"]): Promise<void> {
  const command = `\`npx caseboard doctor --url ${url ?? "ADDRESS"}\``;
  if (!url) return say(`Wrangler reported no address, so nothing was checked. Run ${command}.`);
  const ask = ([waitMs, ...later]: number[]): Promise<Diagnosis> =>
    diagnosisAt(url, key).catch((error) => {
      if (waitMs) return sleep(waitMs).then(() => ask(later));
      throw new Error(`It is deployed, but ${url} could not be checked. ${messageOf(error)} Run ${command}.`);
    });
  if (!tell(await ask(SETTLING_WAITS_MS), say))
    throw new Error(
      `It is deployed, but not fit for customers. Mend the problems above, and run ${command}.`,
    );
}

/** A later deploy brings no secrets, and the key in its shell may be the one for this machine. `/health` needs none. */
async function diagnosisAt(url: string, key: string): Promise<Diagnosis> {
  try {
    return await diagnosisOf(createClient({ url, token: key }));
  } catch (error) {
    if (!(error instanceof CaseboardError && error.status === 401)) throw error;
  }
  const { problems = [], warnings = [] } = (await (
    await fetch(new URL("/health", url))
  ).json()) as Partial<Diagnosis>;
  const partly =
    "Only /health was read. To try the models and channels too, set CASEBOARD_KEY to this desk's key.";
  return { passed: [], problems, warnings: [...warnings, partly] };
}
