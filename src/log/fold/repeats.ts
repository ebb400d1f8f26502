// Notices a model that goes round in circles: the same calls, with the same results, in one turn.

import { canonical } from "../../core/json.ts";
import { textOf } from "../content.ts";
import type { EventOf, Logged } from "../events.ts";
import type { CaseState, Repeat, RepeatsState } from "../state.ts";

/** This is also the longest cycle that is noticed. */
const REMEMBERED_CALLS = 50;

export function foldRepeats(state: CaseState, event: Logged): Partial<RepeatsState> | undefined {
  switch (event.type) {
    case "tool.answered":
      return toolAnswered(state, event);
    case "message.created":
    case "reply.proposed":
    case "reply.skipped":
    case "case.handed_off":
    case "case.closed":
      return { repeats: [] };
  }
}

function toolAnswered(state: CaseState, event: EventOf<"tool.answered">): Partial<RepeatsState> {
  const { ref, tool, outcome, content, blob } = event;
  const input = state.calls.find((call) => call.ref === ref)?.input ?? {};
  // A pointer names its own ref, which differs every time.
  const result = textOf(content).replaceAll(`"${ref}"`, "");
  const digest = digestOf(`${canonical([tool, input, outcome, blob?.bytes ?? 0])}${result}`);
  const step = state.counts.steps;
  const earlier = state.repeats.find((repeat) => repeat.digest === digest);
  // Calls of one step count once, because the model had seen none of their results.
  const times = earlier ? earlier.times + Number(earlier.step < step) : 1;
  // A new result is progress, and excuses reading something again. It does not excuse failing again.
  const others = state.repeats
    .filter((repeat) => repeat !== earlier)
    .map(
      (repeat): Repeat =>
        earlier || repeat.isFailure || repeat.times === 1 ? repeat : { ...repeat, times: 1 },
    );
  const latest: Repeat = { digest, tool, step, times, isFailure: outcome !== "done" };
  return { repeats: [...others, latest].slice(-REMEMBERED_CALLS) };
}

/** FNV-1a. A fold cannot wait for SHA-256, and a collision could do no more than bring a warning early. */
function digestOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

/** The call that the last step has made most often with one result. */
export function worstRepeat({ repeats, counts }: CaseState): Repeat | undefined {
  return repeats.filter(({ step }) => step === counts.steps).toSorted((a, b) => b.times - a.times)[0];
}
