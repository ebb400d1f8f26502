// The messages that a customer has sent and the conversation does not show yet. They go out in order.
import type { CaseboardError, CaseClient, Message } from "../src/client/index.ts";
import { isAboutContent } from "../src/client/sending.ts";
import { MINUTE_MS } from "../src/core/limits.ts";
import type { Draft, DraftStore, Outgoing } from "./drafts.ts";

/** After this, only the customer sends a message again: an old "yes, cancel it" may no longer be meant. */
const FRESH_MS = 10 * MINUTE_MS;
const SLOW_MS = 6_000;

export interface Pending extends Outgoing {
  state: "sending" | "slow" | "failed" | "stored";
  /** How much of its files has gone, from 0 to 1. */
  progress?: number;
  /** Its place in the log, once it is stored. */
  seq?: number;
}

export interface OutboxOwner {
  changed(): void;
  stored(): void;
  /** The server will never take this message as it is. */
  refused(draft: Draft, error: CaseboardError): void;
}

export class Outbox {
  pending: Pending[] = [];
  readonly #client: CaseClient;
  readonly #store: DraftStore;
  readonly #owner: OutboxOwner;
  readonly #signal: AbortSignal;
  /** The newest message that is known to be stored. Undefined until the history has been read. */
  #lastSeq: number | undefined;
  #current: Pending | undefined;

  constructor(client: CaseClient, store: DraftStore, owner: OutboxOwner, signal: AbortSignal) {
    this.#client = client;
    this.#store = store;
    this.#owner = owner;
    this.#signal = signal;
  }

  restore(outgoing: Outgoing[]): void {
    this.pending = outgoing.map((message) => ({ ...message, state: "failed" }));
  }

  /** Typing a message again while it is still on its way is a retry of it. */
  add(draft: Draft): void {
    // Cameras give every photo the same name, so the sizes have to agree as well.
    const isRetry = (other: Pending): boolean =>
      other.state !== "stored" &&
      contentOf(other) === contentOf(draft) &&
      other.files.every(({ size }, index) => size === draft.files[index]?.size);
    let message = this.pending.find(isRetry);
    if (!message) {
      message = { ...draft, sentAt: Date.now(), state: "sending" };
      this.pending.push(message);
      void this.#store.saveOutgoing(message);
    }
    this.retry(message);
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
    void this.#store.forget(message);
  }

  /** Drops what the conversation now shows. The stream often brings a message before its own answer comes. */
  reconcile(messages: Message[]): void {
    const shownSeq = messages.at(-1)?.seq ?? 0;
    this.#lastSeq = Math.max(this.#lastSeq ?? 0, shownSeq);
    for (const message of this.pending) {
      const { seq = Infinity, afterSeq = Infinity } = message;
      const isEcho = (shown: Message): boolean =>
        shown.seq > afterSeq &&
        shown.author === "customer" &&
        contentOf({ text: shown.text, files: shown.attachments ?? [] }) === contentOf(message);
      if (seq <= shownSeq || messages.some(isEcho)) this.remove(message);
    }
  }

  uploaded(file: Blob, sentBytes: number): void {
    const message = this.#current;
    if (!message) return;
    const bytesOf = (files: File[]): number => files.reduce((sum, { size }) => sum + size, 0);
    const before = message.files.slice(0, message.files.indexOf(file as File));
    message.progress = (bytesOf(before) + sentBytes) / bytesOf(message.files);
    this.#owner.changed();
  }

  async #flush(): Promise<void> {
    while (!this.#current && !this.#signal.aborted) {
      const message = this.pending.find(({ state }) => state === "sending");
      if (!message) return;
      this.#current = message;
      await this.#deliver(message);
      this.#current = undefined;
      this.#owner.changed();
    }
  }

  async #deliver(message: Pending): Promise<void> {
    const { key, text, files } = message;
    const slow = setTimeout(() => {
      message.state = "slow";
      this.#owner.changed();
    }, SLOW_MS);
    try {
      message.afterSeq ??= this.#lastSeq;
      // The key is stored first, so that a reload in mid-request repeats the message under the same one.
      await this.#store.saveOutgoing(message);
      const { seq } = await this.#client.send(text, { files, idempotencyKey: key, signal: this.#signal });
      Object.assign(message, { state: "stored", seq });
      this.#lastSeq = Math.max(this.#lastSeq ?? 0, seq);
      void this.#store.forget(message);
      this.#owner.stored();
    } catch (error) {
      if (isAboutContent(error)) {
        this.remove(message);
        this.#owner.refused(message, error);
      } else if (this.pending.includes(message)) {
        // Those behind it wait too, so that they cannot overtake it.
        for (const other of this.pending) if (other.state !== "stored") other.state = "failed";
      }
    } finally {
      clearTimeout(slow);
    }
  }
}

function contentOf({ text, files }: { text: string; files: { name: string }[] }): string {
  return JSON.stringify([text, files.map(({ name }) => name)]);
}
