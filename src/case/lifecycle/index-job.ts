import { isFields } from "../../core/json.ts";
import { topicOf } from "../../knowledge/terms.ts";
import type { Logged } from "../../log/events.ts";
import { figuresOf } from "../../log/figures.ts";
import { subjectOf, waitingSince } from "../../log/fold/queue.ts";
import { type CaseState, cardsIn, type Question } from "../../log/state.ts";
import { deleteWords } from "../../store/case-words.ts";
import { adopt, indexCase } from "../../store/cases.ts";
import { keeperOf } from "../../store/database.ts";
import { type QuestionRow, storeQuestions } from "../../store/gaps.ts";
import { SPELLING } from "../../text/words.ts";
import type { Engine } from "../engine.ts";
import type { Job } from "../scheduler.ts";
import { wordsToIndex } from "./search-words.ts";

/** A case with more to index than this takes several runs, so that no query grows with the case. */
const TEXTS_PER_RUN = 20;

/**
 * The mark that says up to which event the case's words are in the index. With a new spelling there is none, so all the
 * words are added again. Those in the old spelling stay, and do no harm.
 */
const SEARCHABLE = `searchable.${SPELLING}`;

interface Indexed {
  signature: string;
  seq: number;
  customerId: string | undefined;
  /** The keeper has yet to stamp the row. */
  isUnstamped?: true;
}

/** D1 is shared by all cases, so it is written when one of these changes and not at each step. */
function signatureOf(state: CaseState): string {
  const { status, customerId, counts, assignee, subject, customerName } = state;
  const atRest = status === "working" ? 0 : [counts.messages, figuresOf(state)];
  return JSON.stringify([
    status,
    customerId,
    subject,
    customerName,
    cardsIn(state).length,
    atRest,
    assignee,
    waitingSince(state),
  ]);
}

function identifiedAt({ journal }: Engine): number {
  return journal.log.page(0, 1, ["customer.identified"]).items[0]?.at ?? journal.state.openedAt;
}

function valuesIn(value: unknown): unknown[] {
  return Array.isArray(value) || isFields(value) ? Object.values(value).flatMap(valuesIn) : [value];
}

function searchableIn(event: Logged): unknown[] {
  if (event.type === "case.opened")
    return [event.subject, event.customerId, event.channel?.conversationId, ...valuesIn(event.metadata)];
  if (event.type === "conversation.changed") return [event.subject, ...valuesIn(event.metadata)];
  if (event.type === "message.created")
    return [
      event.name,
      event.sender?.address,
      event.text,
      ...(event.attachments ?? []).map(({ name }) => name),
    ];
  return event.type === "customer.identified" ? [event.customerId] : [];
}

/** The words that the search index does not have yet, up to the event `throughSeq`. */
function newWords({ journal }: Engine): { words: string[]; throughSeq: number | undefined; more: boolean } {
  const afterSeq = journal.marks.get<number>(SEARCHABLE) ?? 0;
  const { items, more } = journal.log.page(afterSeq, TEXTS_PER_RUN, [
    "case.opened",
    "conversation.changed",
    "customer.identified",
    "message.created",
  ]);
  const words = items.flatMap((event) => wordsToIndex(searchableIn(event).join(" ")));
  return { words: [...new Set(words)], throughSeq: items.at(-1)?.seq, more };
}

async function questionRow({ ref, at, text, search, isAnswered }: Question): Promise<QuestionRow> {
  const words = isAnswered ? { question: "", search: "" } : { question: text, search };
  return { ref, at, isAnswered, ...words, topic: await topicOf(search), questionTopic: await topicOf(text) };
}

export function isIndexed({ journal }: Engine, throughSeq = Number.POSITIVE_INFINITY): boolean {
  const indexed = journal.marks.get<Indexed>("indexed");
  return (
    indexed !== undefined && (indexed.seq >= throughSeq || indexed.signature === signatureOf(journal.state))
  );
}

/** Has the row written again. The mark changes each time, so a run that is under way can tell that it is too early. */
export function reindex(engine: Engine): void {
  const { journal } = engine;
  journal.marks.delete("indexed");
  journal.marks.set("reindexes", reindexesOf(engine) + 1);
  journal.changed();
}

/** Has all of the case's words written again too, in place of those that D1 has. */
export function reindexWords(engine: Engine): void {
  engine.journal.marks.set(SEARCHABLE, 0);
  reindex(engine);
}

