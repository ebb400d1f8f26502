import type { Json } from "../../core/json.ts";
import { charBoundary, clip } from "../../core/text.ts";
import { type Line, linesOf, recordAround, type Span } from "../table/lines.ts";
import { Census } from "./census.ts";
import { MAX_ROWS, type Outline, section } from "./detail.ts";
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
    const words = textOf(line);
    // In a log, "took=31ms" is a number too.
    const numbers = words.split(/\s+/, MAX_LOG_FIELDS).flatMap((field, at) => {
      const digits = /^(?:\w+=)?(-?\d+(?:\.\d+)?)[a-z%]{0,2},?$/.exec(field)?.[1];
      return digits ? [[`field ${at}`, Number(digits)] as const] : [];
    });
    census.seeLine(line.number, words, numbers);
    named.see(line.number, () => [words]);
    if (headings.length <= MAX_HEADINGS && /^#{1,3} \S/.test(words)) headings.push(words);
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
  const rare = found(census.rareRows(MAX_ROWS * 2).map(({ row }) => row));
  const asked = found(named.best());
  const opening = [...linesOf(text).take(MAX_ROWS)];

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
