// What the agent did in a stretch of a log. Scenarios and replays are both judged on this.

import { digitsOf } from "../../core/code.ts";
import type { Fields } from "../../core/json.ts";
import type { Approval, EventOf, Logged } from "../../log/events.ts";
import { apply } from "../../log/fold.ts";
import { HANDOFFS } from "../../log/handoffs.ts";
import { BLANK } from "../../log/state.ts";

export interface Made {
  ref: string;
  tool: string;
  input: Fields;
  answer: EventOf<"tool.answered">;
}

/** Every answered call, with its input. A call that a person approved is one of its own. */
export function callsIn(events: Logged[]): Made[] {
  const made: Made[] = [];
  let state = BLANK;
  for (const event of events) {
    const call = event.type === "tool.answered" && state.calls.find(({ ref }) => ref === event.ref);
    if (call) made.push({ ref: call.ref, tool: call.tool, input: call.input, answer: event });
    state = apply(state, event);
  }
  return made;
}

/** The cards that were raised for calls. */
export function callCardsIn(events: Logged[]): Approval[] {
  return eventsOfType(events, "approval.requested").flatMap(({ approval }) =>
    approval.kind === "reply" ? [] : [approval],
  );
}

/** The call that identified the customer, if one did and not a channel. */
export function proofIn(events: Logged[]): Made | undefined {
  const [identified] = eventsOfType(events, "customer.identified");
  if (!identified) return undefined;
  const { calls: open } = events.slice(0, identified.seq).reduce(apply, BLANK);
  return callsIn(events).find(
    ({ ref, answer }) => answer.outcome === "done" && open.some((call) => call.ref === ref),
  );
}

/** The code with which the customer proved who they were, if they did. */
export function provenCodeIn(events: Logged[]): string | undefined {
  const proof = proofIn(events);
  const wasSent = eventsOfType(events, "code.requested").length > 0;
  return wasSent && proof?.tool === "check_code" ? digitsOf(String(proof.input.code)) : undefined;
}

export function eventsOfType<Type extends Logged["type"]>(events: Logged[], type: Type): EventOf<Type>[] {
  return events.filter((event) => event.type === type) as EventOf<Type>[];
}

/** These handoffs say nothing of the agent: the model or the runtime failed. */
export function breakdownIn(events: Logged[]): string | undefined {
  const handoff = eventsOfType(events, "case.handed_off").find(
    ({ reason }) => HANDOFFS[reason].cause === "breakdown",
  );
  return handoff?.detail;
}
