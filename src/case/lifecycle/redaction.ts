// The one rewrite that a log allows. While a redaction is pending no other job runs, so nothing can read the words from
// a store that still has them and put them back in one that is clean.

import { Rejection } from "../../core/errors.ts";
import { byteLength, utf8In } from "../../core/text.ts";
import { suggestionsOf } from "../../knowledge/remote.ts";
import type { CaseEvent } from "../../log/events.ts";
import {
  differs,
  emptied,
  type Removal,
  removalOf,
  rewriter,
  type Scrub,
  scrubber,
} from "../../log/redaction.ts";
import { sureDatabase } from "../../store/database.ts";
import { redactRows } from "../../store/redaction.ts";
import { type Phrase, REDACTED, remover } from "../../text/copies.ts";
import type { Redacted } from "../api.ts";
import { blobKeys } from "../calls/results.ts";
import type { Engine } from "../engine.ts";
import { cancelCards, stopAgent } from "../people/handoff.ts";
import { redactReceipts } from "../receipts.ts";
import { dropDraft } from "../replies/drafts.ts";
import type { Job } from "../scheduler.ts";
import { declareUnknown } from "../writes/approvals.ts";
import { dropTables } from "./erasure.ts";
import { reindexWords } from "./index-job.ts";
import { takeBack } from "./lent.ts";

const WHY = "staff took some words out of this case";
const NOTICE = `Staff took some words out of this case, and ${REDACTED} stands in their place. Never use that as a value in a call, and do not guess what it was.`;

/** It is stored until the work is done, and is the last place that holds the words. */
interface Pending extends Removal {
  by?: string;
  /** It was asked of this case, and not passed on by another. */
  isOwn?: true;
}

/** A write runs as its approver saw it or not at all, and a reply goes out as it was checked. */
function stopWhatWouldChange(engine: Engine, scrub: Scrub): void {
  const { journal } = engine;
  const changes = ({ input }: { input: unknown }): boolean => differs({ input }, scrub({ input }));
  for (const call of journal.state.calls.filter(changes))
    if (call.started)
      declareUnknown(engine, call, "It got no answer, and its input has been redacted since.");
  const { state } = journal;
  const { calls, approvals, proposedReply, draft } = state;
  const changed = {
    ...state,
    calls: calls.filter(changes),
    approvals: approvals.filter(changes),
    proposedReply: differs(proposedReply, scrub(proposedReply)) ? proposedReply : undefined,
    draft: undefined,
  };
  journal.commit([
    ...stopAgent(changed, WHY),
    ...cancelCards(changed, WHY),
    ...(differs(draft, scrub(draft)) ? dropDraft(state, "superseded", WHY) : []),
  ]);
}

function holds({ journal }: Engine, removal: Removal): boolean {
  const rewrite = rewriter(removal);
  return journal.log.since(0).some((event) => rewrite(event) !== event);
}

const recordOf = ({ by, refs }: Pending): CaseEvent => ({ type: "case.redacted", by, of: refs?.[0] });

/** The rewrite and the event that tells of it are stored together. It says how many events changed. */
function rewriteLog(engine: Engine, pending: Pending): number {
  const { journal } = engine;
  if (!holds(engine, pending)) return 0;
  stopWhatWouldChange(engine, scrubber(pending.phrases));
  const told: CaseEvent[] = pending.isOwn ? [{ type: "notice.queued", text: NOTICE, background: true }] : [];
  let count = 0;
  journal.commit([recordOf(pending), ...told], () => {
    count = journal.log.rewrite(rewriter(pending));
  });
  journal.forget();
  return count;
}

/** An object keeps its size, since the log and the model's cursors count its bytes. */
async function redactBlobs(
  { platform: { env, clock }, journal }: Engine,
  { phrases, keys = [] }: Removal,
): Promise<number> {
  const remove = remover(phrases, (copy) => "*".repeat(byteLength(copy)));
  let count = keys.length;
  let rested: Promise<void> | undefined;
  if (keys.length > 0) await env.BLOBS.delete(keys);
  for await (const page of blobKeys(env, journal.state.caseId))
    for (const key of page) {
      const text = utf8In(await (await env.BLOBS.get(key))?.arrayBuffer()) ?? "";
      const left = remove(text);
      if (left === text) continue;
      // R2 takes one write a second to a key, and any of these may have been written just before the work began.
      rested ??= new Promise((resolve) => clock.after(1_000, resolve));
      await rested;
      await env.BLOBS.put(key, left);
      count++;
    }
  return count;
}

