import { Rejection, TryLater } from "../core/errors.ts";
import { isTrial } from "../core/rehearsal.ts";
import { isToolError } from "../define/tool.ts";
import type { Actor } from "../log/events.ts";
import { owes } from "../log/owed.ts";
import { readResult } from "../results/read/read.ts";
import { dumpOf } from "../store/dump.ts";
import type { Erased } from "../store/erasure.ts";
import { notesOf } from "../store/notes.ts";
import type { CaseApi, CaseView, Once, Signal } from "./api.ts";
import { pageTokens, sourceOf } from "./calls/results.ts";
import { outboxJobs } from "./delivery/outbox.ts";
import { mailsJob, recordUndelivered } from "./delivery/sent.ts";
import { createEngine } from "./engine.ts";
import { load, versionOf } from "./lifecycle/backup.ts";
import { deadlinesJob } from "./lifecycle/deadlines.ts";
import { erasureJob, takeCounts } from "./lifecycle/erasure.ts";
import { enlistJob, indexJob, isIndexed, reindex, reindexWords } from "./lifecycle/index-job.ts";
import { lentJob } from "./lifecycle/lent.ts";
import { Redactions } from "./lifecycle/redaction.ts";
import { usageJobs } from "./lifecycle/usage-jobs.ts";
import { attach, attachmentFor } from "./messages/attachments.ts";
import { cancelFollowUp } from "./messages/follow-ups.ts";
import { open, post } from "./messages/messages.ts";
import { chooseModeAgain, modeFor, namedMode } from "./messages/mode.ts";
import { rate } from "./messages/rating.ts";
import { withRedaction } from "./messages/redaction.ts";
import { postUpdate } from "./messages/updates.ts";
import { close, giveBack, takeOver } from "./people/handoff.ts";
import { mirrorHands } from "./people/mirror.ts";
import { assign, claim, free, refuseIfUnseen } from "./people/teamwork.ts";
import type { Platform } from "./platform.ts";
import { keepReceipt, receiptFor } from "./receipts.ts";
import { restore } from "./rehearsal.ts";
import { type Job, Scheduler } from "./scheduler.ts";
import { suggestionJob } from "./suggestions/job.ts";
import { endJob, runTrial } from "./trial.ts";
import { turnJob } from "./turn/turn.ts";
import { viewOf, windowAt } from "./views.ts";
import { compactionJob } from "./window/compaction.ts";
import { cardsOf } from "./writes/cards.ts";
import { claimsJob } from "./writes/claims.ts";
import { currentFacts } from "./writes/current-facts.ts";
import { decide } from "./writes/decisions.ts";
import { holdsJob, holdsMayHaveChanged } from "./writes/holds.ts";
import { vetApproval } from "./writes/vetting.ts";

/** How long a request waits for the lists in D1 to show its change. */
const INDEX_WAIT_MS = 2_000;
const CATCH_UP_MS = 10_000;
const ERASURE_WAIT_MS = 25_000;
const REPAIR_WAIT_MS = 25_000;

/** One case in memory: what can be asked of it, and the jobs behind its alarm. */
export interface LiveCase {
  api: Omit<CaseApi, "fetch">;
  /** The signals that bring a newly connected client up to date. */
  greeting(): Signal[];
  alarm(): Promise<void>;
}

const staff = (name: string): Actor => ({ via: "api", name });

