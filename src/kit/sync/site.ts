// Reads a help centre from its published site, where the generator has already settled each title, address and include.

import { unescape as decodePath } from "node:querystring";
import { sha256 } from "../../core/json.ts";
import { messageOf } from "../../core/text.ts";
import { said } from "./audience.ts";
import { type Collection, collect, filed, type Outcome } from "./collection.ts";
import { parseHtml, styleSheetsOf } from "./html.ts";
import { openingHeadingOf } from "./markdown.ts";
import { isUnder, pagesUnder } from "./sitemap.ts";
import { severalAtOnce } from "./sync.ts";
import { unlessMissing, Visitor } from "./visitor.ts";

const PAGES_AT_ONCE = 3;
const MAX_ID_CHARS = 200;

/** Reads the pages under `address` that the site's sitemap lists. */
export async function readSite(
  address: string,
  onProgress?: (done: number, all: number) => void,
): Promise<Collection> {
  const { origin, pathname } = new URL(address);
  const root = origin + pathname.replace(/\/?$/, "/");
  const visitor = await Visitor.to(origin);
  const pages = await pagesUnder(visitor, root);
  const site: Site = { visitor, root, listed: new Set(pages), sheets: new Map() };
  const outcomes = new Map<string, Outcome>();
  await severalAtOnce(pages, PAGES_AT_ONCE, async (page) => {
    outcomes.set(page, await readPage(site, page).catch((error: unknown) => ({ bad: messageOf(error) })));
    onProgress?.(outcomes.size, pages.length);
  });
  return collect(
    pages.map((page) => [page, outcomes.get(page) as Outcome]),
    root,
  );
}

interface Site {
  visitor: Visitor;
  root: string;
  listed: Set<string>;
  /** Each style sheet is fetched once. */
  sheets: Map<string, Promise<string>>;
}

async function readPage(site: Site, page: string): Promise<Outcome> {
  if (!site.visitor.mayRead(page)) return { skipped: "robots.txt forbids reading it.", isKept: true };
  const { url, type, text } = await site.visitor.get(page);
  if (!/html/i.test(type)) return { isOther: true };
  if (url !== page && site.listed.has(url)) return { skipped: `It has moved to ${url}.` };
  if (!isUnder(site.root, url) || (url !== page && /type=["']?password/i.test(text)))
    return { bad: `It leads to ${url}.` };

  const { about, body, doubts } = parseHtml(text, { address: url, css: await stylesOf(site, text, url) });
  if (/\b(?:noindex|none)\b/i.test(said(about.robots)))
    return { skipped: "It asks search engines to leave it out." };
  const { heading, rest } = openingHeadingOf(body);
  const title = said(about.title);
  if (!/\S/.test(rest)) return { skipped: "It has no text, or draws it with a script.", isKept: true };
  const id = await idOf(page);
  const names = [title, heading, said(about.tab), id.split("/").at(-1) ?? ""];
  const signs = { about, folders: id.split("/").slice(0, -1), names, text: body };
  return filed({ id, title, body: heading === title ? rest : body, url }, signs, doubts);
}

/** A page may hide a note by a class, so its own site's style sheets are read with it. */
async function stylesOf({ visitor, root, sheets }: Site, html: string, url: string): Promise<string> {
  const own = styleSheetsOf(html, url).filter((sheet) => new URL(sheet).origin === new URL(root).origin);
  for (const sheet of own.filter((each) => !sheets.has(each)))
    sheets.set(
      sheet,
      visitor
        .get(sheet)
        .catch(unlessMissing)
        .then((found) => found?.text ?? ""),
    );
  return (await Promise.all(own.map((sheet) => sheets.get(sheet)))).join("\n");
}

/** The page's path on its site, such as `help/billing/refunds`. */
async function idOf(page: string): Promise<string> {
  const { pathname, search } = new URL(page);
  const path = pathname.replace(/^\/|(?:\/index)?\.html?$|\/$/g, "") || "index";
  const readable = decodePath(path) + search;
  const id = readable.replaceAll("#", "-");
  return id.length > MAX_ID_CHARS
    ? `${id.slice(0, MAX_ID_CHARS).toWellFormed()}-${(await sha256(page)).slice(0, 8)}`
    : id;
}
