// A hold placed on an anonymous case follows its customer once they are known. This says from when it must.
import { MINUTE_MS } from "../../../src/core/limits.ts";
import type { Stores } from "../world/stores.ts";
import type { Audit } from "./audit.ts";

/** Time for the case to tell D1, and for the customer's other cases to read their rules again. */
const ADOPTION_MS = 5_000;
/** After a fault, the same may take a job's longest back-off, or a lost alarm and the sweep that finds it. */
const RECOVERY_MS = 8 * MINUTE_MS;

interface Adopted {
  id: string;
  placedAt: number;
}

export class Adoptions {
  readonly #stores: Stores;
  /** When D1 first showed each rule as belonging to a customer. */
  readonly #storedAt = new Map<string, number>();

  constructor(stores: Stores, now: () => number) {
    this.#stores = stores;
    stores.onRulesWritten = () => {
      for (const { id } of stores.rows.all<Adopted>("SELECT id FROM rules WHERE customer_id IS NOT NULL"))
        if (!this.#storedAt.has(id)) this.#storedAt.set(id, now());
    };
  }

  /** The customer whose every case this hold must bind by `now`. A fault delays that, and never excuses it. */
  ownerOf({ id, placedAt }: Adopted, audit: Audit, now: number): string | undefined {
    const [identified] = audit.ofType("customer.identified");
    if (!identified || audit.mayBeErased) return undefined;
    const knownAt = Math.max(identified.at, placedAt);
    const { crashedAt, diskDownUntil } = audit.host;
    const troubleAt = Math.max(this.#stores.failedAt.d1, crashedAt, diskDownUntil);
    const dueAt = troubleAt < identified.at ? knownAt : Math.max(knownAt, troubleAt + RECOVERY_MS);
    const storedAt = Math.max(this.#storedAt.get(id) ?? Number.POSITIVE_INFINITY, knownAt);
    if (Math.min(dueAt, storedAt) + ADOPTION_MS >= now) return undefined;
    if (troubleAt > 0) audit.host.run.note("adopted holds checked after a fault", id);
    return identified.customerId;
  }
}
