import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseEnv } from "node:util";

export type Settings = Record<string, string | undefined>;

const FROM_ENVIRONMENT = [
  "CASEBOARD_KEY",
  "ANTHROPIC_API_KEY",
  "ANTHROPIC_BASE_URL",
  "ANTHROPIC_WORKSPACE_ID",
  "WEBHOOK_SECRET",
  "WEBHOOK_URL",
];
const OWNER_ONLY = 0o600;

/** Reads all of .dev.vars. The environment overrides those values, and can supply Caseboard's own settings. */
export async function readSettings(root: string, environment: Settings): Promise<Settings> {
  const path = join(root, ".dev.vars");
  const settings: Settings = existsSync(path) ? parseEnv(new TextDecoder().decode(await readFile(path))) : {};
  for (const name of [...FROM_ENVIRONMENT, ...Object.keys(settings)]) {
    if (environment[name]) settings[name] = environment[name];
  }
  return settings;
}

/** The generated key is kept beside the data, so that tokens still work after a restart. */
export async function keptKey(state: string): Promise<string> {
  const path = join(state, "service-key");
  const kept = existsSync(path) && (await readFile(path, "utf8")).trim();
  if (kept) return kept;
  const key = randomBytes(24).toString("hex");
  await writeFile(path, `${key}\n`, { mode: OWNER_ONLY });
  return key;
}

/** Settings reach wrangler in a file, because any user of the machine can read a command line. */
export async function writeEnvFile(path: string, settings: Settings): Promise<void> {
  const lines = Object.entries(settings).flatMap(([name, value]) => {
    if (value === undefined) return [];
    // The format has no escape for a quote, and wrangler expands $NAME inside all three kinds.
    const quote = ["'", "`", '"'].find((mark) => !value.includes(mark));
    if (!quote) throw new Error(`${name} holds all three kinds of quote, which wrangler cannot be given.`);
    return `${name}=${quote}${value.replaceAll("$", "\\$")}${quote}\n`;
  });
  await writeFile(path, lines.join(""), { mode: OWNER_ONLY });
}
