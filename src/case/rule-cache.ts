import type { Hours } from "../core/hours.ts";
import { canonical } from "../core/json.ts";
import { isRehearsal, isTrial } from "../core/rehearsal.ts";
import { report, traceOf } from "../core/report.ts";
import { isMereNote, type Rule, type SeenRule, seen, stands } from "../core/rule.ts";
import { within } from "../core/within.ts";
import { modeUnder } from "../log/mode.ts";
import { type Database, keeperOf, sureDatabase } from "../store/database.ts";
import { type DeskSettings, deskRows, NEW_DESK } from "../store/desk.ts";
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
const KEEPER_PATIENCE_MS = 1_000;

/** What staff have set that bears on one case: the rules in force and the desk's settings, which are read together. */
export class RuleCache {
  readonly #platform: Platform;
  readonly #journal: Journal;
  #changes = 0;
  #slowUntil = 0;
  #isD1Behind = false;
  #last: { rules: Rule[]; readAt: number } | undefined;
  #desk: (DeskSettings & { read: number }) | undefined;
  #reads = 0;

  constructor(platform: Platform, journal: Journal) {
    this.#platform = platform;
    this.#journal = journal;
  }

  /** The rules as they were last read, unless they may have changed since. */
  get last(): Rule[] | undefined {
    return this.#last?.rules;
  }

  /** The opening hours as they were last read. */
  get hours(): Hours | undefined {
    return this.#desk?.hours ?? undefined;
  }

  /** Logs the case's mode if it has changed: by the desk's switch as it was last read, by a deploy, or to `own`. */
  followDesk(own = this.#journal.state.ownMode, by?: string): void {
    const { seq, caseId, mode, ownMode, draftedBy } = this.#journal.state;
    if (seq === 0 || this.#journal.tombstone) return;
    // Nothing leaves a rehearsal, and it is there to show what the agent would do.
    const isReal = !isRehearsal(caseId);
    const isDeskDraft = this.#desk ? this.#desk.mode === "draft" : draftedBy === "desk";
    const next = modeUnder(own, isReal && isDeskDraft, isReal && this.#platform.agent().mode === "draft");
    if (canonical(next) !== canonical({ mode, ownMode, draftedBy }))
      this.#journal.commit([{ type: "mode.changed", ...next, by }]);
  }

  /** Whether D1 has just kept this case waiting, and then failed. */
  get isD1Slow(): boolean {
    return this.#platform.clock.now() < this.#slowUntil;
  }

  /** As the last `fresh` read found it. */
  get isD1Behind(): boolean {
    return this.#isD1Behind;
  }

  invalidate(): void {
    this.#changes++;
    this.#last = undefined;
    this.#slowUntil = 0;
  }

  /** Reads the rules by way of the keeper, so that they are right even if D1 has gone back. */
  fresh(): Promise<Rule[]> {
    return this.#read(sureDatabase(this.#platform.env, (isBehind) => (this.#isD1Behind = isBehind)));
  }

  /** A step saves the hop to the keeper, unless D1 takes back something that the case knows of. */
  #loosens(rules: Rule[], desk: DeskSettings): boolean {
    const { announced, draftedBy } = this.#journal.state;
    return !announced.every(stands(rules)) || (draftedBy === "desk" && desk.mode !== "draft");
  }

  /** The log will keep such a rule's words, and D1 may have gone back to before they were redacted or erased. */
  #isNewAndPersonal(rule: Rule): boolean {
    const { announced, privateNotesShown } = this.#journal.state;
    if (rule.caseId === null && rule.customerId === null) return false;
    return isMereNote(rule)
      ? !privateNotesShown.includes(rule.id)
      : !announced.map(canonical).includes(canonical(seen(rule)));
  }

  /** If a rule is placed while the answer is on its way, it reads them again. */
  async #read(db: Database): Promise<Rule[]> {
    for (;;) {
      const now = this.#platform.clock.now();
      const changes = this.#changes;
      const read = ++this.#reads;
      const [rules, [desk = NEW_DESK]] = await db.batch([
        rulesInForce(db, this.#journal.state, now),
        deskRows(db),
      ]);
      const isDirect = db === this.#platform.db;
      if (isDirect && this.#loosens(rules, desk)) return this.fresh();
      if (isDirect && rules.some((rule) => this.#isNewAndPersonal(rule))) {
        // A new rule has to reach the model even while the keeper is down.
        const sure = await this.fresh().catch(() => undefined);
        if (sure) return sure;
      }
      // A slow answer must not undo a later one.
      if (read > (this.#desk?.read ?? 0)) this.#desk = { ...desk, read };
      this.followDesk();
      if (changes !== this.#changes) continue;
      // An answer is recent from when it comes, or a D1 that is merely slow would be asked twice for each step.
      const readAt = Math.min(this.#platform.clock.now(), now + D1_PATIENCE_MS);
      this.#last = { rules: isTrial(this.#journal.state.caseId) ? this.#onTrial(rules) : rules, readAt };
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
    this.followDesk();
    const now = this.#platform.clock.now();
    if (this.#last && now - this.#last.readAt < RECENT_MS)
      return this.#last.rules.filter(({ expiresAt }) => (expiresAt ?? Infinity) > now);
    if (this.isD1Slow) return undefined;
    const { clock } = this.#platform;
    try {
      return await within(clock, D1_PATIENCE_MS, this.#journal.erasureSignal, () =>
        this.#read(this.#platform.db),
      );
    } catch (error) {
      if (clock.now() - now > SLOW_FAILURE_MS) this.#slowUntil = clock.now() + LEFT_ALONE_MS;
      report("warn", "rules.unreadable", { caseId: this.#journal.state.caseId, ...traceOf(error) });
      await this.#followCopiedSwitch();
      return undefined;
    }
  }

  /** Replies go on while D1 is down, so the keeper is asked whether they must be drafts. Only D1 can end that. */
  async #followCopiedSwitch(): Promise<void> {
    const { clock, env } = this.#platform;
    const read = ++this.#reads;
    const [copy] = await within(clock, KEEPER_PATIENCE_MS, this.#journal.erasureSignal, () =>
      keeperOf(env).copiesOf("desk"),
    ).catch(() => []);
    if (copy?.mode !== "draft" || read < (this.#desk?.read ?? 0)) return;
    this.#desk = { ...NEW_DESK, ...this.#desk, mode: "draft", read };
    this.followDesk();
  }

  /** The rules that the model is to follow. While D1 is down, they are the ones that it was last told of. */
  async known(): Promise<SeenRule[]> {
    return (
      (await this.recent())?.filter((rule) => !isMereNote(rule)).map(seen) ?? this.#journal.state.announced
    );
  }
}
