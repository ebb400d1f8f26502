import type { CaseEvent } from "../../log/events.ts";
import { planCut } from "../../window/compacting.ts";
import type { Job } from "../scheduler.ts";
import { isOverBudget } from "../turn/spending.ts";
import { strategyOf } from "./strategy.ts";
import { compactionFailed } from "./summarising.ts";

/** Writes a summary beside the turn. It edits nothing: the turn swaps the summary in at a boundary. */
export const compactionJob: Job = {
  name: "compaction",
  maxAttempts: 3,
  dueAt: ({ journal: { state } }) => (state.compaction.requested && !state.compaction.ready ? 0 : undefined),
  giveUp: (engine, reason) => void engine.journal.commit([compactionFailed(engine.journal.state, reason)]),

  async run(engine) {
    const { state } = engine.journal;
    const { policy, summarise } = strategyOf(engine.platform.agent(), state.setup);
    const { requested = "size", partial } = state.compaction;
    const throughSeq = partial?.throughSeq ?? planCut(state, policy, requested)?.throughSeq;
    let outcome: CaseEvent;
    if (throughSeq === undefined) outcome = compactionFailed(state, "There is nothing to compact yet.");
    else if (isOverBudget(engine)) outcome = compactionFailed(state, "The case has spent its budget.");
    else outcome = await summarise(engine, state, throughSeq);
    // The turn may have compacted by other means meanwhile, and then this is about a window that is gone.
    const { counts, compaction } = engine.journal.state;
    if (counts.compactions === state.counts.compactions && !compaction.ready)
      engine.journal.commit([outcome]);
  },
};
