// The model writes Markdown. These functions give it the form that a mail client, a helpdesk or a phone shows.

import { html } from "hono/html";
import { Marked } from "marked";
import { textOfHtml } from "./html.ts";

const SAFE_LINK = /^(https?:\/\/|mailto:|tel:)/i;
const MAX_DEPTH = 50;

const escaped = (text: string): string => html`${text}`.toString();
const link = (href: string, label: string): string =>
  SAFE_LINK.test(href) ? `<a href="${escaped(href)}">${label}</a>` : label;

const marked = new Marked({
  breaks: true,
  // Returning undefined leaves the text as it is, and false lets Markdown read it.
  tokenizer: {
    html: () => undefined,
    tag: () => undefined,
    // "3~5 or 6~8 days" and "2*3*4 cm" would lose their signs, and become other numbers.
    del: (source) => (source.startsWith("~~") ? false : undefined),
    emStrong: (source, _, before = "") => (/^\d\*\d/.test(before + source.slice(0, 2)) ? undefined : false),
  },
  renderer: {
    link({ href, tokens }) {
      return link(href, this.parser.parseInline(tokens));
    },
    // An image would be fetched as soon as the message is opened, so it becomes a link.
    image: ({ href, text }) => link(href, escaped(text || href)),
    checkbox: ({ checked }) => (checked ? "[x] " : "[ ] "),
  },
});

export function htmlOf(markdown: string): string {
  try {
    return marked.parse(markdown, { async: false }).trim();
  } catch {
    // Thousands of nested quotes overflow the stack, and that must not block the replies behind this one.
    return `<p>${escaped(markdown).replaceAll("\n", "<br>")}</p>`;
  }
}

/** Where each link and image leads. A bare link is an address that stands in the text with no markup. */
export function targetsOf(markdown: string): { href: string; isBare: boolean }[] {
  const targets: { href: string; isBare: boolean }[] = [];
  try {
    marked.walkTokens(marked.lexer(markdown), (token) => {
      if (token.type === "link" || token.type === "image")
        targets.push({ href: token.href, isBare: !/^[[<!]/.test(token.raw) });
    });
  } catch {
    // Text that overflows the parser is sent with no markup, so it has no targets.
  }
  return targets;
}

/** Lists keep their markers, tables their columns and links their addresses. */
export function plainOf(markdown: string): string {
  return textOfHtml(htmlOf(markdown), MAX_DEPTH, [
    { selector: "a", options: { linkBrackets: ["(", ")"] } },
    { selector: "del", format: "inlineSurround", options: { prefix: "~~", suffix: "~~" } },
    { selector: "ul", options: { itemPrefix: "- " } },
    { selector: "table", format: "dataTable", options: { uppercaseHeaderCells: false, maxColumnWidth: 200 } },
  ]);
}

/** Adds a link to each source that the text does not link to already. It has no heading, so it suits any language. */
export function withSources(message: {
  text: string;
  sources?: { title: string; url: string | null }[];
}): string {
  const { text: markdown, sources = [] } = message;
  const links = sources.flatMap(({ title, url }) => {
    if (!url || markdown.includes(url)) return [];
    const label = title.replace(/\s+/g, " ").replace(/[\\`*_~[\]<>]/g, "\\$&");
    return `[${label}](${url.replace(/[ ()<>]/g, (char) => `%${char.charCodeAt(0).toString(16)}`)})`;
  });
  return links.length > 0 ? `${markdown}\n\n${links.join("\n")}` : markdown;
}

/** From the best place to cut a text to the worst: after a paragraph, a line, a sentence, a word or a character. */
const CUTS = [/(?<=\n\n)/, /(?<=\n)/, /(?<=\D[.!?] |[。！？])/, /(?<= )/, /(?:)/u];

/** Cuts a text into as few parts as reads well, none of which `sizeOf` finds larger than `max`. */
export function partsOf(text: string, max: number, sizeOf: (text: string) => number): string[] {
  const units = (piece: string, level: number): string[] => {
    const cut = CUTS[level];
    return cut && sizeOf(piece) > max ? piece.split(cut).flatMap((each) => units(each, level + 1)) : [piece];
  };
  const parts = [""];
  let size = 0;
  for (const unit of units(text, 0)) {
    const more = sizeOf(unit);
    if (size + more > max) {
      parts.push("");
      size = 0;
    }
    parts[parts.length - 1] += unit;
    size += more;
  }
  return parts.map((part) => part.trim()).filter(Boolean);
}
