import { WINDOW_MEDIA_BYTES, WINDOW_MEDIA_COUNT } from "../core/limits.ts";
import { HOUR_WRITE_PRICE, WRITE_PRICE } from "../log/cache.ts";
import type { MediaFile } from "../log/content.ts";
import { openedIn } from "../log/content.ts";
import { isReopened } from "../log/fold/epoch.ts";
import type { CaseState, Entry, ResultEntry } from "../log/state.ts";
import { nameOf } from "./articles.ts";
import { asData, fromRuntime } from "./runtime-tag.ts";
import { entryTokens, isUnseen, sum } from "./size.ts";

/** A result this small, such as a confirmation, says more than its stub would save. */
const WORTH_A_STUB_TOKENS = 100;
const STUB_TOKENS = 40;

/** Results that may become stubs: seen by the model, and older than the newest `keep`. */
export function clearable(state: CaseState, keep: number, excludeTools: string[]): ResultEntry[] {
  const results = state.window
    .filter((entry) => entry.kind === "result")
    .filter(({ tool, staysWhole }) => !staysWhole && !excludeTools.includes(tool));
  return results
    .slice(0, Math.max(0, results.length - keep))
    .filter((result) => !isUnseen(state, result) && entryTokens(state, result) > WORTH_A_STUB_TOKENS);
}

/** Less than this is not worth a cache miss. */
export function leastToClear({ trigger, clearAtLeast }: { trigger: number; clearAtLeast?: number }): number {
  return clearAtLeast ?? trigger / 6;
}

export function savedTokens(state: CaseState, results: ResultEntry[]): number {
  return sum(results, (result) => entryTokens(state, result) - STUB_TOKENS);
}

/**
 * Whether carrying these results has by now cost as much as the cache miss of clearing them. Nobody knows
 * how long a case will run, but at a steady rate of growth this moment gives the lowest cost for each step.
 */
export function clearingPays(
  state: CaseState,
  results: ResultEntry[],
  keep: number,
  readPrice: number,
): boolean {
  const going = new Set<Entry>(results);
  const savings: number[] = [];
  let spareTokens = 0;
  let carriedTokens = 0;
  let rewrittenTokens = 0;
  for (const entry of state.window.slice(state.window.findIndex((entry) => going.has(entry)))) {
    if (isUnseen(state, entry)) break;
    const tokens = entryTokens(state, entry);
    rewrittenTokens += going.has(entry) ? STUB_TOKENS : tokens;
    if (entry.kind === "reply") carriedTokens += spareTokens;
    if (entry.kind !== "result") continue;
    savings.push(going.has(entry) ? tokens - STUB_TOKENS : 0);
    // A result is carried for nothing only once it is no longer among the newest.
    spareTokens += savings[savings.length - 1 - keep] ?? 0;
  }
  const writePrice = state.lastCall?.hourCache ? HOUR_WRITE_PRICE : WRITE_PRICE;
  return (carriedTokens + spareTokens) * readPrice >= rewrittenTokens * (writePrice - readPrice);
}

export function stubsFor(results: ResultEntry[]): Record<string, string> {
  const stub = ({ ref, parts }: ResultEntry): object => {
    const read = openedIn(parts).map(nameOf);
    // By id and not by ref, so that the model gets the current text, and can cite it.
    return read.length > 0
      ? { cleared: true, read, note: "read_articles opens them again." }
      : { ref, cleared: true };
  };
  return Object.fromEntries(results.map((result) => [result.ref, asData(JSON.stringify(stub(result)))]));
}

/** An attachment in the window, and the ref it is cleared under: its own, or that of the result that reopened it. */
export interface Shown {
  attachment: MediaFile;
  ref: string;
}

export function mediaIn(entries: Entry[]): Shown[] {
  return entries.flatMap((entry) =>
    ("parts" in entry ? entry.parts : [])
      .filter((part) => part.type === "attachment")
      .map(({ attachment }) => ({
        attachment,
        ref: isReopened(entry, attachment) ? entry.ref : attachment.ref,
      })),
  );
}

/**
 * Media to take out once the byte budget is passed. What the model has seen goes all at once, so that
 * the next photo does not cost another boundary. Of the unseen, the newest that fit stay.
 */
export function surplusMedia(state: CaseState): Shown[] {
  const fits = (media: Shown[]): boolean =>
    media.length <= WINDOW_MEDIA_COUNT &&
    sum(media, ({ attachment }) => attachment.bytes) <= WINDOW_MEDIA_BYTES;
  const all = mediaIn(state.window);
  if (fits(all)) return [];
  const staying = mediaIn(state.window.filter((entry) => isUnseen(state, entry)));
  while (!fits(staying)) staying.shift();
  return all.slice(0, all.length - staying.length);
}

export function mediaStubs(media: Shown[], { repair, unreadable }: CaseState): Record<string, string> {
  const why =
    repair === "bad_media" ? "was taken out, because it or another could not be read" : "is not shown";
  const stub = ({ ref, name }: MediaFile): string => {
    const fate = unreadable
      ? "could not be read, and opening it again will not help."
      : `${why}. read_result with ref ${ref} opens it.`;
    return fromRuntime(`The attachment ${JSON.stringify(name)} ${fate}`);
  };
  return Object.fromEntries(media.map(({ ref, attachment }) => [ref, stub(attachment)]));
}
