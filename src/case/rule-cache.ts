import { isTrial } from "../core/rehearsal.ts";
import { report, traceOf } from "../core/report.ts";
import { isMereNote, type Rule, type SeenRule, seen } from "../core/rule.ts";
import { within } from "../core/within.ts";
import { rulesInForce } from "../store/rules.ts";
import type { Unsaved } from "./api.ts";
import type { Journal } from "./journal.ts";
import type { Platform } from "./platform.ts";

/** D1 is shared by all cases, so steps that come this close together share one read. Writes never do. */
const RECENT_MS = 2_000;
/** A customer waits this long for D1, and is then answered without it. Only a write has to wait for longer. */
export const D1_PATIENCE_MS = 4_000;
/** After a read that took longer than this to fail, D1 is not waited for again until something changes. */
const SLOW_FAILURE_MS = 500;
const LEFT_ALONE_MS = 30_000;

/** The rules in force for one case. */
export class RuleCache {
  readonly #platform: Platform;
  readonly #journal: Journal;
  #changes = 0;
  #slowUntil = 0;
  #last: { rules: Rule[]; readAt: number } | undefined;

  constructor(platform: Platform, journal: Journal) {
    this.#platform = platform;
    this.#journal = journal;
  }

  /** The rules as they were last read, unless they may have changed since. */
  get last(): Rule[] | undefined {
    return this.#last?.rules;
  }

  /** Whether D1 has just kept this case waiting, and then failed. */
  get isD1Slow(): boolean {
    return this.#platform.clock.now() < this.#slowUntil;
  }

  invalidate(): void {
    this.#changes++;
    this.#last = undefined;
    this.#slowUntil = 0;
  }

  /** Reads the rules from D1. If one is placed while the answer is on its way, it reads them again. */
  async fresh(): Promise<Rule[]> {
    for (;;) {
      const now = this.#platform.clock.now();
      const changes = this.#changes;
      const rules = await rulesInForce(this.#platform.db, this.#journal.state, now);
      if (changes !== this.#changes) continue;
      this.#last = { rules: isTrial(this.#journal.state.caseId) ? this.#onTrial(rules) : rules, readAt: now };
      return this.#last.rules;
    }
  }

  /** A trial has rules of its own too. None has an `until` there, or a read in a trial would release a real hold. */
  #onTrial(rules: Rule[]): Rule[] {
    const own = this.#journal.marks.get<Unsaved>("unsaved")?.rules ?? [];
    return [...rules, ...own].map((rule) => ({ ...rule, until: null }));
  }

  /** The rules to show the model and to check for `until`. It is undefined if D1 is down, which stops only writes. */
  async recent(): Promise<Rule[] | undefined> {
    const now = this.#platform.clock.now();
    if (this.#last && now - this.#last.readAt < RECENT_MS)
      return this.#last.rules.filter(({ expiresAt }) => (expiresAt ?? Infinity) > now);
    if (this.isD1Slow) return undefined;
    const { clock } = this.#platform;
    try {
      return await within(clock, D1_PATIENCE_MS, this.#journal.erasureSignal, () => this.fresh());
    } catch (error) {
      if (clock.now() - now > SLOW_FAILURE_MS) this.#slowUntil = clock.now() + LEFT_ALONE_MS;
      report("warn", "rules.unreadable", { caseId: this.#journal.state.caseId, ...traceOf(error) });
      return undefined;
    }
  }

  /** The rules that the model is to follow. While D1 is down, they are the ones that it was last told of. */
  async known(): Promise<SeenRule[]> {
    return (
      (await this.recent())?.filter((rule) => !isMereNote(rule)).map(seen) ?? this.#journal.state.announced
    );
  }
}
