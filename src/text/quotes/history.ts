// Takes out of a message the quoted text that the case already holds, and marks the rest as quoted.
// A quote is removed only when its words are found in an earlier message, so a wrong guess at where a quote starts
// can mislabel text but not lose it.

import { clip } from "../../core/text.ts";
import { looksLikeHeading } from "./headings.ts";
import { type Line, lettersOf, linesOf } from "./lines.ts";

export interface Earlier {
  text: string;
  /** The agent or a member of staff wrote it. */
  isOurs: boolean;
}

const QUOTED = "[Quoted text]";
const GAP = "> […]";
/** A line with this many letters does not match an earlier message by chance. */
const TELLING_LETTERS = 20;
/** A line with fewer letters than this may be an answer, such as "No", that a longer line only happens to start with. */
const SHORT_LETTERS = 10;
/** Some people answer with a tick or a thumb, which is no letter. */
const SIGNS = /[\p{Extended_Pictographic}✓✗]/gu;
/** These bound the work on a huge message. What is past them stays in it, marked as quoted. */
const MAX_SEARCHES = 2_000;
const MAX_PLACES = 50;
const MAX_COPIES_SOUGHT = 20;
const CUE_CHARS = 200;

const withoutListNumber = (line: string): string => line.replace(/^\s*\d{1,2}[.)]\s/, "");

/** The letters of the earlier messages as one string, in which a quote is followed from line to line. */
class History {
  readonly ours: { letters: string; start: number }[] = [];
  #letters = "|";
  readonly #lineStarts = new Set<number>();
  readonly #messageEnds: number[] = [];
  readonly #signs: Set<string>;
  #searches = 0;

