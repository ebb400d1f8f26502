// A reply's life. The model proposes it, code checks it, a second model checks it, and then it is sent or drafted.
// Nothing is committed between the proposal and its fate, so after a crash the checks simply run again.

import { TryLater } from "../../core/errors.ts";
import type { CaseEvent } from "../../log/events.ts";
import { owes } from "../../log/owed.ts";
import type { Engine } from "../engine.ts";
import { handOff, handoffEvents, nextMessageRef } from "../people/handoff.ts";
import { publicArticlesLike } from "./article-words.ts";
import { askChecker, needsModelCheck } from "./checking.ts";
import { problemIn } from "./code-checks.ts";
import { clearedByDecisions } from "./decision-words.ts";
import { draftCard, overtaken } from "./drafts.ts";
import { provenanceOf } from "./provenance.ts";
import { repeatsAnyOf } from "./quoting.ts";

export async function checkAndSendReply(engine: Engine): Promise<void> {
  const { journal } = engine;
  const signal = journal.agentSignal;
  const proposed = journal.state.proposedReply;
  if (!proposed) return;
  const isOvertaken = (): boolean => journal.state.proposedReply !== proposed;
  const rules = (await engine.rules.recent()) ?? journal.state.announced;
  if (isOvertaken()) return;

  const words = provenanceOf(engine, rules);
  let problem = problemIn(proposed.text, words);
  if (problem) {
    const alsoPublic = [...clearedByDecisions(engine), ...(await publicArticlesLike(engine, proposed.text))];
    if (isOvertaken()) return;
    if (alsoPublic.length > 0) problem = problemIn(proposed.text, provenanceOf(engine, rules, alsoPublic));
  }
  if (problem) return reject(engine, "code", problem);
  if (!needsModelCheck(journal.state)) return send(engine, []);

  const verdict = await askChecker(engine, proposed.text, rules, signal);
  if (isOvertaken()) return;
  if ("unavailable" in verdict) return goWithoutCheck(engine, verdict.unavailable);
  if (verdict.ok) return send(engine, [{ type: "reply.checked", verdict: "passed" }]);
  // The problem goes into the window, where a rule's text would outlast the rule.
  const quotesStaff = repeatsAnyOf([...words.staffOnly()])(verdict.problem);
  reject(engine, "model", quotesStaff ? "It goes against a staff rule, or gives one away." : verdict.problem);
}

/** A false claim is likeliest after a write that is not done. Any other reply is better sent than kept waiting. */
function goWithoutCheck(engine: Engine, why: string): void {
  const hasUndoneWrite = owes(engine.journal.state, "write", "undone");
  const { handOffFor, rejections } = engine.journal.state;
  if (!hasUndoneWrite && rejections.length === 0)
    send(engine, [{ type: "reply.checked", verdict: "unavailable" }]);
  else if (handOffFor !== undefined) handOff(engine, "agent", handOffFor);
  else throw new TryLater(`The reply could not be checked: ${why}`);
}

/** In a draft case the reply goes to a person, as a card. */
function send(engine: Engine, checked: CaseEvent[]): void {
  const { platform, journal } = engine;
  const { state } = journal;
  const { handOffFor, proposedReply: reply } = state;
  if (!reply) return;
  const isHandoff = handOffFor !== undefined;
  const words: CaseEvent =
    state.mode === "draft"
      ? draftCard(state, reply, platform.clock.now())
      : {
          type: "message.created",
          ref: nextMessageRef(state),
          author: "agent",
          ...reply,
          purpose: isHandoff ? "handoff" : undefined,
        };
  if (isHandoff) {
    const unproposed = { ...state, proposedReply: undefined };
    journal.commit([...checked, ...handoffEvents(unproposed, "agent", handOffFor, undefined, [words])]);
    return;
  }
  const stale = state.mode === "draft" ? overtaken(state) : [];
  journal.commit(stale.length > 0 ? stale : [...checked, words]);
}

function reject({ journal }: Engine, by: "code" | "model", problem: string): void {
  const isRewritten = journal.state.handOffFor === undefined;
  const lines = [
    "Your last reply was not sent to the customer.",
    by === "code"
      ? problem
      : `A second model checked it against the log, and found: ${JSON.stringify(problem)}`,
    isRewritten &&
      by === "model" &&
      "If it spoke of something that you should do and have not tried, do that first.",
    isRewritten && "Write the whole reply again, and do not refer to the one that was stopped.",
  ];
  journal.commit([
    { type: "reply.rejected", by, problem },
    { type: "notice.queued", text: lines.filter(Boolean).join(" ") },
  ]);
}
