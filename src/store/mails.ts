import { inArray } from "drizzle-orm";
import { sha256 } from "../core/json.ts";
import type { Database } from "./database.ts";
import { mails } from "./schema.ts";

export type KnownMail = Omit<typeof mails.$inferSelect, "hash">;

/** Programs differ on whether an id's angle brackets are part of it. */
const hashOf = (id: string): Promise<string> => sha256(id.trim().replace(/^<|>$/g, ""));

export async function rememberMail(db: Database, id: string, mail: KnownMail): Promise<void> {
  await db
    .insert(mails)
    .values({ hash: await hashOf(id), ...mail })
    .onConflictDoNothing();
}

/** The mails that have any of these ids, in the order of the ids. D1 takes 100 values in one query. */
export async function mailsWithIds(db: Database, ids: string[]): Promise<(KnownMail & { id: string })[]> {
  const hashes = await Promise.all(ids.map(hashOf));
  const rows = await db.select().from(mails).where(inArray(mails.hash, hashes));
  return ids.flatMap((id, at) =>
    rows.filter(({ hash }) => hash === hashes[at]).map((row) => ({ ...row, id })),
  );
}