  constructor(earlier: Earlier[]) {
    this.#signs = new Set(earlier.flatMap(({ text }) => text.match(SIGNS) ?? []));
    for (const { text, isOurs } of earlier) {
      const start = this.#letters.length;
      for (const line of text.split("\n").filter((each) => each !== QUOTED)) {
        this.#lineStarts.add(this.#letters.length);
        this.#letters += lettersOf(withoutListNumber(line));
      }
      if (isOurs) this.ours.push({ letters: this.#letters.slice(start), start });
      this.#messageEnds.push(this.#letters.length);
      this.#letters += "|";
    }
  }

  /** Those of the places at which the history goes on with these letters, each moved past them. */
  follow(places: number[], letters: string): number[] {
    const isCutShort = (at: number, end = at + letters.length): boolean =>
      letters.length < SHORT_LETTERS &&
      this.#lineStarts.has(at) &&
      !this.#lineStarts.has(end) &&
      !this.endsMessage(end);
    return places
      .filter((at) => this.#letters.startsWith(letters, at) && !isCutShort(at))
      .map((at) => at + letters.length);
  }

  find(letters: string, onlyAtLineStart: boolean): number[] {
    if (this.#searches++ >= MAX_SEARCHES) return [];
    if (onlyAtLineStart) return this.follow([...this.#lineStarts], letters).slice(0, MAX_PLACES);
    const places: number[] = [];
    for (let at = this.#letters.indexOf(letters); at >= 0 && places.length < MAX_PLACES; ) {
      places.push(at + letters.length);
      at = this.#letters.indexOf(letters, at + 1);
    }
    return places;
  }

  /** Those of the ends that are further on than one of the places, and in the same message. */
  ahead(places: number[], ends: number[]): number[] {
    const spans = places.map((at) => [at, this.#messageEnds.find((end) => end >= at) ?? at] as const);
    return ends.filter((end) => spans.some(([from, to]) => end > from && end <= to));
  }

  lacksSignIn(text: string): boolean {
    return text.match(SIGNS)?.some((sign) => !this.#signs.has(sign)) === true;
  }

  endsMessage(at: number): boolean {
    return this.#letters[at] === "|";
  }

  isOurs(at: number): boolean {
    return this.ours.some(({ letters, start }) => at > start && at <= start + letters.length);
  }
}

/** `earlier` has the newest message first. */
export function withoutHistory(message: string, earlier: Earlier[]): string {
  const history = new History(earlier);
  const lines = linesOf(message);
  markSpills(lines, history);
  markBareCopies(lines, history);
  const passages = passagesOf(lines).map((passage, at, all) => ({
    ...passage,
    found: match(passage.body, history, all[at - 1]?.isOwn === false),
  }));
  if (passages.every(({ isOwn }) => isOwn)) return message;

  const turns = passages.filter(({ isOwn }, at) => !isOwn && passages[at - 1]?.isOwn !== false);
  const isInterleaved = turns.length > 1;

  let isLabelled = false;
  const kept = passages.flatMap(({ isOwn, heading, body, found }, index): string[] => {
    if (isOwn) {
      isLabelled = false;
      return body.map(({ raw }) => raw);
    }
    const words = body.filter(
      (line) => found.has(line) || lettersOf(line.text) || history.lacksSignIn(line.text),
    );
    if (words.length > 0 && words.every((line) => found.has(line))) {
      const ends = found.get(words.at(-1) as Line) ?? [];
      // "Yes" under one of two questions means nothing without that question.
      const isPartial = !ends.some((at) => history.endsMessage(at));
      const needsCue = passages[index + 1]?.isOwn && (isInterleaved || isPartial);
      return needsCue && ends.some((at) => history.isOurs(at)) ? [cueFrom(body)] : [""];
    }
    // A forwarded mail may share a "Hello" or a "Thanks" with the history by chance, and then stays whole.
    const isHistory = [...found].some(
      ([line, ends]) =>
        lettersOf(line.text).length >= TELLING_LETTERS || ends.some((at) => history.endsMessage(at)),
    );
    const rest = [...heading.map(marked), ...(isHistory ? withGaps(body, found, history) : body.map(marked))];
    const needsLabel = !isLabelled && (heading.length > 0 || body.some(({ depth, text }) => text && !depth));
    isLabelled ||= needsLabel;
    return needsLabel ? [QUOTED, ...rest] : rest;
  });
  const text = kept.join("\n");
  if (text === message) return message;
  return tidy(text);
}

interface Passage {
  isOwn: boolean;
  heading: Line[];
  body: Line[];
}

/** A passage is a stretch of the sender's own words, or one quoted message with its heading. */
function passagesOf(lines: Line[]): Passage[] {
  const passages: Passage[] = [];
  for (const line of lines) {
    const last = passages.at(-1);
    const isOwn = line.kind === "own";
    const isInHeading = last !== undefined && !last.isOwn && last.body.length === 0;
    if (!line.text && last && (isOwn || !last.isOwn)) (isInHeading ? last.heading : last.body).push(line);
    else if (line.kind === "heading" && isInHeading) last.heading.push(line);
    else if (line.kind === "heading") passages.push({ isOwn, heading: [line], body: [] });
    else if (last?.isOwn === isOwn) last.body.push(line);
    else passages.push({ isOwn, heading: [], body: [line] });
  }
  return passages;
}

/**
 * The quoted lines that the history holds, each with the places in the history at which it ends. People type answers
 * into the mail that they are answering, but not into an older one that is nested below it.
 */
function match(body: Line[], history: History, isNested: boolean): Map<Line, number[]> {
  const found = new Map<Line, number[]>();
  let places: number[] = [];
  let above: Line | undefined;
  for (const line of body.filter(({ kind }) => kind === "quoted")) {
    const spellings = [...new Set([line.text, withoutListNumber(line.text)].map(lettersOf))].filter(Boolean);
    if (spellings.length === 0) continue;
    const search = (letters: string): number[] => {
      const isLong = letters.length >= (line.depth > 0 ? SHORT_LETTERS : TELLING_LETTERS);
      // Where a quote has no marks, a short line may be an answer that the sender typed into it.
      const ends = isLong || !above || line.depth > 0 ? history.find(letters, !isLong) : [];
      if (!above || !found.has(above) || above.depth !== line.depth) return ends;
      if (isNested)
        return ends.length > 0
          ? ends
          : history.find(lettersOf(withoutListNumber(above.text)) + letters, false);
      // A quote may skip ahead. A line that goes back, or to another message, is an answer that repeats old words.
      return history.ahead(places, ends);
    };
    const followed = spellings.flatMap((letters) => history.follow(places, letters));
    const ends = followed.length > 0 ? followed : spellings.flatMap(search);
    if (ends.length > 0) places = ends;
    if (ends.length > 0 && !history.lacksSignIn(line.text)) found.set(line, ends);
    above = line;
  }
  return found;
}

/** Some clients wrap a quoted line after they have marked it, so that its end spills onto a line with no mark. */
function markSpills(lines: Line[], history: History): void {
  for (const [at, line] of lines.entries()) {
    const above = lines[at - 1];
    if (line.kind !== "own" || !above?.depth || !above.text || !lettersOf(line.text)) continue;
    const context = lines.slice(Math.max(0, at - 3), at).filter(({ kind }) => kind === "quoted");
    const joined = [...context, line].map(({ text }) => lettersOf(withoutListNumber(text))).join("");
    if (joined.length >= 2 * TELLING_LETTERS && history.find(joined, false).length > 0) line.kind = "quoted";
  }
}

/** Finds whole messages of ours that stand in the sender's words with no marks, and under no heading that we know. */
function markBareCopies(lines: Line[], history: History): void {
  const own = lines.filter(({ kind, text }) => kind === "own" && text);
  const starts = [0];
  const letters = own.map(({ text }) => lettersOf(withoutListNumber(text)));
  for (const { length } of letters) starts.push((starts.at(-1) as number) + length);
  const all = letters.join("");
  for (const message of history.ours.slice(0, MAX_COPIES_SOUGHT).filter((each) => each.letters)) {
    const at = all.indexOf(message.letters);
    const [first, end] = [starts.lastIndexOf(at), starts.indexOf(at + message.letters.length)];
    if (at < 0 || first < 0 || end < 0) continue;
    const above = [6, 5, 4, 3, 2, 1].find(
      (count) => count <= first && looksLikeHeading(own.slice(first - count, first).map(({ text }) => text)),
    );
    if (above) {
      for (const line of own.slice(first - above, first)) line.kind = "heading";
      for (const line of own.slice(first)) if (line.kind === "own") line.kind = "quoted";
    } else if (message.letters.length >= 2 * TELLING_LETTERS) {
      for (const line of own.slice(first, end)) line.kind = "quoted";
    }
  }
}

function marked({ raw, depth, kind, text }: Line): string {
  if (depth > 0 || (kind === "own" && !text)) return raw;
  return text ? `> ${raw}` : ">";
}

function withGaps(body: Line[], found: Map<Line, number[]>, history: History): string[] {
  const written = body.filter(({ text }) => text);
  // An answer that is typed into the quote means nothing without the question above it.
  const questions = new Set(
    written.filter((line, at) => {
      const next = written[at + 1];
      const isAsked = /[?？؟]$/.test(line.text) && found.get(line)?.some((end) => history.isOurs(end));
      return isAsked && next?.kind === "quoted" && !found.has(next);
    }),
  );
  const kept: string[] = [];
  for (const line of body) {
    const isOld = found.has(line) && !questions.has(line);
    const isGap = isOld || (kept.at(-1) === GAP && !line.text && line !== body.at(-1));
    if (!isGap) kept.push(marked(line));
    else if (kept.at(-1) !== GAP) kept.push(GAP);
  }
  return kept;
}

/** The last paragraph of a quote, which is what the words below it answer. */
function cueFrom(body: Line[]): string {
  const paragraph =
    body
      .map(({ text }) => text)
      .join("\n")
      .trim()
      .split("\n\n")
      .at(-1) ?? "";
  const words = paragraph.replaceAll("\n", " ");
  return `\n${inReplyTo(words.length > CUE_CHARS ? `…${words.slice(1 - CUE_CHARS)}` : words)}`;
}

/** The line that tells the model which earlier words the next ones answer. */
export function inReplyTo(words: string): string {
  return `[In reply to the quoted words ${JSON.stringify(clip(words, CUE_CHARS))}]`;
}

/** Removing a quote leaves blank lines behind. Each run of them becomes one, and those at the ends go. */
function tidy(text: string): string {
  const isBlank = (line: string | undefined): boolean => line !== undefined && !/[^>\s]/.test(line);
  const lines = text.split("\n").filter((line, at, all) => !isBlank(line) || !isBlank(all[at + 1]));
  return lines
    .slice(0, isBlank(lines.at(-1)) ? -1 : undefined)
    .join("\n")
    .trim();
}
