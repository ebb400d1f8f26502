// `caseboard repair`, `backup` and `restore`. Each goes on from where it was if it is run again.
import { createReadStream, existsSync, openAsBlob } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { CaseboardError, Http } from "../../client/http.ts";
import type { Part, Parts } from "../../services/backup.ts";
import { severalAtOnce } from "../sync/sync.ts";
import { BackupFolder, saveWhole } from "./backup-folder.ts";
import { keyFor, URL_OPTION, withDesk } from "./running-desk.ts";

const AT_ONCE = 8;
const PROGRESS_MS = 2_000;
const TRIES_AT_A_MOVING_CASE = 6;

type Say = (line: string) => void;

const isCase = ({ name }: Part): boolean => !name.startsWith("caseboard:");

/** Says the first line, and then one every few seconds. */
function nowAndThen(say: Say): Say {
  let saidAt = 0;
  return (line) => {
    if (Date.now() - saidAt < PROGRESS_MS) return;
    saidAt = Date.now();
    say(line);
  };
}

export async function repairDesk(desk: Http, say: Say): Promise<void> {
  const progress = nowAndThen(say);
  let count = 0;
  for (let begins = true; ; begins = false) {
    const step = await desk.json<{ cases: number; isDone: boolean }>("POST", "/v1/repair", {
      body: { begins },
    });
    count += step.cases;
    if (step.isDone) return say(`D1 is rebuilt. Cases repaired: ${count}.`);
    progress(`Cases repaired so far: ${count}.`);
  }
}

class MovedOn extends Error {}

/** An object's pages, a line each. Those of a case have to be of one version, or they might not fit together. */
async function* pagesOf(desk: Http, name: string): AsyncGenerator<string> {
  const versions = new Set<string | undefined>();
  let cursor: string | undefined;
  do {
    const path = `/v1/backup/objects/${encodeURIComponent(name)}`;
    const page = await desk.json<{ next?: string; version?: string }>("GET", path, { query: { cursor } });
    if (versions.add(page.version).size > 1) throw new MovedOn(`${name} kept changing while it was read.`);
    yield `${JSON.stringify(page)}\n`;
    cursor = page.next;
  } while (cursor);
}

export async function backUp(desk: Http, path: string, say: Say): Promise<void> {
  const folder = new BackupFolder(path);
  const progress = nowAndThen(say);
  const at = Date.now();
  const { deskId } = await desk.json<{ deskId: string }>("GET", "/v1/backup");
  await folder.claimFor(deskId);

  /** Fetches those of a list that the folder lacks. It asks for each page only when it has the one before. */
  async function saveAll(list: string, save: (part: Part) => Promise<void>, isWanted = (_: Part) => true) {
    const saved: Part[] = [];
    const fetched: Part[] = [];
    let cursor: string | undefined;
    do {
      const page = await desk.json<Parts>("GET", `/v1/backup/${list}`, { query: { cursor } });
      const wanted = page.items.filter(isWanted);
      const lacking = wanted.filter((part) => !existsSync(folder.pathOf(part)));
      await severalAtOnce(lacking, AT_ONCE, save);
      saved.push(...wanted);
      fetched.push(...lacking);
      progress(`${list === "files" ? "Files" : "Cases"} saved so far: ${saved.filter(isCase).length}.`);
      cursor = page.nextCursor ?? undefined;
    } while (cursor);
    return { saved, fetched };
  }

  async function saveObject(part: Part, tries = 1): Promise<void> {
    await saveWhole(folder.pathOf(part), pagesOf(desk, part.name)).catch(async (error: unknown) => {
      if (!(error instanceof MovedOn) || tries === TRIES_AT_A_MOVING_CASE) throw error;
      await saveObject(part, await sleep(1_000 * 2 ** tries, tries + 1));
    });
  }

  const deleted = new Set<Part>();
  async function saveFile(part: Part): Promise<void> {
    try {
      const response = await desk.send("GET", "/v1/backup/file", { query: { name: part.name } });
      await saveWhole(folder.pathOf(part), new Uint8Array(await response.arrayBuffer()));
    } catch (error) {
      if (!(error instanceof CaseboardError && error.status === 404)) throw error;
      deleted.add(part);
    }
  }

  const objects = await saveAll("objects", saveObject);
  // The file of a case that has opened since would be restored with no case to erase it.
  const caseIds = new Set(objects.saved.filter(isCase).map(({ name }) => name));
  const files = await saveAll("files", saveFile, ({ name }) => caseIds.has(name.split("/")[1] ?? ""));
  await folder.finish({
    deskId,
    at,
    objects: objects.saved,
    files: files.saved.filter((file) => !deleted.has(file)),
  });
  say(`Cases: ${caseIds.size}, of which ${objects.fetched.filter(isCase).length} had changed.`);
  say(`Files: ${files.saved.length}, of which ${files.fetched.length} had changed.`);
  say(`They are in ${path}, with the rules, articles, people and settings.`);
}

