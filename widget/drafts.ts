// Keeps in the browser what a customer has not sent yet and how far they have read, so that both outlive a reload.
import { createStore, delMany, entries, get, setMany } from "idb-keyval";
import type { Draft, Outgoing } from "../src/client/outbox.ts";
import { DAY_MS } from "../src/core/limits.ts";

const KEPT_MS = 7 * DAY_MS;
/** For as long as this is kept, the launcher looks for replies without being pressed. */
const READ_MARK_KEPT_MS = 30 * DAY_MS;
const READ_MARK = "read";
const WRITE_WAIT_MS = 1_000;
/** A write that is given up on still happens. A read that is given up on loses the draft, so it gets longer. */
const READ_WAIT_MS = 5_000;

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

const isReadMark = (name: string): boolean => name.endsWith(` ${READ_MARK}`);

/** Gives the records of every chat, and deletes the old ones. */
async function records(): Promise<[string, Kept][]> {
  const all = (await ifPossible(() => entries<string, Kept>(store), READ_WAIT_MS)) ?? [];
  const isOld = ([name, { at }]: [string, Kept]): boolean =>
    at < Date.now() - (isReadMark(name) ? READ_MARK_KEPT_MS : KEPT_MS);
  void remove(all.filter(isOld).map(([name]) => name));
  return all.filter((record) => !isOld(record));
}

function remove(names: string[]): Promise<unknown> {
  return ifPossible(() => delMany(names, store));
}

export async function hasChattedHere(): Promise<boolean> {
  return (await records()).some(([name]) => isReadMark(name));
}

/** The read marks stay. They hold no words, and a customer who signs in again should see that there is a reply. */
export async function deleteAllDrafts(): Promise<void> {
  await remove((await records()).map(([name]) => name).filter((name) => !isReadMark(name)));
}

/** Everything is kept under its chat, so the next person to sign in on this browser is not shown it. */
export class DraftStore {
  readonly #chatId: string;
  readonly #prefix: string;
  readonly #signal: AbortSignal;

  /** After `signal` nothing is written, or a photo that is ready only after a sign-out would stay behind. */
  constructor(chatId: string, signal: AbortSignal) {
    this.#chatId = chatId;
    this.#prefix = `${chatId} `;
    this.#signal = signal;
  }

  async load(): Promise<{ draft: Partial<Draft>; outgoing: Outgoing[] }> {
    const own = await this.#records();
    const outgoing = [...own]
      .filter(([name]) => name.startsWith("outgoing"))
      // A record without a case is from a chat that is only one case.
      .map(([, value]) => ({ caseId: this.#chatId, ...(value as object) }) as Outgoing);
    return {
      draft: { ...(own.get("text") as Draft), ...(own.get("files") as Draft) },
      outgoing: outgoing.sort((a, b) => a.sentAt - b.sentAt),
    };
  }

  /** The files are a record of their own, or each keystroke would write them again. */
  saveDraft({ key, text, files }: Draft, withFiles: boolean): Promise<unknown> {
    return this.#set({ text: { key, text }, ...(withFiles && { files: { files } }) });
  }

  saveOutgoing({ key, text, files, sentAt, caseId }: Outgoing): Promise<unknown> {
    return this.#set({ [`outgoing ${key}`]: { key, text, files, sentAt, caseId } });
  }

  forget({ key }: Outgoing): Promise<unknown> {
    return remove([`${this.#prefix}outgoing ${key}`]);
  }

  async readTo(): Promise<string> {
    const kept = await ifPossible(() => get<Kept>(this.#prefix + READ_MARK, store), READ_WAIT_MS);
    return String(kept?.value ?? "");
  }

  saveReadTo(at: string): Promise<unknown> {
    return this.#set({ [READ_MARK]: at });
  }

  async clear(): Promise<void> {
    await remove(Array.from((await this.#records()).keys(), (name) => this.#prefix + name));
  }

  async #set(values: Record<string, unknown>): Promise<void> {
    const kept = Object.entries(values).map(([name, value]): [string, Kept] => [
      this.#prefix + name,
      { at: Date.now(), value },
    ]);
    if (!this.#signal.aborted) await ifPossible(() => setMany(kept, store));
  }

  async #records(): Promise<Map<string, unknown>> {
    const own = (await records()).filter(([name]) => name.startsWith(this.#prefix));
    return new Map(own.map(([name, { value }]) => [name.slice(this.#prefix.length), value]));
  }
}
