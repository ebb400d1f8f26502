import { TryLater } from "../../core/errors.ts";
import { agentHasCase, type CaseState } from "../../log/state.ts";
import { changeRule } from "../../store/rules.ts";
import { runCalls } from "../calls/calls.ts";
import { handOff } from "../conversation/handoff.ts";
import type { Desk } from "../journal.ts";
import type { Job } from "../scheduler.ts";
import { declareUnknown } from "../writes/approvals.ts";
import { swapInSummary, takeStep } from "./step.ts";

/** What a turn does next follows from the log alone, so after a crash it carries on from where that ends. */
function nextMove(state: CaseState): ((desk: Desk) => Promise<void>) | undefined {
  const { requested, ready } = state.compaction;
  if (state.releases.length > 0) return releaseRules;
  if (state.calls.length > 0) return runCalls;
  if (ready && requested === "asked") return swapInSummary;
  // The only time that a customer waits for housekeeping.
  if (!ready && requested === "limit") return undefined;
  return state.owed && agentHasCase(state) ? takeStep : undefined;
}

export const turnJob: Job = {
  name: "turn",
  maxAttempts: 6,
  dueAt: ({ state }) => nextMove(state) && 0,
  run: async (desk) => nextMove(desk.state)?.(desk),

  giveUp(desk, reason, error) {
    const { calls, releases, compaction } = desk.state;
    for (const call of calls) if (call.started) declareUnknown(desk, call, reason);
    // Those holds stay in force, for a person to release.
    if (releases.length > 0)
      desk.commit([{ type: "rules.released", ids: releases.map(({ id }) => id), failed: true }]);
    if (compaction.ready && compaction.requested === "asked")
      desk.commit([{ type: "compaction.failed", reason, windowTokens: 0 }]);
    handOff(desk, error instanceof TryLater && calls.length === 0 ? "model_unavailable" : "fault", reason);
  },
};

async function releaseRules(desk: Desk): Promise<void> {
  const { releases } = desk.state;
  for (const rule of releases) {
    await changeRule(desk.world.db, rule, {
      action: "released",
      by: "until",
      at: desk.now,
      change: { releasedAt: desk.now },
    });
  }
  desk.rules.invalidate();
  desk.commit([{ type: "rules.released", ids: releases.map(({ id }) => id) }]);
}