async function* linesOf(path: string): AsyncGenerator<string> {
  let rest = "";
  for await (const chunk of createReadStream(path, { encoding: "utf8", highWaterMark: 2 ** 22 })) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop() ?? "";
    yield* lines;
  }
  if (rest) throw new Error(`${path} has been cut short.`);
}

/** Returns how many cases could not be restored. */
export async function restoreDesk(desk: Http, path: string, say: Say): Promise<number> {
  const folder = new BackupFolder(path);
  const progress = nowAndThen(say);
  const manifest = await folder.manifest();
  if (!manifest?.at) throw new Error(`${path} holds no finished backup.`);
  folder.refuseIfIncomplete(manifest);
  await desk.json("PUT", "/v1/restore", { body: { backupAt: manifest.at } });
  say(`Restoring the backup of ${new Date(manifest.at).toISOString()}.`);

  async function sendAll(parts: Part[], noun: string, send: (part: Part) => Promise<unknown>): Promise<void> {
    let done = 0;
    await severalAtOnce(parts, AT_ONCE, (part) =>
      send(part).then(() => progress(`Restored ${++done} of ${parts.length} ${noun}.`)),
    );
  }
  async function sendObject(part: Part): Promise<void> {
    for await (const line of linesOf(folder.pathOf(part)))
      await desk.json("PUT", `/v1/restore/objects/${encodeURIComponent(part.name)}`, {
        body: new Blob([line]),
      });
  }
  // A case is alive as soon as it is whole, so all that it relies on goes first.
  await sendAll(manifest.files, "files", async (part) =>
    desk.json("PUT", "/v1/restore/file", {
      query: { name: part.name },
      body: await openAsBlob(folder.pathOf(part)),
    }),
  );
  for (const shared of manifest.objects.filter((part) => !isCase(part))) await sendObject(shared);
  const cases = manifest.objects.filter(isCase);
  let refused = 0;
  await sendAll(cases, "cases", (part) =>
    sendObject(part).catch((error: unknown) => {
      if (!(error instanceof CaseboardError && error.status === 409)) throw error;
      refused++;
      say(`Could not restore ${part.name}: ${error.message}`);
    }),
  );
  await desk.json("PUT", "/v1/restore", { body: { backupAt: null } });
  await repairDesk(desk, say);
  say(`Cases restored: ${cases.length - refused}. Files: ${manifest.files.length}.`);
  say("Writes and messages that were under way at the backup wait for a person in the queue.");
  return refused;
}

function command(usage: string, run: (desk: Http, path: string) => Promise<unknown>) {
  return async (args: string[]): Promise<void> => {
    const { values, positionals } = parseArgs({ args, allowPositionals: true, options: URL_OPTION });
    const { url } = values;
    if (positionals.length !== Number(usage.endsWith("DIR"))) throw new Error(`Expected: caseboard ${usage}`);
    const failed = await withDesk(url, async () =>
      run(new Http({ url, token: await keyFor(url) }), positionals[0] ?? ""),
    );
    if (failed) process.exitCode = 1;
  };
}

export const repair = command("repair", (desk) => repairDesk(desk, console.log));
export const backup = command("backup DIR", (desk, path) => backUp(desk, path, console.log));
export const restore = command("restore DIR", (desk, path) => restoreDesk(desk, path, console.log));
