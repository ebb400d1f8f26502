// A trial plays the scenarios with another model or effort than the agent's own, to compare it with the baseline.

import { effort } from "../../define/model.ts";
import type { Logged } from "../../log/events.ts";

export interface Trial {
  model?: string;
  effort?: string;
}

/** Undefined if neither option was given. */
export function readTrial({ model, effort: level }: Trial): Trial | undefined {
  if (model !== undefined && !/^\S+$/.test(model))
    throw new Error(`--model takes a model's name, such as claude-haiku-5-5, not "${model}".`);
  if (!effort.optional().safeParse(level).success)
    throw new Error(`--effort takes one of ${effort.options.join(", ")}, not "${level}".`);
  return model || level ? { model, effort: level } : undefined;
}

export function varsOf({ model, effort }: Trial): Record<string, string> {
  return {
    ...(model && { CASEBOARD_REHEARSAL_MODEL: model }),
    ...(effort && { CASEBOARD_REHEARSAL_EFFORT: effort }),
  };
}

/** A model that takes no effort is sent none, and its run would then be credited to a setting that was never tried. */
export function whyUntried(trial: Trial | undefined, events: Logged[]): string | undefined {
  const [setup] = events.flatMap((event) => ("setup" in event && event.setup) || []);
  if (!trial?.effort || !setup || setup.effort === trial.effort) return undefined;
  return `${setup.model} takes no effort, so --effort ${trial.effort} was not tried.`;
}
