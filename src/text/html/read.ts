// Reads HTML as a person sees it, a line or a table's row at a time. Mail, helpdesks, articles and tool results all go
// through here. It builds no tree, because a result may be many megabytes.

import { Element } from "domhandler";
import { addressOf, Line, labelOf, pictureOf } from "./line.ts";
import { FIRST_LOOK, isNeverShown, isRemoved, type Look, lookOf, type Source } from "./look.ts";
import { type Block, Table } from "./rows.ts";
import { type StyleRule, styleOf, styleRulesIn } from "./styles.ts";
import { tokensOf } from "./tokens.ts";

/** Sloppy pages leave many tags open. */
const MAX_DEPTH = 500;
const MAX_INDENT_CHARS = 40;
/** Cells that span others may repeat this much text, and as much again as the document is long. */
const MAX_REPEATED_CHARS = 200_000;
const PARAGRAPH = /^(?:p|h[1-6]|ul|ol|dl|table|blockquote|pre|hr)$/;
const BLOCK =
  /^(?:address|article|aside|body|caption|center|d[dt]|details|div|fieldset|figcaption|figure|footer|form|header|legend|li|main|nav|option|section|summary|t[dhr]|tbody|tfoot|thead)$/;
const BOX = /^(?:button|label|m[no]|text)$/;

export interface Reading {
  source: Source;
  /** The page's own address. Without it, a relative link is read as its words alone. */
  base?: string;
  /** Is given each piece of text that is left out because it is hidden. */
  onHidden?(text: string): void;
}

/** An element that has been opened and not yet closed. */
interface Open {
  element: Element;
  look: Look;
  /** What each of its lines begins with. */
  indent: string;
  isBlock: boolean;
  /** Its `display`, if a style sets one. */
  display?: string;
  /** It is drawn as a box of its own within the line. */
  isBox?: boolean;
  /** How often words had been written when it opened. */
  writes: number;
  /** The number of its last item, if it is a list. */
  item: number;
}

