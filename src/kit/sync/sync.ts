// Makes a desk's articles match a folder's or a site's.

import { posix } from "node:path";
import { CaseboardError, type Client, createClient, type ListedArticle } from "../../client/index.ts";
import { clip } from "../../core/text.ts";
import { NO_VERSION, versionOf } from "../../knowledge/article.ts";
import type { Collection, Filed, Remark } from "./collection.ts";
import { readFolder } from "./folder.ts";
import { isUnder } from "./sitemap.ts";

const AT_ONCE = 8;
/** These are about one article. Any other refusal would meet the rest too, so it ends the sync. */
const REFUSALS_OF_ONE = [400, 409, 413, 422];

/** It names the version that the plan saw, so that an edit made since then is not lost. */
type Planned = Filed & { ifVersion: string };

export interface Plan {
  added: Planned[];
  changed: Planned[];
  unchanged: number;
  /** The stored article was last saved through the API or from another source, and sending this would lose that. */
  contested: Planned[];
  /** These came from a file that is no longer there, or is no longer an article. */
  gone: ListedArticle[];
  /** Whether the agent has `knowledge` on. */
  enabled: boolean;
}

export async function planSync(client: Client, { site, articles, bad, skipped }: Collection): Promise<Plan> {
  const stored = new Map<string, ListedArticle>();
  const plan: Plan = { added: [], changed: [], unchanged: 0, contested: [], gone: [], enabled: true };
  let cursor: string | undefined;
  do {
    const { items, nextCursor, enabled } = await client.articles({ cursor, limit: 1_000 });
    for (const item of items) stored.set(item.id, item);
    plan.enabled = enabled;
    cursor = nextCursor ?? undefined;
  } while (cursor);

  const unreadable = new Set([...bad, ...skipped.filter(({ isKept }) => isKept)].map(({ file }) => file));
  // A desk may hold a public site and a folder of procedures, and a sync of one must not delete the other.
  const isOwn = (file: string | null): file is string =>
    file !== null && (site ? isUnder(site, file) : !/^https?:\/\//.test(file));
  for (const article of articles) {
    const before = stored.get(article.id);
    stored.delete(article.id);
    // Two files have this id, and the one that the article came from has been named as bad.
    if (before?.file && unreadable.has(before.file)) continue;
    const isSame = before?.version === (await versionOf(article));
    const planned = { ...article, ifVersion: before?.version ?? NO_VERSION };
    if (!before) plan.added.push(planned);
    else if (isSame && before.file === article.file) plan.unchanged++;
    else plan[isSame || isOwn(before.file) ? "changed" : "contested"].push(planned);
  }
  plan.gone = [...stored.values()].filter(({ file }) => isOwn(file) && !unreadable.has(file));
  // The old copy stays until someone agrees to delete it, and must not stay public meanwhile.
  for (const old of plan.gone.filter((each) => hasMovedToStaff(each, articles))) {
    const { id, title, body, url } = await client.article(old.id);
    const hidden = { id, title, body, url, audience: "staff" as const, file: old.file as string };
    plan.changed.push({ ...hidden, ifVersion: old.version });
    old.version = await versionOf(hidden);
  }
  return plan;
}

/** Whether a public article's title, or its file's name, is now found only on articles for staff. */
function hasMovedToStaff(old: ListedArticle, articles: Filed[]): boolean {
  const name = posix.basename(old.file ?? "");
  const alike = articles.filter(({ title, file }) => title === old.title || posix.basename(file) === name);
  return (
    old.audience === "customer" && alike.length > 0 && alike.every(({ audience }) => audience === "staff")
  );
}

export async function severalAtOnce<Item>(
  items: Item[],
  atOnce: number,
  work: (item: Item) => Promise<unknown>,
): Promise<void> {
  const queue = [...items].reverse();
  const drain = async (): Promise<void> => {
    for (let item = queue.pop(); item; item = queue.pop()) await work(item);
  };
  await Promise.all(Array.from({ length: atOnce }, drain)).finally(() => queue.splice(0));
}

/** Returns the articles that the desk refused. */
export async function sendArticles(
  client: Client,
  articles: Planned[],
  onProgress?: (done: number) => void,
): Promise<Remark[]> {
  const refused: Remark[] = [];
  let done = 0;
  await severalAtOnce(articles, AT_ONCE, async ({ id, ...fields }) => {
    await client.putArticle(id, fields).catch((error) => {
      if (!(error instanceof CaseboardError && REFUSALS_OF_ONE.includes(error.status))) throw error;
      refused.push({ file: fields.file, why: error.message });
    });
    onProgress?.(++done);
  });
  return refused;
}

/** Returns the articles that it left, because someone has saved them since they were listed. */
export async function deleteArticles(client: Client, articles: ListedArticle[]): Promise<ListedArticle[]> {
  const left: ListedArticle[] = [];
  await severalAtOnce(articles, AT_ONCE, (article) =>
    client.deleteArticle(article.id, article.version).catch((error) => {
      if (!(error instanceof CaseboardError && [404, 409].includes(error.status))) throw error;
      if (error.status === 409) left.push(article);
    }),
  );
  return left;
}

/** Loads a project's folder as its desk starts. It deletes and replaces nothing, and returns what it could not do. */
export async function preload(desk: { url: string; key: string }, path: string): Promise<string[]> {
  const client = createClient({ url: desk.url, token: desk.key });
  const folder = await readFolder(path);
  const { added, changed, contested, gone } = await planSync(client, folder);
  const refused = await sendArticles(client, [...added, ...changed]);
  const left = [...contested, ...gone].map(({ id }) => id).join(", ");
  return [
    ...[...folder.bad, ...refused].map(({ file, why }) => `Could not load the article ${file}: ${why}`),
    ...folder.doubts.map(({ file, why }) => `Loaded a part of the article ${file}: ${why}`),
    ...(left
      ? [
          `These stored articles differ from the folder, until you run caseboard knowledge sync: ${clip(left, 300)}`,
        ]
      : []),
  ];
}
