import type { Json } from "../../core/json.ts";
import { charBoundary, clip } from "../../core/text.ts";
import { type Line, linesOf, recordAround, type Span } from "../table/lines.ts";
import { Census } from "./census.ts";
import { MAX_FIRST_ROWS, MAX_RARE_ROWS, type Outline, section } from "./detail.ts";
import { NamedRows } from "./named.ts";

const MAX_LINE_CHARS = 4_000;
const MAX_LOG_FIELDS = 12;
const MAX_HEADINGS = 24;

/** The start, the end, the headings and the rare lines. A log's numbers are told apart by their place in the line. */
export function outlineText(text: string, about: string): Outline {
  const textOf = ({ start, end }: Span): string => text.slice(start, Math.min(end, start + MAX_LINE_CHARS));
  const [census, named] = [new Census(), new NamedRows(about)];
  const headings: string[] = [];
  let last: Line | undefined;
  for (const line of linesOf(text)) {
    last = line;
    const place = { row: line.number, at: [] };
    const words = textOf(line);
    census.profile("line")?.seeFormat("line", place);
    census.profile("line")?.seeWords(words, place);
    named.see(line.number, () => [words]);
    if (headings.length <= MAX_HEADINGS && /^#{1,3} \S/.test(words)) headings.push(words);
    for (const [index, field] of words.split(/\s+/, MAX_LOG_FIELDS).entries()) {
      // In a log, "took=31ms" is a number too.
      const source = /^(?:\w+=)?(-?\d+(?:\.\d+)?)[a-z%]{0,2},?$/.exec(field)?.[1];
      if (source) census.profile(`field ${index}`)?.seeNumber(Number(source), place);
    }
  }
  /** These lines in this order, with one line of each record. */
  const found = (numbers: number[]): { line: Line; record: Span | undefined }[] =>
    [...linesOf(numbers.length > 0 ? text : "").filter(({ number }) => numbers.includes(number))]
      .sort((a, b) => numbers.indexOf(a.number) - numbers.indexOf(b.number))
      .map((line) => ({ line, record: recordAround(text, line) }))
      .filter(
        ({ record }, at, all) =>
          !record || at === all.findIndex((other) => other.record?.start === record.start),
      );
  const rare = found(census.rareRows(MAX_RARE_ROWS + MAX_FIRST_ROWS).map(({ row }) => row));
  const asked = found(named.best());
  const opening = [...linesOf(text).take(MAX_FIRST_ROWS)];

  return (detail) => {
    const lineChars = detail.stringChars * 2;
    const lastShown = opening.slice(0, detail.firstRows).at(-1) ?? opening[0];
    const head = clip(text.slice(0, Math.min(lastShown?.end ?? 0, MAX_LINE_CHARS)), lineChars * 2);
    const end = last?.end ?? 0;
    const tailStart = Math.max(last?.start ?? 0, end - detail.stringChars, head.length);
    const tail = text.slice(charBoundary(text, tailStart), end).toWellFormed();
    const told = (lines: typeof rare, count: number): [string, Json][] =>
      lines
        .filter(({ line }) => line.end > head.length && line.start !== tailStart)
        .slice(0, count)
        .map(({ line, record }) => {
          // A record that was cut short might lose the very line.
          const whole = record && record.end - record.start <= lineChars * 2 ? textOf(record) : undefined;
          return [`line ${line.number}`, whole?.trimEnd().toWellFormed() ?? clip(textOf(line), lineChars)];
        });
    const shownHeadings = Math.min(detail.fields, MAX_HEADINGS);
    const odd = told(rare, detail.rareRows);
    return {
      lines: last?.number ?? 0,
      head,
      ...(headings.length > 1 && {
        headings: headings
          .slice(0, shownHeadings + 1)
          .map((line, at) => (at < shownHeadings ? clip(line, detail.stringChars) : "…")),
      }),
      ...section("rare", odd),
      ...section(
        "mentioned",
        told(asked, detail.namedRows).filter(([where]) => !odd.some(([other]) => other === where)),
      ),
      ...(tail && { tail }),
    };
  };
}
