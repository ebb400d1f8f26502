// The checks that every reply passes. They cost nothing, and they do not depend on any model.

import { clip } from "../../core/text.ts";
import { unseenAmounts, unseenIdentifiers, unseenLookalikes } from "./identifiers.ts";
import { hostsIn, type Link, linksIn, linksInReply } from "./links.ts";
import { quotedIn } from "./quoting.ts";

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
  /** What else the model was told: the runtime's notices and its tools' schemas. */
  told(): Iterable<string>;
  /** Whether the model has been shown a photo or a PDF, which code cannot read. */
  hasMedia(): boolean;
}

/** Why a reply must not be sent, in words for the model. `why` never repeats staff text, and `quoted` does. */
export interface Problem {
  why: string;
  quoted?: string;
}

const MAX_NAMED = 20;
const MAX_QUOTED_CHARS = 500;

export function problemIn(reply: string, words: Provenance): Problem | undefined {
  const quoted = quotedIn(reply, words.staffOnly(), all(words.published, words.fromCustomer));
  if (quoted)
    return {
      why: "It repeats the wording of a staff rule, a private note or a staff-only article. Say only what the customer needs to know, in your own words, and keep staff's reasons to yourself.",
      quoted: clip(quoted, MAX_QUOTED_CHARS),
    };
  if (linksToStaffArticle(reply, words))
    return { why: "It links to a staff-only article. Leave the link out, and do not mention the article." };
  const [invented] = inventedLinks(reply, words);
  if (invented)
    return {
      why: `It links to ${clip(invented.host, 100)}, which is a site that you were not given. Use only a link from your instructions or a result, or none.`,
    };
  const unseen = unseenIdentifiers(reply, allSeen(words));
  if (unseen.length === 0 || words.hasMedia()) return undefined;
  return {
    why: `It gives ${clip(unseen.join(", "), 300)}, which nothing in this case holds. Copy a number, code or address exactly from where you read it, or leave it out, and make up no example. If it is an amount that you worked out, give it its currency or its thousands separator.`,
  };
}

/** What code cannot vouch for in a reply that it has passed: an amount may be worked out, a code may be a word, and an identifier read from a photo. */
export function unfoundIn(reply: string, words: Provenance): string[] {
  return [
    ...unseenAmounts(reply, all(words.published, words.results)),
    ...unseenLookalikes(reply, allSeen(words)),
    ...(words.hasMedia() ? unseenIdentifiers(reply, allSeen(words)) : []),
  ].slice(0, MAX_NAMED);
}

function allSeen(words: Provenance): Iterable<string> {
  return all(words.fromCustomer, words.results, words.published, words.copies, words.staffOnly, words.told);
}

/** A link without the parts that people type or leave out as they please. */
function pageOf({ text }: Link): string {
  return text.toLowerCase().replace(/^(\w+:\/\/)?(www\.)?|\/$/g, "");
}

function linksToStaffArticle(reply: string, words: Provenance): boolean {
  const pagesIn = (text: string): string[] =>
    linksIn(text).map((link) => pageOf(link).replace(/\/?#.*$/, ""));
  const staffPages = new Set(words.staffLinks().flatMap(pagesIn));
  const linked = new Set(pagesIn(reply).filter((page) => staffPages.has(page)));
  // One page may hold a public article as well.
  if (linked.size > 0)
    for (const text of words.published()) for (const page of pagesIn(text)) linked.delete(page);
  return linked.size > 0;
}

/** Each text is read once, however many links the reply has. */
function inventedLinks(reply: string, words: Provenance): Link[] {
  const byHost = Map.groupBy(linksInReply(reply), ({ host }) => host);
  if (byHost.size === 0) return [];
  for (const text of all(words.published, words.results)) {
    for (const host of hostsIn(text)) byHost.delete(host);
    if (byHost.size === 0) return [];
  }
  // A customer's own link may be repeated as it is. Any other link to its host could carry their data away.
  for (const text of all(words.fromCustomer, words.copies)) {
    const lower = text.toLowerCase();
    const pages = new Set(linksIn(text).map(pageOf));
    const isOther = (link: Link): boolean => !pages.has(pageOf(link)) && !lower.includes(pageOf(link));
    for (const host of new Set(hostsIn(text))) byHost.set(host, byHost.get(host)?.filter(isOther) ?? []);
  }
  return [...byHost.values()].flat();
}

function* all(...sources: (() => Iterable<string>)[]): Generator<string> {
  for (const source of sources) yield* source();
}
