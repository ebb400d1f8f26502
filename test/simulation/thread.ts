// The entry of a worker thread: it is sent a seed, and answers with how that run went.
import { parentPort } from "node:worker_threads";
import { DAY_MS } from "../../src/core/limits.ts";
import { PLOTS, type Plot } from "./plots.ts";
import { replaceGlobals } from "./world/globals.ts";
import { Run } from "./world/run.ts";

/** Twenty times the longest honest run. */
const MAX_TICKS = 400_000;

export interface Order {
  plot: Plot;
  seed: number;
  traced: boolean;
}

export interface Outcome extends Pick<Run, "violation" | "counts"> {
  seed: number;
  fingerprint: string;
  trace: string[] | undefined;
}

/** Time only goes forward in a thread, so that no lease which a run died holding binds the next. */
let startAt = Date.UTC(2027, 0, 1);

async function play({ plot, seed, traced }: Order): Promise<Outcome> {
  const run = new Run(seed, startAt);
  const { scene, play } = PLOTS[plot](run);
  let isOver = false;
  play()
    .catch((error) => run.expect(false, "no bugs thrown", error.stack))
    .finally(() => (isOver = true));
  await run.time
    .runUntil(() => {
      run.expect(run.time.ticks < MAX_TICKS, "6 turns end", "The run never came to rest");
      return isOver || run.violation !== undefined;
    })
    .catch((error) => run.expect(false, "no bugs thrown", error.stack));
  scene.platform.close();
  startAt = run.now + DAY_MS;
  const { violation, counts, trace } = run;
  return { seed, violation, counts, fingerprint: run.fingerprint(), trace: traced ? trace : undefined };
}

replaceGlobals();
parentPort?.on("message", async (order: Order) => parentPort?.postMessage(await play(order)));
