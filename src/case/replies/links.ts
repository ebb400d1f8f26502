// Finds what a chat box or a mail program would turn into a link.

import { targetsOf } from "../../text/markdown.ts";

const REST = String.raw`[^\s<>"'\x60)\]|*。，、）]`;
const HOST = String.raw`(?:[\p{L}\p{N}][\p{L}\p{N}-]{0,62}\.){1,8}`;
/** A name with no scheme and no path is a link only under these endings. "invoice.pdf" is not one. */
const ENDINGS =
  "com|net|org|info|biz|io|co|app|shop|store|help|support|online|site|xyz|uk|de|fr|nl|eu|ru|cn|jp|au|ca|br";
const LINK = new RegExp(
  [
    String.raw`(?:[hH][tT]{2}[pP][sS]?|ftp):[/\\]{2}${REST}{1,2000}`,
    String.raw`(?<=\]\(\s?<?)//${REST}{1,2000}`,
    String.raw`(?<![\p{L}\p{N}@./-])(?:[wW]{3}\.${REST}{1,2000}|${HOST}(?:[a-z]{2,24}/[a-z\d]${REST}{0,2000}|(?:${ENDINGS})(?![\p{sc=Latin}\p{N}@-]|\.\p{L})(?:/${REST}{0,2000})?))`,
  ].join("|"),
  "gu",
);
const FILE_ENDING = /\.(?:pdf|jpe?g|png|csv|txt|docx?|xlsx?|js|zip)$/;
/** A dash, a quotation mark or a Korean particle may follow a host with no space. With no dot in it, it names no other host. */
const AFTER_HOST = /(?<=^(?:\w+:\/\/)?[\w.-]+\.[a-z]{2,24})(?:,|\P{ASCII})[^.。．｡/@%]*$/u;
/** Markdown drops the backslash before a punctuation mark, even in a link's address. */
const ESCAPE = /\\(?=[:.@_-])/g;
/** Markdown runs a bare link on to the next space. What follows is the sentence, unless it may hold a host or a query. */
const RUN_ON = /(?!.*[。．｡][a-z]+(?:[/:#]|$))(?:[,'"*|)\]`>]|\P{ASCII})[^.@?]*$/iu;
const MAX_RUN_ON_CHARS = 2_000;
/** Where trusted text is concerned, anything shaped like a host names one, even in an address for mail. */
const NAMED_HOST = new RegExp(String.raw`(?<![\p{L}\p{N}-])${HOST}[\p{L}\p{N}-]{1,63}|(?<=//)[\w-]+`, "gu");

export interface Link {
  /** As it was written, without the punctuation after it. */
  text: string;
  host: string;
}

/** The host that a browser would go to. "https://shop.example@evil.example" goes to evil.example. */
function hostOf(link: string): string {
  const url = URL.parse(/^\w+:[/\\]/.test(link) ? link : `https://${link.replace(/^\/\//, "")}`);
  return url?.hostname.replace(/^www\.|\.$/g, "") ?? link;
}

export function linksIn(text: string): Link[] {
  const visible = text.replace(/\p{Default_Ignorable_Code_Point}/gu, "").replace(ESCAPE, "");
  return (visible.match(LINK) ?? []).flatMap((found) => {
    // Chinese and Japanese put no space before or after a link.
    const link = found
      .replace(/^[^./]*[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー](?=\w)/u, "")
      .replace(/(?<=\w)[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}][^.]*$/u, "")
      .replace(/[.,;:!?_~”’»…！？：；」』]+$/, "")
      .replace(AFTER_HOST, "");
    const host = hostOf(link);
    return FILE_ENDING.test(host) && !link.includes("//") ? [] : [{ text: link, host }];
  });
}

/** A reply is shown as Markdown, whose parser may read an address further than the pattern does. Both readings count. */
export function linksInReply(reply: string): Link[] {
  const parsed = targetsOf(reply).flatMap(({ href, isBare }) => {
    const text = isBare && href.length <= MAX_RUN_ON_CHARS ? href.replace(RUN_ON, "") : href;
    const url = URL.parse(text.replace(/^\/\//, "https://"));
    return url?.hostname ? [{ text, host: hostOf(url.href) }] : [];
  });
  return [...linksIn(reply), ...parsed];
}

export function hostsIn(text: string): string[] {
  // Results are often JSON, where an escaped line break would join its letter to the host after it.
  const plain = text.replace(/\\+[nrt]/g, " ").replace(/\\+\//g, "/");
  const spaced = plain.replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, " ");
  return [...(spaced.match(NAMED_HOST) ?? []).map(hostOf), ...linksIn(plain).map(({ host }) => host)];
}
