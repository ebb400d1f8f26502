import { report, traceOf } from "../../core/report.ts";
import { within } from "../../core/within.ts";
import type { Mode } from "../../log/events.ts";
import type { NewCase } from "../api.ts";
import type { Engine } from "../engine.ts";
import { factsOf } from "../facts.ts";

const MODE_MS = 5_000;

/** The mode of a case that is about to open. If the project's function fails, a person sees everything first. */
export async function modeFor({ platform, journal }: Engine, opening: NewCase): Promise<Mode> {
  const mode = opening.mode ?? platform.agent().mode;
  if (typeof mode === "string") return mode;
  try {
    const chosen = await within(platform.clock, MODE_MS, journal.erasureSignal, () => mode(factsOf(opening)));
    if (chosen === "live" || chosen === "draft") return chosen;
    throw new TypeError('mode must return "live" or "draft".');
  } catch (error) {
    report("error", "mode.failed", { caseId: opening.caseId, ...traceOf(error) });
    return "draft";
  }
}
