// Finds the pages that a site lists in its sitemaps.

import { DomUtils, parseDocument } from "htmlparser2";
import { messageOf } from "../../core/text.ts";
import { Refused, unlessMissing, type Visitor } from "./visitor.ts";

const USUAL_NAMES = ["sitemap.xml", "sitemap-index.xml", "sitemap_index.xml"];
const MAX_SITEMAPS = 1_000;

/** Whether an address is `root`, which ends in a slash, or lies under it. */
export function isUnder(root: string, address: string): boolean {
  return `${address}/`.startsWith(root);
}

/** The pages under `root`. It throws if there are none, or if a part of the list cannot be read. */
export async function pagesUnder(visitor: Visitor, root: string): Promise<string[]> {
  const { origin, pathname } = new URL(root);
  const folders = pathname.split("/").map((_, depth, names) => names.slice(0, -1 - depth).join("/"));
  const usual = folders
    .slice(0, -1)
    .flatMap((folder) => USUAL_NAMES.map((name) => [`${origin}${folder}/${name}`]));
  const named = visitor.sitemaps.filter((address) => URL.parse(address)?.origin === origin);
  const seen = new Set<string>();
  let other: string | undefined;
  for (const sitemaps of [named, ...usual]) {
    let listed: string[] = [];
    for (const sitemap of sitemaps) {
      const found = await listedIn(visitor, sitemap, seen).catch((error: unknown) => {
        // Where the list is in several files, the pages of one that is withheld would count as gone.
        const isWithheld = error instanceof Refused && ![404, 410].includes(error.status);
        if (isWithheld && sitemaps.length > 1) throw unread(sitemap, error);
        return unlessMissing(error);
      });
      listed = listed.concat(found ?? []);
    }
    const pages = listed.filter((address) => isUnder(root, address));
    if (pages.length > 0) return [...new Set(pages)];
    other ??= listed[0];
  }
  throw new Error(
    other
      ? `The site's sitemap lists no page under ${root}. Its first is ${other}.`
      : `Found no sitemap for ${root}. Publish one as sitemap.xml, or name it in robots.txt.`,
  );
}

const unread = (sitemap: string, why: unknown): Error =>
  new Error(`Could not read the sitemap ${sitemap}. ${messageOf(why)}`);

/** Undefined if what the site answers with is no sitemap. */
async function listedIn(visitor: Visitor, sitemap: string, seen: Set<string>): Promise<string[] | undefined> {
  if (seen.has(sitemap)) return [];
  if (seen.add(sitemap).size > MAX_SITEMAPS) throw new Error(`The site has over ${MAX_SITEMAPS} sitemaps.`);
  const { text } = await visitor.get(sitemap);
  // A site that has no such file may answer with one of its pages.
  if (!/<(?:urlset|sitemapindex)\b/.test(text)) return undefined;
  // Pages that a sitemap leaves out count as gone, so one that was cut short is not read.
  if (!/<\/(?:urlset|sitemapindex)>|<(?:urlset|sitemapindex)[^<>]*\/>/.test(text))
    throw new Error(`${sitemap} is cut short.`);
  const places = DomUtils.getElementsByTagName("loc", parseDocument(text, { xmlMode: true }));
  const addresses = places.flatMap(
    (place) => URL.parse(DomUtils.textContent(place).trim(), sitemap)?.href ?? [],
  );
  if (!text.includes("<sitemapindex")) return addresses;
  const parts: string[][] = [];
  for (const part of addresses) {
    const listed = await listedIn(visitor, part, seen).catch((error: unknown) => {
      throw unread(part, error);
    });
    if (!listed) throw unread(part, "The site answered with something else.");
    parts.push(listed);
  }
  return parts.flat();
}
