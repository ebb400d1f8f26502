// Answers a query. Where the document has two readings, the query is run under each, and the answer gives both or asks.
import { ToolError } from "../../core/errors.ts";
import { clip, messageOf } from "../../core/text.ts";
import { fits, MAX_CHARS_PER_TOKEN } from "../fit.ts";
import { fullest } from "../preview/detail.ts";
import { outlineTree } from "../preview/outline.ts";
import { YEAR_FIRST } from "../table/cells.ts";
import type { Document } from "../table/document.ts";
import { USUAL_ROWS } from "../table/grid.ts";
import { entriesOf, isList, isScalar, type Tree } from "../table/tree.ts";
import { parseQuery } from "./dialect.ts";
import { evaluate } from "./evaluate.ts";
import { READINGS } from "./functions.ts";
import { Run } from "./run.ts";
import type { Doubt } from "./values.ts";

export interface Answer {
  /** Compact JSON. */
  content: string;
  notes: string[];
}

const QUOTED_ANSWER_CHARS = 160;
/** An outline leaves this share of a page for its notes. */
const OUTLINE_SHARE = 0.5;
const TOO_LARGE =
  "The answer is too large to show, so this is only its outline. Filter, pick fields or take a slice, as in QUERY | [0:20].";

/** A tree as compact JSON, in pieces. Only as much is computed as is read. */
function* written(tree: Tree): Generator<string> {
  if (isScalar(tree)) {
    yield JSON.stringify(tree);
    return;
  }
  let separator = "";
  yield isList(tree) ? "[" : "{";
  for (const [key, value] of entriesOf(tree)) {
    yield typeof key === "string" ? `${separator}${JSON.stringify(key)}:` : separator;
    yield* written(value);
    separator = ",";
  }
  yield isList(tree) ? "]" : "}";
}

function attempt(run: Run, maxTokens: number): Answer | ToolError {
  try {
    const { value } = evaluate(parseQuery(run.query), run.root, { run, variables: new Map() });
    let content = "";
    for (const piece of written(value)) {
      content += piece;
      if (content.length > maxTokens * MAX_CHARS_PER_TOKEN) break;
    }
    if (fits(JSON.stringify(content), maxTokens))
      return {
        content,
        notes: [...(/^(?:null|\[\])$/.test(content) ? ["Nothing matched."] : []), ...run.notes()],
      };
    const outline = fullest(outlineTree(value, ""), JSON.stringify, maxTokens * OUTLINE_SHARE);
    return { content: outline, notes: [TOO_LARGE, ...run.notes()] };
  } catch (error) {
    return error instanceof ToolError
      ? error
      : new ToolError(`The query failed (${messageOf(error)}). Change it, or use search.`);
  }
}

const gist = (outcome: Answer | ToolError): string =>
  clip(outcome instanceof ToolError ? "an error" : outcome.content, QUOTED_ANSWER_CHARS);
const agree = (a: Answer, b: Answer | ToolError): boolean =>
  !(b instanceof ToolError) && a.content === b.content;

function explained([kind, { cell, conventions }]: [string, Doubt]): string {
  const parts = conventions.includes(YEAR_FIRST) ? "year, day and month" : "day and month";
  return `${kind === "date" ? `The ${parts} are` : "The decimal mark is"} ambiguous in ${cell}, and no other cell settles it.`;
}

/** Throws if the answer depends on how an amount or a date is read. */
function askWhichReading(
  { query, values }: Run,
  first: Answer,
  ask: (query: string) => Answer | ToolError,
): void {
  const namesOf = (conventions: number[]): string[] =>
    conventions.flatMap(
      (bits) => Object.keys(READINGS).find((name) => bits & (READINGS[name] as number)) ?? [],
    );
  let wrappings = values.doubts.size > 0 ? ["…"] : [];
  for (const { conventions } of values.doubts.values())
    wrappings = wrappings.flatMap((inner) => namesOf(conventions).map((name) => `${name}(${inner})`));
  const outcomes = wrappings.map((wrapping) => ask(wrapping.replace("…", () => query)));
  if (outcomes.every((outcome) => agree(first, outcome))) return;
  throw new ToolError(
    [
      ...Array.from(values.doubts, explained),
      ...outcomes.map((outcome, at) => `${wrappings[at]} gives ${gist(outcome)}.`),
      "If you know how this source writes them, wrap the query in that function. Otherwise give both, or ask.",
    ].join(" "),
  );
}

export function answer(document: Document, query: string, maxTokens: number): Answer {
  if (document.format === "text") {
    const why = document.fault
      ? `is malformed (${document.fault})`
      : "is not JSON or XML, and has no rows of CSV or HTML";
    throw new ToolError(`This result ${why}, so it cannot be queried. Use search or a cursor.`);
  }
  const run = new Run(document, query, USUAL_ROWS);
  const first = attempt(run, maxTokens);
  const ask = (asked: string, roles = USUAL_ROWS): Answer | ToolError =>
    attempt(new Run(document, asked, roles), maxTokens);
  const [doubtful, strays, seconds, asides] = (["doubtful", "stray", "second", "aside"] as const).map(
    (role) => run.grids.flatMap((grid) => grid.quote(role) || []).join(", "),
  );

  const without = doubtful ? ask(query, ["row"]) : first;
  const doubt = `Counted, though each may be a total or a remark and not a row: ${doubtful}. Without those, the answer is ${gist(without)}.`;
  if (first instanceof ToolError)
    throw without instanceof ToolError ? first : new ToolError(`${first.message} ${doubt}`);
  askWhichReading(run, first, ask);

  const withAll = strays || seconds ? ask(query, [...USUAL_ROWS, "stray", "second"]) : first;
  const isOther = !(withAll instanceof ToolError) && !agree(first, withAll);
  const notes = [
    agree(first, without) ? "" : doubt,
    asides && `Not rows, and not counted: ${asides}.`,
    strays && `Not counted, since they stand apart from the rows: ${strays}.`,
    seconds && `A short line under a row is that row's field "continued": ${seconds}.`,
    isOther ? `If those lines are rows of their own, the answer is ${gist(withAll)}.` : "",
  ];
  return { content: first.content, notes: [...notes.flatMap((note) => note || []), ...first.notes] };
}
