// A reply's life. The model proposes it, code checks it, a second model checks it, and then it is sent or drafted.
// Nothing is committed between the proposal and its fate, so after a crash the checks simply run again.

import type { CaseEvent } from "../../log/events.ts";
import { NOT_SENT, quotedWordsLine } from "../../log/stop-notice.ts";
import type { Engine } from "../engine.ts";
import { handOff, handoffEvents, nextMessageRef } from "../people/handoff.ts";
import { publicArticlesLike } from "./article-words.ts";
import { askChecker } from "./checking.ts";
import { type Problem, problemIn, unfoundIn } from "./code-checks.ts";
import { draftCard, overtaken } from "./drafts.ts";
import { clearedByDecisions, provenanceOf } from "./provenance.ts";
import { repeatsAnyOf } from "./quoting.ts";

export async function checkAndSendReply(engine: Engine): Promise<void> {
  const { journal } = engine;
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

  const checked = await askChecker(engine, proposed.text, unfoundIn(proposed.text, words));
  if (isOvertaken()) return;
  const { handOffFor } = journal.state;
  // A reply waits out the outage. A handoff does not, and the customer gets the standard line.
  if (!checked) return handOffFor === undefined ? undefined : handOff(engine, "agent", handOffFor);
  const { answer: verdict, model } = checked;
  if (verdict.ok) return send(engine, [{ type: "reply.checked", verdict: "passed", model }]);
  // The problem goes into the window, where a rule's text would outlast the rule.
  const quotesStaff = repeatsAnyOf([...words.staffOnly()])(verdict.problem);
  reject(engine, "model", {
    why: quotesStaff ? "It goes against a staff rule, or gives one away." : verdict.problem,
  });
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

function reject({ journal }: Engine, by: "code" | "model", { why, quoted }: Problem): void {
  const isRewritten = journal.state.handOffFor === undefined;
  const lines = [
    NOT_SENT,
    by === "code" ? why : `A second model checked it against the case, and found: ${JSON.stringify(why)}`,
    isRewritten &&
      by === "model" &&
      "Make no change in the shop just to make those words true. You may still look something up, set a follow-up, or do what the customer asked for, if it is allowed and nobody has done it.",
    isRewritten && "Write the whole reply again, and do not refer to the one that was stopped.",
  ];
  journal.commit([
    { type: "reply.rejected", by, problem: why },
    {
      type: "notice.queued",
      text: lines.filter(Boolean).join(" ") + (quoted ? quotedWordsLine(quoted) : ""),
    },
  ]);
}
