import type { LiveCase } from "../../../src/case/case.ts";
import type { Platform } from "../../../src/case/platform.ts";
import { MINUTE_MS } from "../../../src/core/limits.ts";
import type { SqlValue } from "../../../src/core/ports.ts";
import { Injected } from "./globals.ts";
import type { Caller } from "./network.ts";
import type { Run } from "./run.ts";
import { Sqlite } from "./sqlite.ts";

const MAX_ALARM_MS = 15 * MINUTE_MS;
const MAX_BINDING_CALLS = 32;
const ALARM_RETRIES = 6;
const FIRST_RETRY_MS = 2_000;

/** Each `setAlarm` makes a new one, so a handler can tell its own from a later one. */
type Alarm = { at: number; retries: number } | undefined;

/** One Durable Object as the platform keeps it: a disk and an alarm, which outlast each life in memory. */
export class Host<Live extends object = LiveCase> {
  readonly id: string;
  readonly run: Run;
  readonly disk: Sqlite;
  alarm: Alarm;
  life: Life | undefined;
  diskDownUntil = 0;
  crashedAt = 0;
  onSynced = (): void => {};
  onAlarmDone = (): void => {};
  readonly #load: (life: Life) => Live;
  #cancelAlarm = (): void => {};
  #inAlarm = false;

  constructor(run: Run, id: string, load: (life: Life) => Live) {
    this.id = id;
    this.run = run;
    this.disk = new Sqlite(run);
    this.#load = load;
  }

  /** Runs `work` in the object, starting it if need be. */
  async enter<Result>(work: (live: Live, life: Life) => Promise<Result>): Promise<Result> {
    this.life ??= new Life(this);
    const { life } = this;
    return life.serve(() => {
      life.live ??= this.#load(life);
      return work(life.live as Live, life);
    });
  }

  storeAlarm(alarm: Alarm): void {
    this.alarm = alarm;
    this.#cancelAlarm();
    if (!alarm || this.#inAlarm) return;
    const lateMs = this.run.dice.between(1, 30);
    this.#cancelAlarm = this.run.time.after(Math.max(0, alarm.at - this.run.now) + lateMs, () =>
      this.#ring(),
    );
  }

  async #ring(): Promise<void> {
    const { run, alarm } = this;
    if (this.#inAlarm) return;
    this.#inAlarm = true;
    run.note("alarms", this.id);
    const stopWatch = run.time.after(MAX_ALARM_MS, () =>
      run.expect(false, "limits", `An alarm of ${this.id} ran for 15 minutes`),
    );
    let next: Alarm;
    let hasFailed = false;
    try {
      await this.enter((live, life) => {
        life.ringing = alarm;
        life.bindingCalls = 0;
        return (live as LiveCase).alarm();
      });
      if (run.strikes("repeatedAlarm")) {
        run.note("fault repeated alarm", this.id);
        run.time.after(run.dice.between(0, 3_000), () => this.#ring());
      }
    } catch (error) {
      run.expect(error instanceof Injected, "no bugs thrown", `The alarm threw ${(error as Error).stack}`);
      hasFailed = true;
      // The platform's count of retries starts again after a crash.
      const retries = this.life ? (alarm?.retries ?? 0) : 0;
      if (retries < ALARM_RETRIES)
        next = { at: run.now + FIRST_RETRY_MS * 2 ** retries, retries: retries + 1 };
    }
    stopWatch();
    this.#inAlarm = false;
    if (this.life) this.life.ringing = undefined;
    // A repeat that came early leaves the real alarm alone.
    const isSpent = this.alarm === alarm && alarm !== undefined && alarm.at <= run.now;
    this.storeAlarm(isSpent ? next : this.alarm);
    if (!hasFailed) this.onAlarmDone();
  }
}

/** One stay in memory. Its writes wait in an open transaction, which a sync commits and a crash rolls back. */
export class Life implements Caller {
  alive = true;
  live: object | undefined;
  ringing: Alarm;
  bindingCalls = 0;
  readonly host: Host<object>;
  readonly #requests = new Set<(error: Error) => void>();
  #unsynced: { waiting: (() => void)[]; alarm?: { set: Alarm } } | undefined;

  constructor(host: Host<object>) {
    this.host = host;
  }

  /** The answer leaves through the output gate, and a crash fails the request. */
  serve<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (!this.alive) return reject(new Injected("The object was reset."));
      this.#requests.add(reject);
      const outcome = Promise.try(work);
      const answer = () =>
        this.whenSynced(() => {
          this.mayCrash();
          this.#requests.delete(reject);
          if (this.alive) resolve(outcome);
        });
      outcome.then(answer, answer);
    });
  }

  whenSynced(go: () => void): void {
    if (!this.alive) return;
    if (this.#unsynced) this.#unsynced.waiting.push(go);
    else go();
  }

  mayCrash(): void {
    if (this.alive && this.host.run.strikes("crash")) this.crash();
  }

  crash(): void {
    const { host } = this;
    host.run.note(this.#unsynced ? "crashes that lost writes" : "crashes that lost none", host.id);
    this.alive = false;
    host.life = undefined;
    host.crashedAt = host.run.now;
    if (this.#unsynced) host.disk.all("ROLLBACK");
    for (const fail of this.#requests) fail(new Injected("The object was reset."));
  }

  countBindingCall(): void {
    const { run, id } = this.host;
    run.expect(
      ++this.bindingCalls <= MAX_BINDING_CALLS,
      "limits",
      `${id} made ${this.bindingCalls} binding calls in one alarm`,
    );
  }

  ports(): Pick<Platform, "sql" | "sync" | "alarm" | "clock"> {
    const { host } = this;
    const { disk, run } = host;
    return {
      sql: {
        all: <Row>(query: string, ...values: SqlValue[]) => {
          this.#touchDisk(!/^\s*SELECT/i.test(query));
          return disk.all<Row>(query, ...values);
        },
        transaction: (work) => {
          this.#touchDisk(true);
          return disk.transaction(work);
        },
      },
      sync: () => new Promise((resolve) => this.whenSynced(resolve)),
      alarm: {
        get: async () => {
          this.#touchDisk(false);
          const alarm = this.#unsynced?.alarm ? this.#unsynced.alarm.set : host.alarm;
          return alarm && alarm !== this.ringing ? alarm.at : null;
        },
        set: (at) => {
          this.#touchDisk(true);
          const set = at === undefined ? undefined : { at: Math.max(at, run.now), retries: 0 };
          if (this.#unsynced) this.#unsynced.alarm = { set };
        },
      },
      clock: { now: () => run.now, after: (ms, fire) => run.time.after(ms, () => this.alive && fire()) },
    };
  }

  #touchDisk(writes: boolean): void {
    const { run, disk, diskDownUntil } = this.host;
    if (writes && run.dice.chance(0.1)) this.mayCrash();
    if (!this.alive) throw new Injected("The object was reset.");
    if (run.now < diskDownUntil) throw new Injected("The object's storage failed.");
    if (!writes || this.#unsynced) return;
    disk.all("BEGIN");
    this.#unsynced = { waiting: [] };
    run.time.after(run.dice.between(1, 10), () => this.#sync());
  }

  #sync(): void {
    this.mayCrash();
    if (!this.alive || !this.#unsynced) return;
    const { waiting, alarm } = this.#unsynced;
    this.#unsynced = undefined;
    this.host.disk.all("COMMIT");
    if (alarm) this.host.storeAlarm(alarm.set);
    this.host.onSynced();
    for (const go of waiting) if (this.alive) go();
  }
}
