// The desk's switch, as the people who threw it understand it.
import { MAX_HOP_MS } from "../world/network.ts";
import type { Stores } from "../world/stores.ts";

/** A reply may go by what its case read a moment before. */
const READ_WITHIN_MS = 3_000;

export class DeskSwitch {
  /** From when it was acknowledged until someone began to lift it. */
  readonly spells: { from: number; to: number }[] = [];
  readonly #stores: () => Stores;

  constructor(stores: () => Stores) {
    this.#stores = stores;
  }

  /** A write reads the switch last of all, and does not run if it cannot. */
  holdsWritesAt(at: number): boolean {
    return this.spells.some(({ from, to }) => from + MAX_HOP_MS < at && at < to);
  }

  holdsReply(proposedAt: number, sentAt: number): boolean {
    const { d1 } = this.#stores().failedAt;
    return this.spells.some(
      ({ from, to }) => from + READ_WITHIN_MS < proposedAt && sentAt < to && d1 < from - 60_000,
    );
  }
}
