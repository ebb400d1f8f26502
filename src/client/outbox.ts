// The messages that a customer has sent and the conversation does not show yet. They go out in order.
import { MINUTE_MS } from "../core/limits.ts";
import type { CaseboardError } from "./http.ts";
import { isAboutContent } from "./sending.ts";

/** After this, only the customer sends a message again: an old "yes, cancel it" may no longer be meant. */
const FRESH_MS = 10 * MINUTE_MS;
const SLOW_MS = 6_000;

export interface Draft {
  /** The idempotency key. Every copy of a draft has the same one, so whichever tabs send it, it is stored once. */
  key: string;
  text: string;
  files: File[];
}

/** A draft whose Send button has been pressed. */
export interface Outgoing extends Draft {
  sentAt: number;
  /** The case that was on the screen. A key counts for one path, so every try goes there. */
  caseId: string;
}

export interface Pending extends Outgoing {
  state: "sending" | "slow" | "failed" | "refused" | "stored";
  error?: Error;
  /** How much of its files has gone, from 0 to 1. */
  progress?: number;
}

export interface OutboxOwner {
  changed(): void;
  deliver(message: Pending): Promise<void>;
  /** The message need not be sent again, even after a reload. */
  forget(message: Pending): void;
  /** The server will never take this message as it is. */
  refused(message: Pending, error: CaseboardError): void;
}

export class Outbox {
  pending: Pending[] = [];
  readonly #owner: OutboxOwner;
  readonly #signal: AbortSignal;
  #isFlushing = false;

  constructor(owner: OutboxOwner, signal: AbortSignal) {
    this.#owner = owner;
    this.#signal = signal;
  }

  restore(outgoing: Outgoing[]): void {
    this.pending = outgoing.map((message) => ({ ...message, state: "failed" }));
  }

  /** Typing again the very words that have just failed is a retry. With a file it never is, since files can look alike. */
  add(outgoing: Outgoing): Pending {
    const last = this.pending.at(-1);
    const isRetry =
      last?.state === "failed" &&
      last.text === outgoing.text &&
      last.files.length + outgoing.files.length === 0;
    const message: Pending = isRetry ? last : { ...outgoing, state: "sending" };
    if (!isRetry) this.pending.push(message);
    this.retry(message);
    return message;
  }

  /** Sends again the failed messages that are still fresh, and the one that the customer chose. */
  retry(chosen?: Pending): void {
    if (chosen) chosen.sentAt = Date.now();
    for (const message of this.pending) {
      if (message.state === "failed" && message.sentAt > Date.now() - FRESH_MS) message.state = "sending";
    }
    this.#owner.changed();
    void this.#flush();
  }

  remove(message: Pending): void {
    this.pending = this.pending.filter((other) => other !== message);
    this.#owner.forget(message);
    this.#owner.changed();
  }

  /** Drops what the conversation shows, which it knows by key. The stream often brings a message before its answer comes. */
  reconcile(shown: { idempotencyKey?: string }[]): void {
    for (const message of this.pending)
      if (shown.some(({ idempotencyKey }) => idempotencyKey === message.key)) this.remove(message);
  }

  async #flush(): Promise<void> {
    while (!this.#isFlushing && !this.#signal.aborted) {
      const message = this.pending.find(({ state }) => state === "sending");
      if (!message) return;
      this.#isFlushing = true;
      await this.#deliver(message);
      this.#isFlushing = false;
      this.#owner.changed();
    }
  }

  async #deliver(message: Pending): Promise<void> {
    const slow = setTimeout(() => {
      message.state = "slow";
      this.#owner.changed();
    }, SLOW_MS);
    try {
      message.error = undefined;
      await this.#owner.deliver(message);
      message.state = "stored";
      this.#owner.forget(message);
    } catch (error) {
      message.error = error as Error;
      if (isAboutContent(error)) {
        message.state = "refused";
        this.#owner.refused(message, error);
      } else if (this.pending.includes(message)) {
        // Those behind it wait too, so that they cannot overtake it.
        for (const other of this.pending)
          if (other === message || other.state === "sending") other.state = "failed";
      }
    } finally {
      clearTimeout(slow);
    }
  }
}
