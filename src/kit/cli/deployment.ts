// What a project's wrangler configs say about one deployment, and what is wrong with that.

import { resolve } from "node:path";
import type { Unstable_Config as Config } from "wrangler";
import type { Fields } from "../../core/json.ts";
import { type Placement, placementOf } from "../../core/placement.ts";
import { type Project, requireConfigs, wranglerEnvironment } from "../testing/project.ts";

export const ENV_OPTION = { env: { type: "string", default: process.env.CLOUDFLARE_ENV } } as const;

const PUBLIC_FETCH = "global_fetch_strictly_public";

interface Stored {
  binding: string;
  database_name?: string;
  database_id?: string;
  bucket_name?: string;
  jurisdiction?: string;
}

export interface Deployment extends Placement {
  /** The main Worker's config, and where a message says that it is. */
  config: Config;
  where: string;
  database: Stored | undefined;
  /** Its variables and the secrets that come with it. */
  shipped: Fields;
  /** With `--env`, what the project's other deployments use, by the words that name it. */
  taken: string[];
}

export async function readDeployment(
  project: Project,
  env: string | undefined,
  secrets?: Fields,
): Promise<Deployment> {
  requireConfigs(project);
  Object.assign(process.env, wranglerEnvironment());
  const { unstable_readConfig } = await import("wrangler");
  const read = (path: string, env = ""): Config =>
    unstable_readConfig({ config: resolve(project.root, path), env }, { hideWarnings: true });
  const [main, ...helpers] = project.configs;
  const config = read(main, env);
  const environments: string[] = config.definedEnvironments ?? [];
  // Wrangler would only warn, and deploy a second Worker with the first one's database.
  if (env && !environments.includes(env))
    throw new Error(`${main} has no [env.${env}]. Add one, with vars and bindings of its own.`);
  const others = env ? ["", ...environments].filter((other) => other !== env) : [];
  const ownHelpers = helpers.map((helper) => read(helper, env).name);
  const shipped = { ...config.vars, ...secrets };
  return {
    config,
    where: env ? `${main}, under [env.${env}]` : main,
    database: bound(config.d1_databases, "DB"),
    shipped,
    taken: others
      .flatMap((other) => usedBy(read(main, other)))
      .filter((each) => !ownHelpers.some((name) => each === `the Worker ${name}`)),
    ...placementOf(shipped),
  };
}

const bound = (list: Stored[], name: string): Stored | undefined =>
  list.find(({ binding }) => binding === name);

/** What two deployments must not share. An environment inherits routes and mail addresses without naming them. */
function usedBy({
  name,
  d1_databases,
  r2_buckets,
  services,
  queues,
  route,
  routes,
  addresses,
}: Config): string[] {
  const database = bound(d1_databases, "DB");
  const named = {
    "the Worker": [name, services?.find(({ binding }: Stored) => binding === "SUBAGENT")?.service],
    "the database": [database?.database_id ?? database?.database_name],
    "the bucket": [bound(r2_buckets, "BLOBS")?.bucket_name],
    "the queue": (queues.consumers ?? []).map(({ queue }: { queue: string }) => queue),
    "the route": [route, ...(routes ?? [])].map((each) => (typeof each === "object" ? each.pattern : each)),
    "the mail address": addresses ?? [],
  };
  return Object.entries(named).flatMap(([kind, names]) =>
    names.filter(Boolean).map((each: unknown) => `${kind} ${each}`),
  );
}

/** Whether a region, such as "enam", is in the part of the world that a jurisdiction covers. */
export function isWithin(jurisdiction: string, region: string): boolean {
  return region.toLowerCase().endsWith(jurisdiction === "eu" ? "eur" : "nam");
}

/** What stops a deploy. */
export function mistakesIn({
  config,
  where,
  database,
  taken,
  homes: [home],
  locationHint,
}: Deployment): string[] {
  const bindings = {
    CASES: config.durable_objects.bindings.some(({ name }: { name: string }) => name === "CASES"),
    DB: database?.database_name ?? database?.database_id,
    BLOBS: bound(config.r2_buckets, "BLOBS"),
    SUBAGENT: bound(config.services ?? [], "SUBAGENT"),
  };
  const placed = database?.jurisdiction;
  const isAbroad =
    home && (placed ? !home.startsWith(placed) : locationHint && !isWithin(home, locationHint));
  return [
    ...Object.entries(bindings).flatMap(([name, isBound]) =>
      isBound
        ? []
        : `The binding ${name} is missing from ${where}. Copy it from Caseboard's templates/wrangler.toml.`,
    ),
    ...usedBy(config)
      .filter((each) => taken.includes(each))
      .map((each) => `Another deployment of this project uses ${each}. Give this one its own in ${where}.`),
    ...(isAbroad
      ? [
          `CASE_JURISDICTION is "${home}", but D1, which holds customers' words too, would be in ${placed ?? locationHint}. In ${where}, give DB that jurisdiction, or take CASE_LOCATION out.`,
        ]
      : []),
  ];
}

/** The settings that a config lacks, and whose absence shows only in production. */
export function adviceOn({ config, where, locationHint, homes: [home] }: Deployment): string[] {
  return [
    !config.compatibility_flags.includes(PUBLIC_FETCH) &&
      `Add "${PUBLIC_FETCH}" to compatibility_flags in ${where}. Without it, a fetch to another Worker on the same zone fails with error 1042.`,
    !config.limits?.cpu_ms &&
      `Set cpu_ms = 300_000 under [limits] in ${where}. A turn with many large results can pass the default of 30 s.`,
    !locationHint &&
      !home &&
      `Set CASE_LOCATION, such as "enam" or "weur", among the vars in ${where}. Without it, a case is created near its first caller, where Anthropic may refuse every request.`,
    !!home &&
      !bound(config.r2_buckets, "BLOBS")?.jurisdiction &&
      `Give BLOBS the jurisdiction "${home}" in ${where}. Without it, customers' files may be stored anywhere.`,
    !config.triggers.crons?.length &&
      `Set crons = ["*/5 * * * *"] under [triggers] in ${where}. Without it, nothing wakes a case whose alarm was lost.`,
    config.send_email.length > 0 &&
      !config.queues.consumers?.length &&
      `Subscribe a Queue to Email Sending's events, and list it among queues.consumers in ${where}. Without it, a reply that bounces looks delivered. A desk that mails only codes needs none.`,
  ].filter((line) => line !== false);
}