/** A case's pending redactions, oldest first. */
export class Redactions {
  readonly job: Job;
  readonly #engine: Engine;
  #pending: Pending[] | undefined;
  /** What each has found so far, for the request that waits for it. */
  readonly #found = new WeakMap<Pending, Redacted>();

  constructor(engine: Engine, othersFinished: () => Promise<void>) {
    this.#engine = engine;
    this.job = {
      name: "redaction",
      maxAttempts: Number.POSITIVE_INFINITY,
      dueAt: () => 0,
      run: () => othersFinished().then(() => this.#runNext()),
      giveUp() {},
    };
  }

  get arePending(): boolean {
    return this.#queue.length > 0;
  }

  /** The counts that it gives are complete once nothing is pending. */
  begin(what: { text: string } | { ref: string }, by: string): Redacted {
    const { journal } = this.#engine;
    const event = "ref" in what ? journal.log.find(what.ref) : undefined;
    const removal =
      "text" in what
        ? { phrases: [{ words: what.text }] }
        : removalOf(event, journal.log.since(event?.seq ?? 0));
    if (!removal) throw new Rejection(404, "This case has no message or file under that ref.", "ref");
    const pending: Pending = { ...removal, by, isOwn: true };
    // A request that is repeated while a store is down joins its copy, unless work on that has begun.
    const copy = this.#queue.slice(1).find((each) => !differs(each, pending));
    const found = (copy && this.#found.get(copy)) ?? { events: 0, blobs: 0, rows: 0 };
    this.#found.set(copy ?? pending, found);
    if (!copy) this.#add(pending);
    return found;
  }

  /** Most cases hold nothing of an erased one. One that is at work may be about to. */
  follow(phrases: Phrase[], by: string | undefined): void {
    const { journal } = this.#engine;
    const mayHold = by || journal.state.status === "working" || holds(this.#engine, { phrases });
    if (mayHold) this.#add({ phrases, by });
  }

  /** The agent has the words in memory, so it stops and starts again afterwards. An erasure can wait for its step. */
  #add(pending: Pending): void {
    const { journal } = this.#engine;
    this.#store([...this.#queue, pending]);
    if (pending.by) journal.commit(stopAgent(journal.state, WHY));
    journal.interrupt(pending.by ? "everything" : "housekeeping");
  }

  get #queue(): Pending[] {
    this.#pending ??= this.#engine.journal.marks.get("redactions") ?? [];
    return this.#pending;
  }

  #store(queue: Pending[]): void {
    const { marks } = this.#engine.journal;
    if (queue.length > 0) marks.set("redactions", queue);
    else marks.delete("redactions");
    this.#pending = queue;
  }

  /** The log goes first, since it is what people see, and needs no store that could be down. Every step can be repeated. */
  async #runNext(): Promise<void> {
    const engine = this.#engine;
    const { platform, journal } = engine;
    const [pending] = this.#queue;
    if (!pending || journal.tombstone) return;
    const found = this.#found.get(pending) ?? { events: 0, blobs: 0, rows: 0 };
    const scrub = scrubber(pending.phrases);
    found.events += rewriteLog(engine, pending);
    redactReceipts(engine, (file) => (pending.refs?.includes(file.ref) ? emptied(file) : scrub(file)));
    // Every other table is an index, which is built again when it is next needed.
    dropTables(platform.sql, "events", "overflow", "snapshots");
    // An erased case has taken its own rows out of D1.
    if (pending.by) found.rows += await redactRows(sureDatabase(platform.env), journal.state, scrub);
    found.blobs += await redactBlobs(engine, pending);
    // A model may have retold the words in a suggestion.
    if (pending.isOwn || found.events > 0) await suggestionsOf(platform.env).forget(journal.state.caseId);
    if (journal.tombstone) return;
    if (found.events === 0 && found.blobs + found.rows > 0) journal.commit([recordOf(pending)]);
    if (pending.isOwn) takeBack(engine, pending);
    if (pending.by) reindexWords(engine);
    engine.rules.invalidate();
    this.#store(this.#queue.slice(1));
  }
}
