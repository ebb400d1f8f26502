import { report, traceOf } from "../core/report.ts";
import { type Rule, type SeenRule, seen } from "../core/rule.ts";
import { rulesInForce } from "../store/rules.ts";
import type { Desk } from "./journal.ts";

/** D1 is shared by all cases, so steps that come this close together share one read. Writes never do. */
const RECENT_MS = 2_000;

/** The rules in force for one case. */
export class RuleWatch {
  readonly #desk: Desk;
  #changes = 0;
  #last: { rules: Rule[]; readAt: number } | undefined;

  constructor(desk: Desk) {
    this.#desk = desk;
  }

  invalidate(): void {
    this.#changes++;
    this.#last = undefined;
  }

  /** Straight from D1. If a rule arrives while the answer is on its way, it asks again. */
  async fresh(): Promise<Rule[]> {
    for (;;) {
      const { world, state, now } = this.#desk;
      const changes = this.#changes;
      const rules = await rulesInForce(world.db, state, now);
      if (changes !== this.#changes) continue;
      this.#last = { rules, readAt: now };
      return rules;
    }
  }

  /** For showing to the model, and for `until`. Undefined if D1 is down, which stops writes and nothing else. */
  async recent(): Promise<Rule[] | undefined> {
    const { now, state } = this.#desk;
    if (this.#last && now - this.#last.readAt < RECENT_MS)
      return this.#last.rules.filter(({ expiresAt }) => (expiresAt ?? Infinity) > now);
    try {
      return await this.fresh();
    } catch (error) {
      report("warn", "rules.unreadable", { caseId: state.caseId, ...traceOf(error) });
      return undefined;
    }
  }

  /** The recent rules, or while D1 is down, the ones that the model was last told of. */
  async known(): Promise<SeenRule[]> {
    return (await this.recent())?.map(seen) ?? this.#desk.state.announced;
  }
}
