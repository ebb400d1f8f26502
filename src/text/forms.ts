// Writes a message that markdown.ts has read in each form that a mail program, a helpdesk or a phone takes.

import { escapeUTF8 } from "entities/escape";
import { type Element, isBare, type Piece, textIn } from "./markdown.ts";

const MARKS: Partial<Record<Element["tag"], string>> = { strong: "**", em: "*", s: "~~" };
/** Each sign that some reader of Markdown may take as markup where it stands. Chatwoot's raises what is between carets. */
const SIGNS =
  /[*`~^]|\\(?![\p{L}\p{N} ])|<(?! )|&(?=#?\w+;)|(?<=\])[(:]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;
/** What starts a list, a quote, a heading or a table's rule. */
const LINE_STARTS = /^[-+>#=|:]|[.)](?<=^\d+.)(?!\S)/gm;
const NO_BREAK_SPACE = "\u00a0";

const elementsIn = ({ children }: Element): Element[] => children as Element[];

/** Nothing in it can run or load anything. */
export function htmlOf(pieces: Piece[]): string {
  return pieces.map(htmlOfOne).join("");
}

function htmlOfOne(piece: Piece): string {
  if (typeof piece === "string")
    return escapeUTF8(piece)
      .replaceAll("&apos;", "&#39;")
      .replace(/(?<=[ \n]) /g, "&nbsp;")
      .replaceAll("\n", "<br>");
  const { tag, children, href, start = 1 } = piece;
  if (tag === "hr") return "<hr>";
  // A paragraph would put margins around each item of a list.
  const [first, ...rest] = elementsIn(piece);
  const inner = tag === "li" && first?.tag === "p" ? [...first.children, ...rest] : children;
  const attributes = (href ? ` href="${escapeUTF8(href)}"` : "") + (start === 1 ? "" : ` start="${start}"`);
  return `<${tag}${attributes}>${htmlOf(inner)}</${tag}>`;
}

/** What differs between the two forms that are text. */
interface Style {
  inline(pieces: Piece[]): string;
  paragraph(text: string): string;
  code(text: string): string;
  table(rows: string[][]): string[];
}

function layOut(blocks: Element[], style: Style, isItem = false): string {
  // In an item, a list follows its words with no empty line, or the whole list would be spread out.
  const gapBefore = ({ tag, start = 1 }: Element, index: number): string =>
    isItem && index === 1 && blocks[0]?.tag === "p" && /^[ou]l$/.test(tag) && start === 1 ? "\n" : "\n\n";
  return blocks
    .map((block, index) => (index > 0 ? gapBefore(block, index) : "") + layOutOne(block, style))
    .join("");
}

function layOutOne(block: Element, style: Style): string {
  const { tag, start } = block;
  const inner = elementsIn(block);
  switch (tag) {
    case "blockquote":
      return layOut(inner, style).replace(/^/gm, "> ");
    case "ul":
    case "ol": {
      const items = inner.map((item, index) => {
        const marker = start === undefined ? "- " : `${start + index}. `;
        return (
          marker + layOut(elementsIn(item), style, true).replace(/\n(?=.)/g, `\n${" ".repeat(marker.length)}`)
        );
      });
      return items.join("\n");
    }
    case "table":
      return style
        .table(inner.map((row) => elementsIn(row).map(({ children }) => style.inline(children))))
        .join("\n");
    case "pre":
      return style.code(textIn(block));
    case "hr":
      return "---";
    default:
      return style.paragraph(style.inline(block.children));
  }
}

const PLAIN: Style = {
  inline: (pieces) =>
    pieces
      .map((piece) => {
        if (typeof piece === "string") return piece;
        const words = PLAIN.inline(piece.children);
        if (piece.href && !isBare(piece)) return `${words} (${piece.href.replace(/^mailto:/, "")})`;
        // Without its marks, a price that was struck out would read as current.
        return piece.tag === "s" ? `~~${words}~~` : words;
      })
      .join(""),
  paragraph: (text) => text,
  code: (text) => text,
  table(rows) {
    const widths = (rows[0] ?? []).map((_, column) =>
      Math.max(...rows.map((row) => row[column]?.length ?? 0)),
    );
    return rows.map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("   ")
        .trimEnd(),
    );
  },
};

/** Lists keep their markers, tables their columns and links their addresses. */
export function plainOf(blocks: Element[]): string {
  return layOut(blocks, PLAIN);
}

const escaped = (text: string): string => text.replace(SIGNS, "\\$&");

/** A run of backticks that is longer than any in the code. */
function fenceFor(code: string, least: number): string {
  return "`".repeat(Math.max(least, ...(code.match(/`+/g) ?? []).map(({ length }) => length + 1)));
}

const MARKDOWN: Style = {
  inline: (pieces) =>
    pieces
      .map((piece, index) => {
        const next = pieces[index + 1] ?? "";
        if (typeof piece !== "string") return markdownOfOne(piece, textIn(next));
        // An exclamation mark would turn the link after it into an image.
        return typeof next !== "string" && next.href ? escaped(piece).replace(/!$/, "\\!") : escaped(piece);
      })
      .join(""),
  // An indented line would be code, in which the backslashes show.
  paragraph: (text) =>
    text.replace(/^[ \t]+/gm, ({ length }) => NO_BREAK_SPACE.repeat(length)).replace(LINE_STARTS, "\\$&"),
  code: (text) => [fenceFor(text, 3), text, fenceFor(text, 3)].join("\n"),
  table: ([header = [], ...rows]) =>
    [header, header.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`),
};

function markdownOfOne(piece: Element, following: string): string {
  const { tag, href, children } = piece;
  const text = textIn(piece);
  if (tag === "code") {
    const padding = text.includes("`") ? " " : "";
    return [fenceFor(text, 1), text, fenceFor(text, 1)].join(padding);
  }
  if (!href) return `${MARKS[tag]}${MARKDOWN.inline(children)}${MARKS[tag]}`;
  // A bare address runs on to the next space, and would take in the backslash of an escaped sign.
  const word = text + following.split(/\s/, 1)[0];
  if (isBare(piece) && escaped(word) === word) return text;
  const address = href.replace(/[\s<>]/g, encodeURIComponent).replace(/[()\\]|&(?=#?\w+;)/g, "\\$&");
  return `[${MARKDOWN.inline(children).replace(/[[\]]/g, "\\$&")}](${address})`;
}

/** For a helpdesk that reads Markdown in its own way. Every sign that is text is escaped, so it can only read what we read. */
export function markdownOf(blocks: Element[]): string {
  return layOut(blocks, MARKDOWN);
}
