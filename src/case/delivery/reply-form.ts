import { byteLength } from "../../core/text.ts";
import type { MessageCreated, ReplyForm } from "../../log/events.ts";
import { htmlOf, partsOf, plainOf, withSources } from "../../text/markdown.ts";

/** The texts that a channel is sent for one message: in its format, with the sources, and cut to its length. */
export function textsFor(message: MessageCreated, { format, maxBytes }: ReplyForm = {}): string[] {
  const markdown = withSources(message);
  const whole = format === "plain" ? plainOf(markdown) || markdown : markdown;
  // HTML is cut while it is still Markdown, so that no tag is left open.
  const parts = maxBytes && sizeOf(whole) > maxBytes ? partsOf(whole, maxBytes, sizeOf) : [whole];
  return format === "html" ? parts.map(htmlOf) : parts;
}

/** A helpdesk's channel may put a character of three bytes after a brace, so that it does not start a template. */
function sizeOf(text: string): number {
  return byteLength(text) + 3 * (text.split("{").length - 1);
}
