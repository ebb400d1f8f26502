// Replays recorded support conversations through the running Worker: once at the default window settings,
// and once at thresholds low enough to clear and compact.

import { messageOf } from "../src/core/text.ts";
import type { AgentDefinition } from "../src/define/agent.ts";
import type { Tool } from "../src/define/tool.ts";
import { politeModel } from "../src/kit/testing/index.ts";
import { type PuppetDesk, startPuppetDesk } from "../test/support/puppet/desk.ts";
import { Playback } from "./replay/playback.ts";
import { type Conversation, type Recordings, readRecordings } from "./replay/recordings.ts";
import { repeatedWrites, toolsOf } from "./replay/tools.ts";

const CASES_AT_ONCE = 12;

interface Pass {
  name: string;
  /** Triggers count the policy and the tools too, which differ from one agent to the next. */
  window(fixedTokens: number): AgentDefinition["window"];
  /** Totals that must not be zero, or the pass proved less than it claims. */
  exercises: string[];
}

const PASSES: Pass[] = [
  { name: "defaults", window: () => ({}), exercises: ["stepsWithThinking", "repliesChecked"] },
  {
    name: "low thresholds",
    window: (fixedTokens) => ({
      inlineTokens: 800,
      clear: { trigger: fixedTokens + 1_500, keep: 2, clearAtLeast: 400 },
      compact: { trigger: fixedTokens + 3_000, keepTokens: 600 },
    }),
    exercises: ["stepsWithThinking", "clearings", "compactions"],
  },
];

type Totals = Map<string, number>;

const playbacks = new Map<string | undefined, Playback>();
const verdicts = { passed: 0, failed: 0 };

function judge(subject: string, problems: string[]): void {
  verdicts[problems.length === 0 ? "passed" : "failed"]++;
  for (const problem of problems.slice(0, 3)) console.log(`FAIL ${subject}: ${problem}`);
}

async function replay(
  desk: PuppetDesk,
  conversation: Conversation,
  tools: Tool[],
  totals: Totals,
): Promise<void> {
  const playback = new Playback(conversation);
  const handle = await desk.openCase({ customerId: crypto.randomUUID() });
  playbacks.set(handle.id, playback);
  await playback.play(handle, tools).catch((error) => playback.problems.push(messageOf(error)));

  const events = await handle.events();
  const epochs = events.filter((event) => event.type === "epoch.started");
  const calls = desk.simulator.calls.filter(({ caseId }) => caseId === handle.id);
  const rejected = calls.filter((call) => call.rejected).map(({ error }) => `Rejected: ${error}`);
  const counts = {
    ...playback.totals,
    modelCalls: calls.length,
    rejectedRequests: rejected.length,
    repliesChecked: events.filter(({ type }) => type === "reply.checked").length,
    repliesStopped: events.filter(({ type }) => type === "reply.rejected").length,
    pointers: events.filter((event) => event.type === "tool.answered" && event.blob).length,
    clearings: epochs.filter(({ reasons }) => reasons.includes("clearing")).length,
    compactions: epochs.filter(({ compaction }) => compaction).length,
  };
  for (const [name, count] of Object.entries(counts)) totals.set(name, (totals.get(name) ?? 0) + count);
  judge(conversation.id, [...rejected, ...playback.problems]);
}

async function replayAgent(
  desk: PuppetDesk,
  recordings: Recordings,
  pass: Pass,
  totals: Totals,
): Promise<void> {
  const { instructions, conversations } = recordings;
  const tools = toolsOf(recordings, (caseId, name, input) =>
    (playbacks.get(caseId) as Playback).run(name, input),
  );
  await desk.deploy({ instructions, tools });
  const probe = await desk.openCase();
  await probe.says("Hello.");
  await desk.deploy({ instructions, tools, window: pass.window((await probe.window(1)).tokens) });

  const queue = conversations.values();
  const lanes = Array.from({ length: CASES_AT_ONCE }, async () => {
    for (const conversation of queue) await replay(desk, conversation, tools, totals);
  });
  await Promise.all(lanes);
}

async function replayAll(agents: Recordings[]): Promise<void> {
  const desk = await startPuppetDesk({
    simulator: { thinking: true, keepRequests: false },
    model: (prompt) =>
      (prompt.kind === "turn" && playbacks.get(prompt.caseId)?.model(prompt)) || politeModel(prompt),
  });
  // They are charged to the conversation that made them, instead of stopping the run.
  desk.simulator.allowRejections = true;
  try {
    for (const pass of PASSES) {
      const totals: Totals = new Map();
      for (const recordings of agents) {
        await replayAgent(desk, recordings, pass, totals);
        const elapsed = `${Math.round(performance.now() / 1000)} s`;
        console.log(
          `${pass.name}: ${recordings.policy}, ${recordings.conversations.length} conversations (${elapsed})`,
        );
      }
      console.table(Object.fromEntries(totals));
      const unexercised = pass.exercises.filter((name) => !totals.get(name));
      if (unexercised.length > 0) judge(pass.name, [`There were no ${unexercised.join(" and no ")}.`]);
    }
  } finally {
    await desk.stop();
  }
}

try {
  const [folder] = process.argv.slice(2);
  if (!folder)
    throw new Error("Usage: replay-recorded.ts DIR, where DIR is the support-trajectories folder.");
  const agents = readRecordings(folder);
  const repeatable = new Set(agents.flatMap((recordings) => [...repeatedWrites(recordings)]));
  console.log(`Repeatable, because a recording repeats them: ${[...repeatable].join(", ") || "no tools"}`);
  await replayAll(agents);
  console.log(`${verdicts.passed} passed, ${verdicts.failed} failed`);
  process.exitCode = verdicts.failed === 0 ? 0 : 1;
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
