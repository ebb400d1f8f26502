// Reads a folder of articles. It runs in Node, and never in the Worker.

import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { basename, join, posix, resolve } from "node:path";
import { z } from "zod";
import { unicodeIn } from "../../case/files/text.ts";
import { describeIssues } from "../../core/errors.ts";
import type { Fields } from "../../core/json.ts";
import { messageOf } from "../../core/text.ts";
import { type ArticleFields, articleFields, articleId, audience } from "../../knowledge/article.ts";
import { audienceOf, isNo, isYes, said } from "./audience.ts";
import { parseHtml } from "./html.ts";
import { openingHeadingOf, parseMarkdown } from "./markdown.ts";

const ARTICLE_FILE = /\.(md|mdx|markdown|html?)$/i;
const MAX_FILE_BYTES = 10_000_000;

export interface Filed extends ArticleFields {
  id: string;
  /** From the folder, with forward slashes. */
  file: string;
}

export interface Folder {
  articles: Filed[];
  /** Files that should be articles and cannot be read. What was sent from them before stays. */
  bad: { file: string; why: string }[];
  /** Drafts, and files with no text. */
  skipped: { file: string; why: string }[];
  /** How many files are neither Markdown nor HTML. */
  others: number;
}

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

function urlOf(about: Fields, page: string, baseUrl: string | undefined): string | undefined {
  const stated =
    said(about.url) || said(about.canonical) || said(about.canonical_url) || said(about.permalink);
  if (/^[a-z][a-z\d+.-]*:/i.test(stated)) return stated;
  if (!baseUrl) return undefined;
  const path = page
    .replace(/(^|\/)(_?index|readme)$/i, "$1")
    .split("/")
    .map(encodeURIComponent)
    .join("/");
  return new URL(stated || said(about.slug).replace(/^\//, "") || path, baseUrl.replace(/\/?$/, "/")).href;
}

/** The article in a file, or the reason to pass over it. It throws for a bad file. */
function articleIn(root: string, file: string, text: string, baseUrl: string | undefined): Filed | string {
  const isHtml = /\.html?$/i.test(file);
  // Jekyll and Hugo put front matter on HTML too.
  const outer =
    isHtml && !/^\s*(---|\+\+\+)/.test(text)
      ? { about: {}, body: text }
      : parseMarkdown(text, /x$/i.test(file));
  const page = file.replace(ARTICLE_FILE, "");
  const inner = isHtml ? parseHtml(outer.body, urlOf(outer.about, page, baseUrl)) : outer;
  const stated = [...Object.entries(inner.about), ...Object.entries(outer.about)];
  const about: Fields = Object.fromEntries(stated.map(([key, value]) => [key.toLowerCase(), value]));
  const folders = file.split("/").slice(0, -1);
  const isAmongDrafts = !isNo(about.draft) && folders.some((folder) => /^_?drafts$/i.test(folder));
  if (isYes(about.draft) || isNo(about.published) || isAmongDrafts) return "It is a draft.";

  const { heading, rest } = openingHeadingOf(inner.body);
  const title = said(about.title) || heading || posix.basename(page).replace(/[-_]+/g, " ");
  const body = heading === title ? rest : inner.body;
  if (!/\S/.test(body)) return "It has no text.";

  const checked = z.object({ id: articleId, ...articleFields.shape, audience }).safeParse({
    id: said(about.id) || page.replaceAll("#", "-"),
    title,
    body,
    url: urlOf(about, page, baseUrl),
    audience: audienceOf({
      about,
      folders: [basename(resolve(root)).normalize(), ...folders],
      names: [title, heading, said(inner.about.tab), posix.basename(page)],
      text,
      body,
    }),
  });
  if (!checked.success) throw new Error(describeIssues(checked.error));
  return { ...checked.data, file };
}

/** With `baseUrl`, an article that names no address gets one from its path. */
export async function readFolder(root: string, baseUrl?: string): Promise<Folder> {
  const isFolder = (await stat(root).catch(() => undefined))?.isDirectory();
  if (!isFolder) throw new Error(`There is no folder ${root}.`);
  const all = await filesIn(root);
  const paths = all.filter((path) => ARTICLE_FILE.test(path));
  const folder: Folder = { articles: [], bad: [], skipped: [], others: all.length - paths.length };
  const fileOfId = new Map<string, string>();
  for (const path of paths) {
    // macOS spells an umlaut in a file's name as two characters.
    const file = path.normalize();
    try {
      const article = articleIn(root, file, await textAt(join(root, path)), baseUrl);
      if (typeof article === "string") {
        folder.skipped.push({ file, why: article });
        continue;
      }
      const rival = fileOfId.get(article.id);
      if (rival) throw new Error(`Its id, ${article.id}, is also that of ${rival}.`);
      fileOfId.set(article.id, file);
      folder.articles.push(article);
    } catch (error) {
      folder.bad.push({ file, why: messageOf(error) });
    }
  }
  return folder;
}
