// What the commands that talk to a running desk share: its address, its key, and words for a request that fails.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CaseboardError, type Client, ConnectionError, createClient } from "../../client/index.ts";
import { isOnThisMachine } from "./secrets.ts";
import { readSettings } from "./settings.ts";

export const URL_OPTION = {
  url: { type: "string", default: process.env.CASEBOARD_URL || "http://127.0.0.1:8787" },
} as const;

export function checkAddress(name: string, url: string | undefined): void {
  if (url === undefined || (/^https?:\/\//i.test(url) && URL.canParse(url))) return;
  throw new Error(`${name} takes an address such as https://example.com, not "${url}".`);
}

/** The key in .dev.vars, or the one that `caseboard dev` made, is sent only to this machine. */
export async function keyFor(url: string): Promise<string> {
  const kept = join(".wrangler", "state", "service-key");
  const key = isOnThisMachine(url)
    ? (await readSettings(".", process.env)).CASEBOARD_KEY || (existsSync(kept) && readFileSync(kept, "utf8"))
    : process.env.CASEBOARD_KEY;
  if (!key) throw new Error(`Set CASEBOARD_KEY to the service key of ${url}.`);
  return key.trim();
}

/** Runs `work` against the desk at `url`, with its service key. */
export async function withDesk<Result>(
  url: string,
  work: (client: Client) => Promise<Result>,
): Promise<Result> {
  checkAddress("--url", url);
  return work(createClient({ url, token: await keyFor(url) })).catch((error) => {
    if (error instanceof CaseboardError) throw new Error(`${url} answered ${error.status}: ${error.message}`);
    if (!(error instanceof ConnectionError)) throw error;
    throw new Error(`Nothing answers at ${url}. Run \`npm start\` first, or name your desk with --url.`);
  });
}
