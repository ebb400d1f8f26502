// Lays out a table's rows as they are drawn, so that each cell stands under its own heading.

import type { Element } from "domhandler";

const MAX_SPAN = 1_000;
const ROW_GROUP = /^(?:table|thead|tbody|tfoot)$/;

/** A line of text, or a row of a table. */
export interface Block {
  text: string;
  /** An empty line stands above it. */
  hasGap: boolean;
  row?: {
    /** Each is in the column in which it is drawn. */
    cells: Cell[];
    table: Table;
    isFoot: boolean;
    isHidden: boolean;
  };
}

export interface Cell {
  text: string;
  /** Set where the place is covered by a cell that begins further up, or further left. */
  spansFrom?: "above" | "left";
}

interface Written {
  /** Its lines, as they would stand outside a table. */
  blocks: Block[];
  words: string[];
  columns: number;
  rows: number;
}

const spanOf = (written = ""): number => Math.min(MAX_SPAN, Math.max(1, Number.parseInt(written, 10) || 1));

export class Table {
  /** What is left of the text that spans may repeat, so that a few huge spans cannot make a huge text. */
  readonly #room: { chars: number };
  #cells: Written[] = [];
  /** The cells of earlier rows that reach down into this one, by column. */
  #hanging: ({ cell: Cell; rows: number } | undefined)[] = [];
  #isInCell = false;
  #isLayout = false;
  #isFirst = true;
  #isFoot = false;
  #isHidden = false;

  constructor(room: { chars: number }) {
    this.#room = room;
  }

  /** This and `close` return the blocks that the tag has finished. */
  open({ name, attribs }: Element, isHidden: boolean): Block[] {
    const finished = name === "tr" || ROW_GROUP.test(name) ? this.#endRow() : [];
    if (name === "tr") this.#isHidden = isHidden;
    if (name === "tfoot") this.#isFoot = true;
    if ((name === "td" || name === "th") && !this.#isLayout) {
      // A rowspan of 0 reaches to the end of its group of rows.
      const rows = attribs.rowspan === "0" ? MAX_SPAN : spanOf(attribs.rowspan);
      this.#cells.push({ blocks: [], words: [], columns: spanOf(attribs.colspan), rows });
      this.#isInCell = true;
    }
    return finished;
  }

  close(name: string): Block[] {
    if (name === "td" || name === "th") this.#isInCell = false;
    if (name !== "tr" && !ROW_GROUP.test(name)) return [];
    // A row with no cells of its own still counts for those that reach into it.
    if (name === "tr" && this.#cells.length === 0) this.#layOut([]);
    const finished = this.#endRow();
    if (name !== "tr") this.#hanging = [];
    if (name === "tfoot") this.#isFoot = false;
    return finished;
  }

  /** Takes a line if a cell is open. `words` is the line without its indent and its marks. */
  addToCell(block: Block, words: string): boolean {
    const cell = this.#isInCell ? this.#cells.at(-1) : undefined;
    cell?.blocks.push(block);
    cell?.words.push(words);
    return cell !== undefined;
  }

  /** A row that holds a table or a quote only lays out the page, so its cells are read as plain lines. */
  giveUpRow(): Block[] {
    this.#isLayout = true;
    this.#isInCell = false;
    return this.#cells.splice(0).flatMap(({ blocks }) => blocks);
  }

  #endRow(): Block[] {
    const written = this.#cells.splice(0);
    this.#isLayout = false;
    this.#isInCell = false;
    if (written.length === 0) return [];
    const cells = this.#layOut(written);
    const [only, another] = written.filter(({ words }) => words.length > 0);
    if (!only) return [];
    const standsAlone = !another && !cells.some(({ spansFrom }) => spansFrom === "above");
    // A row whose one cell holds paragraphs only lays out the page too.
    if (standsAlone && only.blocks.length > 1) return only.blocks;
    const isBanner = standsAlone && written.length === 1;
    const text = isBanner
      ? only.words.join(" ")
      : `| ${cells.map((cell) => cell.text.replaceAll("|", "\\|")).join(" | ")} |`;
    const row = { cells, table: this, isFoot: this.#isFoot, isHidden: this.#isHidden };
    const hasGap = this.#isFirst;
    this.#isFirst = false;
    return [{ text, hasGap, row }];
  }

  #layOut(written: Written[]): Cell[] {
    const places: (Cell | undefined)[] = this.#hanging.map(
      (hanging) => hanging && this.#repeated(hanging.cell),
    );
    this.#hanging = this.#hanging.map((each) =>
      each && each.rows > 1 ? { ...each, rows: each.rows - 1 } : undefined,
    );
    let column = 0;
    for (const { words, columns, rows } of written) {
      const text = words.join(" ");
      while (places[column]) column++;
      for (let across = 0; across < (this.#room.chars > 0 ? columns : 1); across++, column++) {
        const spansFrom = across > 0 ? "left" : "above";
        places[column] = across > 0 ? this.#repeated({ text, spansFrom }) : { text };
        if (rows > 1 && this.#room.chars > 0)
          this.#hanging[column] = { cell: { text, spansFrom }, rows: rows - 1 };
      }
    }
    this.#hanging.length = this.#room.chars > 0 ? this.#hanging.findLastIndex(Boolean) + 1 : 0;
    return Array.from(places, (cell) => cell ?? { text: "" });
  }

  #repeated(cell: Cell): Cell {
    this.#room.chars -= cell.text.length + 1;
    return this.#room.chars > 0 ? cell : { ...cell, text: "…" };
  }
}
