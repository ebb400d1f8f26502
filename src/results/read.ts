import { byteLength } from "../core/text.ts";
import { ToolError } from "../define/tool.ts";
import { estimateTokens } from "../window/tokens.ts";
import { fits, fittingStart, MAX_CHARS_PER_TOKEN } from "./fit.ts";
import { phrasePattern } from "./pattern.ts";
import { answer } from "./query.ts";
import { type Match, matches } from "./search.ts";
import { decode, isContinuation, readBytes, type Source } from "./source.ts";

export { contains } from "./quote.ts";
export { blobSource, type Source, textSource } from "./source.ts";

const MAX_SEARCH_CHARS = 200;
const MAX_QUERY_CHARS = 600;
/** A search that matches everywhere should be narrowed, not paid for. */
const MAX_MATCHES_PER_PAGE = 20;
const MAX_COUNTED_MATCHES = 1_000;
/** For the keys of a page and the digits of its cursor. */
const FRAME_TOKENS = 36;

export interface ReadRequest {
  cursor?: string;
  search?: string;
  query?: string;
}

interface Page {
  content: string;
  next_cursor: string | null;
  matches?: number | string;
  note?: string;
}

/** One page of a result, of the matches of a search in it, or of the answer to a query on it. */
export async function readResult(source: Source, request: ReadRequest, pageTokens: number): Promise<string> {
  // Models often fill the fields that they do not need with "".
  const [cursor, search, query] = [request.cursor, request.search, request.query].map((field) =>
    field?.trim(),
  );
  if (search && query) throw new ToolError("Give either search or query, not both.");

  // The cursor of a search or query carries it, so the cursor alone is enough to go on.
  const [, digits, cursorMode, cursorText] =
    /^(\d{1,15})(?::(search|query):(.+))?$/s.exec(cursor || "0") ?? [];
  if (digits === undefined) throw badCursor();
  const mode = search ? "search" : query ? "query" : cursorMode;
  const text = search || query || cursorText || "";
  const from = mode === cursorMode && text === (cursorText ?? "") ? Number(digits) : 0;

  const contentTokens = Math.max(1, pageTokens - FRAME_TOKENS - estimateTokens(JSON.stringify(text)));
  const read = mode === "search" ? searchPage : mode === "query" ? queryPage : plainPage;
  return JSON.stringify(await read(source, from, contentTokens, text));
}

function badCursor(): ToolError {
  return new ToolError(
    "That is not a cursor of this result. Pass a next_cursor unchanged, or none to start over.",
  );
}

async function plainPage(source: Source, offsetBytes: number, maxTokens: number): Promise<Page> {
  if (offsetBytes > source.bytes) throw badCursor();
  const bytes = await readBytes(source, offsetBytes, Math.max(4, maxTokens * MAX_CHARS_PER_TOKEN));
  if (isContinuation(bytes[0] ?? 0)) throw badCursor();
  const content = fittingStart(decode(bytes), maxTokens);
  const next = offsetBytes + byteLength(content);
  return { content, next_cursor: next < source.bytes ? String(next) : null };
}

/** The rows that hold the phrase or, when there are none, those that hold all of its words. */
async function* searchResults(source: Source, search: string): AsyncGenerator<Match> {
  let found = false;
  for await (const match of matches(source, search)) {
    found = true;
    yield match;
  }
  const words = search.split(/[\s"',:=]+/).filter(Boolean);
  const [longest] = words.toSorted((a, b) => b.length - a.length);
  if (found || !longest || longest === search) return;
  const patterns = words.map((word) => phrasePattern(word));
  for await (const match of matches(source, longest)) {
    if (patterns.every((pattern) => match.text.search(pattern) >= 0)) yield match;
  }
}

async function searchPage(source: Source, skip: number, maxTokens: number, search: string): Promise<Page> {
  if (search.length > MAX_SEARCH_CHARS) {
    throw new ToolError(`A search takes at most ${MAX_SEARCH_CHARS} characters. Use an id or a few words.`);
  }
  let content = "";
  let count = 0;
  let shown = 0;
  let isFull = false;
  for await (const { where, text } of searchResults(source, search)) {
    if (++count > skip + MAX_COUNTED_MATCHES) break;
    if (count <= skip || isFull) continue;
    const longer = `${content}${shown ? "\n" : ""}${where}: ${text}`;
    isFull = shown === MAX_MATCHES_PER_PAGE || !fits(JSON.stringify(longer), maxTokens);
    if (isFull && shown > 0) continue;
    content = isFull ? `${fittingStart(longer, maxTokens - 2)}…` : longer;
    shown++;
  }
  if (skip > count) throw badCursor();
  const next = skip + shown;
  const total = count > skip + MAX_COUNTED_MATCHES ? `over ${count - 1}` : count;
  const page = { content, matches: total, next_cursor: next < count ? `${next}:search:${search}` : null };
  return count > 0 ? page : { ...page, note: "Search is literal. Try one word, or part of one." };
}

/** A query holds the whole text, so those on large results take turns across the cases of an isolate. */
const LARGE_BYTES = 2 * 1024 * 1024;
const TURN_POLL_MS = 25;
/** A turn lapses, because a request that the platform cancels never runs its `finally`. */
const TURN_LEASE_MS = 30_000;
let turnEndsAt = 0;

async function withText<T>(source: Source, work: (text: string) => T): Promise<T> {
  const load = async (): Promise<string> => decode(await readBytes(source, 0, source.bytes));
  if (source.bytes < LARGE_BYTES) return work(await load());
  // Polled, since a Worker may not wait on a promise that belongs to another request.
  while (Date.now() < turnEndsAt) await new Promise((resolve) => setTimeout(resolve, TURN_POLL_MS));
  turnEndsAt = Date.now() + TURN_LEASE_MS;
  try {
    return work(await load());
  } finally {
    // V8 keeps the subject of the last successful match alive, and that may be the whole text.
    /^/.test("");
    turnEndsAt = 0;
  }
}

async function queryPage(source: Source, skipChars: number, maxTokens: number, query: string): Promise<Page> {
  if (query.length > MAX_QUERY_CHARS) {
    throw new ToolError(`A query takes at most ${MAX_QUERY_CHARS} characters. Split it into several.`);
  }
  // One more than a page can hold, to learn whether another follows.
  const endChars = skipChars + maxTokens * MAX_CHARS_PER_TOKEN + 2;
  const rest = await withText(source, (text) => {
    const kept: string[] = [];
    let at = 0;
    for (const piece of answer(text, query)) {
      if (at + piece.length > skipChars) kept.push(piece.slice(Math.max(0, skipChars - at), endChars - at));
      at += piece.length;
      if (at >= endChars) break;
    }
    return kept.join("");
  });
  const startsMidCharacter = /^[\udc00-\udfff]/.test(rest);
  if (rest === "" || startsMidCharacter) throw badCursor();
  const content = fittingStart(rest, maxTokens);
  const more = content.length < rest.length;
  const page = { content, next_cursor: more ? `${skipChars + content.length}:query:${query}` : null };
  if (skipChars > 0 || (rest !== "null" && rest !== "[]")) return page;
  return {
    ...page,
    note: "Nothing matched. Paths follow the result, not its preview; write 'text', and [?…] | [0] for the first match.",
  };
}
