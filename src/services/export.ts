// A whole case as one JSON document, and the way back from one into a rehearsal.

import type { CaseView } from "../case/api.ts";
import { caseById } from "../case/api.ts";
import { blobPrefix } from "../case/calls/results.ts";
import type { Env } from "../core/env.ts";
import type { Note } from "../core/note.ts";
import type { Rule } from "../core/rule.ts";
import type { Logged } from "../log/events.ts";
import { LOG_FORMAT } from "../log/events.ts";
import type { Before } from "../store/database.ts";
import { database } from "../store/database.ts";
import { saveNote } from "../store/notes.ts";
import { insertRule, listRules } from "../store/rules.ts";

/** A stored result, an attachment or a file that a tool returned, by its key in R2. */
export type ExportedFile = { key: string } & ({ text: string } | { base64: string });

/** What a rehearsal starts from. An export holds all of this. */
export interface CaseRecord {
  caseId: string;
  notes: Note[];
  rules: Rule[];
  events: Logged[];
  files: ExportedFile[];
}

const EVENTS_PER_READ = 500;
const RULES_PER_READ = 1_000;

/** The document in pieces, so that a case with many large results never has to fit in memory. */
export async function* exportCase(env: Env, view: CaseView, now: number): AsyncGenerator<string> {
  const { id: caseId, lastSeq } = view;
  const supportCase = caseById(env, caseId);
  const head = { format: LOG_FORMAT, exportedAt: now, caseId, case: view, notes: await supportCase.notes() };
  yield JSON.stringify(head).slice(0, -1);
  yield* listOf("rules", rulesDuring(env, view, now));
  yield* listOf(
    "events",
    (async function* () {
      for (let afterSeq = 0; afterSeq < lastSeq; ) {
        const { items } = await supportCase.events({
          afterSeq,
          limit: Math.min(EVENTS_PER_READ, lastSeq - afterSeq),
        });
        yield* items;
        afterSeq = items.at(-1)?.seq ?? lastSeq;
      }
    })(),
  );
  yield* listOf("files", filesOf(env, caseId));
  yield "}\n";
}

async function* listOf(name: string, items: AsyncIterable<unknown>): AsyncGenerator<string> {
  yield `,\n"${name}":[`;
  let separator = "\n";
  for await (const item of items) {
    yield separator + JSON.stringify(item);
    separator = ",\n";
  }
  yield "]";
}

/** The rules that applied to the case, less those that had ended before it opened. */
async function* rulesDuring(
  env: Env,
  { id, customerId, createdAt }: CaseView,
  now: number,
): AsyncGenerator<Rule> {
  const party = { caseId: id, customerId: customerId ?? undefined };
  for (let before: Before | undefined, more = true; more; ) {
    const page = await listRules(database(env), { party, before, limit: RULES_PER_READ }, now);
    yield* page.filter((rule) => endOf(rule) > createdAt);
    before = page.at(-1);
    more = page.length === RULES_PER_READ;
  }
}

export function endOf({ releasedAt, expiresAt }: Rule): number {
  return Math.min(releasedAt ?? Number.POSITIVE_INFINITY, expiresAt ?? Number.POSITIVE_INFINITY);
}

async function* filesOf(env: Env, caseId: string): AsyncGenerator<ExportedFile> {
  const prefix = blobPrefix(caseId);
  for (let cursor: string | undefined, more = true; more; ) {
    const page = await env.BLOBS.list({ prefix, cursor });
    for (const { key } of page.objects) {
      const object = await env.BLOBS.get(key);
      if (!object) throw new Error("A file was erased while the case was being exported.");
      yield exportedFile(key, new Uint8Array(await object.arrayBuffer()));
    }
    [more, cursor] = [page.truncated, page.truncated ? page.cursor : undefined];
  }
}

/** A file is given as text only if that keeps every byte of it. */
function exportedFile(key: string, bytes: Uint8Array): ExportedFile {
  try {
    return { key, text: new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes) };
  } catch {
    return { key, base64: bytes.toBase64() };
  }
}

export async function startRehearsal(
  env: Env,
  { caseId, notes, rules, events, files }: CaseRecord,
): Promise<void> {
  const db = database(env);
  await Promise.all([
    ...files.map((file) =>
      env.BLOBS.put(file.key, "text" in file ? file.text : Uint8Array.fromBase64(file.base64)),
    ),
    ...notes.map((note) => saveNote(db, { caseId }, note)),
    ...rules.map((rule) => insertRule(db, rule)),
  ]);
  await caseById(env, caseId).restore(caseId, events);
}
