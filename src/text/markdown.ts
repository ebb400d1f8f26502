// The one reading of a message, from which the chat box, the console, mail and each helpdesk draw it.
// Standard Markdown drops signs and renumbers lists, which would change a reply after it was checked. Here a sign
// is markup only where it can hardly be anything else, and everything else stays as it was written.

import { Lexer, type MarkedToken, type Token, Tokenizer, type Tokens } from "marked";

type BlockTag = "p" | "blockquote" | "ul" | "ol" | "li" | "table" | "tr" | "th" | "td" | "pre" | "hr";

/** The tags are HTML's. Line breaks and spaces in a text are meant. */
export interface Element {
  tag: BlockTag | "strong" | "em" | "s" | "code" | "a";
  children: Piece[];
  /** Always a web, mail or phone address. */
  href?: string;
  /** The number of a list's first item. */
  start?: number;
}

export type Piece = string | Element;

export interface Written {
  author: "customer" | "agent" | "staff";
  text: string;
  sources?: { title: string; url: string | null }[];
}

/** Some texts take the lexer far longer than their length suggests, so a very long one is shown as it is. */
const MAX_MARKDOWN_CHARS = 20_000;
const MAX_DEPTH = 20;
const SAFE_ADDRESS = /^(https?:\/\/|mailto:|tel:)/i;
const BARE_ADDRESS = /(https?:\/\/[^\s<>]*[^\s<>.,;:!?)\]'"*_~])/i;
/** Before a number, one sign may be a plus, a minus, "times", "more than" or "number". */
const SIGNED_NUMBER = /^\s*(?:[-+*>#]|>=)\s*(?:[A-Z]{0,3} ?\p{Sc}|[A-Z]{3} )?\s*[.,]?\p{N}/u;
/** A space or a long dash ends a word. So does each character of a script that puts no space around a word. */
const WORD_BREAK = /[\s—\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}，：；！？（）]/u;
const LETTER_OR_DIGIT = /[\p{L}\p{N}]/u;
const INLINE_TAGS = { strong: "strong", em: "em", del: "s", codespan: "code" } as const;

/** With these rules off, HTML, link definitions, indented lines and underlined lines are ordinary text. */
class PlainerTokenizer extends Tokenizer {
  override html = (): undefined => undefined;
  override tag = (): undefined => undefined;
  override def = (): undefined => undefined;
  override code = (): undefined => undefined;
  override lheading = (): undefined => undefined;
}

const newLexer = (): Lexer => new Lexer({ gfm: true, tokenizer: new PlainerTokenizer() });
const element = (tag: Element["tag"], children: Piece[]): Element => ({ tag, children });

export const isSafeAddress = (href: string): boolean => SAFE_ADDRESS.test(href);
export const textIn = (piece: Piece): string =>
  typeof piece === "string" ? piece : piece.children.map(textIn).join("");

/** Only the agent writes Markdown. People type plain text, and a link that a customer typed is not one to offer to staff. */
export function readMessage({ author, text }: Written): Element[] {
  if (author === "customer") return text ? [element("p", [text])] : [];
  return author === "agent" && text.length <= MAX_MARKDOWN_CHARS ? readMarkdown(text) : readTyped(text);
}

/** The message and then a link to each source that it does not link to. There is no heading, so it suits any language. */
export function readWithSources(message: Written): Element[] {
  const links = (message.sources ?? []).flatMap(({ title, url }): Piece[] => {
    if (!url || !isSafeAddress(url) || message.text.includes(url)) return [];
    return ["\n", { tag: "a", href: url, children: [title.replace(/\s+/g, " ")] }];
  });
  return [...readMessage(message), ...(links.length > 0 ? [element("p", links.slice(1))] : [])];
}

/** Nothing is markup, but a web address is a link. */
export function readTyped(text: string): Element[] {
  const pieces = text.replace(/\r\n?/g, "\n").trim().split(BARE_ADDRESS);
  const linked = pieces.map(
    (piece, index): Piece => (index % 2 === 1 ? { tag: "a", href: piece, children: [piece] } : piece),
  );
  return text.trim() ? [element("p", linked)] : [];
}

export function readMarkdown(markdown: string): Element[] {
  try {
    return blocksOf(newLexer().blockTokens(markdown.replace(/\r\n?/g, "\n")), 0);
  } catch {
    // Quotes or lists that nest thousands deep overflow the lexer's stack.
    return readTyped(markdown);
  }
}

/** Where each link leads. A bare link is an address that stands in the text with no markup. */
export function targetsOf(reply: string): { href: string; isBare: boolean }[] {
  const targetsIn = (piece: Piece): ReturnType<typeof targetsOf> => {
    if (typeof piece === "string") return [];
    const { href, children } = piece;
    return href ? [{ href, isBare: isBare(piece) }] : children.flatMap(targetsIn);
  };
  return readMessage({ author: "agent", text: reply }).flatMap(targetsIn);
}

/** Whether a link's words are its own address. */
export function isBare(link: Element): boolean {
  const words = textIn(link);
  return ["", "http://", "mailto:"].some((scheme) => link.href === scheme + words);
}

/** Whatever is not taken as a block joins the lines around it, as it was written. */
function blocksOf(tokens: Token[], depth: number): Element[] {
  const blocks: Element[] = [];
  let lines = "";
  function endLines(): void {
    for (const paragraph of lines.split(/\n\s*\n/))
      if (paragraph.trim()) blocks.push(element("p", inlineOf(paragraph.trim())));
    lines = "";
  }
  for (const token of tokens as MarkedToken[]) {
    const block = depth < MAX_DEPTH && blockOf(token, depth + 1);
    if (block) {
      endLines();
      blocks.push(block);
    } else lines += token.raw;
  }
  endLines();
  return blocks;
}

function blockOf(token: MarkedToken, depth: number): Element | undefined {
  if (SIGNED_NUMBER.test(token.raw)) return undefined;
  switch (token.type) {
    case "heading":
      return headingOf(token.raw.trim().replace(/^#+\s*/, ""));
    case "blockquote":
      return element("blockquote", blocksOf(token.tokens, depth));
    case "list":
      return listOf(token, depth);
    case "table":
      return tableOf(token);
    // What follows the opening fence is usually a language's name, but it may be the very code that is meant.
    case "code":
      return element("pre", [[token.lang, token.text].filter(Boolean).join("\n")]);
    // A row of stars is as likely to be a hidden password.
    case "hr":
      return token.raw.includes("-") ? element("hr", []) : undefined;
    default:
      return undefined;
  }
}

/** A real heading would disturb the outline of the page around the chat. */
function headingOf(text: string): Element | undefined {
  const words = inlineOf(text).flatMap((piece) =>
    typeof piece !== "string" && piece.tag === "strong" ? piece.children : [piece],
  );
  return text ? element("p", [element("strong", words)]) : undefined;
}

/** A list draws its own numbers and bullets, so it is one only where those say what was written. */
function listOf({ ordered, start, items }: Tokens.List, depth: number): Element | undefined {
  const isFaithful = items.every(({ raw, text }, index) => {
    const line = raw.trimStart();
    if (!text.trim()) return false;
    return ordered
      ? line.startsWith(`${Number(start) + index}.`)
      : line[0] !== "+" && !SIGNED_NUMBER.test(line);
  });
  if (!isFaithful) return undefined;
  const children = items.map(({ tokens }) => element("li", blocksOf(tokens, depth)));
  return ordered ? { tag: "ol", start: Number(start), children } : element("ul", children);
}

/** The lexer splits a word at a bar, and drops the cells that have no column. So each row needs just its own bars. */
function tableOf({ raw, header, rows }: Tokens.Table): Element | undefined {
  const isRow = (line: string): boolean =>
    [/\|/g, /(?<!\S)\|(?!\S)/g].every((bars) => line.match(bars)?.length === header.length + 1) &&
    /^\|.*\|$/.test(line.trim());
  const [first = "", _rule, ...rest] = raw.trim().split("\n");
  if (![first, ...rest].every(isRow)) return undefined;
  const rowOf = (tag: "th" | "td", cells: Tokens.TableCell[]): Element =>
    element(
      "tr",
      cells.map(({ text }) => element(tag, inlineOf(text))),
    );
  return element("table", [rowOf("th", header), ...rows.map((cells) => rowOf("td", cells))]);
}

function inlineOf(text: string): Piece[] {
  return piecesOf(newLexer().inlineTokens(text), text, 0);
}

/** The tokens cover `source` from `from` on. Neighbouring texts are joined, so that a writer sees each sign in its word. */
function piecesOf(tokens: Token[], source: string, from: number): Piece[] {
  const pieces: Piece[] = [];
  let at = from;
  for (const token of tokens as MarkedToken[]) {
    for (const piece of piecesIn(token, source, at)) {
      const isJoined = typeof piece === "string" && typeof pieces.at(-1) === "string";
      pieces.push(isJoined ? `${pieces.pop()}${piece}` : piece);
    }
    at += token.raw.length;
  }
  return pieces;
}

function piecesIn(token: MarkedToken, source: string, at: number): Piece[] {
  const { type, raw } = token;
  switch (type) {
    case "codespan":
      return isMarkup("`", source, at, at + raw.length) ? [element("code", [token.text])] : [raw];
    case "strong":
    case "em":
    case "del": {
      const mark = raw.slice(0, type === "strong" || raw.startsWith("~~") ? 2 : 1);
      const inner = piecesOf(token.tokens, source, at + mark.length);
      const isMark = isMarkup(mark, source, at, at + raw.length);
      return isMark ? [element(INLINE_TAGS[type], inner)] : [mark, ...inner, mark];
    }
    // An image becomes a link, since loading it would send its address to another host unasked.
    case "link":
    case "image": {
      const { href, title, text } = token;
      if (!isSafeAddress(href)) return [raw];
      const link: Element = { tag: "a", href, children: raw.startsWith("[") ? labelOf(text) : [text] };
      return [text ? link : { ...link, children: [href] }, ...(title ? [` (${title})`] : [])];
    }
    default:
      return [raw];
  }
}

/** An address among a link's words must not become a second link. */
function labelOf(text: string): Piece[] {
  const unlinked = (piece: Piece): Piece[] => {
    if (typeof piece === "string") return [piece];
    const children = piece.children.flatMap(unlinked);
    return piece.href ? children : [{ ...piece, children }];
  };
  return inlineOf(text).flatMap(unlinked);
}

/**
 * A pair of marks is markup only around whole words, so `120*60*75` and `Xy*7k*Qp` keep their stars. Bold may also end
 * where a compound does, as in `**30**-day`. One tilde means "about", and two underscores are part of a name.
 */
function isMarkup(mark: string, source: string, start: number, end: number): boolean {
  function continuesWord(from: number, step: number): boolean {
    for (let at = from; !WORD_BREAK.test(source[at] ?? " "); at += step)
      if (LETTER_OR_DIGIT.test(source.charAt(at))) return true;
    return false;
  }
  if (mark === "~" || mark === "__" || continuesWord(start - 1, -1)) return false;
  return !continuesWord(end, 1) || (mark === "**" && /[-/'’]/.test(source.charAt(end)));
}