export function loadCase(platform: Platform): LiveCase {
  const engine = createEngine(platform);
  const living: Job[] = [
    { ...turnJob, run: () => engine.traces.move(() => turnJob.run(engine)) },
    compactionJob,
    deadlinesJob,
    claimsJob,
    holdsJob,
    suggestionJob,
    lentJob,
    ...outboxJobs,
    mailsJob,
    ...usageJobs,
    indexJob(() => scheduler.nextDueAt((job) => !job.isIncidental)),
    enlistJob,
  ];
  const dying: Job[] = [erasureJob(() => scheduler.othersFinished("erasure"))];
  // No other job runs in a trial, so it reaches no list, figure, claim or webhook.
  const onTrial: Job[] = [turnJob, compactionJob, deadlinesJob, endJob];
  const redactions = new Redactions(engine, () => scheduler.othersFinished("redaction"));
  const scheduler: Scheduler = new Scheduler(engine, () => {
    if (engine.journal.tombstone) return dying;
    const { seq, caseId } = engine.journal.state;
    if (seq === 0) return [];
    return redactions.arePending ? [redactions.job] : isTrial(caseId) ? onTrial : living;
  });

  function refuseIfErased(): void {
    if (engine.journal.tombstone) throw new Rejection(410, "This case was erased.");
  }

  async function enter(): Promise<void> {
    await scheduler.ensureArmed();
    refuseIfErased();
    if (engine.journal.state.seq === 0) throw new Rejection(404, "There is no such case.");
    engine.rules.followDesk();
  }

  async function waitUntil(holds: () => boolean, timeoutMs: number): Promise<void> {
    await engine.journal.until(() => engine.journal.tombstone !== undefined || holds(), timeoutMs);
    refuseIfErased();
  }

  /** The case as it is now, once the lists and the other cases would see it so too. */
  async function listedView(withinMs = INDEX_WAIT_MS): Promise<CaseView> {
    const view = viewOf(engine.journal.state);
    const isShared = (): boolean =>
      engine.journal.state.unshared.every(({ seq }) => seq > view.lastSeq) || scheduler.isFailing("claims");
    await waitUntil(
      () => (isIndexed(engine, view.lastSeq) || scheduler.isFailing("index")) && isShared(),
      withinMs,
    );
    return view;
  }

  /** A late copy of a resume must not undo a takeover that came after it. */
  async function changeHands(
    by: string,
    once: Once | undefined,
    seen: number | undefined,
    change: () => void,
  ): Promise<CaseView> {
    await enter();
    if (receiptFor(engine, once) === undefined) {
      refuseIfUnseen(engine, seen, by);
      change();
      keepReceipt(engine, once, true);
    }
    return listedView();
  }

  /** A close tells the customer of what it leaves undone, by the desk's switch and hours, which a case that slept lacks. */
  async function readDeskIfCloseTells(): Promise<void> {
    const { state } = engine.journal;
    if (state.approvals.length > 0 || owes(state, "undone")) await engine.rules.recent();
  }

  const api: LiveCase["api"] = {
    async open(request) {
      await scheduler.ensureArmed();
      refuseIfErased();
      const own = engine.journal.state.seq === 0 ? await modeFor(engine, request) : undefined;
      await chooseModeAgain(engine, request);
      refuseIfErased();
      open(engine, request, own);
      // A first step reads the desk's switch. A case that has none coming reads it while the lists catch up.
      if (own && !request.message)
        await Promise.all([engine.rules.recent(), listedView(request.listWithinMs)]);
      return listedView(request.listWithinMs);
    },

    async post(message) {
      await enter();
      await chooseModeAgain(engine, { message });
      refuseIfErased();
      const posted = post(engine, message);
      if (message.author === "staff") await listedView();
      return posted;
    },

    async update(news) {
      await enter();
      return postUpdate(engine, news);
    },

    async cancelFollowUp(ref, by) {
      await enter();
      cancelFollowUp(engine, ref, by);
      return viewOf(engine.journal.state);
    },

    async settled(afterSeq, timeoutMs) {
      await enter();
      await waitUntil(() => engine.journal.state.status !== "working", timeoutMs);
      const { status, lastReplyRef } = engine.journal.state;
      const last = lastReplyRef === undefined ? undefined : engine.journal.log.find(lastReplyRef);
      await listedView();
      return { status, reply: last?.type === "message.created" && last.seq > afterSeq ? last.text : null };
    },

    async view() {
      await enter();
      return viewOf(engine.journal.state);
    },

    exists: async () => engine.journal.marks.exists(),

    async peek(once) {
      await scheduler.ensureArmed();
      if (engine.journal.tombstone) return { endedAt: engine.journal.tombstone.endedAt };
      const { state } = engine.journal;
      if (state.seq === 0) return {};
      const saidAt = state.lastMessage && engine.journal.log.find(state.lastMessage.ref)?.at;
      return { view: viewOf(state), saidAt, isRepeat: receiptFor(engine, once) !== undefined };
    },

    async events({ afterSeq, limit, types }) {
      await enter();
      return engine.journal.log.page(afterSeq, limit, types);
    },

    async window(step) {
      await enter();
      return windowAt(engine, step);
    },

    async notes() {
      await enter();
      return notesOf(platform.db, engine.journal.state);
    },

    async read(ref, request) {
      await enter();
      const source = sourceOf(engine, ref);
      if (!source) throw new Rejection(404, "This case has no text under that ref.");
      return readResult(source, request, pageTokens(engine)).catch((error: unknown) => {
        throw isToolError(error) ? new Rejection(422, error.message) : error;
      });
    },

    async attach(upload) {
      await enter();
      return attach(engine, upload).finally(refuseIfErased);
    },

    async attachment(ref, reader) {
      await enter();
      const attachment = attachmentFor(engine, ref, reader);
      if (!attachment) throw new Rejection(404, "This case has no such attachment.");
      return attachment;
    },

    async rate(rating, once) {
      await enter();
      return rate(engine, rating, once);
    },

    async compact(timeoutMs, once) {
      await enter();
      const earlier = receiptFor<number>(engine, once);
      const before = earlier ?? engine.journal.state.counts.compactions;
      if (earlier === undefined) {
        if (engine.journal.state.compaction.requested !== "limit")
          engine.journal.commit([{ type: "compaction.requested", reason: "asked" }]);
        keepReceipt(engine, once, before);
      }
      await waitUntil(
        () =>
          engine.journal.state.compaction.requested === undefined ||
          engine.journal.state.counts.compactions > before,
        timeoutMs,
      );
      const { counts, compaction } = engine.journal.state;
      if (counts.compactions > before) return { outcome: "compacted" };
      return compaction.failed
        ? { outcome: "failed", reason: compaction.failed.reason }
        : { outcome: "pending" };
    },

    handOff: (by, detail, once, seen) =>
      changeHands(by, once, seen, () => {
        takeOver(engine, staff(by), detail);
        claim(engine, by);
      }),
    assign: (assignee, by, once, seen) => changeHands(by, once, seen, () => assign(engine, assignee, by)),
    resume: (by, once, seen) => changeHands(by, once, seen, () => giveBack(engine, staff(by))),
    async close(by, once, seen) {
      await readDeskIfCloseTells();
      return changeHands(by, once, seen, () => close(engine, staff(by)));
    },
    free: (name, by) => changeHands(by, undefined, undefined, () => free(engine, name, by)),

    async setMode(mode, by, once) {
      if (mode === "live") await api.deskChanged();
      return changeHands(by, once, undefined, () => engine.rules.followDesk(namedMode(engine, mode), by));
    },

    async retryModel(by) {
      await enter();
      const { outage, handoff } = engine.journal.state;
      if (outage && handoff) engine.journal.commit([{ type: "model.retry_asked", by }]);
      return Boolean(outage && handoff);
    },

    async mirror(news, by) {
      if (news.type === "resolved") await readDeskIfCloseTells();
      await enter();
      mirrorHands(engine, news, by);
    },

    async undelivered(replyId, why) {
      await enter();
      recordUndelivered(engine, replyId, why);
    },

    async approvals() {
      await enter();
      return cardsOf(engine).finally(refuseIfErased);
    },

    async currentFacts(id) {
      await enter();
      return currentFacts(engine, id);
    },

    async decide(id, ruling, once) {
      await enter();
      await vetApproval(engine, id, ruling).finally(refuseIfErased);
      if (receiptFor(engine, once) === undefined) {
        decide(engine, id, ruling);
        keepReceipt(engine, once, true);
      }
      return listedView();
    },

    async charge(kind, usage) {
      await enter();
      engine.journal.commit([{ type: "model.spent", kind, usage }]);
    },

    async rulesChanged() {
      engine.rules.invalidate();
      await enter();
      holdsMayHaveChanged(engine);
      // The rule may have been stored as an anonymous case's just after the case was identified.
      if (engine.journal.state.wasAnonymous) reindex(engine);
    },

    async deskChanged() {
      engine.rules.invalidate();
      await enter();
      await engine.rules.recent();
    },

    async restore(caseId, events) {
      await scheduler.ensureArmed();
      await restore(engine, caseId, events);
    },

    async tryOut(trial) {
      await scheduler.ensureArmed();
      return runTrial(engine, trial);
    },

    async repair() {
      await scheduler.ensureArmed();
      const { journal } = engine;
      const { tombstone } = journal;
      if (tombstone) journal.markErased({ ...tombstone, againAt: 0 });
      else if (journal.state.seq > 0) reindexWords(engine);
      else return;
      const isDone = (): boolean => {
        if (!journal.tombstone) return isIndexed(engine) && enlistJob.dueAt(engine) === undefined;
        // An erasure that has yet to reach the customer's other cases waits for the repair, and then starts again.
        return journal.tombstone.finished ? journal.tombstone.againAt !== 0 : scheduler.isFailing("erasure");
      };
      for (const job of ["index", "enlist", "erasure"]) scheduler.retryNow(job);
      await journal.until(isDone, REPAIR_WAIT_MS);
      if (!isDone()) throw new TryLater("A case could not write its rows in D1. Repair again.");
    },

    version: () => versionOf(engine),
    dump: async (cursor) => ({ ...dumpOf(platform.sql, cursor), version: await versionOf(engine) }),
    load: (dump, backupAt) => load(engine, dump, backupAt),

    async wake() {
      await scheduler.ensureArmed();
      if (engine.journal.tombstone || engine.journal.state.seq === 0) engine.journal.changed();
      else reindex(engine);
    },

    async catchUp() {
      await api.wake();
      const isBehind = (): boolean =>
        (scheduler.nextDueAt((job) => job === deadlinesJob) ?? Number.POSITIVE_INFINITY) <=
        platform.clock.now();
      await engine.journal.until(() => !isBehind(), CATCH_UP_MS);
    },

    async redact(what, by) {
      await enter();
      const redacted = redactions.begin(what, by);
      for (const job of ["redaction", "lent"]) scheduler.retryNow(job);
      const isDone = (): boolean => !redactions.arePending && lentJob.dueAt(engine) === undefined;
      await waitUntil(
        () => isDone() || ["redaction", "lent"].some((job) => scheduler.isFailing(job)),
        ERASURE_WAIT_MS,
      );
      if (!isDone()) throw new TryLater("The redaction has begun, and will finish in the background.");
      await listedView();
      return redacted;
    },

    async forget(phrases, by) {
      await enter();
      redactions.follow(phrases, by);
      await waitUntil(() => !redactions.arePending || scheduler.isFailing("redaction"), CATCH_UP_MS);
      await listedView();
    },

    async erase(caseId): Promise<Erased> {
      await scheduler.ensureArmed();
      if (!engine.journal.tombstone) engine.journal.markErased({ caseId, finished: false });
      scheduler.retryNow("erasure");
      await engine.journal.until(
        () => engine.journal.tombstone?.finished === true || scheduler.isFailing("erasure"),
        ERASURE_WAIT_MS,
      );
      if (!engine.journal.tombstone?.finished)
        throw new TryLater(
          "The erasure has begun, and will finish in the background. Ask again to learn what went.",
        );
      return takeCounts(engine);
    },
  };

  return {
    api: withRedaction(api, platform),
    greeting: () => [{ type: "logged", seq: engine.journal.state.seq }, ...engine.stream.missed],
    alarm: () => scheduler.alarm().finally(() => engine.traces.endTurn()),
  };
}
