// The library lives in one object of the cases' own namespace, so that turning it on takes no new binding.
import { type PlacementEnv, placementOf } from "../core/placement.ts";
import { type Card, type Draft, versionOf } from "./article.ts";
import type { Library } from "./library.ts";

/** The name of that object. `caseById` refuses it, so no request can treat the library as a case. */
export const LIBRARY_NAME = "caseboard:library";

export type RemoteLibrary = {
  [Method in keyof Library]: (...args: Parameters<Library[Method]>) => Promise<ReturnType<Library[Method]>>;
};

export interface LibraryHost {
  library(method: keyof Library, args: unknown[]): unknown;
}

/**
 * Finds the library's object. Customers' words pass through it, so a new one follows the same location and
 * jurisdiction as a case. If one in an earlier jurisdiction already holds articles, that one is used.
 */
async function findHost(env: PlacementEnv): Promise<LibraryHost> {
  const { homes, locationHint } = placementOf(env);
  const hosts = homes.map((home) => {
    const namespace = home ? env.CASES.jurisdiction(home) : env.CASES;
    return namespace.getByName(LIBRARY_NAME, { locationHint }) as unknown as LibraryHost;
  });
  for (const host of hosts.length > 1 ? hosts : [])
    if (((await host.library("list", [{ limit: 1 }])) as Card[]).length > 0) return host;
  return hosts[0] as LibraryHost;
}

export function libraryOf(env: PlacementEnv): RemoteLibrary {
  let found: Promise<LibraryHost> | undefined;
  return new Proxy({} as RemoteLibrary, {
    get:
      (_, method: keyof Library) =>
      async (...args: unknown[]) => {
        found ??= findHost(env);
        return (await found).library(method, args);
      },
  });
}

export async function saveArticle(
  library: RemoteLibrary,
  id: string,
  draft: Draft,
  change: Pick<Card, "updatedAt" | "updatedBy">,
): Promise<Card> {
  // An edit that does not name the audience must not make a procedure public.
  const audience = draft.audience ?? (await library.cards([id]))[0]?.audience ?? "customer";
  const fields = { ...draft, audience };
  return library.put({ id, ...fields, version: await versionOf(fields), ...change });
}
