import { Playback } from "../../scripts/replay/playback.ts";
import { callsOf, isLoop, type Recordings, readRecordings } from "../../scripts/replay/recordings.ts";
import { toolsOf } from "../../scripts/replay/tools.ts";
import { createSimulator, type Reply } from "../../src/kit/simulator/index.ts";
import { politeModel } from "../../src/kit/testing/index.ts";
import type { PuppetDesk } from "../../test/support/puppet/desk.ts";
import type { Bill } from "../bill.ts";
import { billOf } from "../bill.ts";
import { withDesk } from "../runtimes/caseboard.ts";
import { PlainLoop } from "../runtimes/plain.ts";
import { count, dollars, type Options, type Sheet } from "../sheet.ts";

/** One at a time, so that each case finds the cache as the last one left it. */
async function throughCaseboard(desk: PuppetDesk, recordings: Recordings): Promise<string[]> {
  const problems: string[] = [];
  let playback: Playback;
  const tools = toolsOf(recordings, (_, name, input) => playback.run(name, input));
  await desk.deploy({ instructions: recordings.instructions, tools });
  desk.simulator.model = (prompt) => (prompt.kind === "turn" ? playback.model(prompt) : politeModel(prompt));
  for (const conversation of recordings.conversations) {
    playback = new Playback(conversation);
    await playback.play(await desk.openCase({ customerId: crypto.randomUUID() }), tools);
    problems.push(...playback.problems.map((problem) => `${conversation.id}: ${problem}`));
  }
  return problems;
}

async function throughPlainLoop(agents: Recordings[]): Promise<Bill> {
  let replies: Reply[] = [];
  const simulator = createSimulator({
    model: () => replies.shift() as Reply,
    thinking: false,
    keepRequests: false,
    now: () => 0,
  });
  const fetch = (input: string | URL | Request, init?: RequestInit): Promise<Response> =>
    simulator.fetch(new Request(input, init));
  for (const { instructions, tools, conversations } of agents) {
    for (const conversation of conversations) {
      const outputs = callsOf(conversation).map(({ output }) => output);
      const loop = new PlainLoop(
        fetch,
        { instructions, tools: tools as never },
        () => outputs.shift() || "(no output)",
      );
      for (const { message, steps } of conversation.exchanges) {
        replies = steps.map(({ text, calls }) => ({
          text,
          calls: calls.map(({ name, input }) => ({ name, input })),
        }));
        await loop.say(message);
      }
    }
  }
  return billOf(simulator.calls, [], 0);
}

/** Short real conversations, which must not pay for the machinery. */
export async function recorded(sheet: Sheet, { dataFolder }: Options): Promise<void> {
  // Caseboard stops a loop and the plain loop pays for all of it, which would hide what the machinery costs.
  const agents = readRecordings(dataFolder as string).map((agent) => ({
    ...agent,
    conversations: agent.conversations.filter(
      ({ exchanges }) => !exchanges.some(({ steps }) => isLoop(steps)),
    ),
  }));
  const ours = await withDesk(async (desk) => {
    const problems: string[] = [];
    for (const recordings of agents) {
      problems.push(...(await throughCaseboard(desk, recordings)));
      sheet.progress(`${recordings.policy}, ${recordings.conversations.length} conversations`);
    }
    return billOf(desk.simulator.calls, problems.slice(0, 3), 0);
  });
  const plain = await throughPlainLoop(agents);
  const cases = agents.flatMap(({ conversations }) => conversations).length;
  const row = (name: string, bill: Bill): string[] => {
    sheet.bill(name, bill);
    return [
      name,
      count(cases),
      count(bill.calls),
      count(bill.inputTokens),
      dollars(bill.dollars),
      dollars(bill.checks.dollars),
    ];
  };
  sheet.table([
    ["Runtime", "Cases", "Calls", "Input tokens", "Cost", "Checks"],
    row("Caseboard", ours),
    row("Plain loop", plain),
  ]);
  sheet.unmarked("replayed as recorded", [ours, plain]);
  sheet.atMost("cost against a plain cached loop", ours.dollars / plain.dollars, 1.07);
}
