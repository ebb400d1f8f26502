// Text that holds no table is read by lines.

export interface Span {
  start: number;
  end: number;
}

export interface Line extends Span {
  number: number;
}

const MAX_RECORD_CHARS = 800;

/** The lines that are not empty. */
export function* linesOf(text: string): Generator<Line> {
  const breaks = /\r\n?|\n/g;
  for (let start = 0, number = 1; start < text.length; number++) {
    breaks.lastIndex = start;
    const found = breaks.exec(text);
    const end = found?.index ?? text.length;
    if (end > start) yield { number, start, end };
    start = end + (found?.[0].length ?? 0);
  }
}

/**
 * The largest short paragraph or indented block that holds a line, or undefined if there is only the line.
 * In YAML or "Key: value" text, a line means little without the others of its record.
 */
export function recordAround(text: string, line: Span): Span | undefined {
  const from = Math.max(0, line.start - MAX_RECORD_CHARS);
  const to = Math.min(text.length, line.end + MAX_RECORD_CHARS);
  const near = text.slice(from, to);
  if (!/\n\s/.test(near)) return undefined;
  let offset = from;
  const lines = near.split("\n").map((written) => {
    const start = offset;
    offset += written.length + 1;
    const rest = written.trimStart().length;
    return { start, end: offset - 1, indent: rest > 0 ? written.length - rest : -1 };
  });
  const at = lines.findLastIndex(({ start }) => start <= line.start);

  let record: Span | undefined;
  /** Takes the lines from `first` up to the next that is indented no further than `indent`. */
  const widen = (first: number, indent: number): void => {
    const next = lines.findIndex((other, index) => index > at && other.indent <= indent);
    const [start = 0, end = 0] = [lines[first]?.start, lines.at(next < 0 ? -1 : next - 1)?.end];
    const isMore = start < line.start || end > line.end + 1;
    if (isMore && end >= line.end && end - start <= MAX_RECORD_CHARS) record = { start, end };
  };
  let least = Number.POSITIVE_INFINITY;
  for (let index = at; index >= 0; index--) {
    const { indent = 0 } = lines[index] ?? {};
    if (indent < 0) {
      widen(index + 1, indent);
      break;
    }
    if (indent < least) widen(index, indent);
    least = Math.min(least, indent);
    if (index === 0 && from === 0 && to < text.length) widen(0, -1);
  }
  return record;
}
