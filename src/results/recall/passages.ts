// The full-text index of a case. It holds terms and byte ranges but no text, and is built on first use.
import type { Sql } from "../../core/ports.ts";
import { report, traceOf } from "../../core/report.ts";
import { byteLength, charBoundary, clip } from "../../core/text.ts";
import { unescaped } from "../../text/escapes.ts";
import { SPELLING } from "../../text/words.ts";
import { chunks, type Source } from "../read/source.ts";
import { indexed } from "./terms.ts";

export interface Document {
  /** Unique, and higher for each later document. */
  seq: number;
  ref: string;
  /** "customer", "agent", or a call such as `get_order {"order_id":"4417"}`. */
  label: string;
  source: Source;
}

export interface Archive {
  caseId: string;
  after(seq: number, limit: number): Document[];
  find(ref: string): Document | undefined;
}

export interface Passage {
  ref: string;
  offsetBytes: number;
  bytes: number;
}

const PASSAGE_CHARS = 2_400;
/** Passages overlap, so that a phrase is whole in at least one. */
const OVERLAP_CHARS = 120;
const MAX_WORD_CHARS = 200;
const MAX_LABEL_CHARS = 300;
const DOCUMENTS_PER_READ = 50;
/** Under the platform's six open connections. */
const PARALLEL_READS = 4;
/** One call's share of the platform's CPU time and subrequests. The next call goes on from there. */
const MAX_BYTES_PER_CALL = 64 * 1024 * 1024;
const MAX_DOCUMENTS_PER_CALL = 4_000;

const TABLES = [
  "CREATE TABLE IF NOT EXISTS recall_watermark (id INTEGER PRIMARY KEY, seq INTEGER NOT NULL)",
  "CREATE TABLE IF NOT EXISTS recall_backlog (seq INTEGER PRIMARY KEY, ref TEXT NOT NULL, offset_bytes INTEGER NOT NULL)",
  "CREATE TABLE IF NOT EXISTS recall_passages (id INTEGER PRIMARY KEY, ref TEXT NOT NULL, offset_bytes INTEGER NOT NULL, bytes INTEGER NOT NULL)",
  "CREATE VIRTUAL TABLE IF NOT EXISTS recall_terms USING fts5(body, label, content='', tokenize='porter unicode61 remove_diacritics 2')",
];

/** The last break between words at or before `index`: half of C-1189 must not be indexed as C-118. */
function wordBreak(text: string, index: number): number {
  const from = index - MAX_WORD_CHARS;
  const upToBreak = /^.*[\s,。，]/s.exec(text.slice(from, index));
  return upToBreak ? from + upToBreak[0].length : charBoundary(text, index);
}

/** Batches of passages from `offsetBytes` on, each with the offset at which the next batch starts. */
async function* passagesOf(
  source: Source,
  offsetBytes: number,
): AsyncGenerator<{ passages: { text: string; offsetBytes: number }[]; nextBytes: number | undefined }> {
  let held = "";
  let at = offsetBytes;
  let passages = [];
  for await (const chunk of chunks(source, offsetBytes)) {
    if (passages.length > 0) yield { passages, nextBytes: at };
    passages = [];
    for (held += chunk; held.length > PASSAGE_CHARS; ) {
      const end = wordBreak(held, PASSAGE_CHARS);
      const next = wordBreak(held, end - OVERLAP_CHARS);
      passages.push({ text: held.slice(0, end), offsetBytes: at });
      at += byteLength(held.slice(0, next));
      held = held.slice(next);
    }
  }
  yield { passages: [...passages, { text: held, offsetBytes: at }], nextBytes: undefined };
}

function progressOf(sql: Sql, seq: number): number | undefined {
  return sql.all<{ at: number }>("SELECT offset_bytes AS at FROM recall_backlog WHERE seq = ?", seq)[0]?.at;
}

