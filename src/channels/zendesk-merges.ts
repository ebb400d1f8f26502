// Zendesk notes a merge under the name of the person who made it. That person can add words of their own before and
// after the notice, and the notice quotes the merged ticket's last comment, which may be the customer's.

import { lettersOf } from "../text/quotes.ts";

/** Reads the comments on a ticket. */
export type TicketReader = (ticketId: string) => Promise<string[]>;

const TICKET = String.raw`\[?#\d+(?:\]\(\S+\)| \[http\S+\])?`;
const SUBJECT = String.raw`(?: ["“][^\n]{0,300}?["”](?= was |\.|$))?`;
const NOTICE = new RegExp(
  `(?:Requests? ${TICKET}[^\\n]{0,500}? closed and merged into this request|` +
    `This request was closed and merged into request ${TICKET}${SUBJECT})\\.?` +
    `(?:\\s*Last comment in request (?<quoted>${TICKET}):)?`,
  "m",
);
const IN_DOUBT = "(This follows the notice of a merge, and some of it may be the customer's words.)";

/** What the person wrote. The customer's words must not be taken for a rule, and the person's must not be lost. */
export async function withoutMergeNotice(note: string, textsOn: TicketReader): Promise<string> {
  const notice = NOTICE.exec(note);
  if (!notice) return note;
  const before = note.slice(0, notice.index);
  const rest = note.slice(notice.index + notice[0].length).trim();
  const ticketId = notice.groups?.quoted?.match(/\d+/)?.[0];
  const after = ticketId ? afterQuote(rest, await textsOn(ticketId).catch(() => [])) : rest;
  return `${before.trim()}\n\n${after}`.trim();
}

function afterQuote(text: string, comments: string[]): string {
  const lines = text.split("\n");
  const all = lines.map(lettersOf);
  const whole = all.join("");
  const quoted = comments
    .map((comment) => comment.split("\n").map(lettersOf).join(""))
    .filter((each) => whole.startsWith(each));
  let left = Math.max(0, ...quoted.map(({ length }) => length));
  if (left === 0) {
    // The quote's end cannot be found. Its first paragraph is surely the quote's, and the rest may be either's.
    const rest = text
      .split(/\n\s*\n/)
      .slice(1)
      .join("\n\n");
    return rest && `${IN_DOUBT} ${rest}`;
  }
  const last = all.findIndex((letters) => {
    left -= letters.length;
    return left <= 0;
  });
  // If the person went on in the quote's last line, that line stays whole.
  const rest = lines
    .slice(left < 0 ? last : last + 1)
    .join("\n")
    .trim();
  return left < 0 ? `${IN_DOUBT} ${rest}` : rest;
}
