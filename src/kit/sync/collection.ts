// What reading a folder or a site gives: its articles, and what there is to say about the rest.

import { z } from "zod";
import { describeIssues } from "../../core/errors.ts";
import { type ArticleFields, articleFields, articleId, audience } from "../../knowledge/article.ts";
import { audienceOf, type Signs } from "./audience.ts";

export interface Filed extends ArticleFields {
  id: string;
  /** A file's path from the folder, with forward slashes, or a page's address. */
  file: string;
}

export interface Remark {
  file: string;
  why: string;
}

export interface Collection {
  /** The address that the pages are under. A folder has none. */
  site?: string;
  articles: Filed[];
  /** These should be articles and cannot be read. What was sent from them before stays. */
  bad: Remark[];
  /** Such as drafts. What was sent from them before counts as gone, unless it `isKept`. */
  skipped: (Remark & { isKept?: true })[];
  /** These are among the articles, without a part that could not be known. */
  doubts: Remark[];
  /** How many are neither Markdown nor HTML. */
  others: number;
}

/** What became of one file or page. */
export type Outcome =
  | { article: Omit<Filed, "file">; doubts: string[] }
  | { skipped: string; isKept?: true }
  | { bad: string }
  | { isOther: true };

const article = z.object({ id: articleId, ...articleFields.shape, audience });

/** Checks an article as the desk will, and says who it is for. */
export function filed(
  fields: { id: string; title: string; body: string; url: string | undefined },
  signs: Omit<Signs, "body">,
  doubts: string[],
): Outcome {
  const checked = article.safeParse({ ...fields, audience: audienceOf({ ...signs, body: fields.body }) });
  return checked.success ? { article: checked.data, doubts } : { bad: describeIssues(checked.error) };
}

export function collect(outcomes: [file: string, Outcome][], site?: string): Collection {
  const collection: Collection = { site, articles: [], bad: [], skipped: [], doubts: [], others: 0 };
  const fileOfId = new Map<string, string>();
  for (const [file, outcome] of outcomes) {
    if ("isOther" in outcome) collection.others++;
    else if ("bad" in outcome) collection.bad.push({ file, why: outcome.bad });
    else if ("skipped" in outcome)
      collection.skipped.push({ file, why: outcome.skipped, isKept: outcome.isKept });
    else if (fileOfId.has(outcome.article.id)) {
      const { id } = outcome.article;
      collection.bad.push({ file, why: `Its id, ${id}, is also that of ${fileOfId.get(id)}.` });
    } else {
      fileOfId.set(outcome.article.id, file);
      collection.articles.push({ ...outcome.article, file });
      collection.doubts.push(...outcome.doubts.map((why) => ({ file, why })));
    }
  }
  return collection;
}
