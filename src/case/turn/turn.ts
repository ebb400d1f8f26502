import { isTurnDue } from "../../log/owed.ts";
import { agentMayAsk, type CaseState } from "../../log/state.ts";
import { finish, saying } from "../calls/answers.ts";
import { runCalls } from "../calls/calls.ts";
import type { Engine } from "../engine.ts";
import { handOff } from "../people/handoff.ts";
import { tryCheckAgain } from "../replies/checking.ts";
import { dropStaleDraft, hasStaleDraft } from "../replies/drafts.ts";
import { checkAndSendReply } from "../replies/replies.ts";
import type { Job } from "../scheduler.ts";
import { declareUnknown } from "../writes/approvals.ts";
import { releaseRules } from "../writes/holds.ts";
import { nextTry } from "./outage.ts";
import { swapInSummary, takeStep } from "./step.ts";

/** What a turn does next follows from the log alone, so after a crash it carries on from where that ends. */
function nextMove(state: CaseState): ((engine: Engine) => Promise<void>) | undefined {
  const { handOffFor, closing } = state;
  const { requested, ready } = state.compaction;
  if (hasStaleDraft(state)) return async (engine) => dropStaleDraft(engine);
  if (state.proposedReply) return checkAndSendReply;
  // The agent's words at its handoff were stopped, so the customer gets the standard line.
  if (handOffFor !== undefined) return async (engine) => handOff(engine, "agent", handOffFor);
  if (state.releases.length > 0) return releaseRules;
  if (state.calls.length > 0) return runCalls;
  if (closing) return async ({ journal }) => void journal.commit([{ type: "reply.proposed", ...closing }]);
  if (ready && requested === "asked") return swapInSummary;
  // The only time that a customer waits for housekeeping.
  if (!ready && requested === "limit") return undefined;
  if (!isTurnDue(state) || !agentMayAsk(state)) return undefined;
  return state.handoff && state.outage?.kind === "check" ? tryCheckAgain : takeStep;
}

/** In an outage, these wait for the next try. */
const ASKS_A_MODEL: unknown[] = [takeStep, checkAndSendReply, tryCheckAgain];

export const turnJob: Job = {
  name: "turn",
  maxAttempts: 6,
  dueAt(engine) {
    const move = nextMove(engine.journal.state);
    return ASKS_A_MODEL.includes(move) ? nextTry(engine)?.at : move && 0;
  },
  run: async (engine) => nextMove(engine.journal.state)?.(engine),

  giveUp(engine, reason) {
    const { calls, releases, compaction } = engine.journal.state;
    for (const call of calls) if (call.started) declareUnknown(engine, call, reason);
    // An approved call outlasts a handoff, but this one cannot be made.
    for (const call of calls)
      if (call.approved)
        finish(engine, call, saying("failed", "The runtime could not make the call. Nothing was done."));
    // Those holds stay in force, for a person to release.
    if (releases.length > 0)
      engine.journal.commit([{ type: "rules.released", ids: releases.map(({ id }) => id), failed: true }]);
    if (compaction.ready && compaction.requested === "asked")
      engine.journal.commit([{ type: "compaction.failed", reason, windowTokens: 0 }]);
    handOff(engine, "fault", reason);
  },
};
