// Reads a folder of articles. It runs in Node, and never in the Worker.

import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { basename, join, posix, resolve } from "node:path";
import { unicodeIn } from "../../case/files/text.ts";
import type { Fields } from "../../core/json.ts";
import { clip, messageOf } from "../../core/text.ts";
import { isNo, isYes, said } from "./audience.ts";
import { type Collection, collect, filed, type Outcome } from "./collection.ts";
import { parseHtml } from "./html.ts";
import { openingHeadingOf, parseMarkdown } from "./markdown.ts";
import { fieldThatMayHide, LEFT_OUT, withoutUnbuilt } from "./unbuilt.ts";

const ARTICLE_FILE = /\.(md|mdx|markdown|html?)$/i;
const MAX_FILE_BYTES = 10_000_000;
const ADVICE = "If this folder is published, sync the site's address instead.";

/** Follows links, but into no folder twice. */
async function filesIn(root: string, folder = "", seen = new Set<string>()): Promise<string[]> {
  const real = await realpath(join(root, folder));
  if (seen.has(real)) return [];
  seen.add(real);
  const files: string[] = [];
  const names = (await readdir(real)).sort();
  // A browser saves a page's frames and widgets beside it, in a folder that is named after it.
  const ofSavedPages = new Set(names.map((name) => name.match(/^(.*)\.html?$/i)?.[1]?.concat("_files")));
  for (const name of names) {
    if (/^(\.|~\$|node_modules$)/.test(name) || ofSavedPages.has(name)) continue;
    const path = posix.join(folder, name);
    const isFolder = (await stat(join(root, path)).catch(() => undefined))?.isDirectory();
    files.push(...(isFolder ? await filesIn(root, path, seen) : [path]));
  }
  return files;
}

async function textAt(path: string): Promise<string> {
  if ((await stat(path)).size > MAX_FILE_BYTES) throw new Error(`It is over ${MAX_FILE_BYTES / 1e6} MB.`);
  const text = unicodeIn(await readFile(path));
  if (text === undefined) throw new Error("It is not text in UTF-8. Save it as UTF-8.");
  return text.replace(/\r\n?/g, "\n");
}

/** An article's address, or why it cannot be known. Generators differ on what a slug or a number in a path becomes. */
function urlOf(about: Fields, page: string, baseUrl: string | undefined): { url?: string; doubt?: string } {
  const stated =
    said(about.url) || said(about.canonical) || said(about.canonical_url) || said(about.permalink);
  if (/^[a-z][a-z\d+.-]*:/i.test(stated)) return { url: stated };
  if (!baseUrl) return {};
  const slug = said(about.slug);
  const unknown = (why: string) => ({ doubt: `It has no address, since ${why}.` });
  if (/[:{]/.test(stated || slug)) return unknown(`"${stated || slug}" is a pattern`);
  if (!stated && slug && page.includes("/")) return unknown("its slug may or may not keep its folder");
  if (!stated && !slug && /(?:^|\/)(?:\d{1,3}|\d{4}-\d\d-\d\d)[-_. ]/.test(page))
    return unknown("the number in its path may or may not be part of it");
  const path = page
    .replace(/(^|\/)(_?index|readme)$/i, "$1")
    .split("/")
    .map(encodeURIComponent)
    .join("/");
  return { url: new URL(stated || slug.replace(/^\//, "") || path, baseUrl.replace(/\/?$/, "/")).href };
}

/** It throws for a file that cannot be parsed. */
function articleIn(root: string, file: string, text: string, baseUrl: string | undefined): Outcome {
  const isHtml = /\.html?$/i.test(file);
  // Jekyll and Hugo put front matter on HTML too.
  const isBuilt = isHtml && !/^\s*(---|\+\+\+)/.test(text);
  const outer = isBuilt ? { about: {}, body: text } : parseMarkdown(text, /x$/i.test(file));
  const source = isBuilt ? { text, first: undefined } : withoutUnbuilt(outer.body);
  const page = file.replace(ARTICLE_FILE, "");
  const inner = isHtml
    ? parseHtml(source.text, { address: urlOf(outer.about, page, baseUrl).url })
    : { about: outer.about, body: source.text, doubts: [] };
  const stated = [...Object.entries(inner.about), ...Object.entries(outer.about)];
  const about: Fields = Object.fromEntries(stated.map(([key, value]) => [key.toLowerCase(), value]));
  const folders = file.split("/").slice(0, -1);
  const isAmongDrafts = !isNo(about.draft) && folders.some((folder) => /^_?drafts$/i.test(folder));
  if (isYes(about.draft) || isNo(about.published) || isAmongDrafts) return { skipped: "It is a draft." };

  const { heading, rest } = openingHeadingOf(inner.body);
  // A folder's own page is named after the folder.
  const name = posix.basename(page.replace(/\/(?:_?index|readme)$/i, ""));
  const title = said(about.title) || heading || name.replace(/[-_]+/g, " ");
  const body = heading === title ? rest : inner.body;
  if (!/\S/.test(body)) return { skipped: "It has no text." };
  const isNameless = !said(about.title) && !heading && !/\p{L}/u.test(name);
  if (isNameless || withoutUnbuilt(title).text.includes(LEFT_OUT))
    return { skipped: `Its title cannot be known from the file. ${ADVICE}`, isKept: true };

  const { url, doubt } = urlOf(about, page, baseUrl);
  const doubts = [
    ...(doubt ? [doubt] : []),
    ...(source.first
      ? [`Parts that only its site can show or hide are left out, such as ${clip(source.first, 60)}.`]
      : []),
  ];
  const signs = {
    about,
    folders: [basename(resolve(root)).normalize(), ...folders],
    names: [title, heading, said(inner.about.tab), name],
    text,
  };
  const id = said(about.id) || page.replaceAll("#", "-");
  const outcome = filed({ id, title, body, url }, signs, [
    ...doubts.map((why) => `${why} ${ADVICE}`),
    ...inner.doubts,
  ]);
  const hider =
    "article" in outcome && outcome.article.audience === "customer" && fieldThatMayHide(outer.about);
  if (!hider) return outcome;
  const why = `Its ${hider} may keep it from being published. A stored copy stays, unless you write draft: true.`;
  return { skipped: `${why} ${ADVICE}`, isKept: true };
}

/** An address that several files have is right for one of them at most, so none keeps it. */
function withoutSharedUrls(collection: Collection): Collection {
  for (const [url, sharing] of Map.groupBy(collection.articles, (article) => article.url)) {
    for (const article of url && sharing.length > 1 ? sharing : []) {
      article.url = null;
      const why = `It has no address, since ${sharing.length} files have ${url}. ${ADVICE}`;
      collection.doubts.push({ file: article.file, why });
    }
  }
  return collection;
}

/** With `baseUrl`, an article that names no address gets one from its path. */
export async function readFolder(root: string, baseUrl?: string): Promise<Collection> {
  const isFolder = (await stat(root).catch(() => undefined))?.isDirectory();
  if (!isFolder) throw new Error(`There is no folder ${root}.`);
  const outcomes: [string, Outcome][] = [];
  for (const path of await filesIn(root)) {
    // macOS spells an umlaut in a file's name as two characters.
    const file = path.normalize();
    const outcome = ARTICLE_FILE.test(path)
      ? await textAt(join(root, path))
          .then((text) => articleIn(root, file, text, baseUrl))
          .catch((error: unknown) => ({ bad: messageOf(error) }))
      : { isOther: true as const };
    outcomes.push([file, outcome]);
  }
  return withoutSharedUrls(collect(outcomes));
}
