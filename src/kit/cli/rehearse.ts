// What `caseboard eval` and `caseboard replay` share: starting the Workers, reading options, and linking to a run.

import { rm } from "node:fs/promises";
import type { Page } from "../../api/shapes.ts";
import { Budget } from "../eval/budget.ts";
import { type Stage, setStage } from "../eval/stage.ts";
import type { KnownTool } from "../eval/tau.ts";
import { type Trial, varsOf } from "../eval/trial.ts";
import { type DevServer, launch } from "./launch.ts";

export const SHARED_OPTIONS = {
  parallel: { type: "string", default: "4" },
  dollars: { type: "string", default: "5" },
} as const;

export function positive(flag: string, given: string, isWhole = true): number {
  const value = Number(given);
  if (value > 0 && (isWhole ? Number.isInteger(value) : Number.isFinite(value))) return value;
  throw new Error(`--${flag} takes a ${isWhole ? "whole " : ""}number above 0, not "${given}".`);
}

/** Runs `work` against the project's Workers. They start on an empty `state`, which stays afterwards for the console. */
export async function rehearse(
  state: string,
  work: (stage: Stage<DevServer>, tools: KnownTool[]) => Promise<void>,
  trial: Trial = {},
): Promise<void> {
  const interrupted = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => interrupted.abort());
  await rm(state, { recursive: true, force: true });
  console.log("Starting the Workers…");
  const stage = await setStage((address) =>
    launch({
      state,
      signal: interrupted.signal,
      vars: { CASEBOARD_REHEARSAL_URL: address, ...varsOf(trial) },
      // An article that did not load would change the verdicts, so it is reported.
      onOutput: (text) => text.startsWith("Warning: ") && console.log(text.trimEnd()),
    }),
  );
  try {
    if (stage.workers.scripted)
      console.log(
        "There is no ANTHROPIC_API_KEY, so the model is SCRIPTED and tokens are simulated. This says nothing of a real model.",
      );
    const articles = await stage.api<Page<unknown> & { enabled: boolean }>("GET", "/v1/articles?limit=1");
    if (articles.enabled && articles.items.length === 0)
      console.log(
        "Warning: The help centre is empty here. It is loaded from the folder that caseboard.articles names in package.json.",
      );
    await work(stage, (await stage.api<Page<KnownTool>>("GET", "/v1/tools?withReads=true")).items);
  } finally {
    await stage.stop();
  }
}

/** Simulated tokens cost nothing, so a scripted run has no cap. */
export function budgetFor({ scripted }: DevServer, dollars: number): Budget {
  return new Budget(scripted ? Number.POSITIVE_INFINITY : dollars);
}

export function howToOpen(state: string): string {
  return `To read a run, start \`npx caseboard dev --state ${state}\`, sign in with its console link, and open the run's link. No tool runs there.`;
}

export function linkTo(caseId: string): string {
  return `http://127.0.0.1:8787/console/#/case?id=${caseId}`;
}