class Reader {
  /** The blocks that are finished, for the caller to take. */
  readonly blocks: Block[] = [];
  readonly #reading: Reading;
  readonly #rules: StyleRule[];
  readonly #line: Line;
  readonly #room: { chars: number };
  readonly #tables: Table[] = [];
  readonly #open: Open[] = [
    { element: new Element("", {}), look: FIRST_LOOK, indent: "", isBlock: true, writes: 0, item: 0 },
  ];
  /** How deep the parser is inside an element that is not drawn. */
  #removed = 0;
  /** That element is one such as a script, whose text is no words of the page. */
  #isCode = false;
  #hasGap = false;
  /** What the next line begins with in place of the indent: an item's bullet, or a heading's mark. */
  #lead: string | undefined;

  constructor(html: string, reading: Reading) {
    this.#reading = reading;
    this.#rules = styleRulesIn(html, reading.source === "page");
    this.#room = { chars: html.length + MAX_REPEATED_CHARS };
    this.#line = new Line(reading.source);
  }

  get #inner(): Open {
    return this.#open.at(-1) as Open;
  }

  open(name: string, attributes: Record<string, string>): void {
    const outer = this.#inner;
    const { source, base } = this.#reading;
    const element = new Element(name, attributes);
    element.parent = outer.element;
    const style = this.#removed > 0 ? undefined : styleOf(element, this.#rules);
    const isHidden = !style || isNeverShown(element) || isRemoved(element, style);
    // A sum must be able to say that it leaves out a hidden row, so a result's is still read. So is its title.
    if (!style || (isHidden && !(source === "result" && /^(?:tr|title)$/.test(name)))) {
      if (this.#removed++ === 0) this.#isCode = isNeverShown(element);
      return;
    }
    const isBlock =
      PARAGRAPH.test(name) || BLOCK.test(name) || /^(block|flex|grid)$/.test(style.display ?? "");
    if (name === "br" && this.#line.isEmpty) this.#hasGap = true;
    if (isBlock || name === "br") this.#endLine();
    this.#setOff(name);
    if (name === "table" || name === "blockquote") this.#keep(this.#tables.at(-1)?.giveUpRow());

    // Gmail indents a paragraph with a blockquote that has no border.
    const isQuote = name === "blockquote" && (style.border !== "none" || style["border-left"] !== undefined);
    const bullet = name === "li" ? bulletOf(outer, element) : "";
    if (bullet || /^h[1-6]$/.test(name))
      this.#lead = (this.#lead ?? outer.indent) + (bullet || `${"#".repeat(Number(name[1]))} `);
    const look = lookOf(outer.look, element, style, { source, isBlock });
    const indent = (outer.indent + (isQuote ? "> " : " ".repeat(bullet.length))).slice(0, MAX_INDENT_CHARS);
    const item = (Number.parseInt(attributes.start ?? "", 10) || 1) - 1;
    const { display } = style;
    const isBox =
      BOX.test(name) || /^inline-|cell/.test(display ?? "") || /flex|grid/.test(outer.display ?? "");
    if (isBox) this.#line.edge();
    this.#open.push({ element, look, indent, isBlock, display, isBox, writes: this.#line.writes, item });

    if (name === "table") this.#tables.push(new Table(this.#room));
    else this.#keep(this.#tables.at(-1)?.open(element, isHidden));
    if (name === "hr" && source !== "result") this.#line.write("---", look);
    if (name === "img" || name === "input") this.#line.remark(pictureOf(element, source, base), look);
    // A staff article marks with these tags what a reply may repeat.
    if (name === "say" && source === "page") this.#line.write("<say>", look);
  }

  text(text: string): void {
    const { look } = this.#inner;
    const isHidden = this.#removed > 0 ? !this.#isCode : look.isTiny || look.isInvisible || look.blendsIn;
    if (isHidden && /[^\s\p{Cf}]/u.test(text)) this.#reading.onHidden?.(text);
    if (this.#removed > 0) return;
    for (const [index, words] of (look.keepsLines ? text.split(/\r\n?|\n/) : [text]).entries()) {
      if (index > 0 && this.#line.isEmpty) this.#hasGap = true;
      if (index > 0) this.#endLine();
      this.#line.write(words, look);
    }
  }

  close(): void {
    if (this.#removed > 0) {
      this.#removed--;
      return;
    }
    const { element, look, isBlock, isBox, writes } = this.#inner;
    const { name } = element;
    if (this.#line.writes === writes) this.#line.remark(labelOf(element), look);
    else if (name === "a") this.#line.link(addressOf(element.attribs.href, this.#reading.base), look);
    if (name === "say" && this.#reading.source === "page") this.#line.write("</say>", look);
    if (isBox) this.#line.edge();
    if (isBlock) this.#endLine();
    if (name === "li" || /^h[1-6]$/.test(name)) this.#lead = undefined;
    this.#open.pop();
    this.#keep(this.#tables.at(-1)?.close(name));
    if (name === "table") this.#tables.pop();
    this.#setOff(name);
  }

  #endLine(): void {
    const text = this.#line.take();
    if (!text) return;
    const block = { text: (this.#lead ?? this.#inner.indent) + text, hasGap: this.#hasGap };
    if (!this.#tables.at(-1)?.addToCell(block, text)) this.blocks.push(block);
    this.#lead = undefined;
    this.#hasGap = false;
  }

  /** A paragraph has an empty line on each side, unless it is in an item of a list. */
  #setOff(name: string): void {
    if (PARAGRAPH.test(name) && !this.#inner.indent.endsWith("  ")) this.#hasGap = true;
  }

  #keep(blocks: Block[] = []): void {
    for (const block of blocks)
      this.blocks.push(block.row ? { ...block, text: this.#inner.indent + block.text } : block);
  }

  end(): void {
    this.#endLine();
  }
}

function bulletOf(list: Open, { attribs }: Element): string {
  const {
    name,
    attribs: { type = "1" },
  } = list.element;
  list.item = Number.parseInt(attribs.value ?? "", 10) || list.item + 1;
  if (name !== "ol") return "- ";
  const isLetter = /^a$/i.test(type) && list.item >= 1 && list.item <= 26;
  return `${isLetter ? String.fromCharCode(type.charCodeAt(0) + list.item - 1) : list.item}. `;
}

/** It throws a SyntaxError if the tags are nested too deeply. */
export function* blocksOf(html: string, reading: Reading): Generator<Block> {
  const reader = new Reader(html, reading);
  for (const token of tokensOf(html, false, MAX_DEPTH)) {
    if (token.type === "open") reader.open(token.name, token.attributes);
    else if (token.type === "text") reader.text(token.text);
    else reader.close();
    if (reader.blocks.length > 0) yield* reader.blocks.splice(0);
  }
  reader.end();
  yield* reader.blocks;
}

/** The whole text, with Markdown's marks for headings, lists, quotes and tables. */
export function textOfHtml(html: string, reading: Reading): string {
  const lines: string[] = [];
  try {
    for (const { text, hasGap } of blocksOf(html, reading))
      lines.push(hasGap && lines.length > 0 ? `\n${text}` : text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    lines.push("[The rest is nested too deeply to read.]");
  }
  return lines.join("\n");
}
