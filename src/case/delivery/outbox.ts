import { TryLater } from "../../core/errors.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../core/limits.ts";
import { report } from "../../core/report.ts";
import { messageOf } from "../../core/text.ts";
import { within } from "../../core/within.ts";
import type { EventOf, Logged } from "../../log/events.ts";
import type { Engine } from "../engine.ts";
import type { Job } from "../scheduler.ts";
import type { Destination, Parcel } from "./destinations.ts";
import { helpdesk } from "./helpdesk.ts";
import { replyFailed, replyHeldBack } from "./sent.ts";
import { webhook } from "./webhook.ts";

const REQUEST_MS = 15_000;
/** A customer is waiting for a reply, so a person is called in long before the rest is given up. */
const REPLY_PATIENCE_MS = 10 * MINUTE_MS;
const PATIENCE_MS = DAY_MS;
/** Nobody says when a daily quota starts anew, so it is asked each hour until that must have happened. */
const QUOTA_RETRY_MS = HOUR_MS;
const QUOTA_PATIENCE_MS = 2 * DAY_MS;
const MAX_BACKOFF_MS = 5 * MINUTE_MS;
/** Enough for a day of backoff. Patience ends failures sooner; this ends crashes. */
const MAX_ATTEMPTS = 400;

interface Cursor {
  /** The first event that may have something left to send, and which of its parcels is next. */
  seq: number;
  index: number;
  /** That parcel was sent, and we did not learn what became of it. */
  inDoubt?: boolean;
}

interface Queued extends Cursor {
  event: Logged;
  parcel: Parcel;
}

function replyIn({ event, parcel }: Queued): EventOf<"message.created"> | undefined {
  return parcel.isReply && event.type === "message.created" ? event : undefined;
}

/** Trying again would not help. */
class Undeliverable extends Error {}

/** A destination's queue is the log itself, from a cursor on: nothing can be logged and not queued. */
class Outbox {
  readonly #engine: Engine;
  readonly #to: Destination;

  constructor(engine: Engine, to: Destination) {
    this.#engine = engine;
    this.#to = to;
  }

  isDue(): boolean {
    return (
      this.#to.isInUse(this.#engine) && (this.#cursor()?.seq ?? 1) <= this.#engine.journal.state.outboundSeq
    );
  }

