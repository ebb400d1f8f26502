// A page is read as its words, with a line for each block. If a table makes up much of it, that is its rows.
import { amountsIn } from "./amounts.ts";
import { type Sheet, sheetOf } from "./grid.ts";
import { type GridLine, layoutOf, SAMPLED_LINES } from "./header.ts";
import { squeezed, tokensOf } from "./markup.ts";

/** Sloppy pages leave many tags open. */
const MAX_DEPTH = 500;
const MAX_SPAN = 100;
const MIN_TABLE_SHARE = 0.25;
const HIDDEN = /^(?:script|style|template|svg)$/;
const BLOCK =
  /^(?:p|div|br|hr|li|ul|ol|dt|dd|h[1-6]|title|table|caption|tfoot|tr|td|th|section|article|header|footer|nav|blockquote|pre)$/;

/** A row of a table, or a block of text outside any. */
interface Block {
  cells: string[];
  /** Tables that open with the same row are pages of one table. */
  table?: string;
  /** Whether it is in the foot, is hidden, or is one cell across the table, as a heading is. */
  isApart?: boolean;
}

interface OpenTable {
  name?: string;
  cells: string[];
  /** Cells of earlier rows that reach down into this one, by column. */
  hanging: Map<number, { text: string; rows: number }>;
  isFoot: boolean;
  isHidden?: boolean;
  isBanner?: boolean;
  span?: { columns: number; rows: number };
}

function takeHanging(table: OpenTable): void {
  for (let cell = table.hanging.get(table.cells.length); cell; cell = table.hanging.get(table.cells.length)) {
    if (--cell.rows === 0) table.hanging.delete(table.cells.length);
    table.cells.push(cell.text);
  }
}

function endCell(table: OpenTable, text: string): void {
  const { columns = 1, rows = 1 } = table.span ?? {};
  takeHanging(table);
  table.isBanner = table.cells.length === 0 && columns > 1;
  for (let column = 0; column < columns; column++) {
    // A price that spans two rows is paid once, so it is not repeated. A whole number in the first column is an id.
    const isId = table.cells.length === 0 && /^\d+$/.test(text);
    const repeated = column === 0 && (isId || amountsIn(text).length === 0) ? text : "";
    if (rows > 1) table.hanging.set(table.cells.length, { text: repeated, rows: rows - 1 });
    table.cells.push(column === 0 ? text : "");
  }
  table.span = undefined;
}

function isUndisplayed({ hidden, style = "" }: Record<string, string>): boolean {
  return hidden !== undefined || /display\s*:\s*none/i.test(style);
}

function* blocksOf(html: string): Generator<Block> {
  const tables: OpenTable[] = [];
  const spanOf = (written = ""): number => Math.min(MAX_SPAN, Math.max(1, Number.parseInt(written, 10) || 1));
  let text = "";
  let hidden = 0;
  /** How deep the parser is inside a part of a cell that is not displayed, such as a key for sorting. */
  let undisplayed = 0;
  for (const token of tokensOf(html, false, MAX_DEPTH)) {
    if (token.type === "text") {
      if (hidden + undisplayed === 0) text += token.text;
      continue;
    }
    const { name } = token;
    const opens = token.type === "open";
    const table = tables.at(-1);
    if (HIDDEN.test(name)) hidden += opens ? 1 : -1;
    const isCell = name === "td" || name === "th";
    const endsRow = /^(?:tr|tfoot)$/.test(name) || (name === "table" && !opens);
    if (undisplayed > 0) undisplayed += opens ? 1 : -1;
    else if (table?.span && opens && !isCell && isUndisplayed(token.attributes)) undisplayed = 1;
    // Without a mark, a struck-out price or raised cents would run into the digits beside them.
    else if (table?.span && /^(?:del|s|strike)$/.test(name)) text += "~~";
    else if (table?.span && opens && name === "sup" && /\d\s*$/.test(text.slice(-4))) text += "^";
    if (!BLOCK.test(name)) continue;
    if (table?.span && !isCell && !endsRow && name !== "table") {
      text += " ";
      continue;
    }
    const words = squeezed(text);
    text = opens && /^h[1-3]$/.test(name) ? `${"#".repeat(Number(name[1]))} ` : "";
    if (table?.span && (isCell || endsRow)) endCell(table, words);
    else if (words) yield { cells: [words] };
    if (table && endsRow && table.cells.length > 0) {
      takeHanging(table);
      table.name ??= table.cells.join();
      const isApart = table.isFoot || table.isHidden || table.isBanner;
      yield { cells: table.cells.splice(0), table: table.name, isApart };
    }

    if (name === "table" && opens) tables.push({ cells: [], hanging: new Map(), isFoot: false });
    else if (name === "table") tables.pop();
    else if (table && name === "tfoot") table.isFoot = opens;
    else if (table && name === "tr") table.isHidden = opens && isUndisplayed(token.attributes);
    else if (table && isCell && opens)
      table.span = { columns: spanOf(token.attributes.colspan), rows: spanOf(token.attributes.rowspan) };
  }
  if (/\S/.test(text)) yield { cells: [squeezed(text)] };
}

export function readHtml(html: string): Sheet | string {
  const chars = new Map<string | undefined, number>();
  for (const { table, cells } of blocksOf(html))
    chars.set(table, (chars.get(table) ?? 0) + cells.join("").length);
  const total = chars.values().reduce((sum, count) => sum + count, 0);
  const [main, most = 0] =
    [...chars].filter(([table]) => table !== undefined).sort((a, b) => b[1] - a[1])[0] ?? [];
  const lines = (): IteratorObject<GridLine> =>
    blocksOf(html).map(({ cells, table, isApart }, at) => ({
      number: at + 1,
      cells,
      isApart: isApart || table !== main,
    }));
  const sample =
    most > 0 && most >= total * MIN_TABLE_SHARE ? lines().filter(({ isApart }) => !isApart) : undefined;
  const layout = sample && layoutOf([...sample.take(SAMPLED_LINES)], true);
  return layout
    ? sheetOf(lines, layout)
    : Array.from(blocksOf(html), ({ cells }) => cells.join(" | ")).join("\n");
}
