import { TryLater } from "../core/errors.ts";
import { MINUTE_MS } from "../core/limits.ts";
import { report, traceOf } from "../core/report.ts";
import { messageOf } from "../core/text.ts";
import type { Engine } from "./engine.ts";

/** Whether a job is due follows from the state, so no crash can store one without the other. */
export interface Job {
  name: string;
  /** Undefined when there is nothing to do, and 0 for now. Cheap: it is asked after every change. */
  dueAt(engine: Engine): number | undefined;
  /** One bounded piece of work. Returning is progress. Throwing, or crashing, uses up an attempt. */
  run(engine: Engine): Promise<void>;
  maxAttempts: number;
  /** Must leave the job no longer due for the same reason. */
  giveUp(engine: Engine, reason: string): void;
  /** The wait after that many failed attempts, when the error names none. */
  backoffMs?(attempts: number): number;
  /** Nobody waits for it, so the sweep need not wake a case for it. */
  isIncidental?: true;
}

/** An alarm may run for fifteen minutes. */
const INVOCATION_MS = 5 * MINUTE_MS;
/** An alarm this far in the past is taken for lost. */
const LOST_ALARM_MS = 30_000;

interface Attempts {
  attempts: number;
  notBefore: number;
  /** In memory only: the last attempt finished, so the next is a first one. */
  progressed?: boolean;
}

function defaultBackoffMs(attempts: number): number {
  return Math.min(500 * 2.5 ** (attempts - 1), 5 * MINUTE_MS);
}

/** Runs a case's jobs side by side behind its one alarm. */
export class Scheduler {
  readonly #engine: Engine;
  readonly #jobs: () => Job[];
  readonly #running = new Map<string, Promise<void>>();
  #table: Map<string, Attempts> | undefined;
  #awake = false;
  #armedFor: number | undefined | null = null;
  #broken: { error: unknown } | undefined;

