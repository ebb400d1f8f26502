// A customer's later cases are told of the earlier ones, and keep that in their own logs. When a case loses words, by a
// redaction or its erasure, it takes them back from those cases.

import { isRejection } from "../../core/errors.ts";
import { isFields } from "../../core/json.ts";
import { isRehearsal } from "../../core/rehearsal.ts";
import type { Logged } from "../../log/events.ts";
import { subjectOf } from "../../log/fold/queue.ts";
import { labelOf } from "../../log/label.ts";
import { refuseIfBehind } from "../../store/database.ts";
import { casesAtWorkSince } from "../../store/past.ts";
import type { Phrase } from "../../text/copies.ts";
import { asPastSubject } from "../../window/past.ts";
import { caseById } from "../api.ts";
import type { Engine } from "../engine.ts";
import type { Job } from "../scheduler.ts";

const CASES_AT_ONCE = 10;

/** Words to take back from the cases that were at work `since`. Those up to `afterId` have been asked. */
interface Loan {
  phrases: Phrase[];
  by?: string;
  customerId: string;
  since: number;
  afterId: string;
}

const loansOf = ({ journal }: Engine): Loan[] => journal.marks.get<Loan[]>("lent") ?? [];

export function takeBack(engine: Engine, { phrases, by }: Pick<Loan, "phrases" | "by">, since = 0): void {
  const { caseId, customerId } = engine.journal.state;
  if (customerId === undefined || phrases.length === 0 || isRehearsal(caseId)) return;
  engine.journal.marks.set("lent", [...loansOf(engine), { phrases, by, customerId, since, afterId: "" }]);
}

/** Another case's subject or write ends a line such as "…, not done: ". The same words elsewhere are a case's own. */
const inLine = (words: string): Phrase => ({ words, between: [", [a-z ,]{1,50}: ", ""] });

function lentBy(event: Logged): Phrase[] {
  switch (event.type) {
    case "case.opened":
    case "conversation.changed":
      return event.subject ? [inLine(asPastSubject(event.subject))] : [];
    case "tool.answered":
      return event.isWrite || event.outcome === "unknown" ? [inLine(event.label)] : [];
    case "approval.decided":
      return event.reason ? [{ words: event.reason, between: ["They said: ", ""] }] : [];
    case "model.replied":
      return event.content.flatMap((block) => {
        if (block.type !== "tool_use" || !isFields(block.input) || block.name !== "write_note") return [];
        const [key, text] = [block.input.key, block.input.text].map((value) => JSON.stringify(value));
        return block.input.scope === "customer"
          ? [{ words: `${key}: ${text}` }, { words: `${key},"text":${text}` }]
          : [];
      });
    default:
      return [];
  }
}

/** All that other cases may have been told of this one, in the words in which they were told it. */
export function wordsLent({ journal: { log, state } }: Engine): Phrase[] {
  const lent = [
    ...log.since(0).flatMap(lentBy),
    ...state.calls.map((call) => inLine(labelOf(call))),
    inLine(asPastSubject(subjectOf({ ...state, subject: undefined }))),
  ];
  return [...new Map(lent.map((phrase) => [phrase.words, phrase])).values()];
}

export const lentJob: Job = {
  name: "lent",
  maxAttempts: Number.POSITIVE_INFINITY,
  dueAt: (engine) => (loansOf(engine).length > 0 ? 0 : undefined),
  giveUp() {},

  async run(engine) {
    const { platform, journal } = engine;
    const [loan] = loansOf(engine);
    if (!loan) return;
    const ownId = journal.tombstone?.caseId ?? journal.state.caseId;
    const found = await casesAtWorkSince(platform.db, loan, CASES_AT_ONCE);
    await refuseIfBehind(platform.env);
    const asked = found
      .filter(({ id }) => id !== ownId)
      .map(({ id }) => caseById(platform.env, id).forget(loan.phrases, loan.by));
    // A case that refuses has been erased.
    for (const outcome of await Promise.allSettled(asked))
      if (outcome.status === "rejected" && !isRejection(outcome.reason)) throw outcome.reason;
    const last = found[CASES_AT_ONCE - 1];
    const left = [...(last ? [{ ...loan, afterId: last.id }] : []), ...loansOf(engine).slice(1)];
    if (left.length > 0) journal.marks.set("lent", left);
    else journal.marks.delete("lent");
  },
};
