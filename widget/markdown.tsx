// A message as elements. No HTML is ever parsed, so nothing in a message can run or load anything.
import { type ComponentChildren, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { isSafeAddress, type Piece, readMessage, type Written } from "../src/text/markdown.ts";

/** Give the parent `white-space: pre-wrap`, which keeps the line breaks inside a paragraph. */
export function MessageText({ author, text }: Written): VNode {
  return <>{useMemo(() => readMessage({ author, text }).map(draw), [author, text])}</>;
}

export function Markdown({ text }: { text: string }): VNode {
  return <MessageText author="agent" text={text} />;
}

/** Only a web, mail or phone address becomes a link. With any other, the words stay and the address goes. */
export function Link({ href, children }: { href?: string | null; children: ComponentChildren }): VNode {
  if (!href || !isSafeAddress(href)) return <>{children}</>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

function draw(piece: Piece): ComponentChildren {
  if (typeof piece === "string") return piece;
  const { tag, href, start } = piece;
  const children = piece.children.map(draw);
  if (tag === "a") return <Link href={href}>{children}</Link>;
  // A wide table scrolls, so the keyboard has to reach it.
  if (tag === "table") return h(tag, { tabIndex: 0 }, <tbody>{children}</tbody>);
  return h(tag, { start, dir: tag === "p" ? "auto" : undefined }, children);
}
