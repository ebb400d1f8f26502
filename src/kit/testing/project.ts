import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { z } from "zod";
import { checked } from "../../core/errors.ts";
import type { ScriptedModel } from "../simulator/index.ts";
import { politeModel } from "./stand-ins.ts";

const manifest = z.object({
  caseboard: z
    .strictObject({
      /** The first is the main Worker. */
      configs: z.tuple([z.string()], z.string()).default(["wrangler.toml", "wrangler.subagent.toml"]),
      /** A module whose default export plays the model when there is no Anthropic key. */
      scriptedModel: z.string().optional(),
      /** A folder of articles, which `caseboard dev` and `startDesk` load. */
      articles: z.string().optional(),
      /** The folder in which `caseboard eval` looks when it is given none. */
      scenarios: z.string().default("scenarios"),
      /** The sample case in the curl line that `caseboard dev` prints. */
      try: z
        .strictObject({
          customerId: z.string().optional(),
          message: z.string().default("Hello, can you help me?"),
        })
        .prefault({}),
    })
    .prefault({}),
});

export type Project = z.output<typeof manifest>["caseboard"] & { root: string };

/** Reads the `caseboard` key of package.json. Its paths are relative to `root`. */
export async function readProject(root: string = process.cwd()): Promise<Project> {
  const path = resolve(root, "package.json");
  if (!existsSync(path)) throw new Error(`There is no ${path}. \`caseboard init\` makes a project.`);
  const given = JSON.parse(new TextDecoder().decode(await readFile(path)));
  return { ...checked(manifest, given, "package.json").caseboard, root: resolve(root) };
}

export function requireConfigs({ root, configs }: { root: string; configs: string[] }): void {
  const missing = configs.find((config) => !existsSync(resolve(root, config)));
  if (!missing) return;
  throw new Error(
    `There is no ${missing}. Run \`caseboard init\`, or name the wrangler configs in package.json, under caseboard.configs.`,
  );
}

export interface Database {
  /** The wrangler config that binds it, and that Worker's name. */
  config: string;
  worker: string | undefined;
  binding: string;
}

/** The project's own D1 databases that have a `migrations_dir`. A remote one holds real data, and is left alone. */
export async function ownDatabases({
  root,
  configs,
}: {
  root: string;
  configs: string[];
}): Promise<Database[]> {
  const { unstable_readConfig } = await import("wrangler");
  return configs.flatMap((config, index) => {
    const { name, d1_databases } = unstable_readConfig(
      { config: resolve(root, config) },
      { hideWarnings: true },
    );
    return (d1_databases as { binding: string; migrations_dir?: string; remote?: boolean }[])
      .filter(({ binding }) => index > 0 || binding !== "DB")
      .filter(({ migrations_dir, remote }) => migrations_dir && !remote)
      .map(({ binding }) => ({ config, worker: name, binding }));
  });
}

export async function scriptedModelOf({ root, scriptedModel }: Project): Promise<ScriptedModel> {
  if (scriptedModel === undefined) return politeModel;
  const { default: model } = await import(pathToFileURL(resolve(root, scriptedModel)).href);
  if (typeof model !== "function")
    throw new Error(`${scriptedModel}: The default export must be a function.`);
  return model;
}

/** Wrangler's environment: no telemetry and no update check. */
export function wranglerEnvironment(): Record<string, string> {
  return {
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_SEND_ERROR_REPORTS: "false",
    WRANGLER_HIDE_BANNER: "true",
    CLOUDFLARE_CF_FETCH_ENABLED: "false",
    // Run from source, as in Caseboard's own repository, the Workers are bundled from source too.
    ...(import.meta.url.endsWith(".ts") && {
      WRANGLER_BUILD_CONDITIONS: "caseboard-source,workerd,worker,browser",
    }),
  };
}
