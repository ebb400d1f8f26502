import type { Journal } from "./journal.ts";

/** One request may reach 32 Workers, and any tool may sit behind a service binding. */
const CALLS_PER_ALARM = 24;

/** Counts the calls that one invocation of the alarm makes, so that it stays under the platform's limit. */
export class CallBudget {
  readonly #journal: Journal;
  #calls = 0;

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  get isSpent(): boolean {
    return this.#calls >= CALLS_PER_ALARM;
  }

  /** A new invocation has begun, and the calls that were waiting for it may go ahead. */
  renew(): void {
    this.#calls = 0;
    this.#journal.changed();
  }

  /** Counts one call. When this invocation has made its share, it waits for the next invocation. */
  async admit(): Promise<void> {
    const journal = this.#journal;
    const mayGo = (): boolean => !this.isSpent || journal.tombstone !== undefined;
    while (!mayGo()) {
      // This wakes the scheduler, which sees that the budget is spent and ends the invocation.
      journal.changed();
      await journal.nextChange(undefined, mayGo);
    }
    this.#calls++;
  }
}
