// In a CSV file or a pasted table, a number's label is the heading of its column.

/** An export may have a title or a few notes above its headings. */
const HEADING_LINES = 10;
const MAX_LINE_CHARS = 10_000;
const SEPARATORS = ["\t", ";", ",", "|"];

function cellsOf(line: string, separator: string): string[] {
  return line.replace(/"[^"]*("|$)/g, (quoted) => quoted.replaceAll(separator, " ")).split(separator);
}

/** Gives the heading above a place in `text`, or undefined where its line is no row of a table. */
export function headingsOf(text: string): (index: number) => string | undefined {
  const top = text.slice(0, MAX_LINE_CHARS).split(/\r\n?|\n/, HEADING_LINES);
  const headers = top
    .filter((line) => !/\d{4}/.test(line))
    .flatMap((line) => SEPARATORS.map((separator) => ({ separator, cells: cellsOf(line, separator) })))
    // "Hello, about my order" is a sentence, and not two headings.
    .filter(({ cells }) => cells.length > (cells[1]?.startsWith(" ") ? 2 : 1))
    // A title is padded to the table's width with empty cells, so the fullest line holds the headings.
    .sort((a, b) => wordsIn(b.cells) - wordsIn(a.cells));
  // Places are asked for in order, so each line is split once.
  let line = { start: 0, end: -1, row: [] as string[], headings: [] as string[] };
  return (index) => {
    if (headers.length === 0) return undefined;
    if (index < line.start || index > line.end) {
      let [start, end] = [index, index];
      while (start > 0 && !isLineBreak(text[start - 1])) start--;
      while (end < text.length && !isLineBreak(text[end])) end++;
      const fitting = (end - start > MAX_LINE_CHARS ? [] : headers)
        .values()
        .map(({ separator, cells }) => ({ row: cellsOf(text.slice(start, end), separator), headings: cells }))
        .find(({ row, headings }) => row.length === headings.length);
      line = { start, end, row: [], headings: [], ...fitting };
    }
    let cellEnd = line.start - 1;
    const column = line.row.findIndex((cell) => {
      cellEnd += cell.length + 1;
      return index <= cellEnd;
    });
    // A cell with words in it is prose, and carries its own label.
    return /\p{L}/u.test(line.row[column] ?? "") ? undefined : line.headings[column];
  };
}

const wordsIn = (cells: string[]): number => cells.filter((cell) => /\p{L}/u.test(cell)).length;
const isLineBreak = (char: string | undefined): boolean => char === "\n" || char === "\r";
