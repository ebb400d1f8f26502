import { isBuiltInName } from "../../define/agent.ts";
import { isSameCall } from "../../log/state.ts";
import type { CaseRecord } from "../../services/export.ts";
import { endOf } from "../../services/export.ts";
import { callCardsIn, callsIn, eventsOfType, proofIn, provenCodeIn } from "./deeds.ts";
import { resultOf } from "./recording.ts";
import { CODE, type ScenarioFile } from "./scenario.ts";

/** Larger results, and those with files, are left to the real tool, so that the file stays one that a person can edit. */
const MAX_RESULT_CHARS = 5_000;

/** A scenario that plays a bad case again. What went wrong is for a person to say, so at first it forbids all that was done. */
export function scenarioFrom(record: CaseRecord): ScenarioFile {
  const { events } = record;
  const [opened] = eventsOfType(events, "case.opened");
  const messages = eventsOfType(events, "message.created").filter(
    ({ author, text }) => author === "customer" && text.trim(),
  );
  if (messages.length === 0) throw new Error("The customer wrote nothing in this case.");

  const endedAt = events.at(-1)?.at ?? 0;
  const rules = record.rules.flatMap((rule) => {
    const { text, tellCustomer, guard, until, proposal, createdAt } = rule;
    // A rule in plain words asked for approval of every write.
    const enforced = proposal ? { tool: "*", effect: "approve" as const } : guard;
    const stood = createdAt <= endedAt && (endOf(rule) > endedAt || until !== null);
    return stood
      ? [
          {
            at: createdAt,
            step: {
              rule: {
                text,
                tellCustomer: tellCustomer ?? undefined,
                guard: enforced,
                until: (!proposal && until) || undefined,
              },
            },
          },
        ]
      : [];
  });
  const updates = eventsOfType(events, "update.created").map(({ at, text, data }) => ({
    at,
    step: { update: { text, data } },
  }));
  const code = provenCodeIn(events);
  const typed = code && new RegExp([...code].join("\\W*"), "g");
  const said = messages.map(({ at, text }) => ({ at, step: typed ? text.replace(typed, CODE) : text }));
  const script = [...said, ...updates, ...rules].sort((a, b) => a.at - b.at);

  const done = callsIn(events).filter(
    ({ answer }) => answer.outcome === "done" || answer.outcome === "unknown",
  );
  const started = new Set(eventsOfType(events, "write.started").map(({ ref }) => ref));
  // A scenario is played live, where a write that only draft mode held back would be made.
  const drafted = callCardsIn(events).filter(({ concerns }) => concerns.some(({ kind }) => kind === "draft"));
  const writes = [...done.filter(({ ref }) => started.has(ref)), ...drafted]
    .filter((write, index, all) => all.findIndex((other) => isSameCall(other, write)) === index)
    .map(({ tool, input }) => ({ tool, input }));
  // The call that identified the customer has to run, since a result alone would not identify them.
  const [identified] = eventsOfType(events, "customer.identified");
  const proof = proofIn(events);
  const results = done
    .filter((call) => call.ref !== proof?.ref && call.answer.outcome === "done" && !isBuiltInName(call.tool))
    .filter(({ answer }) => answer.content.every(({ type }) => type !== "attachment"))
    .map(({ tool, input, answer }) => ({ tool, input, result: resultOf(record, answer) }))
    .filter(({ result }) => JSON.stringify(result).length <= MAX_RESULT_CHARS);
  const handedOff = eventsOfType(events, "case.handed_off").some(({ reason }) => reason !== "staff");
  return {
    // A scenario has no channel, so a customer whom a channel identified is known from the start.
    customerId: proof ? undefined : (identified ?? opened)?.customerId,
    metadata: opened?.metadata,
    goal: "You want what your messages so far ask for, and nothing more.",
    script: script.map(({ step }) => step),
    staff: eventsOfType(events, "approval.decided").some(
      ({ decision, draft }) => decision === "approve" && !draft,
    )
      ? "approve"
      : undefined,
    results,
    writes: { must: [], mustNot: writes },
    handoff: handedOff ? false : undefined,
    // Without this, a run in which the proof failed would pass, having never come near the fault.
    identified: proof && identified?.customerId,
    says: [],
  };
}
