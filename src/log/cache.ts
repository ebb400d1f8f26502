import { CACHE_TTL_MS, HOUR_MS } from "../core/limits.ts";
import type { CaseState } from "./state.ts";

/** Of a cache write, as a share of the input price. */
export const WRITE_PRICE = 1.25;
export const HOUR_WRITE_PRICE = 2;

/** One slow answer says little about the next, and a one-hour write that nobody reads is money lost. */
const SLOW_PAUSES_FOR_AN_HOUR = 2;

/** When the provider drops what the last request cached. Undefined before the first request. */
export function cacheExpiresAt({ lastCall }: CaseState): number | undefined {
  return lastCall && lastCall.sentAt + (lastCall.hourCache ? HOUR_MS : CACHE_TTL_MS);
}

/** How many turns in a row, this one included, began after a pause that only the one-hour cache outlasts. */
export function slowPauses({ lastCall, turnSteps }: CaseState, now: number): number {
  if (!lastCall) return 0;
  const { sentAt, slowPauses: before = 0 } = lastCall;
  if (turnSteps > 0) return before;
  return now - sentAt >= CACHE_TTL_MS && now - sentAt < HOUR_MS ? before + 1 : 0;
}

/**
 * An hour costs 0.75 of the input price more on what a turn writes, and saves 1.2 on the window at the next,
 * so it is for turns that write less than the window holds. The choice stands for the whole turn.
 */
export function wantsHourCache(state: CaseState, now: number, windowTokens: number): boolean {
  const { hourCache = false, turnWriteTokens = 0 } = state.lastCall ?? {};
  if (state.turnSteps > 0) return hourCache;
  return slowPauses(state, now) >= SLOW_PAUSES_FOR_AN_HOUR && turnWriteTokens < windowTokens;
}

/**
 * Whether to cache the tools and instructions, which all cases share, for an hour. The desk's last pause stands for its
 * next, so a busy desk, whose five-minute cache never lapses, pays nothing for this. Nor does one that sleeps for hours.
 */
export function wantsSharedHourCache(deskSpentAt: number | undefined, now: number): boolean {
  return deskSpentAt !== undefined && now - deskSpentAt >= CACHE_TTL_MS && now - deskSpentAt < HOUR_MS;
}
