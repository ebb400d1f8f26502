import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import type { AgentSettings } from "../../api/shapes.ts";
import { checked } from "../../core/errors.ts";
import { isListed } from "../../model/catalogue.ts";
import { createModel } from "../../model/client.ts";
import { jsonFilesIn, readJson } from "../eval/files.ts";
import { play } from "../eval/play.ts";
import { readScenarios } from "../eval/scenario.ts";
import { baselineSchema, comparison, scoresOf, tableOf, worseThan } from "../eval/scores.ts";
import { inLanes, type Stage } from "../eval/stage.ts";
import type { KnownTool } from "../eval/tau.ts";
import { readTrial } from "../eval/trial.ts";
import { readProject } from "../testing/project.ts";
import type { DevServer } from "./launch.ts";
import { budgetFor, howToOpen, linkTo, positive, rehearse, SHARED_OPTIONS } from "./rehearse.ts";

const STATE = ".wrangler/eval";

const OPTIONS = {
  ...SHARED_OPTIONS,
  runs: { type: "string", default: "3" },
  only: { type: "string" },
  baseline: { type: "string", default: "eval-baseline.json" },
  model: { type: "string" },
  effort: { type: "string" },
  save: { type: "boolean", default: false },
  "run-writes": { type: "boolean", default: false },
} as const;

/** `caseboard eval`: plays each scenario several times, and fails if the agent has become worse. */
export async function evaluate(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const [k, lanes] = [positive("runs", values.runs), positive("parallel", values.parallel)];
  const dollars = positive("dollars", values.dollars, false);
  const trial = readTrial(values);
  if (trial && values.save)
    throw new Error(
      "The baseline is the agent as it is written. Put the setting in defineAgent, and then save.",
    );
  const paths = jsonFilesIn(positionals.length > 0 ? positionals : [(await readProject()).scenarios]);
  const saved = existsSync(values.baseline)
    ? checked(baselineSchema, readJson(values.baseline), values.baseline)
    : undefined;

  async function playAll(stage: Stage<DevServer>, tools: KnownTool[]): Promise<void> {
    const { scripted, connection } = stage.workers;
    const scenarios = readScenarios(paths, tools).filter(({ name }) => name.includes(values.only ?? ""));
    if (scenarios.length === 0) throw new Error(`No scenario's name holds "${values.only}".`);
    const { model, helperModel } = await stage.api<AgentSettings>("GET", "/v1/agent");
    // The customer and the judge keep the project's models, so that a trial changes only the agent.
    const players = scripted
      ? undefined
      : { model: createModel(connection), customerModel: helperModel, judgeModel: model };
    const budget = budgetFor(stage.workers, dollars);
    const evaluation = { stage, tools, players, budget, trial, runsWrites: values["run-writes"] };
    console.log(
      evaluation.runsWrites
        ? "Writes RUN FOR REAL."
        : "Reads run for real. Writes are recorded, and not run.",
    );

    // Round by round, so that a run which the cap cuts short has still tried every scenario.
    const planned = Array.from({ length: k }, () => scenarios).flat();
    let finished = 0;
    const runs = await inLanes(planned, lanes, async (scenario) => {
      const run = await play(evaluation, scenario);
      if (run.outcome !== "stopped")
        console.log(`[${++finished}/${planned.length}] ${run.outcome} ${run.scenario}`);
      return run;
    });

    const baseline = saved?.scripted === scripted ? saved.scenarios : {};
    const scores = scoresOf(runs);
    const bad = runs.filter(({ problems }) => problems.length > 0);
    const unfinished = runs.filter(({ outcome }) => outcome === "broken" || outcome === "stopped");
    const worse = worseThan(baseline, scores);
    const unjudged = scripted ? scenarios.filter(({ says }) => says.length > 0).length : 0;
    const lines = [
      ...bad.map(
        (run) =>
          `\n${run.outcome.toUpperCase()} ${run.scenario}\n  ${[...run.problems, linkTo(run.caseId)].join("\n  ")}`,
      ),
      bad.length > 0 && `\n${howToOpen(STATE)}`,
      `\n${tableOf(scores, baseline, k)}\n`,
      saved &&
        (saved.scripted === scripted
          ? `Figures in brackets are from ${values.baseline}.`
          : `${values.baseline} was not compared, because only one of the two is scripted.`),
      trial && comparison(trial, scores, baseline),
      trial?.model &&
        !isListed(trial.model) &&
        `Unless the agent's "models" describes ${trial.model}, it was billed at the highest known prices.`,
      unjudged > 0 && `The "says" of ${unjudged} scenarios were not judged, because that takes a real model.`,
      scripted
        ? "The model was scripted."
        : `In all it cost $${budget.dollars.toFixed(2)}, with the customer and the judge.`,
      unfinished.length > 0 &&
        `${unfinished.length} runs came to no verdict.${budget.isSpent ? ` The cap of $${dollars} was reached: raise it with --dollars.` : ""}`,
      worse.length > 0 && !values.save && `Passing less often than they should: ${worse.join(", ")}.`,
    ];
    console.log(lines.filter(Boolean).join("\n"));

    if (values.save && unfinished.length === 0) {
      await writeFile(
        values.baseline,
        `${JSON.stringify({ scripted, scenarios: { ...baseline, ...scores } }, null, 2)}\n`,
      );
      console.log(`Saved as ${values.baseline}.`);
    }
    if (unfinished.length > 0 || (worse.length > 0 && !values.save)) process.exitCode = 1;
  }
  await rehearse(STATE, playAll, trial);
}
