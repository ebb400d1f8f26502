import { Rejection, TryLater } from "../core/errors.ts";
import { isToolError } from "../define/tool.ts";
import { readResult } from "../results/read.ts";
import type { Erased } from "../store/erasure.ts";
import { notesOf } from "../store/notes.ts";
import type { CaseApi, CaseView, Once } from "./api.ts";
import { pageTokens, sourceOf } from "./calls/results.ts";
import { attach, attachmentFor } from "./conversation/attachments.ts";
import { close, giveBack, takeOver } from "./conversation/handoff.ts";
import { open, post } from "./conversation/messages.ts";
import { mirrorHands } from "./conversation/mirror.ts";
import { outboxJobs } from "./delivery/outbox.ts";
import { Desk } from "./journal.ts";
import { deadlinesJob } from "./lifecycle/deadlines.ts";
import { erasureJob, takeCounts } from "./lifecycle/erasure.ts";
import { indexJob, isIndexed, reindex } from "./lifecycle/index-job.ts";
import type { World } from "./platform.ts";
import { keepReceipt, receiptFor } from "./receipts.ts";
import { type Job, Scheduler } from "./scheduler.ts";
import { turnJob } from "./turn/turn.ts";
import { viewOf, windowAt } from "./views.ts";
import { compactionJob } from "./window/compaction.ts";
import { decide } from "./writes/approvals.ts";

/** How long a request waits for the lists in D1 to show its change. */
const INDEX_WAIT_MS = 2_000;
const ERASURE_WAIT_MS = 25_000;

export interface LiveCase {
  api: Omit<CaseApi, "fetch">;
  desk: Desk;
  alarm(): Promise<void>;
}

