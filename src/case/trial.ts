// A trial shows how the agent would answer one question, given an article or guidance that is not saved.

import { MINUTE_MS } from "../core/limits.ts";
import { redact } from "../define/redact.ts";
import type { Call } from "../log/state.ts";
import type { Trial, TrialAnswer } from "./api.ts";
import type { Engine } from "./engine.ts";
import { open } from "./messages/messages.ts";
import { close } from "./people/handoff.ts";
import type { Job } from "./scheduler.ts";

const ANSWER_MS = 1.5 * MINUTE_MS;

export async function runTrial(
  engine: Engine,
  { question, unsaved, ...opening }: Trial,
): Promise<TrialAnswer> {
  const { platform, journal, spending } = engine;
  const text = await redact(platform.agent(), question);
  open(engine, { ...opening, mode: "live", message: { author: "customer", text } });
  journal.marks.set("unsaved", unsaved);
  await journal.until(() => journal.state.status !== "working", ANSWER_MS);
  const answer = answerOf(engine);
  // The model was really paid for, so it counts towards the desk's daily limit.
  await spending.report().finally(() => endJob.run(engine));
  return answer;
}

function answerOf({ journal: { state, log, marks } }: Engine): TrialAnswer {
  const replies = [...log.since(0, ["message.created"])]
    .filter((event) => event.type === "message.created")
    .filter(({ author }) => author === "agent");
  return {
    text: replies.map(({ text }) => text).join("\n\n") || null,
    sources: replies.at(-1)?.sources ?? [],
    read: [...new Set(state.articlesRead?.map(({ id }) => id))],
    write: marks.get("write") ?? null,
    handoff: state.handoff?.detail ?? null,
    isFinished: state.status !== "working",
    dollars: state.usage.dollars,
  };
}

/** Nobody knows what the write would have returned, so the agent is not asked to go on from a made-up result. */
export function stopAtWrite(engine: Engine, { tool, input }: Call): void {
  engine.journal.marks.set("write", { tool, input });
  close(engine, { via: "runtime", name: "trial" });
}

/** Erases a trial whose request was cut short. */
export const endJob: Job = {
  name: "trial",
  maxAttempts: Number.POSITIVE_INFINITY,
  dueAt: ({ journal }) => journal.state.openedAt + 2 * ANSWER_MS,
  run: async ({ journal }) => journal.markErased({ caseId: journal.state.caseId, finished: false }),
  giveUp() {},
};
