import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { jsonFilesIn } from "../eval/files.ts";
import { scenarioFrom } from "../eval/from-case.ts";
import { readRecord, turnsOf } from "../eval/recording.ts";
import { replayTurn } from "../eval/replay.ts";
import { inLanes } from "../eval/stage.ts";
import { readProject } from "../testing/project.ts";
import { budgetFor, howToOpen, linkTo, positive, rehearse, SHARED_OPTIONS } from "./rehearse.ts";

const STATE = ".wrangler/replay";

/** `caseboard replay`: asks today's agent every turn of some exported cases again, and fails if any differs. */
export async function replay(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, options: SHARED_OPTIONS, allowPositionals: true });
  const [lanes, dollars] = [
    positive("parallel", values.parallel),
    positive("dollars", values.dollars, false),
  ];
  if (positionals.length === 0) throw new Error("Name the exported cases, or a folder of them.");
  const turns = jsonFilesIn(positionals).flatMap((path) => {
    const record = readRecord(path);
    return turnsOf(record).map((turn, index) => ({ record, turn, name: `${path}, turn ${index + 1}` }));
  });
  if (turns.length === 0) throw new Error("The agent took no turn in those cases.");

  await rehearse(STATE, async (stage, tools) => {
    const budget = budgetFor(stage.workers, dollars);
    let finished = 0;
    const results = await inLanes(turns, lanes, async ({ record, turn, name }) => {
      const replayed = await replayTurn({ stage, tools, budget }, record, turn);
      console.log(`[${++finished}/${turns.length}] ${replayed.outcome}: ${name}`);
      return { ...replayed, name };
    });

    const notable = results.filter(({ outcome }) => outcome !== "same");
    for (const { outcome, name, details, caseId } of notable)
      console.log(
        `\n${outcome.toUpperCase()} ${name}\n  ${[...details, ...(caseId ? [linkTo(caseId)] : [])].join("\n  ")}`,
      );
    if (notable.some(({ caseId }) => caseId)) console.log(`\n${howToOpen(STATE)}`);
    const counts = [...Map.groupBy(results, ({ outcome }) => outcome)].map(
      ([outcome, { length }]) => `${length} ${outcome}`,
    );
    console.log(
      `\n${turns.length} turns: ${counts.join(", ")}. ${stage.workers.scripted ? "The model was scripted." : `It cost $${budget.dollars.toFixed(2)}.`}`,
    );
    const skipped = notable.filter(({ outcome }) => outcome === "skipped").length;
    if (skipped === turns.length) console.log("No turn could be compared.");
    if (skipped === turns.length || skipped < notable.length) process.exitCode = 1;
  });
}

/** `caseboard scenario`: writes a scenario that plays an exported case again. */
export async function scenario(args: string[]): Promise<void> {
  const [from, to, ...extra] = parseArgs({ args, allowPositionals: true }).positionals;
  if (!from || extra.length > 0)
    throw new Error("Name one exported case and, if you like, the file to write.");
  const record = readRecord(from);
  const path = to ?? join((await readProject()).scenarios, `${record.caseId.replace(/[^\w-]/g, "_")}.json`);
  if (existsSync(path)) throw new Error(`${path} exists already.`);
  const made = scenarioFrom(record);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, `${JSON.stringify(made, null, 2)}\n`);
  console.log(`Wrote ${path}. It forbids every write that the case made, and a handoff if there was one.
Move the writes that were right to "must", and put what the agent should have said in "says".
It holds a customer's words and data, so take out what should not be committed.`);
  if (record.events.some(({ type }) => type === "attachment.stored"))
    console.log("The case's attachments are left out, because a scenario cannot send files.");
}