  async deliverNext(): Promise<void> {
    const [next] = this.#queue();
    if (!next) {
      this.#moveTo({ seq: this.#engine.journal.state.seq + 1, index: 0 });
      return;
    }
    try {
      const engine = this.#engine;
      const isSent = await this.#deliver(next);
      const reply = replyIn(next);
      const heldBack = reply && !isSent ? replyHeldBack(engine, reply, this.#to.label(engine)) : [];
      if (heldBack.length > 0) engine.journal.commit(heldBack);
      this.#moveTo({ seq: next.seq, index: next.index + 1 });
    } catch (error) {
      if (this.#engine.journal.tombstone) return;
      if (!(error instanceof Undeliverable) && this.#isPatient(next)) throw error;
      this.giveUp(messageOf(error));
    }
  }

  giveUp(why: string): void {
    const [next] = this.#queue();
    if (!next) return;
    const engine = this.#engine;
    const { seq, index } = next;
    const destination = this.#to.label(engine);
    const reason = `${next.inDoubt ? "may not have arrived" : "was not delivered"}: ${why}`;
    const skip = (): void => this.#moveTo({ seq, index: index + 1 });
    const reply = replyIn(next);
    if (reply) replyFailed(engine, reply, destination, reason, skip);
    else
      engine.journal.commit(
        [{ type: "delivery.failed", destination, eventSeq: seq, reason: `It ${reason}` }],
        skip,
      );
  }

  /** Says whether it was sent. If not, it is no longer wanted. */
  async #deliver({ seq, index, inDoubt, event, parcel }: Queued): Promise<boolean> {
    const engine = this.#engine;
    const { handoff } = engine.journal.state;
    if (!parcel.isWanted()) return false;
    // Waiting out each of them in turn would keep the handoff from the people who have to see it.
    if (parcel.isReply && handoff?.reason === "undeliverable" && seq < handoff.seq) {
      throw new Undeliverable("An earlier reply failed.");
    }
    this.#moveTo({ seq, index, inDoubt });
    await engine.budget.admit();
    const arrived = inDoubt ? await this.#inTime((signal) => parcel.arrived?.(signal)) : false;
    if (arrived) return true;
    if (arrived === undefined && !parcel.isRepeatable) {
      throw new Undeliverable("There was no clear answer, and no way to check.");
    }
    if (parcel.checkHands) await this.#inTime(parcel.checkHands);

    this.#moveTo({ seq, index, inDoubt: true });
    await engine.platform.sync();
    if (!parcel.isWanted()) return false;
    const delivery = await this.#inTime(parcel.send);
    if (delivery.outcome === "sent") return true;

    if (delivery.outcome !== "in_doubt") this.#moveTo({ seq, index });
    if (delivery.outcome === "refused") throw new Undeliverable(delivery.why);
    if (delivery.outcome === "over_quota") throw this.#waitForQuota(event, delivery.why);
    const { why, afterMs = 0 } = delivery;
    throw new TryLater(why, afterMs > 0 ? Math.min(afterMs, MAX_BACKOFF_MS) : undefined);
  }

  /** A person's reply would meet the same quota, so the queue waits, and its patience starts again afterwards. */
  #waitForQuota({ at }: Logged, why: string): Error {
    const { journal, platform } = this.#engine;
    const now = platform.clock.now();
    if (now > at + QUOTA_PATIENCE_MS) return new Undeliverable(why);
    if (!journal.tombstone) journal.marks.set(`${this.#to.name}.held`, now + QUOTA_RETRY_MS);
    report("warn", "delivery.over_quota", { caseId: journal.state.caseId });
    return new TryLater(why, QUOTA_RETRY_MS);
  }

  #inTime<Result>(work: (signal: AbortSignal) => Result): Promise<Awaited<Result>> {
    return within(this.#engine.platform.clock, REQUEST_MS, this.#engine.journal.erasureSignal, work);
  }

  /** Whatever is stuck at the front must not keep a reply behind it waiting past its time either. */
  #isPatient(front: Queued): boolean {
    const reply = this.#queue().find(({ parcel }) => parcel.isReply && parcel.isWanted());
    const now = this.#engine.platform.clock.now();
    const heldUntil = this.#engine.journal.marks.get<number>(`${this.#to.name}.held`) ?? 0;
    const waitedMs = (queued?: Queued): number => now - Math.max(queued?.event.at ?? now, heldUntil);
    return waitedMs(front) < PATIENCE_MS && waitedMs(reply) < REPLY_PATIENCE_MS;
  }

  *#queue(): Generator<Queued, undefined> {
    const engine = this.#engine;
    const cursor = this.#cursor();
    for (const event of engine.journal.log.since((cursor?.seq ?? 1) - 1, this.#to.types)) {
      // A destination that was only just set up is not sent an old case's history.
      if (!cursor && event.at < engine.platform.clock.now() - PATIENCE_MS) continue;
      const from = event.seq === cursor?.seq ? cursor : { index: 0, inDoubt: false };
      for (const [index, parcel] of this.#to.parcels(engine, event).entries()) {
        const inDoubt = index === from.index && from.inDoubt;
        if (index >= from.index) yield { seq: event.seq, index, inDoubt, event, parcel };
      }
    }
  }

  #cursor(): Cursor | undefined {
    return this.#engine.journal.marks.get(this.#to.name);
  }

  #moveTo(cursor: Cursor): void {
    if (!this.#engine.journal.tombstone) this.#engine.journal.marks.set(this.#to.name, cursor);
  }
}

/** One job for each destination, so that one being down does not hold up the other. */
export const outboxJobs: Job[] = [helpdesk, webhook].map((to) => ({
  name: to.name,
  maxAttempts: MAX_ATTEMPTS,
  backoffMs: (attempts) => Math.min(1_000 * 2 ** (attempts - 1), MAX_BACKOFF_MS),
  dueAt: (engine) => (new Outbox(engine, to).isDue() ? 0 : undefined),
  run: (engine) => new Outbox(engine, to).deliverNext(),
  giveUp: (engine, reason) => new Outbox(engine, to).giveUp(reason),
}));
