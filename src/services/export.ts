// A whole case, or a customer's share of their cases, as one JSON document, and the way from a case into a rehearsal.

import type { CaseView } from "../case/api.ts";
import { caseById } from "../case/api.ts";
import { blobKeys } from "../case/calls/results.ts";
import type { Env } from "../core/env.ts";
import type { Note } from "../core/note.ts";
import type { Rule } from "../core/rule.ts";
import { utf8In } from "../core/text.ts";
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
  const caseId = view.id;
  const supportCase = caseById(env, caseId);
  const head = { format: LOG_FORMAT, exportedAt: now, caseId, case: view, notes: await supportCase.notes() };
  yield JSON.stringify(head).slice(0, -1);
  yield* listOf("rules", rulesDuring(env, view, now));
  yield* listOf("events", eventsOf(env, view));
  yield* listOf("files", filesOf(env, caseId));
  yield "}\n";
}

/** What a customer may be handed. Each field is named here, so that a new one cannot leak. */
export async function* exportCustomer(
  env: Env,
  customerId: string,
  caseIds: string[],
  now: number,
): AsyncGenerator<string> {
  const iso = (at: number): string => new Date(at).toISOString();
  async function* messagesOf(view: CaseView): AsyncGenerator<unknown> {
    let isTheirs = true;
    for await (const event of eventsOf(env, view, ["message.created", "conversation.changed"])) {
      // A helpdesk can give a conversation to another contact.
      if (event.type === "conversation.changed") isTheirs = !event.facts.otherContactId;
      if (event.type !== "message.created" || !isTheirs) continue;
      const { at, author, name, text, attachments = [] } = event;
      const files = await Array.fromAsync(attachments, async (file) => ({
        name: file.name,
        mediaType: file.mediaType,
        base64: (await bytesOf(env, file.key)).toBase64(),
      }));
      yield { at: iso(at), author, name, text, files };
    }
  }
  yield `${JSON.stringify({ customerId, exportedAt: iso(now) }).slice(0, -1)},"cases":[`;
  let separator = "\n";
  for (const id of caseIds) {
    const { view } = await caseById(env, id).peek();
    if (!view) continue;
    const head = {
      id,
      subject: view.subject,
      openedAt: iso(view.createdAt),
      status: view.status,
      rating: view.rating,
    };
    yield separator + JSON.stringify(head).slice(0, -1);
    separator = ",\n";
    yield* listOf("messages", messagesOf(view));
    yield "}";
  }
  yield "]}\n";
}

async function* eventsOf(
  env: Env,
  { id, lastSeq }: CaseView,
  types?: Logged["type"][],
): AsyncGenerator<Logged> {
  for (let afterSeq = 0; afterSeq < lastSeq; ) {
    const { items } = await caseById(env, id).events({ afterSeq, limit: EVENTS_PER_READ, types });
    yield* items.filter(({ seq }) => seq <= lastSeq);
    afterSeq = items.at(-1)?.seq ?? lastSeq;
  }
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
  for await (const keys of blobKeys(env, caseId))
    for (const key of keys) {
      const bytes = await bytesOf(env, key);
      const text = utf8In(bytes);
      yield text === undefined ? { key, base64: bytes.toBase64() } : { key, text };
    }
}

async function bytesOf(env: Env, key: string): Promise<Uint8Array> {
  const object = await env.BLOBS.get(key);
  if (!object) throw new Error("A file was erased while the case was being exported.");
  return new Uint8Array(await object.arrayBuffer());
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
