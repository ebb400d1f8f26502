import { setTimeout as sleep } from "node:timers/promises";
import { byKind, call, lastResults, type Prompt, type Reply } from "../../src/kit/testing/index.ts";
import type { PuppetDesk } from "../../test/support/puppet/desk.ts";
import { withDesk } from "../runtimes/caseboard.ts";
import type { Sheet } from "../sheet.ts";
import { quantile } from "./quantile.ts";

const MODEL_CALL_MS = 500;
const ROUNDS = 5;

const slowly = (reply: Reply): Promise<Reply> => sleep(MODEL_CALL_MS, reply);

function readAndReport(prompt: Prompt): Promise<Reply> {
  const hasRead = lastResults(prompt).length > 0;
  return slowly(hasRead ? call("report", { answer: "It is broken." }) : call("recall", { search: "lamp" }));
}

/** A turn of four model calls end to end: the agent delegates, each subagent reads and reports, the agent replies. */
async function timeTurn(desk: PuppetDesk, subagents: number): Promise<number> {
  const calls = Array.from({ length: subagents }, (_, at) => ({
    name: "delegate",
    input: { task: `Look into question ${at + 1}.` },
  }));
  const handle = await desk.openCase();
  handle.script(
    () => slowly({ calls }),
    (prompt) => slowly(`${lastResults(prompt).filter(({ isError }) => !isError).length} reported.`),
  );
  const startedAt = performance.now();
  const { reply } = await handle.says("The lamp arrived broken.");
  if (reply !== `${subagents} reported.`) throw new Error(`Of ${subagents} subagents, ${reply}`);
  return performance.now() - startedAt;
}

/** One and four take their turns in rotation, so that a busy machine slows them alike. */
export async function subagents(sheet: Sheet): Promise<void> {
  await withDesk(async (desk) => {
    desk.simulator.model = byKind({ subagent: readAndReport });
    const timesMs = { one: [] as number[], four: [] as number[] };
    for (let round = 0; round < ROUNDS; round++) {
      timesMs.one.push(await timeTurn(desk, 1));
      timesMs.four.push(await timeTurn(desk, 4));
    }
    const [one, four] = [quantile(timesMs.one, 0.5), quantile(timesMs.four, 0.5)];
    sheet.table([
      ["Subagents", `Turn, median, at ${MODEL_CALL_MS} ms a model call`],
      ["1", `${Math.round(one)} ms`],
      ["4", `${Math.round(four)} ms`],
    ]);
    sheet.atMost("four against one", four / one, 1.2);
  });
}
