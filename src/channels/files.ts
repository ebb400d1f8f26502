import type { CaseApi } from "../case/api.ts";
import { digestOf } from "../case/files/digest.ts";
import { isRejection } from "../core/errors.ts";
import { MAX_ATTACHMENTS_PER_MESSAGE, MAX_NAME_CHARS, MAX_UPLOAD_BYTES } from "../core/limits.ts";
import type { IncomingFile, IncomingMessage, Inlet } from "../define/channel.ts";
import { readUpTo } from "./body.ts";

/** A Worker may open six connections at once, and has 128 MB. */
const MAX_FILES_FETCHED = 6;
const MAX_BYTES_FETCHED = 48_000_000;
/** Files may take all the time that the sender gives a webhook, less what storing them needs. */
const USUAL_ANSWER_MS = 4_300;
const STORING_MS = 1_800;
const MAX_REDIRECTS = 3;
const MAX_LISTED_NAMES = 20;

/** A customer's files, with the bytes of those that can be fetched safely. It never throws. */
export function fetchFiles(channel: Inlet, { type, files = [] }: IncomingMessage): Promise<IncomingFile[]> {
  const maxBytes = Math.min(MAX_UPLOAD_BYTES, MAX_BYTES_FETCHED / Math.min(files.length, MAX_FILES_FETCHED));
  return Promise.all(
    files.map(async (file, index) => {
      if (!file.url || type !== "customer" || index >= MAX_FILES_FETCHED) return file;
      return { ...file, bytes: (await download(channel, file.url, maxBytes).catch(() => null)) ?? undefined };
    }),
  );
}

/** Attaches the files that the case can read. The rest are given back by name. */
export async function attachFiles(
  supportCase: CaseApi,
  messageId: string,
  files: IncomingFile[],
): Promise<{ refs: string[]; unread: string[] }> {
  const refs: string[] = [];
  const unread: string[] = [];
  for (const [index, { name, bytes, isInline }] of files.entries()) {
    try {
      if (!bytes || index >= MAX_ATTACHMENTS_PER_MESSAGE) unread.push(name);
      else {
        // A picture in a signature comes with every mail. Keyed by its bytes, it keeps the ref that it first got.
        const key = isInline ? `picture ${await digestOf(bytes)}` : `file ${index} of ${messageId}`;
        refs.push((await supportCase.attach({ name, bytes, once: { key } })).ref);
      }
    } catch (error) {
      if (!isRejection(error) || error.status === 410) throw error;
      unread.push(name);
    }
  }
  return { refs, unread };
}

/** The customer may have chosen the link, so the origin of each redirect is checked, and gets no credentials. */
async function download(channel: Inlet, link: string, maxBytes: number): Promise<Uint8Array | null> {
  const signal = AbortSignal.timeout(Math.max(0, (channel.answerWithinMs ?? USUAL_ANSWER_MS) - STORING_MS));
  let url = new URL(link);
  for (let hop = 0; hop <= MAX_REDIRECTS && channel.fileOrigins?.some((origin) => isAt(url, origin)); hop++) {
    const headers = hop === 0 ? await channel.fileHeaders?.(url, { signal }) : undefined;
    const response = await fetch(url, { headers, redirect: "manual", signal });
    if (response.ok) return readUpTo(response.body, maxBytes);
    await response.body?.cancel();
    const location = response.headers.get("location");
    if (!location) break;
    url = new URL(location, url);
  }
  return null;
}

function isAt(url: URL, origin: string): boolean {
  const { protocol, host } = new URL(origin.replace("//*.", "//"));
  return (
    url.protocol === protocol && (origin.includes("//*.") ? url.host.endsWith(`.${host}`) : url.host === host)
  );
}

/** Names are left out whole, because a card number that was cut in two would not be masked. */
export function withFileNames(text: string, names: string[]): string {
  if (names.length === 0) return text;
  const listed = names.slice(0, MAX_LISTED_NAMES).filter(({ length }) => length <= MAX_NAME_CHARS);
  const rest = listed.length < names.length ? ["…"] : [];
  return `${text}\n\n[Attached, but could not be opened: ${[...listed, ...rest].join(", ")}]`.trimStart();
}
