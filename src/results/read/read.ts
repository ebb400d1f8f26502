import { ToolError } from "../../core/errors.ts";
import { byteLength } from "../../core/text.ts";
import { estimateTokens } from "../../window/tokens.ts";
import { fits, fittingStart, MAX_CHARS_PER_TOKEN } from "../fit.ts";
import { answer } from "../query/answer.ts";
import { withDocument } from "../table/document.ts";
import { asWritten } from "../table/json.ts";
import { type Match, matches } from "./search.ts";
import { decode, isContinuation, readBytes, type Source, withText } from "./source.ts";

const MAX_SEARCH_CHARS = 1_000;
const MAX_QUERY_CHARS = 600;
/** A search that matches everywhere should be narrowed, not paid for. */
const MAX_MATCHES_PER_PAGE = 20;
const MAX_COUNTED_MATCHES = 1_000;
/** For the keys of a page and the digits of its cursor. */
const FRAME_TOKENS = 36;
/** No text has more, so a larger result cannot fit and need not be fetched. */
const MAX_BYTES_PER_TOKEN = 10;
/** Of a page, what is kept for the note on a query's answer. */
const NOTE_SHARE = 0.2;
const LOOSE_NOTE = "Nothing holds that exactly. These hold it in another form.";

export interface ReadRequest {
  cursor?: string;
  search?: string;
  query?: string;
}

export interface Reading {
  text: string;
  /** The part of the result that it shows. A search or a query has none. */
  range?: { fromBytes: number; toBytes: number };
}

interface Page {
  content: string;
  next_cursor: string | null;
  matches?: number | string;
  note?: string;
}

/** One page of a result, of the matches of a search in it, or of the answer to a query on it. */
export async function readResult(source: Source, request: ReadRequest, pageTokens: number): Promise<string> {
  return (await readPage(source, request, pageTokens)).text;
}

/** The result as its tool gave it, if that fits and nothing narrower was asked for. Otherwise as large a page as fits. */
export async function readWhole(source: Source, request: ReadRequest, maxTokens: number): Promise<Reading> {
  const isNarrowed = [request.search, request.query, request.cursor?.replace(/^0$/, "")].some((field) =>
    field?.trim(),
  );
  if (!isNarrowed && source.bytes <= maxTokens * MAX_BYTES_PER_TOKEN) {
    const text = decode(await readBytes(source, 0, source.bytes));
    if (/\S/.test(text) && estimateTokens(text) <= maxTokens)
      return { text, range: { fromBytes: 0, toBytes: source.bytes } };
  }
  return readPage(source, request, maxTokens);
}

export async function readPage(source: Source, request: ReadRequest, pageTokens: number): Promise<Reading> {
  // Models often fill the fields that they do not need with "".
  const [cursor, search, query] = [request.cursor, request.search, request.query].map((field) =>
    field?.trim(),
  );
  if (search && query) throw new ToolError("Give either search or query, not both.");

  // The cursor of a search carries it, so the cursor alone is enough to go on.
  const [, digits, carried = ""] = /^(\d{1,15})(?::search:(.+))?$/s.exec(cursor || "0") ?? [];
  if (digits === undefined) throw badCursor();
  const sought = search || carried;
  const from = sought === carried ? Number(digits) : 0;
  const maxTokens = Math.max(1, pageTokens - FRAME_TOKENS - estimateTokens(JSON.stringify(sought)));
  if (query) return { text: JSON.stringify(await queryPage(source, query, maxTokens)) };
  if (sought) return { text: JSON.stringify(await searchPage(source, from, maxTokens, sought)) };
  const page = await plainPage(source, from, maxTokens);
  return {
    text: JSON.stringify(page),
    range: { fromBytes: from, toBytes: Number(page.next_cursor ?? source.bytes) },
  };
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

async function searchPage(source: Source, skip: number, maxTokens: number, search: string): Promise<Page> {
  if (search.length > MAX_SEARCH_CHARS) {
    throw new ToolError(`A search takes at most ${MAX_SEARCH_CHARS} characters. Use an id or a few words.`);
  }
  return withText(source, (whole) =>
    withDocument(
      whole,
      (document) => pageOf(matches(whole, document, search), skip, maxTokens, search),
      asWritten,
    ),
  );
}

function pageOf(found: Iterable<Match>, skip: number, maxTokens: number, search: string): Page {
  let content = "";
  let count = 0;
  let shown = 0;
  let isFull = false;
  let lastHeader: string | undefined;
  let note = "Nothing holds that. Try one word, or part of one.";
  for (const { where, text, header, isLoose } of found) {
    if (++count > skip + MAX_COUNTED_MATCHES) break;
    if (count <= skip || isFull) continue;
    note = isLoose ? LOOSE_NOTE : "";
    const room = maxTokens - estimateTokens(note);
    // A header is shown once, and never takes the room of the line that was asked for.
    const heading = header && header !== lastHeader ? fittingStart(header, room / 3) : "";
    const longer = [content, heading, `${where}: ${text}`].filter(Boolean).join("\n");
    lastHeader = header;
    isFull = shown === MAX_MATCHES_PER_PAGE || !fits(JSON.stringify(longer), room);
    if (isFull && shown > 0) continue;
    content = isFull ? `${fittingStart(longer, room - 2)}…` : longer;
    shown++;
  }
  if (skip > 0 && skip >= count) throw badCursor();
  const next = skip + shown;
  const total = count > skip + MAX_COUNTED_MATCHES ? `over ${count - 1}` : count;
  return {
    content,
    matches: total,
    next_cursor: next < count ? `${next}:search:${search}` : null,
    note: note || undefined,
  };
}

async function queryPage(source: Source, query: string, maxTokens: number): Promise<Page> {
  if (query.length > MAX_QUERY_CHARS) {
    throw new ToolError(`A query takes at most ${MAX_QUERY_CHARS} characters. Split it into several.`);
  }
  const { content, notes } = await withText(source, (whole) =>
    withDocument(whole, (document) => answer(document, query, maxTokens * (1 - NOTE_SHARE))),
  );
  const told = notes.join(" ");
  const note = fittingStart(told, maxTokens - estimateTokens(JSON.stringify(content)));
  return { content, next_cursor: null, note: note === told ? note || undefined : `${note}…` };
}
