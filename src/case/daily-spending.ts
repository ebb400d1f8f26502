import { sha256 } from "../core/json.ts";
import { dayOf } from "../core/limits.ts";
import { isTrial } from "../core/rehearsal.ts";
import { report, traceOf } from "../core/report.ts";
import { ANONYMOUS, addSpending, spentOn, type Totals } from "../store/usage.ts";
import type { Journal } from "./journal.ts";
import type { Platform } from "./platform.ts";

interface Reported {
  day: number;
  dollars: number;
}

/** One case's view of what its customer and the whole desk have spent today. The totals are in D1. */
export class DailySpending {
  readonly #platform: Platform;
  readonly #journal: Journal;
  #known: (Totals & { day: number; customerId: string | undefined }) | undefined;
  #reported: Reported | undefined;
  /** Reads and reports take turns, so that no dollar is counted both in a total and as unreported. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(platform: Platform, journal: Journal) {
    this.#platform = platform;
    this.#journal = journal;
  }

  /** What this case has spent today and D1 does not know of yet. */
  get unreported(): number {
    const { day, dollars } = this.#journal.state.lastDaySpent;
    if (day !== this.#today) return 0;
    this.#reported ??= this.#journal.marks.get("spending") ?? { day, dollars: 0 };
    return dollars - (this.#reported.day === day ? this.#reported.dollars : 0);
  }

  get totals(): Totals {
    const { payer = 0, everyone = 0, deskSpentAt } = this.#current ?? {};
    return { payer: payer + this.unreported, everyone: everyone + this.unreported, deskSpentAt };
  }

  /** Reads the totals at the start of a turn. If D1 is down the turn goes ahead, under the case's own limit. */
  async refresh(): Promise<void> {
    const { caseId, turnSteps, outage } = this.#journal.state;
    if (this.#current && (turnSteps > 0 || outage)) return;
    await this.#inTurn((day, payer) => spentOn(this.#platform.db, day, payer)).catch((error: unknown) =>
      report("warn", "spending.unreadable", { caseId, ...traceOf(error) }),
    );
  }

  /** A crash between D1's answer and the mark counts this amount twice, which errs towards stopping. */
  report(): Promise<void> {
    return this.#inTurn(async (day, payer) => {
      const { lastDaySpent, answeredAt, lastCall } = this.#journal.state;
      const totals = await addSpending(
        this.#platform.db,
        { day, payer, dollars: this.unreported, spentAt: lastCall?.sentAt ?? 0 },
        answeredAt,
      );
      this.#reported = lastDaySpent;
      if (!this.#journal.tombstone) this.#journal.marks.set("spending", lastDaySpent);
      // How quiet the desk was is judged once a turn, before the turn's own requests.
      return { ...totals, deskSpentAt: this.#current?.deskSpentAt };
    });
  }

  get #today(): number {
    return dayOf(this.#platform.clock.now());
  }

  get #current(): Totals | undefined {
    const known = this.#known;
    return known?.day === this.#today && known.customerId === this.#journal.state.customerId
      ? known
      : undefined;
  }

  #inTurn(ask: (day: number, payer: string) => Promise<Totals>): Promise<void> {
    const asked = this.#queue.then(async () => {
      const { caseId, customerId } = this.#journal.state;
      const customer = customerId === undefined ? ANONYMOUS : await sha256(customerId);
      // A trial must not use up the allowance of the customer whose question it asks.
      const payer = isTrial(caseId) ? "trials" : customer;
      const day = this.#today;
      this.#known = { ...(await ask(day, payer)), day, customerId };
    });
    this.#queue = asked.catch(() => {});
    return asked;
  }
}