/** One case in memory: what can be asked of it, and the jobs behind its alarm. */
export function loadCase(world: World): LiveCase {
  const desk = new Desk(world);
  const living: Job[] = [
    turnJob,
    compactionJob,
    deadlinesJob,
    ...outboxJobs,
    indexJob(() => scheduler.nextDueAt("index")),
  ];
  const dying: Job[] = [erasureJob(() => scheduler.othersFinished("erasure"))];
  const scheduler: Scheduler = new Scheduler(desk, () =>
    desk.tombstone ? dying : desk.state.seq > 0 ? living : [],
  );

  function refuseIfErased(): void {
    if (desk.tombstone) throw new Rejection(410, "This case was erased.");
  }

  async function enter(): Promise<void> {
    await scheduler.ensureArmed();
    refuseIfErased();
    if (desk.state.seq === 0) throw new Rejection(404, "There is no such case.");
  }

  async function waitUntil(holds: () => boolean, timeoutMs: number): Promise<void> {
    await desk.until(() => desk.tombstone !== undefined || holds(), timeoutMs);
    refuseIfErased();
  }

  /** The case as it is now, once a list would show it so too. */
  async function listedView(): Promise<CaseView> {
    const view = viewOf(desk.state);
    await waitUntil(() => isIndexed(desk, view.lastSeq) || scheduler.isFailing("index"), INDEX_WAIT_MS);
    return view;
  }

  /** A late copy of a resume must not undo a takeover that came after it. */
  async function changeHands(once: Once | undefined, change: () => void): Promise<CaseView> {
    await enter();
    if (receiptFor(desk, once) === undefined) {
      change();
      keepReceipt(desk, once, true);
    }
    return listedView();
  }

  const api: LiveCase["api"] = {
    async open(request) {
      await scheduler.ensureArmed();
      refuseIfErased();
      open(desk, request);
      return listedView();
    },

    async post(message) {
      await enter();
      const posted = post(desk, message);
      if (message.author === "staff") await listedView();
      return posted;
    },

    async settled(afterSeq, timeoutMs) {
      await enter();
      await waitUntil(() => desk.state.status !== "working", timeoutMs);
      const { status, lastReplyRef } = desk.state;
      const last = lastReplyRef === undefined ? undefined : desk.log.find(lastReplyRef);
      await listedView();
      return { status, reply: last?.type === "message.created" && last.seq > afterSeq ? last.text : null };
    },

    async view() {
      await enter();
      return viewOf(desk.state);
    },

    async peek() {
      await scheduler.ensureArmed();
      if (desk.tombstone) return { endedAt: desk.tombstone.endedAt };
      return desk.state.seq === 0 ? {} : { view: viewOf(desk.state) };
    },

    async events({ afterSeq, limit, types }) {
      await enter();
      return desk.log.page(afterSeq, limit, types);
    },

    async window(step) {
      await enter();
      return windowAt(desk, step);
    },

    async notes() {
      await enter();
      return notesOf(world.db, desk.state);
    },

    async read(ref, request) {
      await enter();
      const source = sourceOf(desk, ref);
      if (!source) throw new Rejection(404, "This case has no text under that ref.");
      return readResult(source, request, pageTokens(desk)).catch((error: unknown) => {
        throw isToolError(error) ? new Rejection(422, error.message) : error;
      });
    },

    async attach(upload) {
      await enter();
      return attach(desk, upload).finally(refuseIfErased);
    },

    async attachment(ref, reader) {
      await enter();
      const attachment = attachmentFor(desk, ref, reader);
      if (!attachment) throw new Rejection(404, "This case has no such attachment.");
      return attachment;
    },

    async compact(timeoutMs, once) {
      await enter();
      const earlier = receiptFor<number>(desk, once);
      const before = earlier ?? desk.state.counts.compactions;
      if (earlier === undefined) {
        if (desk.state.compaction.requested !== "limit")
          desk.commit([{ type: "compaction.requested", reason: "asked" }]);
        keepReceipt(desk, once, before);
      }
      await waitUntil(
        () => desk.state.compaction.requested === undefined || desk.state.counts.compactions > before,
        timeoutMs,
      );
      const { counts, compaction } = desk.state;
      if (counts.compactions > before) return { outcome: "compacted" };
      return compaction.failed
        ? { outcome: "failed", reason: compaction.failed.reason }
        : { outcome: "pending" };
    },

    handOff: (by, detail, once) => changeHands(once, () => takeOver(desk, by, detail)),
    resume: (by, once) => changeHands(once, () => giveBack(desk, by)),
    close: (by, once) => changeHands(once, () => close(desk, by)),

    async mirror(news, by) {
      await enter();
      const { seq } = desk.state;
      mirrorHands(desk, news, by);
      if (desk.state.seq > seq) await listedView();
    },

    async approvals() {
      await enter();
      return desk.state.approvals;
    },

    async decide(id, decision, by, once) {
      await enter();
      if (receiptFor(desk, once) === undefined) {
        await decide(desk, id, decision, by);
        keepReceipt(desk, once, true);
      }
      return listedView();
    },

    async charge(kind, usage) {
      await enter();
      desk.commit([{ type: "model.spent", kind, usage }]);
    },

    async rulesChanged() {
      desk.rules.invalidate();
      await enter();
      // The rule may have been stored as an anonymous case's just after the case was identified.
      if (desk.state.wasAnonymous) reindex(desk);
    },

    async wake() {
      await scheduler.ensureArmed();
      if (desk.tombstone || desk.state.seq === 0) desk.changed();
      else reindex(desk);
    },

    async erase(caseId): Promise<Erased> {
      await scheduler.ensureArmed();
      if (!desk.tombstone) desk.bury({ caseId, finished: false });
      scheduler.retryNow("erasure");
      await desk.until(
        () => desk.tombstone?.finished === true || scheduler.isFailing("erasure"),
        ERASURE_WAIT_MS,
      );
      if (!desk.tombstone?.finished)
        throw new TryLater(
          "The erasure has begun, and will finish in the background. Ask again to learn what went.",
        );
      return takeCounts(desk);
    },
  };

  return { api, desk, alarm: () => scheduler.alarm() };
}
