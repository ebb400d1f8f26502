// A page is read as its words, with a line for each block. If a table makes up much of it, that is its rows.

import { blocksOf as drawnBlocksOf } from "../../text/html/read.ts";
import type { Cell, Table } from "../../text/html/rows.ts";
import { amountsIn } from "./amounts.ts";
import { Grid } from "./grid.ts";
import { type GridLine, layoutOf, SAMPLED_LINES } from "./header.ts";

const MIN_TABLE_SHARE = 0.25;

/** A row of a table, or a block of text outside any. */
interface Block {
  cells: string[];
  /** Tables that open with the same row are pages of one table. */
  table?: string;
  /** Whether it is in the foot, is hidden, or is one cell across the table, as a heading is. */
  isApart?: boolean;
}

/** A price that spans two rows is paid once, so it is not repeated. A whole number in the first column is an id. */
function valueOfCell({ text, spansFrom }: Cell, column: number): string {
  const isId = column === 0 && /^\d+$/.test(text);
  return !spansFrom || (spansFrom === "above" && (isId || amountsIn(text).length === 0)) ? text : "";
}

function* blocksOf(html: string): Generator<Block> {
  const names = new WeakMap<Table, string>();
  for (const { text, row } of drawnBlocksOf(html, { source: "result" })) {
    if (!row) {
      yield { cells: [text] };
      continue;
    }
    const cells = row.cells.map(valueOfCell);
    if (!names.has(row.table)) names.set(row.table, cells.join());
    const isBanner = cells.length > 1 && row.cells.slice(1).every(({ spansFrom }) => spansFrom === "left");
    yield { cells, table: names.get(row.table), isApart: row.isFoot || row.isHidden || isBanner };
  }
}

export function readHtml(html: string): Grid | string {
  const chars = new Map<string | undefined, number>();
  for (const { table, cells } of blocksOf(html))
    chars.set(table, (chars.get(table) ?? 0) + cells.join("").length);
  const total = chars.values().reduce((sum, count) => sum + count, 0);
  const [main, most = 0] =
    [...chars].filter(([table]) => table !== undefined).sort((a, b) => b[1] - a[1])[0] ?? [];
  const lines = (): IteratorObject<GridLine> =>
    blocksOf(html).map(({ cells, table, isApart }, at) => ({
      number: at + 1,
      text: cells.join(" | "),
      cells,
      isApart: isApart || table !== main,
    }));
  const sample =
    most > 0 && most >= total * MIN_TABLE_SHARE ? lines().filter(({ isApart }) => !isApart) : undefined;
  const layout = sample && layoutOf([...sample.take(SAMPLED_LINES)], true);
  return layout
    ? new Grid(lines, layout)
    : Array.from(blocksOf(html), ({ cells }) => cells.join(" | ")).join("\n");
}
