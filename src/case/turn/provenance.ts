// Gathers a case's words for the code checks. The log is read only when a reply has a link or a suspect run in it.

import type { SeenRule } from "../../core/rule.ts";
import { textOf } from "../../log/content.ts";
import type { Author } from "../../log/events.ts";
import type { CaseState } from "../../log/state.ts";
import type { Provenance } from "../../replies/code-checks.ts";
import { sortRule, sortStaffText } from "../../replies/staff-text.ts";
import type { Engine } from "../engine.ts";

/** The rules in force, and then every other that the model has been shown. A released hold is still private. */
export function rulesEverSeen({ announced, formerRules }: CaseState, inForce: SeenRule[] = []): SeenRule[] {
  const others = [...announced, ...formerRules];
  return [...inForce, ...others.filter((seen) => !inForce.some(({ text }) => text === seen.text))];
}

export function provenanceOf({ platform, journal }: Engine, inForce: SeenRule[]): Provenance {
  const { state, log } = journal;
  const rules = rulesEverSeen(state, inForce).map(sortRule);

  function* messagesBy(author: Author): Generator<string> {
    for (const event of log.since(0, ["message.created"]))
      if (event.type === "message.created" && event.author === author) yield event.text;
  }

  return {
    staffOnly: () => [...rules, ...state.privateNotes.map(sortStaffText)].flatMap(({ forStaff }) => forStaff),
    *published() {
      yield platform.agent().instructions;
      yield* rules.flatMap(({ forCustomers }) => forCustomers);
      yield* messagesBy("staff");
    },
    *results() {
      yield state.context?.text ?? "";
      yield* state.setup?.tools.map(({ description }) => description) ?? [];
      for (const event of log.since(0, ["tool.answered", "subagent.read"]))
        if (event.type === "tool.answered" || event.type === "subagent.read") yield textOf(event.content);
    },
    fromCustomer: () => messagesBy("customer"),
  };
}
