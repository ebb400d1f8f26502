// A reply's Markdown as elements. No HTML is ever parsed, so nothing in a reply can run or load anything.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";

/** Some texts take the lexer far longer than their length suggests, so a very long one is shown as it is. */
const MAX_MARKDOWN_CHARS = 20_000;
const SAFE_ADDRESS = /^(https?:\/\/|mailto:|tel:)/i;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" };

/** Give the parent `white-space: pre-wrap`, which keeps the line breaks inside a paragraph. */
export function Markdown({ text }: { text: string }): VNode {
  return <>{useMemo(() => parse(text), [text])}</>;
}

/** Only a web, mail or phone address becomes a link. With any other, the words stay and the address goes. */
export function Link({ href, children }: { href?: string | null; children: ComponentChildren }): VNode {
  if (!href || !SAFE_ADDRESS.test(href)) return <>{children}</>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

function parse(text: string): ComponentChildren {
  try {
    if (text.length <= MAX_MARKDOWN_CHARS) return draw(Lexer.lex(text));
  } catch {
    // Quotes or lists that nest thousands deep overflow the stack.
  }
  return <p dir="auto">{text}</p>;
}

function draw(tokens: Token[]): ComponentChildren {
  return (tokens as MarkedToken[]).map(drawOne);
}

function drawOne(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "paragraph":
      return <p dir="auto">{draw(token.tokens)}</p>;
    // A real heading would disturb the outline of the page around the chat.
    case "heading":
      return (
        <p dir="auto">
          <strong>{draw(token.tokens)}</strong>
        </p>
      );
    case "blockquote":
      return <blockquote>{draw(token.tokens)}</blockquote>;
    case "list":
      return token.ordered ? (
        <ol start={Number(token.start)}>{draw(token.items)}</ol>
      ) : (
        <ul>{draw(token.items)}</ul>
      );
    case "list_item":
      return <li>{draw(token.tokens)}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return <Table {...token} />;
    case "code":
      return <pre>{token.text}</pre>;
    case "hr":
      return <hr />;
    case "br":
      return <br />;
    case "strong":
      return <strong>{draw(token.tokens)}</strong>;
    case "em":
      return <em>{draw(token.tokens)}</em>;
    // A single tilde is far more often "about", as in "~$5-~$8", than a deletion.
    case "del":
      return token.raw.startsWith("~~") ? <s>{draw(token.tokens)}</s> : ["~", draw(token.tokens), "~"];
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return <Link href={token.href}>{draw(token.tokens)}</Link>;
    // Loading an image would send its address, and whatever was written into it, to another host unasked.
    case "image":
      return <Link href={token.href}>{token.text || token.href}</Link>;
    case "html":
      if (/^<br ?\/?>$/i.test(token.raw)) return <br />;
      return token.block ? <p dir="auto">{token.raw.trimEnd()}</p> : token.raw;
    case "text":
      if (token.tokens) return draw(token.tokens);
      return token.text.replace(/&(amp|lt|gt|quot|apos|nbsp);/g, (whole, name) => ENTITIES[name] ?? whole);
    case "escape":
      return token.text;
    default:
      return null;
  }
}

function Table({ header, rows }: Tokens.Table): VNode {
  const cells = (Cell: "th" | "td", row: Tokens.TableCell[]): VNode => (
    <tr>
      {row.map(({ tokens }) => (
        <Cell>{draw(tokens)}</Cell>
      ))}
    </tr>
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide table scrolls, so the keyboard has to reach it
    <table tabIndex={0}>
      <thead>{cells("th", header)}</thead>
      <tbody>{rows.map((row) => cells("td", row))}</tbody>
    </table>
  );
}
