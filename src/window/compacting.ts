// When to ask for a summary, and where it should cut.

import type { CompactionReason } from "../log/events.ts";
import type { CaseState } from "../log/state.ts";
import { clearable, leastToClear, savedTokens } from "./clearing.ts";
import type { Cut } from "./cuts.ts";
import { chooseCut } from "./cuts.ts";
import type { Policy } from "./policy.ts";
import { entryTokens, sum, windowTokens } from "./size.ts";

/** With fewer stubs than this, a full window comes from a few large results, and the next clearing takes those. */
const MANY_STUBS = 30;

export function excluded(settings: Policy): string[] {
  return settings.clear?.excludeTools ?? [];
}

/** Where a compaction would cut, if one is worth making for this reason. */
export function planCut(state: CaseState, settings: Policy, reason: CompactionReason): Cut | undefined {
  const { trigger = Number.POSITIVE_INFINITY, keepTokens = trigger / 5 } = settings.compact ?? {};
  if (reason === "limit") return chooseCut(state, 0, excluded(settings));
  // However small the window is, most of it goes.
  const tailTokens = Math.min(
    keepTokens,
    sum(state.window, (entry) => entryTokens(state, entry)) / (reason === "asked" ? 4 : 2),
  );
  return chooseCut(state, tailTokens, excluded(settings));
}

/** Whether stubs and talk have left so little room under the trigger that clearing would miss the cache at almost every step. */
function clearingLags(state: CaseState, { clear }: Policy, tokens: number): boolean {
  if (!clear?.early) return false;
  const { trigger, keep, excludeTools } = clear;
  const crowdedTokens = trigger - leastToClear(clear);
  if (tokens < crowdedTokens) return false;
  const stubs = state.window.filter((entry) => entry.kind === "result" && entry.clearedIn !== undefined);
  const floorTokens = tokens - savedTokens(state, clearable(state, keep, excludeTools));
  return stubs.length >= MANY_STUBS && floorTokens >= crowdedTokens;
}

/** After a summary has failed, the next one waits until the window has grown, and so differs. */
export function summaryJustFailed(state: CaseState): boolean {
  const { failed } = state.compaction;
  return failed !== undefined && windowTokens(state) < failed.windowTokens * 1.1;
}

/** Whether to start on a summary in the background. */
export function wantsSummary(state: CaseState, settings: Policy, reason: "size" | "idle"): boolean {
  const { compact, clear } = settings;
  if (!compact || state.compaction.requested) return false;
  const tokens = windowTokens(state);
  const isLarge = tokens >= compact.trigger / (reason === "idle" ? 2 : 1);
  if (!isLarge && !(compact.early && clearingLags(state, settings, tokens))) return false;
  if (summaryJustFailed(state)) return false;
  // An idle case will be cleared for nothing when the customer is back, which may be enough.
  const clearedAnyway =
    reason === "idle" && clear ? savedTokens(state, clearable(state, clear.keep, clear.excludeTools)) : 0;
  if (reason === "idle" && tokens - clearedAnyway < compact.trigger / 2) return false;
  // When instructions and tools alone pass the trigger, this keeps it from compacting at every step.
  return (planCut(state, settings, reason)?.tokens ?? 0) >= compact.trigger / 5;
}
