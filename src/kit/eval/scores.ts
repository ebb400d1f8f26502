// From runs to figures, and from figures to a verdict.

import { z } from "zod";
import type { Run } from "./play.ts";
import type { Trial } from "./trial.ts";

const score = z.object({
  runs: z.int(),
  passed: z.int(),
  dollars: z.number(),
  calls: z.number(),
  seconds: z.number(),
});
export const baselineSchema = z.object({ scripted: z.boolean(), scenarios: z.record(z.string(), score) });

/** `dollars`, `calls` and `seconds` are for one run, on average. */
export type Score = z.output<typeof score>;
export type Scores = Record<string, Score>;

const mean = (values: number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / (values.length || 1);

/** Only runs that came to a verdict count. */
export function scoresOf(runs: Run[]): Scores {
  const judged = runs.filter(({ outcome }) => outcome === "passed" || outcome === "failed");
  const byScenario = [...Map.groupBy(judged, ({ scenario }) => scenario)].map(
    ([name, its]): [string, Score] => {
      const average = (figure: "dollars" | "calls" | "seconds"): number =>
        Number(mean(its.map((run) => run[figure])).toFixed(5));
      const passed = its.filter(({ outcome }) => outcome === "passed").length;
      return [
        name,
        {
          runs: its.length,
          passed,
          dollars: average("dollars"),
          calls: average("calls"),
          seconds: average("seconds"),
        },
      ];
    },
  );
  return Object.fromEntries(byScenario);
}

/** The chance that k runs of a scenario all pass, estimated without bias and averaged over the scenarios. */
export function passAll(scores: Score[], k: number): number | undefined {
  if (scores.length === 0 || scores.some(({ runs }) => runs < k)) return undefined;
  const chance = ({ runs, passed }: Score): number =>
    Array.from({ length: k }, (_, drawn) => Math.max(0, passed - drawn) / (runs - drawn)).reduce(
      (a, b) => a * b,
    );
  return mean(scores.map(chance));
}

/** The scenarios that pass less often than in the baseline. One that the baseline lacks has to pass every time. */
export function worseThan(baseline: Scores, scores: Scores): string[] {
  const rate = (one: Score | undefined): number => (one ? one.passed / one.runs : 1);
  return Object.keys(scores).filter(
    (name) => rate(scores[name]) < rate(Object.hasOwn(baseline, name) ? baseline[name] : undefined),
  );
}

/** A row for each scenario and the totals, each figure beside the baseline's if there is one. */
export function tableOf(scores: Scores, baseline: Scores, k: number): string {
  const names = Object.keys(scores);
  const row = (
    label: string,
    now: Score[],
    before: Score[],
    figures: ((of: Score[]) => string)[],
  ): string[] => [
    label,
    ...figures.map((figure) => figure(now) + (before.length === now.length ? ` (${figure(before)})` : "")),
  ];
  const total = (of: Score[], field: "runs" | "passed"): number =>
    of.reduce((sum, one) => sum + one[field], 0);
  const figures = [
    (of: Score[]) => `${total(of, "passed")}/${total(of, "runs")}`,
    ...[...new Set([1, k])].map((draws) => (of: Score[]) => passAll(of, draws)?.toFixed(2) ?? "-"),
    (of: Score[]) => `$${mean(of.map(({ dollars }) => dollars)).toFixed(4)}`,
    (of: Score[]) => mean(of.map(({ calls }) => calls)).toFixed(1),
    (of: Score[]) => mean(of.map(({ seconds }) => seconds)).toFixed(1),
  ];
  const pick = (from: Scores, which: string[]): Score[] =>
    which.flatMap((name) => (Object.hasOwn(from, name) ? (from[name] as Score) : []));
  const rows = [
    [
      "Scenario",
      "Passed",
      ...[...new Set([1, k])].map((draws) => `pass^${draws}`),
      "Cost",
      "Calls",
      "Seconds",
    ],
    ...names.map((name) => row(name, pick(scores, [name]), pick(baseline, [name]), figures)),
    row("All", pick(scores, names), pick(baseline, names), figures),
  ];
  const widthOf = (column: number): number => Math.max(...rows.map((cells) => cells[column]?.length ?? 0));
  return rows
    .map((cells) =>
      cells
        .map((cell, column) => cell.padEnd(widthOf(column)))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

/** One sentence on a trial and the baseline, over the scenarios that both have. Each counts alike, however often it was run. */
export function comparison(trial: Trial, scores: Scores, baseline: Scores): string {
  const setting = [trial.model, trial.effort && `${trial.effort} effort`].filter(Boolean).join(" at ");
  const shared = Object.keys(scores).filter((name) => Object.hasOwn(baseline, name));
  if (shared.length === 0)
    return `These figures are for ${setting}. To compare them, first save a baseline with \`caseboard eval --save\`.`;
  const meanOf = (of: Scores, figure: (score: Score) => number): number =>
    mean(shared.map((name) => figure(of[name] as Score)));
  const passing = (of: Scores): string =>
    `${Math.round(100 * meanOf(of, ({ passed, runs }) => passed / runs))}%`;
  const share = (figure: "dollars" | "seconds"): string =>
    (meanOf(scores, (score) => score[figure]) / meanOf(baseline, (score) => score[figure])).toFixed(2);
  return (
    `With ${setting}, ${passing(scores)} of runs passed, against ${passing(baseline)} in the baseline, ` +
    `for ${share("dollars")} of its cost and ${share("seconds")} of its time.`
  );
}
