import type { SeenRule } from "../../core/rule.ts";
import type { Setup } from "../../log/content.ts";
import type { Summary } from "../../log/events.ts";
import { factsAbout } from "../../model/catalogue.ts";
import { notesOf } from "../../store/notes.ts";
import { excluded, planBoundary, planCut, type Situation } from "../../window/boundary.ts";
import { writeBrief } from "../../window/brief.ts";
import { keptResults } from "../../window/cuts.ts";
import { windowTokens } from "../../window/size.ts";
import { dateLine } from "../../window/voices.ts";
import type { Desk } from "../journal.ts";

/** When the API finds a request too long, the estimate was wrong by an unknown amount. */
const AFTER_REFUSAL_SHARE = 0.7;
const MAX_QUOTED_TOKENS = 4_000;

export function hardLimitTokens({ agent }: Desk): number {
  return Math.min(agent.limits.windowTokens, factsAbout(agent.model).windowTokens);
}

function ceilingTokens(desk: Desk): number {
  return Math.min(
    hardLimitTokens(desk),
    (desk.state.refusedTokens ?? Number.POSITIVE_INFINITY) * AFTER_REFUSAL_SHARE,
  );
}

/** Starts an epoch if one is due, and says whether it did. Only the turn job calls it, between requests. */
export async function crossBoundary(
  desk: Desk,
  setup: Setup,
  rules: SeenRule[],
  alone?: Summary,
): Promise<boolean> {
  const { window: settings } = desk.agent;
  const mayCompact = alone ?? desk.state.compaction.ready;
  const notes = mayCompact && (await notesOf(desk.world.db, desk.state).catch(() => undefined));

  const { state, now } = desk;
  const { cacheRead, input } = factsAbout(setup.model).prices;
  const situation: Situation = {
    settings,
    setup,
    rules,
    now,
    ceilingTokens: ceilingTokens(desk),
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
    brief: writeBrief(state, summary, notes, budgetTokens, dateLine(now, desk.agent.timeZone)),
  };
  desk.commit([{ type: "epoch.started", ...boundary, compaction }]);
  return true;
}

/** Makes the window fit, by ever harsher means. Each one takes something out, so the loop ends. */
export async function fitWindow(
  desk: Desk,
  setup: Setup,
  rules: SeenRule[],
): Promise<"fits" | "awaits_summary" | "too_large"> {
  const { window: settings } = desk.agent;
  const isOver = (): boolean => windowTokens(desk.state) > ceilingTokens(desk);
  await crossBoundary(desk, setup, rules);
  while (isOver()) {
    if (await crossBoundary(desk, setup, rules)) continue;
    const cut = settings.compact && planCut(desk.state, settings, "limit");
    if (!cut) break;
    if (!desk.state.compaction.failed) {
      desk.commit([{ type: "compaction.requested", reason: "limit" }]);
      return "awaits_summary";
    }
    await crossBoundary(desk, setup, rules, { throughSeq: cut.throughSeq });
  }
  // With nothing left to take out, any request that is smaller than the refused one is worth a try.
  const { refusedTokens = Number.POSITIVE_INFINITY } = desk.state;
  const tokens = windowTokens(desk.state);
  return tokens <= hardLimitTokens(desk) && tokens < refusedTokens ? "fits" : "too_large";
}
