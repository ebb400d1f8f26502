import type { SeenRule } from "../core/rule.ts";
import type { WindowSettings } from "../define/agent.ts";
import { cacheExpiresAt } from "../log/cache.ts";
import type { Setup } from "../log/content.ts";
import type { CompactionReason, EpochReason, EpochStarted, Summary } from "../log/events.ts";
import type { CaseState, ResultEntry } from "../log/state.ts";
import {
  clearable,
  clearingPays,
  leastToClear,
  mediaIn,
  mediaStubs,
  savedTokens,
  stubsFor,
  surplusMedia,
} from "./clearing.ts";
import { type Cut, chooseCut } from "./cuts.ts";
import { entryTokens, isUnseen, sum, windowTokens } from "./size.ts";
import { announce } from "./voices.ts";

// When to edit history. A boundary costs a cache miss and the model's earlier thinking, so edits wait for one another.

/** With the cache lost anyway clearing is free, but for this little it is not worth a read-back. */
const FREE_CLEARING_TOKENS = 2_000;
/** With fewer, a full window is the work of a few large results, which the next clearing takes. */
const MANY_STUBS = 30;

export interface Situation {
  settings: WindowSettings;
  setup: Setup;
  rules: SeenRule[];
  /** The request must not be larger than this. */
  ceilingTokens: number;
  /** The price of reading a cached token, as a share of the input price. */
  readPrice: number;
  now: number;
}

export type Boundary = Omit<EpochStarted, "type" | "compaction"> & { summary: Summary | undefined };

export function excluded(settings: WindowSettings): string[] {
  return settings.clear?.excludeTools ?? [];
}

/** The boundary that is due before the next request, if any. `alone` is a compaction with no summary. */
export function planBoundary(state: CaseState, situation: Situation, alone?: Summary): Boundary | undefined {
  const { settings, setup, rules, ceilingTokens, now } = situation;
  const tokensBefore = windowTokens(state);
  const pressed = tokensBefore > ceilingTokens;
  const deployed = state.setup?.fingerprint !== setup.fingerprint;

  const reasons: EpochReason[] = [];
  if (deployed) reasons.push(state.setup ? "deploy" : "start");
  if (!deployed && !setup.systemMessages && announce(state.announced, rules)) reasons.push("rules");
  if (!setup.toolReferences && state.wanted.length > 0) reasons.push("tools");
  const cacheLost = reasons.length > 0 || now >= (cacheExpiresAt(state) ?? Number.POSITIVE_INFINITY);

  const media = mediaToClear(state);
  if (state.repair) reasons.push("repair");
  else if (media.length > 0) reasons.push("limit");

  const { ready, requested } = state.compaction;
  const pastTrigger = tokensBefore >= (settings.compact?.trigger ?? 0);
  const summaryIsDue = requested !== "idle" || cacheLost || pastTrigger || pressed || reasons.length > 0;
  const results = resultsToClear(
    state,
    situation,
    tokensBefore,
    pressed,
    cacheLost || Boolean(ready && summaryIsDue),
  );
  if (results.length > 0) reasons.push("clearing");
  const summary = alone ?? (summaryIsDue || results.length > 0 ? ready : undefined);
  if (summary) reasons.push("compaction");
  if (reasons.length === 0) return undefined;

  const stillDeferred = (name: string): boolean =>
    setup.tools.some((tool) => tool.deferred && tool.name === name);
  return {
    reasons,
    setup: deployed ? setup : undefined,
    rules,
    loaded: [...new Set([...state.loaded, ...state.wanted])].filter(stillDeferred),
    stubs: { ...stubsFor(results), ...mediaStubs(media, state.repair === "bad_media") },
    summary,
    tokensBefore,
  };
}

function mediaToClear(state: CaseState): ReturnType<typeof mediaIn> {
  const tooLongAgain =
    state.repair === "too_long" && state.setbacks.filter((setback) => setback === "too_long").length > 1;
  if (state.repair === "bad_media" || tooLongAgain) return mediaIn(state.window);
  const seenMedia =
    state.repair === "too_long" ? mediaIn(state.window.filter((entry) => !isUnseen(state, entry))) : [];
  return [...seenMedia, ...surplusMedia(state)];
}

function resultsToClear(
  state: CaseState,
  { settings, readPrice }: Situation,
  tokens: number,
  pressed: boolean,
  free: boolean,
): ResultEntry[] {
  if (!settings.clear) return [];
  const { trigger, early, keep, excludeTools } = settings.clear;
  if (settings.native.clear && !pressed) return [];
  const results = clearable(state, keep, excludeTools);
  if (pressed) return results.length > 0 ? results : clearable(state, 0, excludeTools);
  const saved = savedTokens(state, results);
  if (free && saved >= FREE_CLEARING_TOKENS) return results;
  if (saved < leastToClear(settings.clear)) return [];
  return tokens >= trigger || (early && clearingPays(state, results, keep, readPrice)) ? results : [];
}

/** Where a compaction would cut, if one is worth making for this reason. */
export function planCut(
  state: CaseState,
  settings: WindowSettings,
  reason: CompactionReason,
): Cut | undefined {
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
function clearingLags(state: CaseState, { clear, native }: WindowSettings, tokens: number): boolean {
  if (!clear?.early || native.clear) return false;
  const { trigger, keep, excludeTools } = clear;
  const crowdedTokens = trigger - leastToClear(clear);
  if (tokens < crowdedTokens) return false;
  const stubs = state.window.filter((entry) => entry.kind === "result" && entry.clearedIn !== undefined);
  const floorTokens = tokens - savedTokens(state, clearable(state, keep, excludeTools));
  return stubs.length >= MANY_STUBS && floorTokens >= crowdedTokens;
}

/** After a failure, wait for the window to be a different one. */
export function summaryJustFailed(state: CaseState): boolean {
  const { failed } = state.compaction;
  return failed !== undefined && windowTokens(state) < failed.windowTokens * 1.1;
}

/** Whether to start on a summary in the background. */
export function wantsSummary(state: CaseState, settings: WindowSettings, reason: "size" | "idle"): boolean {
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
