// What the commands that talk to a running desk share: its address, its key, and words for a request that fails.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CaseboardError, type Client, ConnectionError, createClient } from "../../client/index.ts";
import { isOnThisMachine } from "./secrets.ts";
import { readSettings } from "./settings.ts";

/** Each `caseboard dev` of this project keeps its key here while it runs, in a file named after its port. */
const RUNNING = join(".wrangler", "running");

const keyFile = (url: string): string => join(RUNNING, new URL(url).port || "80");

/** Lets the project's other commands find this desk, until the result is called. */
export function announce({ url, key }: { url: string; key: string }): () => void {
  mkdirSync(RUNNING, { recursive: true });
  writeFileSync(keyFile(url), key, { mode: 0o600 });
  return () => rmSync(keyFile(url), { force: true });
}

/** A command may delete articles, so it does not choose among several desks. It then keeps to the usual port. */
function ownDesk(): string {
  const ports = existsSync(RUNNING) ? readdirSync(RUNNING) : [];
  return `http://127.0.0.1:${ports.length === 1 ? ports[0] : 8787}`;
}

export const URL_OPTION = {
  url: { type: "string", default: process.env.CASEBOARD_URL || ownDesk() },
} as const;

export function checkAddress(name: string, url: string | undefined): void {
  if (url === undefined || (/^https?:\/\//i.test(url) && URL.canParse(url))) return;
  throw new Error(`${name} takes an address such as https://example.com, not "${url}".`);
}

/** The key in .dev.vars, or the one that `caseboard dev` made, is sent only to this machine. */
export async function keyFor(url: string): Promise<string> {
  const kept = keyFile(url);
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
