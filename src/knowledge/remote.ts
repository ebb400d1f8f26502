// The library lives in one object of the cases' own namespace, so that turning it on takes no new binding.
import { Rejection } from "../core/errors.ts";
import { findObject, type PlacementEnv } from "../core/placement.ts";
import { type Article, type Card, type Draft, type Signature, versionOf } from "./article.ts";
import type { Library } from "./library.ts";
import type { Suggestions } from "./suggestions.ts";

/** The name of that object. `caseById` refuses it, so no request can treat the library as a case. */
export const LIBRARY_NAME = "caseboard:library";

type Remote<Local> = {
  [Method in keyof Local]: Local[Method] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Result>
    : never;
};
export type RemoteLibrary = Remote<Library>;

export interface LibraryHost {
  library(method: keyof Library, args: unknown[]): unknown;
  suggestions(method: keyof Suggestions, args: unknown[]): unknown;
}

/**
 * Finds the library's object. Customers' words pass through it, so a new one follows the same location and
 * jurisdiction as a case. If one in an earlier jurisdiction already holds articles, that one is used.
 */
function findHost(env: PlacementEnv): Promise<LibraryHost> {
  const hasArticles = async (host: LibraryHost) =>
    ((await host.library("list", [{ limit: 1 }])) as Card[]).length;
  return findObject(env, LIBRARY_NAME, hasArticles);
}

/** Only a trial's environment has `unsavedArticle`. The library answers that case as if the article were saved. */
export type LibraryEnv = PlacementEnv & { unsavedArticle?(): Article | undefined };

export function libraryOf(env: LibraryEnv): RemoteLibrary {
  let found: Promise<LibraryHost> | undefined;
  return new Proxy({} as RemoteLibrary, {
    get:
      (_, method: keyof Library) =>
      async (...args: unknown[]) => {
        found ??= findHost(env);
        const host = await found;
        // A project's own search saves what it finds, and the calls after it must see that.
        const unsaved = method !== "put" && env.unsavedArticle?.();
        return unsaved ? host.library("supposing", [unsaved, method, args]) : host.library(method, args);
      },
  });
}

export function suggestionsOf(env: PlacementEnv): Remote<Suggestions> {
  return new Proxy({} as Remote<Suggestions>, {
    get:
      (_, method: keyof Suggestions) =>
      async (...args: unknown[]) =>
        (await findHost(env)).suggestions(method, args),
  });
}

/** The article that saving this draft would store. */
export async function articleFrom(
  library: RemoteLibrary,
  id: string,
  { title, body, url, file, ...draft }: Draft,
  by: Signature,
): Promise<Article> {
  // An edit that does not name the audience must not make a procedure public.
  const audience = draft.audience ?? (await library.cards([id]))[0]?.audience ?? "customer";
  const fields = { title, body, url, file, audience };
  return { id, ...fields, version: await versionOf(fields), ...by };
}

export function changedMeanwhile(stored: Card | undefined): Rejection {
  const what = stored ? `saved by ${stored.updatedBy}` : "deleted";
  return new Rejection(409, `The article has been ${what} since you read it, so your change was not made.`);
}

/** With `ifVersion`, it throws if the stored article is at another. */
export async function saveArticle(
  library: RemoteLibrary,
  id: string,
  draft: Draft & { ifVersion?: string },
  by: Signature,
): Promise<Card> {
  const article = await articleFrom(library, id, draft, by);
  const stored = await library.put(article, draft.ifVersion);
  if (stored?.version !== article.version) throw changedMeanwhile(stored);
  return stored;
}
