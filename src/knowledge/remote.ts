// The library lives in one object of the cases' own namespace, so that turning it on takes no new binding.
import type { Env } from "../core/env.ts";
import { type ArticleFields, type Card, versionOf } from "./article.ts";
import type { Library } from "./library.ts";

/** The name of that object. `caseById` refuses it, so no request can treat the library as a case. */
export const LIBRARY_NAME = "caseboard:library";

export type RemoteLibrary = {
  [Method in keyof Library]: (...args: Parameters<Library[Method]>) => Promise<ReturnType<Library[Method]>>;
};

export interface LibraryHost {
  library(method: keyof Library, args: unknown[]): unknown;
}

export function libraryOf(env: Pick<Env, "CASES">): RemoteLibrary {
  const host = env.CASES.getByName(LIBRARY_NAME) as unknown as LibraryHost;
  return new Proxy({} as RemoteLibrary, {
    get:
      (_, method: keyof Library) =>
      async (...args: unknown[]) =>
        host.library(method, args),
  });
}

export async function saveArticle(
  library: RemoteLibrary,
  id: string,
  fields: ArticleFields,
  change: Pick<Card, "updatedAt" | "updatedBy">,
): Promise<Card> {
  return library.put({ id, ...fields, version: await versionOf(fields), ...change });
}
