import { TryLater } from "../../core/errors.ts";
import { DAY_MS, MINUTE_MS } from "../../core/limits.ts";
import { messageOf } from "../../core/text.ts";
import { within } from "../../core/within.ts";
import type { Logged } from "../../log/events.ts";
import { handOff } from "../conversation/handoff.ts";
import type { Desk } from "../journal.ts";
import type { Job } from "../scheduler.ts";
import { type Destination, helpdesk, type Parcel, webhook } from "./destinations.ts";

const REQUEST_MS = 15_000;
/** A customer is waiting for a reply, so a person is called in long before the rest is given up. */
const REPLY_PATIENCE_MS = 10 * MINUTE_MS;
const PATIENCE_MS = DAY_MS;
const MAX_BACKOFF_MS = 5 * MINUTE_MS;
/** Enough for a day of backoff. Patience ends failures sooner; this ends crashes. */
const MAX_ATTEMPTS = 400;
/** Statuses which say that the request was not acted on, and may be later. */
const NOT_NOW = [401, 408, 409, 425, 429, 503];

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

/** Trying again would not help. */
class Undeliverable extends Error {}

/** A destination's queue is the log itself, from a cursor on: nothing can be logged and not queued. */
class Outbox {
  readonly #desk: Desk;
  readonly #to: Destination;

  constructor(desk: Desk, to: Destination) {
    this.#desk = desk;
    this.#to = to;
  }

  isDue(): boolean {
    return this.#to.isInUse(this.#desk) && (this.#cursor()?.seq ?? 1) <= this.#desk.state.outboundSeq;
  }

  async deliverNext(): Promise<void> {
    const [next] = this.#queue();
    if (!next) {
      this.#moveTo({ seq: this.#desk.state.seq + 1, index: 0 });
      return;
    }
    try {
      await this.#deliver(next);
      this.#moveTo({ seq: next.seq, index: next.index + 1 });
    } catch (error) {
      if (this.#desk.tombstone) return;
      if (!(error instanceof Undeliverable) && this.#isPatient(next)) throw error;
      this.giveUp(messageOf(error));
    }
  }

  giveUp(why: string): void {
    const [next] = this.#queue();
    if (!next) return;
    const desk = this.#desk;
    const { seq, index, parcel } = next;
    const destination = this.#to.label(desk);
    const reason = `${next.inDoubt ? "may not have arrived" : "was not delivered"}: ${why}`;
    desk.commit([{ type: "delivery.failed", destination, eventSeq: seq, reason: `It ${reason}` }], () =>
      this.#moveTo({ seq, index: index + 1 }),
    );
    if (parcel.isReply) handOff(desk, "undeliverable", `A reply through ${destination} ${reason}`);
  }

  async #deliver({ seq, index, inDoubt, parcel }: Queued): Promise<void> {
    const desk = this.#desk;
    const { handoff } = desk.state;
    if (!parcel.isWanted()) return;
    // Waiting out each of them in turn would keep the handoff from the people who have to see it.
    if (parcel.isReply && handoff?.reason === "undeliverable" && seq < handoff.seq) {
      throw new Undeliverable("An earlier reply failed.");
    }
    this.#moveTo({ seq, index, inDoubt });
    await desk.admit();
    const arrived = inDoubt ? await this.#inTime((signal) => parcel.arrived?.(signal)) : false;
    if (arrived) return;
    if (arrived === undefined && !parcel.isRepeatable) {
      throw new Undeliverable("There was no clear answer, and no way to check.");
    }
    if (parcel.checkHands) await this.#inTime(parcel.checkHands);

    this.#moveTo({ seq, index, inDoubt: true });
    await desk.world.sync();
    if (!parcel.isWanted()) return;
    const { ok, status, headers, body } = await this.#inTime(parcel.send);
    body?.cancel().catch(() => {});
    if (ok) return;

    if (status < 500 || NOT_NOW.includes(status)) this.#moveTo({ seq, index });
    const answer = `The answer was ${status}.`;
    if (!NOT_NOW.includes(status) && this.#to.isFinal(status)) throw new Undeliverable(answer);
    const askedMs = Number(headers.get("retry-after")) * 1_000;
    throw new TryLater(answer, askedMs > 0 ? Math.min(askedMs, MAX_BACKOFF_MS) : undefined);
  }

  #inTime<Result>(work: (signal: AbortSignal) => Result): Promise<Awaited<Result>> {
    return within(this.#desk.world.clock, REQUEST_MS, this.#desk.erasureSignal, work);
  }

  /** Whatever is stuck at the front must not keep a reply behind it waiting past its time either. */
  #isPatient(front: Queued): boolean {
    const reply = this.#queue().find(({ parcel }) => parcel.isReply && parcel.isWanted());
    const { now } = this.#desk;
    return now < front.event.at + PATIENCE_MS && now < (reply?.event.at ?? now) + REPLY_PATIENCE_MS;
  }

  *#queue(): Generator<Queued, undefined> {
    const desk = this.#desk;
    const cursor = this.#cursor();
    for (const event of desk.log.since((cursor?.seq ?? 1) - 1, this.#to.types)) {
      // A destination that was only just set up is not sent an old case's history.
      if (!cursor && event.at < desk.now - PATIENCE_MS) continue;
      const from = event.seq === cursor?.seq ? cursor : { index: 0, inDoubt: false };
      for (const [index, parcel] of this.#to.parcels(desk, event).entries()) {
        const inDoubt = index === from.index && from.inDoubt;
        if (index >= from.index) yield { seq: event.seq, index, inDoubt, event, parcel };
      }
    }
  }

  #cursor(): Cursor | undefined {
    return this.#desk.marks.get(this.#to.name);
  }

  #moveTo(cursor: Cursor): void {
    if (!this.#desk.tombstone) this.#desk.marks.set(this.#to.name, cursor);
  }
}

/** One job for each destination, so that one being down does not hold up the other. */
export const outboxJobs: Job[] = [helpdesk, webhook].map((to) => ({
  name: to.name,
  maxAttempts: MAX_ATTEMPTS,
  backoffMs: (attempts) => Math.min(1_000 * 2 ** (attempts - 1), MAX_BACKOFF_MS),
  dueAt: (desk) => (new Outbox(desk, to).isDue() ? 0 : undefined),
  run: (desk) => new Outbox(desk, to).deliverNext(),
  giveUp: (desk, reason) => new Outbox(desk, to).giveUp(reason),
}));
