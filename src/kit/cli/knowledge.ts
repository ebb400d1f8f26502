import { createInterface } from "node:readline/promises";
import { parseArgs } from "node:util";
import type { Client } from "../../client/index.ts";
import type { Collection } from "../sync/collection.ts";
import { readFolder } from "../sync/folder.ts";
import { readSite } from "../sync/site.ts";
import { deleteArticles, planSync, sendArticles } from "../sync/sync.ts";
import { checkAddress, URL_OPTION, withDesk } from "./running-desk.ts";

const MAX_NAMED = 20;
const PROGRESS_STEPS = 10;

export interface Syncing {
  say(line: string): void;
  /** Asks whether to do something that loses stored text. */
  confirm(question: string): Promise<boolean>;
  dryRun?: boolean;
}

const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;

function named(articles: { id: string }[]): string {
  const more = articles.length > MAX_NAMED ? [`and ${articles.length - MAX_NAMED} more`] : [];
  return [...articles.slice(0, MAX_NAMED).map(({ id }) => id), ...more].map((line) => `\n  ${line}`).join("");
}

function progress(say: Syncing["say"], verb: string, done: number, all: number): void {
  const step = Math.max(50, Math.ceil(all / PROGRESS_STEPS));
  if (done % step === 0 || done === all) say(`${verb} ${done} of ${all}.`);
}

/** Returns how many files could not be loaded. */
export async function syncArticles(
  client: Client,
  collection: Collection,
  { say, confirm, dryRun }: Syncing,
): Promise<number> {
  const { site, articles, bad, skipped, doubts, others } = collection;
  const source = site ? "site" : "folder";
  const staff = articles.filter(({ audience }) => audience === "staff").length;
  say(`Found ${counted(articles.length, "article")}, ${staff} of them for staff only.`);
  if (others > 0) say(`Passed over ${counted(others, "file")} in a format other than Markdown or HTML.`);
  for (const { file, why } of skipped) say(`Skipped ${file}: ${why}`);
  for (const { file, why } of bad) say(`Could not load ${file}: ${why}`);
  for (const { file, why } of doubts) say(`Loaded a part of ${file}: ${why}`);
  // An empty folder is most likely the wrong one, and syncing it would offer to delete every article.
  if (articles.length === 0) throw new Error(`The ${source} holds no articles, so nothing was changed.`);

  const { added, changed, unchanged, contested, gone, enabled } = await planSync(client, collection);
  const agrees = async (which: { id: string }[], what: string, question: string): Promise<boolean> => {
    if (which.length > 0) say(`${what}:${named(which)}`);
    return which.length > 0 && !dryRun && confirm(`${question} ${counted(which.length, "article")}?`);
  };
  if (dryRun && added.length + changed.length > 0) say(`Would send:${named([...added, ...changed])}`);
  const replaces = await agrees(
    contested,
    "Last saved in the console, through the API or from elsewhere, and different here",
    "Replace",
  );
  const sending = dryRun ? [] : [...added, ...changed, ...(replaces ? contested : [])];
  const refused = await sendArticles(client, sending, (done) => progress(say, "Sent", done, sending.length));
  for (const { file, why } of refused) say(`Could not load ${file}: ${why}`);
  const deletes = await agrees(gone, `No longer in the ${source}`, "Delete");
  const kept = deletes ? await deleteArticles(client, gone) : gone;
  if (deletes && kept.length > 0) say(`Saved by someone meanwhile, and so not deleted:${named(kept)}`);

  const taken = (which: { file: string }[]): number =>
    which.filter(({ file }) => !refused.some((each) => each.file === file)).length;
  const left = (replaces ? 0 : contested.length) + kept.length;
  const failed = bad.length + refused.length;
  const counts = [
    `${taken(added)} added`,
    `${taken(changed) + (replaces ? taken(contested) : 0)} changed`,
    `${unchanged} unchanged`,
    `${gone.length - kept.length} deleted`,
    ...(left > 0 ? [`${left} left as stored`] : []),
    ...(failed > 0 ? [`${failed} not loaded`] : []),
  ];
  say(dryRun ? "This was a dry run, so nothing was changed." : `${counts.join(", ")}.`);
  if (!enabled) say("The agent cannot search them yet. Add `knowledge: true` to defineAgent.");
  return failed;
}

async function ask(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) {
    console.log(`${question} There is no terminal to ask at, so the answer is no. Pass --yes to agree.`);
    return false;
  }
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`${question} [y/N] `).finally(() => terminal.close());
  return /^y(es)?$/i.test(answer.trim());
}

/** `caseboard knowledge sync DIR` or `URL`. */
export async function knowledge(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      ...URL_OPTION,
      "base-url": { type: "string" },
      yes: { type: "boolean", short: "y" },
      "dry-run": { type: "boolean" },
    },
  });
  const [action, path, ...extra] = positionals;
  if (action !== "sync" || !path || extra.length > 0)
    throw new Error("Expected: caseboard knowledge sync DIR, or the address of a site");
  const { url, "base-url": baseUrl, yes, "dry-run": dryRun } = values;
  checkAddress("--base-url", baseUrl);

  const isSite = /^https?:\/\//i.test(path);
  if (isSite) checkAddress("sync", path);
  if (isSite && baseUrl) throw new Error("--base-url is for a folder. A site's pages have their addresses.");

  const failed = await withDesk(url, async (client) => {
    console.log(`Syncing ${path} to ${url}`);
    const collection = isSite
      ? await readSite(path, (done, all) => progress(console.log, "Read", done, all))
      : await readFolder(path, baseUrl);
    return syncArticles(client, collection, {
      say: console.log,
      confirm: yes ? async () => true : ask,
      dryRun,
    });
  });
  if (failed > 0) process.exitCode = 1;
}
