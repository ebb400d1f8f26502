// Two jobs that tell D1 what other cases and `/health` need to know about this case's use of the model.

import { MINUTE_MS } from "../../core/limits.ts";
import type { FailingModel } from "../../log/state.ts";
import { noteFailingModel } from "../../store/usage.ts";
import type { Engine } from "../engine.ts";
import type { Job } from "../scheduler.ts";
import { sharedLimit } from "../turn/spending.ts";

/** A turn reports when it ends, and before that whenever it has spent this share of a daily limit. */
const REPORTED_SHARE = 0.01;
/** How often a case repeats that a model is failing, and how long `/health` believes it. */
const REPEAT_MS = 5 * MINUTE_MS;
const BELIEVED_MS = 15 * MINUTE_MS;

const spendingJob: Job = {
  name: "spending",
  maxAttempts: Number.POSITIVE_INFINITY,
  isIncidental: true,
  dueAt(engine) {
    const { dollarsPerDay = Number.POSITIVE_INFINITY } = engine.platform.agent().limits;
    const isWorking = engine.journal.state.status === "working";
    const least = isWorking ? REPORTED_SHARE * Math.min(sharedLimit(engine), dollarsPerDay) : 0;
    return engine.spending.unreported > least ? 0 : undefined;
  },
  run: (engine) => engine.spending.report(),
  giveUp() {},
};

const markOf = ({ model }: FailingModel): string => `failing ${model}`;
const expiryOf = ({ at, retryAt }: FailingModel): number => (retryAt ?? at) + BELIEVED_MS;

/** A single error is everyday noise, unless it cannot clear or the API asks for a wait. */
function unreportedFailure({ journal }: Engine): FailingModel | undefined {
  return journal.state.failing.find((failure) => {
    const { failures, retryAt, isWaitAsked, at, why } = failure;
    if (failures < 2 && retryAt !== null && !isWaitAsked) return false;
    const last = journal.marks.get<Pick<FailingModel, "at" | "why">>(markOf(failure));
    return !last || last.why !== why || at >= last.at + REPEAT_MS || (failures <= 2 && at > last.at);
  });
}

const healthJob: Job = {
  name: "health",
  maxAttempts: Number.POSITIVE_INFINITY,
  isIncidental: true,
  dueAt: (engine) => unreportedFailure(engine) && 0,
  async run(engine) {
    const failure = unreportedFailure(engine);
    if (!failure) return;
    const { model, why, at } = failure;
    await noteFailingModel(engine.platform.db, { model, why, at, expiresAt: expiryOf(failure) });
    if (!engine.journal.tombstone) engine.journal.marks.set(markOf(failure), { at, why });
  },
  giveUp() {},
};

export const usageJobs = [spendingJob, healthJob];
