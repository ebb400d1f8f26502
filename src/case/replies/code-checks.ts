// The checks that every reply passes. They cost nothing, and they do not depend on any model.

import { clip } from "../../core/text.ts";
import { hostsIn, type Link, linksIn, linksInReply } from "./links.ts";
import { quotes } from "./quoting.ts";

/** The words that a case holds, by where they came from. Each is read only if a check needs it. */
export interface Provenance {
  /** Holds, private notes and staff-only articles. */
  staffOnly(): Iterable<string>;
  /** The addresses of staff-only articles. Their host may well be that of the public ones. */
  staffLinks(): string[];
  /** The instructions, guidance to pass on, public articles and what staff have told the customer. */
  published(): Iterable<string>;
  /** What the shop's own systems have said. */
  results(): Iterable<string>;
  fromCustomer(): Iterable<string>;
  /** What the model has read again from the case. These may be anyone's words, the customer's included. */
  copies(): Iterable<string>;
}

/** Why the reply must not be sent, in words for the model. They never repeat the staff text. */
export function problemIn(reply: string, words: Provenance): string | undefined {
  if (quotes(reply, words.staffOnly(), both(words.published, words.fromCustomer)))
    return "It repeats the wording of a staff rule, a private note or a staff-only article. Say only what the customer needs to know, in your own words, and keep staff's reasons to yourself.";
  if (linksToStaffArticle(reply, words))
    return "It links to a staff-only article. Leave the link out, and do not mention the article.";
  const [invented] = inventedLinks(reply, words);
  return (
    invented &&
    `It links to ${clip(invented.host, 100)}, which is a site that you were not given. Use only a link from your instructions or a result, or none.`
  );
}

/** A link without the parts that people type or leave out as they please. */
function pageOf({ text }: Link): string {
  return text.toLowerCase().replace(/^(\w+:\/\/)?(www\.)?|\/$/g, "");
}

function linksToStaffArticle(reply: string, words: Provenance): boolean {
  const pagesIn = (text: string): string[] =>
    linksIn(text).map((link) => pageOf(link).replace(/\/?#.*$/, ""));
  const staffPages = words.staffLinks().flatMap(pagesIn);
  const linked = pagesIn(reply).filter((page) => staffPages.includes(page));
  // One page may hold a public article as well.
  return linked.some(
    (page) => !Iterator.from(words.published()).some((text) => pagesIn(text).includes(page)),
  );
}

function inventedLinks(reply: string, words: Provenance): Link[] {
  let links = linksInReply(reply);
  const allow = (texts: Iterable<string>, isAllowedBy: (text: string) => (link: Link) => boolean): void => {
    if (links.length === 0) return;
    for (const text of texts) {
      const isAllowed = isAllowedBy(text);
      links = links.filter((link) => !isAllowed(link));
      if (links.length === 0) return;
    }
  };
  allow(both(words.published, words.results), (text) => {
    // A long case has megabytes of results, and few of them mention the host at all.
    const lower = text.toLowerCase();
    const mayName = links.some(({ host }) => lower.includes(host) || host.includes("xn--"));
    const hosts = new Set(mayName ? hostsIn(text) : []);
    return ({ host }) => hosts.has(host);
  });
  // A customer's own link may be repeated as it is. Any other link to its host could carry their data away.
  allow(
    both(words.fromCustomer, words.copies),
    (text) => (link) => text.toLowerCase().includes(pageOf(link)) && hostsIn(text).includes(link.host),
  );
  return links;
}

function* both(first: () => Iterable<string>, second: () => Iterable<string>): Generator<string> {
  yield* first();
  yield* second();
}
