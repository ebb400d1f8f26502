import type { CaseApi } from "../case/api.ts";
import { isRejection } from "../core/errors.ts";
import { MAX_ATTACHMENT_BYTES } from "../core/limits.ts";
import { clip } from "../core/text.ts";
import type { IncomingMessage } from "../define/channel.ts";
import { readUpTo } from "./body.ts";

/**
 * These limits come from outside: a Worker may open six connections at once, and Chatwoot waits five seconds
 * for the answer to a webhook.
 */
const MAX_FILES_FETCHED = 6;
const FETCH_MS = 2_500;
const MAX_REDIRECTS = 3;

/** Attaches what can be fetched safely and is a photo or a PDF. The rest are given back by name. */
export async function attachFiles(
  supportCase: CaseApi,
  { id, files = [] }: IncomingMessage,
  fileOrigins: string[],
): Promise<{ refs: string[]; unread: string[] }> {
  const origins = fileOrigins.map((address) => new URL(address).origin);
  const refs = await Promise.all(
    files.slice(0, MAX_FILES_FETCHED).map(async ({ name, url }, index) => {
      const bytes = url && (await download(url, origins).catch(() => null));
      if (!bytes) return undefined;
      try {
        const once = { key: `file ${index} of ${id}` };
        return (await supportCase.attach({ name: clip(name, 200), bytes, once })).ref;
      } catch (error) {
        if (isRejection(error) && error.status !== 410) return undefined;
        throw error;
      }
    }),
  );
  return {
    refs: refs.filter((ref) => ref !== undefined),
    unread: files.filter((_, index) => !refs[index]).map(({ name }) => name),
  };
}

/** The customer may have chosen the link, so the origin of each redirect is checked and no credentials are sent. */
async function download(link: string, origins: string[]): Promise<Uint8Array | null> {
  const signal = AbortSignal.timeout(FETCH_MS);
  let url = new URL(link);
  for (let hop = 0; hop <= MAX_REDIRECTS && origins.includes(url.origin); hop++) {
    const response = await fetch(url, { redirect: "manual", signal });
    if (response.ok) return readUpTo(response.body, MAX_ATTACHMENT_BYTES);
    await response.body?.cancel();
    const location = response.headers.get("location");
    if (!location) break;
    url = new URL(location, url);
  }
  return null;
}

export function withFileNames(text: string, names: string[]): string {
  if (names.length === 0) return text;
  return `${text}\n\n[Attached, but could not be opened: ${clip(names.join(", "), 1_000)}]`.trimStart();
}