/** Each batch commits with the progress it makes, so a crash or a second caller neither skips nor repeats one. */
async function indexDocument(sql: Sql, seq: number, document: Document): Promise<void> {
  const label = indexed(unescaped(clip(document.label, MAX_LABEL_CHARS)));
  const at = progressOf(sql, seq);
  if (at === undefined) return;
  for await (const { passages, nextBytes } of passagesOf(document.source, at)) {
    const progress = progressOf(sql, seq);
    if (progress === undefined) return;
    // Passages are cut the same way from any of their starts, so skip those that another call has done.
    if (nextBytes !== undefined && nextBytes <= progress) continue;
    sql.transaction(() => {
      for (const { text, offsetBytes } of passages.filter((passage) => passage.offsetBytes >= progress)) {
        sql.all(
          "INSERT INTO recall_passages (ref, offset_bytes, bytes) VALUES (?, ?, ?)",
          document.ref,
          offsetBytes,
          byteLength(text),
        );
        sql.all(
          "INSERT INTO recall_terms (rowid, body, label) VALUES ((SELECT max(id) FROM recall_passages), ?, ?)",
          indexed(unescaped(text).toWellFormed()),
          label,
        );
      }
      if (nextBytes === undefined) sql.all("DELETE FROM recall_backlog WHERE seq = ?", seq);
      else sql.all("UPDATE recall_backlog SET offset_bytes = ? WHERE seq = ?", nextBytes, seq);
    });
  }
}

/** The watermark's id is the spelling of the index. One that is spelled otherwise is emptied, and so built again. */
function dropIfMisspelled(sql: Sql): void {
  if (sql.all("SELECT 1 FROM recall_watermark WHERE id != ?", SPELLING).length === 0) return;
  for (const table of ["watermark", "backlog", "passages"]) sql.all(`DELETE FROM recall_${table}`);
  sql.all("INSERT INTO recall_terms (recall_terms) VALUES ('delete-all')");
}

/** Moves the watermark past every new document, which waits in the backlog until it is indexed. */
function admit(sql: Sql, archive: Archive): void {
  let seq = sql.all<{ seq: number }>("SELECT seq FROM recall_watermark")[0]?.seq ?? -1;
  for (let batch = archive.after(seq, DOCUMENTS_PER_READ); batch.length > 0; ) {
    for (const document of batch) {
      sql.all("INSERT INTO recall_backlog VALUES (?, ?, 0)", document.seq, document.ref);
      seq = document.seq;
    }
    sql.all("INSERT OR REPLACE INTO recall_watermark VALUES (?, ?)", SPELLING, seq);
    batch = archive.after(seq, DOCUMENTS_PER_READ);
  }
}

/** Indexes what is new. Returns the refs still to do: one unreadable result must not hide the others. */
export async function catchUp(sql: Sql, archive: Archive): Promise<string[]> {
  sql.transaction(() => {
    for (const table of TABLES) sql.all(table);
    dropIfMisspelled(sql);
    admit(sql, archive);
  });
  const backlog = (): { seq: number; ref: string; at: number }[] =>
    sql.all("SELECT seq, ref, offset_bytes AS at FROM recall_backlog ORDER BY seq");
  const queue = backlog().slice(0, MAX_DOCUMENTS_PER_CALL).values();
  let roomBytes = MAX_BYTES_PER_CALL;
  const work = async (): Promise<void> => {
    for (const { seq, ref, at } of queue) {
      if (roomBytes <= 0) return;
      const document = archive.find(ref);
      if (!document) {
        sql.all("DELETE FROM recall_backlog WHERE seq = ?", seq);
        continue;
      }
      const bytes = document.source.bytes - at;
      roomBytes -= bytes;
      await indexDocument(sql, seq, document).catch((error) => {
        roomBytes += bytes;
        report("warn", "recall.unindexed", { caseId: archive.caseId, ref, ...traceOf(error) });
      });
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_READS }, work));
  return backlog().map(({ ref }) => ref);
}

/**
 * The best passage of each document that matches, the best document first and the later of equals.
 * The label counts double: order 4300 is the one that was asked for, not one with a price of 4300.
 */
export function bestPassages(sql: Sql, match: string, limit: number): Passage[] {
  return sql.all(
    `WITH hits AS MATERIALIZED (
       SELECT rowid AS id, bm25(recall_terms, 1.0, 2.0) AS score FROM recall_terms WHERE recall_terms MATCH ?
     )
     SELECT ref, offset_bytes AS offsetBytes, bytes, min(score) AS best
     FROM hits JOIN recall_passages USING (id) GROUP BY ref ORDER BY best, id DESC LIMIT ?`,
    match,
    limit,
  );
}
