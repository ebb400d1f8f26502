// A desk is its objects and its files. D1 is in no backup, since all of it is in the keeper or follows from the cases.
import { caseById } from "../case/api.ts";
import type { Env } from "../core/env.ts";
import { Rejection } from "../core/errors.ts";
import { sha256 } from "../core/json.ts";
import { isRehearsal } from "../core/rehearsal.ts";
import { LIBRARY_NAME, libraryOf } from "../knowledge/remote.ts";
import { KEEPER_NAME, keeperOf, sureDatabase } from "../store/database.ts";
import type { Dump } from "../store/dump.ts";
import type { Restoring } from "../store/keeper.ts";
import { rules } from "../store/schema.ts";

const CASES_AT_ONCE = 100;
const SHARED = [LIBRARY_NAME, KEEPER_NAME];

/** An object or a file. Its version changes whenever it does. */
export interface Part {
  name: string;
  version: string;
}

export interface Parts {
  items: Part[];
  nextCursor: string | null;
}

interface Stored {
  dump(cursor?: string): Promise<Dump>;
  load(dump: Dump, backupAt: number): Promise<void>;
}

export function objectNamed(env: Env, name: string): Stored {
  return name === KEEPER_NAME ? keeperOf(env) : name === LIBRARY_NAME ? libraryOf(env) : caseById(env, name);
}

async function hashOf(object: Stored): Promise<string> {
  for (let hash = "", cursor: string | undefined; ; ) {
    const { rows, next } = await object.dump(cursor);
    hash = await sha256(hash + JSON.stringify(rows));
    if (!next) return hash;
    cursor = next;
  }
}

/** The cases come first and the keeper last, so that a backup has the claim of every write in its logs. */
export async function listObjects(env: Env, after = ""): Promise<Parts> {
  const ids = await keeperOf(env).casesAfter(after, CASES_AT_ONCE);
  const names = ids.length > 0 ? ids.filter((id) => !isRehearsal(id)) : SHARED;
  const found = names.map(async (name) => {
    const version = await (ids.length > 0 ? caseById(env, name).version() : hashOf(objectNamed(env, name)));
    return version === null ? [] : [{ name, version }];
  });
  return { items: (await Promise.all(found)).flat(), nextCursor: ids.at(-1) ?? null };
}

export async function listFiles(env: Env, cursor?: string): Promise<Parts> {
  const listed = await env.BLOBS.list({ prefix: "cases/", cursor });
  const items = listed.objects.map(({ key, etag }) => ({ name: key, version: etag }));
  return { items, nextCursor: listed.truncated ? listed.cursor : null };
}

/** A restore that was cut off may begin again. Otherwise the desk has to be empty, so that nothing is overwritten. */
export async function beginRestore(env: Env, backupAt: number): Promise<void> {
  const keeper = keeperOf(env);
  const { behind } = await keeper.standing();
  if (behind?.restoring?.backupAt === backupAt) return;
  if (behind?.restoring) throw new Rejection(409, "This desk is being restored from another backup.");
  const held = await Promise.all([
    keeper.casesAfter("", 1),
    sureDatabase(env).select().from(rules).limit(1),
    libraryOf(env).list({ limit: 1 }),
  ]);
  if (held.flat().length > 0)
    throw new Rejection(
      409,
      "This desk has cases, rules or articles. Restore into a new deployment, or on your own machine into `caseboard dev --state NEW --no-articles`.",
    );
  await keeper.restored({ backupAt });
}

async function restoreUnderWay(env: Env): Promise<Restoring> {
  const { behind } = await keeperOf(env).standing();
  if (!behind?.restoring) throw new Rejection(409, "No restore is under way.");
  return behind.restoring;
}

// Restored cases are alive, and go on to change what they share and to lose files. So a restore that begins again
// stores none of that a second time.

export async function restoreFile(env: Env, name: string, bytes: ArrayBuffer): Promise<void> {
  if (!(await restoreUnderWay(env)).hasShared) await env.BLOBS.put(name, bytes);
}

export async function restoreObject(env: Env, name: string, page: string): Promise<void> {
  const { backupAt, hasShared } = await restoreUnderWay(env);
  if (!(hasShared && SHARED.includes(name))) await objectNamed(env, name).load(JSON.parse(page), backupAt);
}

export async function endRestore(env: Env): Promise<void> {
  await keeperOf(env).restored({ ...(await restoreUnderWay(env)), hasCases: true });
}
