import { byteLength } from "../../core/text.ts";
import type { Outgoing } from "../../define/channel.ts";
import type { ReplyForm } from "../../log/events.ts";
import { htmlOf, markdownOf, plainOf } from "../../text/forms.ts";
import { type Element, readTyped, readWithSources, type Written } from "../../text/markdown.ts";

const WRITERS = { markdown: markdownOf, plain: plainOf, html: htmlOf };
/** From the best place to cut a text to the worst: after a paragraph, a line, a sentence, a word or a character. */
const CUTS = [/(?<=\n\n)/, /(?<=\n)/, /(?<=\D[.!?] |[。！？])/, /(?<= )/, /(?:)/u];
const EMPTY_LINE_BYTES = 2;

/** What a channel is sent for one message: in its format, with the sources, and cut to its length. */
export function textsFor(
  message: Written,
  { format = "markdown", maxBytes }: ReplyForm = {},
): Required<Pick<Outgoing, "text" | "plain" | "html">>[] {
  const write = WRITERS[format];
  const blocks = readWithSources(message);
  const parts = maxBytes ? partsOf(blocks, maxBytes, (block) => sizeOf(write([block]))) : [blocks];
  return parts.map((part) => ({ text: write(part), plain: plainOf(part), html: htmlOf(part) }));
}

/** A helpdesk's channel may put a character of three bytes after a brace, so that it does not start a template. */
function sizeOf(text: string): number {
  return byteLength(text) + 3 * (text.split("{").length - 1);
}

/** A message is cut after it has been read, so no tag is left open and no part is read in another way. */
function partsOf(blocks: Element[], max: number, sizeOfBlock: (block: Element) => number): Element[][] {
  // A block that is too long by itself goes on as plain text.
  function fitted(block: Element): Element[] {
    const [size, text] = [sizeOfBlock(block), plainOf([block])];
    if (size <= max || [...text].length < 2) return [block];
    const room = (byteLength(text) * max) / size;
    return packed(cut(text, room), room, byteLength).flatMap((part) =>
      readTyped(part.join("")).flatMap(fitted),
    );
  }
  return packed(
    blocks.flatMap(fitted),
    max + EMPTY_LINE_BYTES,
    (block) => sizeOfBlock(block) + EMPTY_LINE_BYTES,
  );
}

function cut(text: string, maxBytes: number, level = 0): string[] {
  const place = CUTS[level];
  if (!place || byteLength(text) <= maxBytes) return [text];
  return text.split(place).flatMap((piece) => cut(piece, maxBytes, level + 1));
}

/** Puts the items, in order, into as few groups as `max` allows. There is always at least one group. */
function packed<Item>(items: Item[], max: number, sizeOfItem: (item: Item) => number): Item[][] {
  const groups: Item[][] = [[]];
  let size = 0;
  for (const item of items) {
    const more = sizeOfItem(item);
    if (size > 0 && size + more > max) {
      groups.push([]);
      size = 0;
    }
    groups.at(-1)?.push(item);
    size += more;
  }
  return groups;
}
