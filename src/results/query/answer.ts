import { ToolError } from "../../core/errors.ts";
import { clip, messageOf } from "../../core/text.ts";
import { COMMA, DAY_FIRST, MONTH_FIRST, POINT, YEAR_FIRST } from "../table/cells.ts";
import type { Document, Structured } from "../table/document.ts";
import { Binder } from "./bind.ts";
import { literal, parseQuery } from "./dialect.ts";
import { evaluate, hold, written } from "./evaluate.ts";
import { type Doubt, Values } from "./values.ts";

export interface Answer {
  /** The wanted stretch of the answer, which is compact JSON. */
  text: string;
  notes: string[];
}

type Range = [fromChars: number, toChars: number];

const CONVENTIONS: Record<number, string> = {
  [POINT]: "a decimal point",
  [COMMA]: "a decimal comma",
  [DAY_FIRST]: "the day first",
  [MONTH_FIRST]: "the month first",
  [YEAR_FIRST]: "the year first",
};
const QUOTED_ANSWER_CHARS = 160;

function run(
  document: Structured,
  query: string,
  [from, to]: Range,
  guess: number,
): Answer & { doubts: Values["doubts"] } {
  const values = new Values(guess);
  const binder = new Binder(document, values, query);
  const [node] = binder.bind(parseQuery(query), document.columns);
  const kept: string[] = [];
  let at = 0;
  try {
    for (const piece of written(evaluate(node, binder.needsWhole ? hold(document.root) : document.root))) {
      if (at + piece.length > from) kept.push(piece.slice(Math.max(0, from - at), to - at));
      at += piece.length;
      if (at >= to) break;
    }
  } catch (error) {
    if (error instanceof ToolError) throw error;
    throw new ToolError(`The query failed (${messageOf(error)}). Change it, or use search.`);
  } finally {
    // The library keeps the last value that it was given.
    evaluate(literal(null), null);
  }
  const text = kept.join("");
  const isNothing = from === 0 && (text === "null" || text === "[]");
  const notes = [
    ...(isNothing ? ["Nothing matched."] : []),
    ...values.notes.values(),
    ...binder.remarks(isNothing || text === "0"),
    ...document.notes,
    ...(document.doubt ? [document.doubt] : []),
  ];
  return { text, notes, doubts: values.doubts };
}

function explained([kind, { cell, conventions }]: [string, Doubt]): string {
  const parts = conventions.includes(YEAR_FIRST) ? "year, day and month" : "day and month";
  const what = kind === "date" ? `The ${parts} are ambiguous` : "The decimal mark is ambiguous";
  return `${what} in ${cell}, and no other cell settles it.`;
}

/** The answer if the rows that may or may not be totals were taken the other way. */
function otherAnswer({ otherwise }: Structured, query: string, range: Range): string | undefined {
  const other = otherwise?.();
  try {
    return other && other.format !== "text" ? run(other, query, range, 0).text : undefined;
  } catch (error) {
    if (error instanceof ToolError) return undefined;
    throw error;
  }
}

/** A query that meets an ambiguous cell is run under each reading, and is answered only if they all agree. */
export function answer(document: Document, query: string, range: Range): Answer {
  if (document.format === "text") {
    const why = document.fault
      ? `is malformed (${document.fault})`
      : "is not JSON or XML, and has no rows of CSV or HTML";
    throw new ToolError(`This result ${why}, so it cannot be queried. Use search or a cursor.`);
  }
  if (document.flaw)
    throw new ToolError(`No figure from this result would be sure. ${document.flaw} Use search or a cursor.`);

  const first = run(document, query, range, 0);
  const other = otherAnswer(document, query, range);
  if (other !== undefined && other !== first.text)
    first.notes.push(`Taken the other way, the answer is ${clip(other, QUOTED_ANSWER_CHARS)}.`);
  if (first.doubts.size === 0) return first;
  const guesses = [...first.doubts.values()].reduce(
    (all, { conventions }) => all.flatMap((guess) => conventions.map((convention) => [...guess, convention])),
    [[]] as number[][],
  );
  const answers = guesses.map((guess) => ({
    guess,
    text: run(
      document,
      query,
      range,
      guess.reduce((bits, bit) => bits | bit),
    ).text,
  }));
  if (answers.every(({ text }) => text === first.text)) return first;
  const readings = answers.map(
    ({ guess, text }) =>
      `With ${guess.map((bit) => CONVENTIONS[bit]).join(" and ")}, the answer is ${clip(text, QUOTED_ANSWER_CHARS)}.`,
  );
  throw new ToolError(
    [
      ...Array.from(first.doubts, explained),
      ...readings,
      "Use one only if you know how this source writes them.",
    ].join(" "),
  );
}
