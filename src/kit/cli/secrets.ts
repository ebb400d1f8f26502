import { readFile } from "node:fs/promises";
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
