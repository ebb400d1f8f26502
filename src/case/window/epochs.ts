import type { SeenRule } from "../../core/rule.ts";
import { within } from "../../core/within.ts";
import type { Setup } from "../../log/content.ts";
import type { Summary } from "../../log/events.ts";
import { factsAbout } from "../../model/catalogue.ts";
import { sureDatabase } from "../../store/database.ts";
import { notesOf } from "../../store/notes.ts";
import { planBoundary, type Situation } from "../../window/boundary.ts";
import { writeBrief } from "../../window/brief.ts";
import { circumstances } from "../../window/circumstances.ts";
import { excluded, planCut } from "../../window/compacting.ts";
import { keptResults } from "../../window/cuts.ts";
import { windowTokens } from "../../window/size.ts";
import type { Engine } from "../engine.ts";
import { D1_PATIENCE_MS } from "../rule-cache.ts";
import { currentModel } from "../turn/outage.ts";
import { strategyOf } from "./strategy.ts";

/** When the API finds a request too long, the estimate was wrong by an unknown amount. */
const AFTER_REFUSAL_SHARE = 0.7;
const MAX_QUOTED_TOKENS = 4_000;

export function hardLimitTokens(engine: Engine): number {
  const agent = engine.platform.agent();
  return Math.min(agent.limits.windowTokens, factsAbout(currentModel(engine), agent.models).windowTokens);
}

function ceilingTokens(engine: Engine): number {
  return Math.min(
    hardLimitTokens(engine),
    (engine.journal.state.refusedTokens ?? Number.POSITIVE_INFINITY) * AFTER_REFUSAL_SHARE,
  );
}

/** Starts an epoch if one is due, and says whether it did. Only the turn job calls it, between requests. */
export async function crossBoundary(
  engine: Engine,
  setup: Setup,
  rules: SeenRule[],
  alone?: Summary,
): Promise<boolean> {
  const { platform, journal } = engine;
  const settings = strategyOf(platform.agent(), setup).policy;
  const mayCompact = alone ?? journal.state.compaction.ready;
  const notes =
    mayCompact &&
    (await within(platform.clock, D1_PATIENCE_MS, journal.erasureSignal, () =>
      notesOf(sureDatabase(platform.env), journal.state),
    ).catch(() => undefined));

  const { state } = journal;
  const now = platform.clock.now();
  const { cacheRead, input } = factsAbout(setup.model, platform.agent().models).prices;
  const situation: Situation = {
    settings,
    setup,
    rules,
    now,
    ceilingTokens: ceilingTokens(engine),
    readPrice: cacheRead / input,
  };
  const planned = planBoundary(state, situation, alone);
  if (!planned) return false;
  const { summary, ...boundary } = planned;
  const budgetTokens = Math.min(
    MAX_QUOTED_TOKENS,
    Math.min(settings.compact?.trigger ?? Number.POSITIVE_INFINITY, situation.ceilingTokens) / 8,
  );
  const compaction = summary && {
    throughSeq: summary.throughSeq,
    keptRefs: keptResults(state, summary.throughSeq, excluded(settings)).map(({ ref }) => ref),
    brief: writeBrief(state, summary, notes, budgetTokens, {
      circumstances: circumstances(state, now, platform.agent().timeZone, engine.rules.hours),
      rules,
    }),
  };
  journal.commit([{ type: "epoch.started", ...boundary, compaction }]);
  return true;
}

/** Makes the window fit, by ever harsher means. Each one takes something out, so the loop ends. */
export async function fitWindow(
  engine: Engine,
  setup: Setup,
  rules: SeenRule[],
): Promise<"fits" | "awaits_summary" | "too_large"> {
  const { platform, journal } = engine;
  const settings = strategyOf(platform.agent(), setup).policy;
  const isOver = (): boolean => windowTokens(journal.state) > ceilingTokens(engine);
  await crossBoundary(engine, setup, rules);
  while (isOver()) {
    if (await crossBoundary(engine, setup, rules)) continue;
    const cut = settings.compact && planCut(journal.state, settings, "limit");
    if (!cut) break;
    if (!journal.state.compaction.failed) {
      journal.commit([{ type: "compaction.requested", reason: "limit" }]);
      return "awaits_summary";
    }
    await crossBoundary(engine, setup, rules, { throughSeq: cut.throughSeq });
  }
  // With nothing left to take out, any request that is smaller than the refused one is worth a try.
  const { refusedTokens = Number.POSITIVE_INFINITY } = journal.state;
  const tokens = windowTokens(journal.state);
  return tokens <= hardLimitTokens(engine) && tokens < refusedTokens ? "fits" : "too_large";
}
