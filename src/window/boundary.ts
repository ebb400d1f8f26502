import type { SeenRule } from "../core/rule.ts";
import { cacheExpiresAt } from "../log/cache.ts";
import type { Setup } from "../log/content.ts";
import type { EpochReason, EpochStarted, Summary } from "../log/events.ts";
import type { CaseState, ResultEntry } from "../log/state.ts";
import {
  clearable,
  clearingPays,
  leastToClear,
  mediaIn,
  mediaStubs,
  type Shown,
  savedTokens,
  stubsFor,
  surplusMedia,
} from "./clearing.ts";
import type { Policy } from "./policy.ts";
import { announce } from "./rule-text.ts";
import { isUnseen, windowTokens } from "./size.ts";

// History is edited only at a boundary between epochs. A boundary costs a cache miss and the model's earlier
// thinking, so edits that can wait are made together with one that cannot.

/** When the cache is lost anyway, clearing is free. Saving less than this is still not worth reading a result again. */
const FREE_CLEARING_TOKENS = 2_000;
/** Clearing by price does not count the lost thinking or a result read again, so it waits for a batch of this size. */
const EARLY_CLEARING_TOKENS = 10_000;

export interface Situation {
  settings: Policy;
  setup: Setup;
  rules: SeenRule[];
  /** The request must not be larger than this. */
  ceilingTokens: number;
  /** The price of reading a cached token, as a share of the input price. */
  readPrice: number;
  now: number;
}

export type Boundary = Omit<EpochStarted, "type" | "compaction"> & { summary: Summary | undefined };

/** The boundary that is due before the next request, if any. `alone` is a compaction with no summary. */
export function planBoundary(state: CaseState, situation: Situation, alone?: Summary): Boundary | undefined {
  const { settings, setup, rules, ceilingTokens, now } = situation;
  const tokens = windowTokens(state);
  const isSameSetup = state.setup?.fingerprint === setup.fingerprint;
  // These change the start of the request, so nothing in the cache can be used after them.
  const newPrefix = {
    start: state.setup === undefined,
    deploy: state.setup !== undefined && !isSameSetup,
    // A model that takes no system messages can learn of a rule only from a new system prompt.
    rules: isSameSetup && !setup.systemMessages && announce(state.announced, rules) !== undefined,
    // A model that takes no tool references can load a tool only from a new list of tools.
    tools: !setup.toolReferences && state.wanted.length > 0,
  };
  const cacheLost =
    Object.values(newPrefix).includes(true) || now >= (cacheExpiresAt(state) ?? Number.POSITIVE_INFINITY);
  const pressed = tokens > ceilingTokens;
  const wasRefused = state.repair !== undefined;
  const media = mediaToClear(state);

  const { ready, requested } = state.compaction;
  // A summary that was written while the case was idle waits until swapping it in costs nothing more.
  const mustEdit = pressed || cacheLost || wasRefused || media.length > 0;
  const summaryIsDue = requested !== "idle" || mustEdit || tokens >= (settings.compact?.trigger ?? 0);
  const results = resultsToClear(
    state,
    situation,
    tokens,
    pressed,
    cacheLost || Boolean(ready && summaryIsDue),
  );
  const summary = alone ?? (summaryIsDue || results.length > 0 ? ready : undefined);

  const applies: Record<EpochReason, boolean> = {
    ...newPrefix,
    repair: wasRefused,
    redaction: state.isRedacted === true,
    limit: !wasRefused && media.length > 0,
    clearing: results.length > 0,
    compaction: summary !== undefined,
  };
  const reasons = (Object.keys(applies) as EpochReason[]).filter((reason) => applies[reason]);
  if (reasons.length === 0) return undefined;
  const stillDeferred = (name: string): boolean =>
    setup.tools.some((tool) => tool.deferred && tool.name === name);
  return {
    reasons,
    setup: isSameSetup ? undefined : setup,
    rules,
    loaded: [...new Set([...state.loaded, ...state.wanted])].filter(stillDeferred),
    stubs: { ...stubsFor(results), ...mediaStubs(media, state) },
    summary,
    tokensBefore: tokens,
  };
}

function mediaToClear(state: CaseState): Shown[] {
  const tooLongAgain =
    state.repair === "too_long" && state.setbacks.filter((setback) => setback === "too_long").length > 1;
  if (state.unreadable)
    return mediaIn(state.window).filter(({ attachment }) => state.unreadable?.includes(attachment.ref));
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
  const { trigger, early, keep, excludeTools, onlyAtLimit } = settings.clear;
  if (onlyAtLimit && !pressed) return [];
  const results = clearable(state, keep, excludeTools);
  if (pressed) return results.length > 0 ? results : clearable(state, 0, excludeTools);
  const saved = savedTokens(state, results);
  if (free && saved >= FREE_CLEARING_TOKENS) return results;
  if (tokens >= trigger) return saved >= leastToClear(settings.clear) ? results : [];
  const least = settings.clear.clearAtLeast ?? Math.min(leastToClear(settings.clear), EARLY_CLEARING_TOKENS);
  return early && saved >= least && clearingPays(state, results, keep, readPrice) ? results : [];
}
