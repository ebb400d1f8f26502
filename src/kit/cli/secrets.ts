import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseEnv } from "node:util";
import type { Fields } from "../../core/json.ts";

const REQUIRED = ["CASEBOARD_KEY", "ANTHROPIC_API_KEY"];

/** Reads a secrets file in either format that wrangler takes: NAME=value lines, or a JSON object. */
export async function readSecrets(path: string): Promise<Fields> {
  const text = (await readFile(path, "utf8")).trim();
  try {
    return text.startsWith("{") ? JSON.parse(text) : parseEnv(text);
  } catch {
    // The parser's own message would quote a secret.
    throw new Error(`${path} is not valid JSON.`);
  }
}

/**
 * Hands the secrets to wrangler as JSON, so that it uploads exactly what was checked. Given NAME=value lines,
 * it would expand `$` and prefer the shell's value of a variable, which may be the simulator's.
 */
export async function withSecretsFile(secrets: Fields, use: (path: string) => void): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), "caseboard-secrets-"));
  // On Ctrl-C, wrangler exits and this process stays alive long enough to delete the file.
  const outlive = (): void => {};
  process.on("SIGINT", outlive);
  try {
    const path = join(folder, "secrets.json");
    await writeFile(path, JSON.stringify(secrets), { mode: 0o600 });
    use(path);
  } finally {
    await rm(folder, { recursive: true });
    process.off("SIGINT", outlive);
  }
}

export function isOnThisMachine(url: string): boolean {
  return /^(127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|(.+\.)?localhost\.?)$/.test(URL.parse(url)?.hostname ?? "");
}

/** `shipped` is what this deploy would set: the config's variables and the secrets file. */
export function refuseSimulator(shipped: Fields): void {
  if (shipped.CASEBOARD_TEST_KEY)
    throw new Error("CASEBOARD_TEST_KEY is only for tests. Take it out before you deploy.");
  if (!isOnThisMachine(String(shipped.ANTHROPIC_BASE_URL))) return;
  throw new Error(
    "ANTHROPIC_BASE_URL is an address on this machine, such as the simulator's, which a deployed Worker " +
      "cannot reach. Take it out of the wrangler config's vars and the secrets file.",
  );
}

/** What the Worker would lack after this deploy. A blank value replaces one that is stored. */
export function missingSecrets(shipped: Fields, stored: string[], alsoRequired: string[]): string[] {
  const has = (name: string): boolean =>
    shipped[name] == null ? stored.includes(name) : shipped[name] !== "";
  const required = new Set([...REQUIRED, ...(has("WEBHOOK_URL") ? ["WEBHOOK_SECRET"] : []), ...alsoRequired]);
  return [...required].filter((name) => !has(name));
}