function reindexesOf({ journal }: Engine): number {
  return journal.marks.get<number>("reindexes") ?? 0;
}

/** Keeps the case's row in D1 up to date. `nextDueAt` is when the sweep should expect the case to have moved. */
export function indexJob(nextDueAt: () => number | undefined): Job {
  return {
    name: "index",
    isIncidental: true,
    maxAttempts: Number.POSITIVE_INFINITY,
    dueAt: (engine) => (isIndexed(engine) ? undefined : 0),
    giveUp() {},

    async run(engine) {
      const { state } = engine.journal;
      const now = engine.platform.clock.now();
      const reindexes = reindexesOf(engine);
      const { caseId, customerId, status, seq } = state;
      const { db } = engine.platform;
      const dueAt = status === "working" ? now : nextDueAt();
      const { words, throughSeq, more } = newWords(engine);
      const searchable = engine.journal.marks.get<number>(SEARCHABLE);
      const row = {
        id: caseId,
        customerId: customerId ?? null,
        status,
        subject: subjectOf(state),
        customerName: state.customerName ?? null,
        channel: state.channel?.name ?? null,
        handoffReason: state.handoff?.reason ?? null,
        handoffKind: state.handoff?.kind ?? null,
        pendingApprovals: cardsIn(state).length,
        dollars: state.usage.dollars,
        createdAt: state.openedAt,
        updatedAt: state.activeAt,
        wakeAt: dueAt === undefined ? null : Math.ceil(Math.max(dueAt, now)),
        waitingSince: waitingSince(state),
        assignee: state.assignee ?? null,
      };
      if (searchable === 0) await deleteWords(db, caseId);
      const { customerErasedAt } = await indexCase(db, { ...row, seq }, words, figuresOf(state));
      if (throughSeq !== undefined && !engine.journal.tombstone && reindexesOf(engine) === reindexes)
        engine.journal.marks.set(SEARCHABLE, throughSeq);
      // The customer's erasure went by while this row was late, and so missed the case.
      if (customerErasedAt !== null && !engine.journal.tombstone && identifiedAt(engine) < customerErasedAt)
        return engine.journal.markErased({ caseId, finished: false });
      if (
        customerId !== undefined &&
        state.wasAnonymous &&
        engine.journal.marks.get<Indexed>("indexed")?.customerId !== customerId
      ) {
        await adopt(db, caseId, customerId);
      }
      // An earlier release kept gaps of its own, which those from the log replace.
      const hasOldGaps = !searchable && state.counts.steps > 0 && engine.platform.agent().knowledge;
      if (hasOldGaps || (status !== "working" && state.questions.length > 0))
        await storeQuestions(db, caseId, await Promise.all(state.questions.map(questionRow)));
      // If it was asked for again meanwhile, this run may have been too early for what the asker had stored.
      if (!more && !engine.journal.tombstone && reindexesOf(engine) === reindexes)
        engine.journal.marks.set("indexed", {
          signature: signatureOf(state),
          seq,
          customerId,
          isUnstamped: true,
        } satisfies Indexed);
    },
  };
}

/**
 * Has the keeper stamp each row that the index job wrote, so that the desk will notice if D1 loses it. It is a job of its
 * own, because requests wait for the row and need not wait for this.
 */
export const enlistJob: Job = {
  name: "enlist",
  isIncidental: true,
  maxAttempts: Number.POSITIVE_INFINITY,
  dueAt: ({ journal }) => (journal.marks.get<Indexed>("indexed")?.isUnstamped ? 0 : undefined),
  giveUp() {},

  async run(engine) {
    const { platform, journal } = engine;
    const indexed = journal.marks.get<Indexed>("indexed") as Indexed;
    const reindexes = reindexesOf(engine);
    const { seq, behind } = await keeperOf(platform.env).enlist(journal.state.caseId);
    if (journal.tombstone) return;
    // The turn may have read its rules before the keeper had put them back.
    if (behind) engine.rules.invalidate();
    if (seq < indexed.seq) reindexWords(engine);
    else if (reindexesOf(engine) === reindexes && journal.marks.get<Indexed>("indexed")?.seq === indexed.seq)
      journal.marks.set("indexed", { ...indexed, isUnstamped: undefined });
  },
};
