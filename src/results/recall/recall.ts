import { ToolError } from "../../core/errors.ts";
import type { Sql } from "../../core/ports.ts";
import { charBoundary, clip } from "../../core/text.ts";
import { unescaped } from "../../text/escapes.ts";
import { fits } from "../fit.ts";
import { decode, readBytes } from "../read/source.ts";
import { type Archive, bestPassages, catchUp, type Passage } from "./passages.ts";
import { asRoot, asStart, spelled, type Term, termsOf } from "./terms.ts";

export type { Archive, Document } from "./passages.ts";

export const RECALL_TOKENS = 1_000;
const MAX_SEARCH_CHARS = 500;
const MAX_MATCHES = 6;
/** Matches of only some of the words are added while there are fewer than this. */
const MIN_MATCHES = 3;
const SNIPPET_CHARS = 280;
const SNIPPET_STEP_CHARS = 20;
const LABEL_CHARS = 100;
const MAX_LISTED_REFS = 5;

interface Recalled {
  ref: string;
  label: string;
  snippet: string;
  cursor: string;
}

/** The stretch of `text` with the most terms, counting for more those that the passage seldom uses. */
function snippetOf(text: string, terms: Term[]): string {
  const windows = [];
  for (
    let at = 0;
    at === 0 || at + SNIPPET_CHARS < text.length + SNIPPET_STEP_CHARS;
    at += SNIPPET_STEP_CHARS
  ) {
    const [start, end] = [charBoundary(text, at), charBoundary(text, at + SNIPPET_CHARS)];
    windows.push({ start, end, folded: spelled(text.slice(start, end)), score: 0 });
  }
  for (const { pattern } of terms) {
    const holding = windows.filter(({ folded }) => pattern.test(folded));
    for (const window of holding) window.score += 1 + 1 / holding.length;
  }
  // The middle of the first run of best windows has the match in its centre.
  const top = Math.max(...windows.map(({ score }) => score));
  const first = windows.findIndex(({ score }) => score === top);
  const run = windows
    .slice(first, first + SNIPPET_CHARS / SNIPPET_STEP_CHARS)
    .filter(({ score }) => score === top);
  const { start = 0, end = 0 } = (top > 0 ? run[Math.floor(run.length / 2)] : windows[0]) ?? {};
  return `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`.toWellFormed();
}

async function describe(archive: Archive, passage: Passage, terms: Term[]): Promise<Recalled[]> {
  const document = archive.find(passage.ref);
  if (!document) return [];
  const snippet = await readBytes(document.source, passage.offsetBytes, passage.bytes).then(
    (bytes) => snippetOf(unescaped(decode(bytes)).replace(/\s+/g, " "), terms),
    () => "(It matches, but could not be read just now.)",
  );
  const label = clip(document.label, LABEL_CHARS);
  return [{ ref: passage.ref, label, snippet, cursor: String(passage.offsetBytes) }];
}

/** Searches every message and result of a case, in or out of the window. */
export async function recall(sql: Sql, archive: Archive, search: string): Promise<string> {
  const { terms, phrase } = termsOf(clip(search, MAX_SEARCH_CHARS));
  if (terms.length === 0) throw new ToolError("Give recall a few words or an id to search for.");
  const unsearched = await catchUp(sql, archive);

  // The exact phrase ranks first, then all of the words, then their roots, then any of them.
  const each = terms.map((term) => term.match);
  const best = new Map<string, Passage>();
  const add = (match: string, upTo: number): void => {
    for (const passage of best.size < upTo ? bestPassages(sql, match, MAX_MATCHES + 1) : []) {
      if (best.size < upTo && !best.has(passage.ref)) best.set(passage.ref, passage);
    }
  };
  add(phrase, MIN_MATCHES);
  add(each.join(" AND "), MAX_MATCHES + 1);
  const rooted = terms.map(asRoot);
  add(rooted.map((term) => term.match).join(" AND "), MAX_MATCHES + 1);
  const started = best.size === 0 ? rooted.map(asStart) : undefined;
  if (started) add(started.map((term) => term.match).join(" AND "), MAX_MATCHES + 1);
  add(rooted.map((term) => term.match).join(" OR "), best.size > 0 ? MIN_MATCHES : MAX_MATCHES + 1);

  const passages = [...best.values()].slice(0, MAX_MATCHES);
  const matches = (
    await Promise.all(passages.map((passage) => describe(archive, passage, started ?? [...terms, ...rooted])))
  ).flat();
  const gap = unsearched.length > 0 && {
    not_searched: unsearched.slice(0, MAX_LISTED_REFS),
    note: `${unsearched.length} results are not indexed yet. Call recall again, or search them with read_result.`,
  };
  for (; ; matches.pop()) {
    const reply = JSON.stringify({ matches, ...(matches.length < best.size && { more: true }), ...gap });
    if (matches.length <= 1 || fits(reply, RECALL_TOKENS)) return reply;
  }
}
