import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { byKind, createSimulator, textOf } from "../../src/kit/simulator/index.ts";
import type { CaseHandle } from "../../src/kit/testing/index.ts";
import { withDeployment } from "../runtimes/deployed.ts";
import { count, type Sheet } from "../sheet.ts";
import { quantile } from "./quantile.ts";

const CASES = 500;
const TURNS = 5;
const MODEL_MS = 200;

const answerTo = (message: string): string => `You wrote: ${message}`;

/** The resident memory of the workerd processes that this one started. */
function workerdMegabytes(): number {
  const lines = execFileSync("ps", ["-A", "-o", "ppid=,rss=,comm="], { encoding: "utf8" }).split("\n");
  const ours = lines
    .map((line) => line.trim().split(/\s+/))
    .filter(
      ([parent, , ...command]) => Number(parent) === process.pid && command.join(" ").includes("workerd"),
    );
  return ours.reduce((sum, [, kilobytes]) => sum + Number(kilobytes), 0) / 1024;
}

/** Five hundred customers at once, each sending the next message as soon as the last is answered. */
export async function load(sheet: Sheet): Promise<void> {
  const simulator = createSimulator({
    thinking: false,
    keepRequests: false,
    // The runtime's notices come before the customer's words.
    model: byKind({
      turn: ({ messages }) => sleep(MODEL_MS, answerTo(textOf(messages.at(-1)?.content.at(-1)))),
      check: () => sleep(MODEL_MS, '{"ok":true}'),
    }),
  });
  const fetchModel = (input: string | URL | Request, init?: RequestInit): Promise<Response> =>
    simulator.fetch(new Request(input, init));

  await withDeployment(fetchModel, async (desk) => {
    const handles: CaseHandle[] = [];
    for (let index = 0; index < CASES; index++)
      handles.push(await desk.openCase({ customerId: `customer-${index}` }));
    sheet.progress(`${CASES} cases are open`);
    const messagesOf = ({ id }: CaseHandle): string[] =>
      Array.from({ length: TURNS }, (_, turn) => `Message ${turn + 1} of ${id}.`);

    const turnsMs: number[] = [];
    const startedAt = performance.now();
    await Promise.all(
      handles.map(async (handle) => {
        for (const message of messagesOf(handle)) {
          const sentAt = performance.now();
          await handle.says(message);
          turnsMs.push(performance.now() - sentAt);
        }
      }),
    );
    const seconds = (performance.now() - startedAt) / 1000;
    const megabytes = workerdMegabytes();

    let whole = 0;
    for (const handle of handles) {
      const transcript = (await handle.messages()).map(({ text }) => text);
      if (
        isDeepStrictEqual(
          transcript,
          messagesOf(handle).flatMap((message) => [message, answerTo(message)]),
        )
      )
        whole++;
    }
    const [p50, p99] = [0.5, 0.99].map((share) => `${count(quantile(turnsMs, share))} ms`) as [
      string,
      string,
    ];
    sheet.table([
      ["Turns", "Model calls", "Turns a second", "p50", "p99", "workerd memory"],
      [
        count(turnsMs.length),
        count(simulator.calls.length),
        (turnsMs.length / seconds).toFixed(1),
        p50,
        p99,
        `${count(megabytes)} MB`,
      ],
    ]);
    sheet.check("cases with no message lost or answered twice", count(whole), count(CASES), whole === CASES);
  });
}
