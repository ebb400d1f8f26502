// Keeps what a customer has not sent yet in the browser, so that it outlives a reload and reaches a new tab.
import { createStore, delMany, entries, setMany } from "idb-keyval";
import { DAY_MS } from "../src/core/limits.ts";

const KEPT_MS = 7 * DAY_MS;
const WRITE_WAIT_MS = 1_000;
/** A write that is given up on still happens. A read that is given up on loses the draft, so it gets longer. */
const READ_WAIT_MS = 5_000;

export interface Draft {
  /** The idempotency key. Every copy of a draft has the same one, so whichever tabs send it, it is stored once. */
  key: string;
  text: string;
  files: File[];
}

/** A draft whose Send button has been pressed. */
export interface Outgoing extends Draft {
  sentAt: number;
  /** The newest message that was known when this one set off. */
  afterSeq?: number;
}

interface Kept {
  at: number;
  value: unknown;
}

const store = createStore("caseboard-chat", "drafts");

/** Some browsers refuse storage or never answer. The chat then works from memory. */
function ifPossible<Value>(work: () => Promise<Value>, waitMs = WRITE_WAIT_MS): Promise<Value | undefined> {
  const late = new Promise<undefined>((resolve) => setTimeout(resolve, waitMs));
  return Promise.race([(async () => work())().catch(() => undefined), late]);
}

/** Everything is kept under its case, so the next person to sign in on this browser is not shown it. */
export class DraftStore {
  readonly #prefix: string;

  constructor(caseId: string) {
    this.#prefix = `${caseId} `;
  }

  async load(): Promise<{ draft: Partial<Draft>; outgoing: Outgoing[] }> {
    const own = await this.#records();
    const outgoing = [...own]
      .filter(([name]) => name.startsWith("outgoing"))
      .map(([, value]) => value as Outgoing);
    return {
      draft: { ...(own.get("text") as Draft), ...(own.get("files") as Draft) },
      outgoing: outgoing.sort((a, b) => a.sentAt - b.sentAt),
    };
  }

  /** The files are a record of their own, or each keystroke would write them again. */
  saveDraft({ key, text, files }: Draft, withFiles: boolean): Promise<unknown> {
    return this.#set({ text: { key, text }, ...(withFiles && { files: { files } }) });
  }

  saveOutgoing({ key, text, files, sentAt, afterSeq }: Outgoing): Promise<unknown> {
    return this.#set({ [`outgoing ${key}`]: { key, text, files, sentAt, afterSeq } });
  }

  forget({ key }: Outgoing): Promise<unknown> {
    return ifPossible(() => delMany([`${this.#prefix}outgoing ${key}`], store));
  }

  async clear(): Promise<void> {
    const names = Array.from((await this.#records()).keys(), (name) => this.#prefix + name);
    await ifPossible(() => delMany(names, store));
  }

  #set(values: Record<string, unknown>): Promise<unknown> {
    const records = Object.entries(values).map(([name, value]): [string, Kept] => [
      this.#prefix + name,
      { at: Date.now(), value },
    ]);
    return ifPossible(() => setMany(records, store));
  }

  /** Gives this case's records, and deletes the old ones of every case. */
  async #records(): Promise<Map<string, unknown>> {
    const kept = new Map<string, unknown>();
    const dropped: string[] = [];
    const all = await ifPossible(() => entries<string, Kept>(store), READ_WAIT_MS);
    for (const [name, { at, value }] of all ?? []) {
      if (at < Date.now() - KEPT_MS) dropped.push(name);
      else if (name.startsWith(this.#prefix)) kept.set(name.slice(this.#prefix.length), value);
    }
    void ifPossible(() => delMany(dropped, store));
    return kept;
  }
}