  constructor(engine: Engine, jobs: () => Job[]) {
    this.#engine = engine;
    this.#jobs = jobs;
    engine.journal.onChange(() => this.#awake || this.#arm());
  }

  /**
   * One invocation. When it has used its share of time or calls it re-arms and returns, and the next
   * one adopts whatever is still running: a turn never waits for a summary in order to yield.
   */
  async alarm(): Promise<void> {
    const engine = this.#engine;
    const endAt = engine.platform.clock.now() + INVOCATION_MS;
    this.#awake = true;
    this.#armedFor = null;
    try {
      engine.budget.renew();
      while (engine.platform.clock.now() < endAt && !engine.budget.isSpent) {
        const nextAt = this.#startDueJobs();
        if (this.#running.size === 0) break;
        await engine.journal.nextChange(Math.min(nextAt, endAt) - engine.platform.clock.now());
        // The case's own storage failed. The platform retries the alarm, and the job rows are still there.
        if (this.#broken) throw this.#broken.error;
      }
      // Work that ended just as the invocation's time ran out must not leave its attempt behind.
      for (const [name, { progressed }] of this.#attempts())
        if (progressed && !this.#running.has(name)) this.#record({ name }, undefined);
    } catch (error) {
      this.#broken = undefined;
      this.#table = undefined;
      throw error;
    } finally {
      this.#awake = false;
    }
    this.#arm();
    if (this.#running.size === 0) engine.journal.forget();
  }

  /** Any request repairs an alarm that went missing. */
  async ensureArmed(): Promise<void> {
    if (this.#awake) return;
    const at = await this.#engine.platform.alarm.get();
    if (this.#awake) return;
    const now = this.#engine.platform.clock.now();
    this.#armedFor = at === null ? undefined : at < now - LOST_ALARM_MS ? null : at <= now ? 0 : at;
    this.#arm();
  }

  isFailing(name: string): boolean {
    return (this.#attempts().get(name)?.notBefore ?? 0) > 0;
  }

  /** Ends a job's wait between attempts. */
  retryNow(name: string): void {
    const row = this.#attempts().get(name);
    if (!row?.notBefore) return;
    this.#record({ name }, { ...row, notBefore: 0 });
    this.#engine.journal.changed();
  }

  /** The earliest time at which one of those jobs wants to run. */
  nextDueAt(counts: (job: Job) => boolean = () => true): number | undefined {
    const times = this.#jobs().flatMap((job) => (counts(job) ? (this.#dueAt(job) ?? []) : []));
    return times.length > 0 ? Math.min(...times) : undefined;
  }

  async othersFinished(name: string): Promise<void> {
    await Promise.all([...this.#running].flatMap(([other, work]) => (other === name ? [] : [work])));
  }

  #arm(): void {
    const dueAt = this.#running.size > 0 ? 0 : this.nextDueAt();
    const at = dueAt !== undefined && dueAt <= this.#engine.platform.clock.now() ? 0 : dueAt;
    if (at === this.#armedFor) return;
    this.#engine.platform.alarm.set(at);
    this.#armedFor = at;
  }

  #dueAt(job: Job): number | undefined {
    const dueAt = job.dueAt(this.#engine);
    return dueAt === undefined ? undefined : Math.max(dueAt, this.#attempts().get(job.name)?.notBefore ?? 0);
  }

  /** Returns when the next of the others is due. */
  #startDueJobs(): number {
    let nextAt = Number.POSITIVE_INFINITY;
    for (const job of this.#jobs()) {
      if (this.#running.has(job.name)) continue;
      const dueAt = this.#dueAt(job) ?? Number.POSITIVE_INFINITY;
      if (dueAt <= this.#engine.platform.clock.now()) this.#start(job);
      else {
        nextAt = Math.min(nextAt, dueAt);
        if (dueAt === Number.POSITIVE_INFINITY || this.#attempts().get(job.name)?.progressed)
          this.#record(job, undefined);
      }
    }
    return nextAt;
  }

  #start(job: Job): void {
    const work = this.#attempt(job)
      .catch((error: unknown) => {
        this.#broken = { error };
      })
      .then(() => {
        this.#running.delete(job.name);
        this.#engine.journal.changed();
      });
    this.#running.set(job.name, work);
  }

  async #attempt(job: Job): Promise<void> {
    const engine = this.#engine;
    const last = this.#attempts().get(job.name);
    const attempts = last && !last.progressed ? last.attempts + 1 : 1;
    // The platform's own retry count starts again after a crash, so ours is stored before the work.
    this.#record(job, { attempts, notBefore: 0 });
    // After a good step the stored count is already right, so there is nothing to wait for. The work then starts
    // while the last step is still being flushed, and the platform holds back whatever it sends until that is done.
    await (attempts === last?.attempts ? undefined : engine.platform.sync());
    if (attempts > job.maxAttempts) return this.#giveUp(job, "It crashed at every attempt.");
    try {
      if (
        this.#jobs().includes(job) &&
        (job.dueAt(engine) ?? Number.POSITIVE_INFINITY) <= engine.platform.clock.now()
      )
        await job.run(engine);
      if (this.#awake) this.#attempts().set(job.name, { attempts, notBefore: 0, progressed: true });
      else this.#record(job, undefined);
    } catch (error) {
      if (!this.#jobs().includes(job)) return;
      report("warn", "job.failed", {
        caseId: engine.journal.tombstone?.caseId ?? engine.journal.state.caseId,
        job: job.name,
        attempts,
        ...traceOf(error),
      });
      if (attempts >= job.maxAttempts) return this.#giveUp(job, messageOf(error));
      const jitteredMs = (job.backoffMs ?? defaultBackoffMs)(attempts) * (1 - engine.platform.random() / 4);
      const waitMs = (error instanceof TryLater ? error.afterMs : undefined) ?? jitteredMs;
      this.#record(job, { attempts, notBefore: Math.ceil(engine.platform.clock.now() + waitMs) });
    }
  }

  #giveUp(job: Job, reason: string): void {
    if (this.#jobs().includes(job)) job.giveUp(this.#engine, reason);
    this.#record(job, undefined);
  }

  #attempts(): Map<string, Attempts> {
    if (this.#table) return this.#table;
    const { marks } = this.#engine.journal;
    const { sql } = this.#engine.platform;
    const query = "SELECT name, attempts, not_before AS notBefore FROM jobs";
    const rows = marks.exists() ? sql.all<Attempts & { name: string }>(query) : [];
    this.#table = new Map(rows.map(({ name, ...row }) => [name, row]));
    return this.#table;
  }

  #record({ name }: Pick<Job, "name">, row: Attempts | undefined): void {
    const { sql } = this.#engine.platform;
    const stored = this.#attempts().get(name);
    if (!row) {
      if (stored) sql.all("DELETE FROM jobs WHERE name = ?", name);
      this.#attempts().delete(name);
      return;
    }
    if (stored?.attempts !== row.attempts || stored.notBefore !== row.notBefore) {
      sql.all("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?)", name, row.attempts, row.notBefore);
    }
    this.#attempts().set(name, row);
  }
}
