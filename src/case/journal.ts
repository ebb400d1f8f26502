import type { Clock, Sql } from "../core/ports.ts";
import type { CaseEvent, Logged } from "../log/events.ts";
import { apply } from "../log/fold.ts";
import { agentHasCase, agentMayAsk, BLANK, type CaseState, statusOf } from "../log/state.ts";
import { Log } from "../store/log.ts";
import { Marks } from "../store/marks.ts";

/** All that is left of an erased case. */
export interface Tombstone {
  caseId: string;
  /** The end of the case's life. What its conversation says after that is new, and may open another. */
  endedAt: number;
  finished: boolean;
  /** Retention erased it, so the hourly statistics go on counting it. */
  staysInSums?: true;
  /** When to go over D1 and R2 once more. */
  againAt?: number;
}

/** A case's log and the state that it folds to: the only way to change the case, and the way to wait for it. */
export class Journal {
  readonly log: Log;
  readonly marks: Marks;
  readonly #sql: Sql;
  readonly #clock: Clock;
  readonly #erasing = new AbortController();
  readonly #listeners = new Set<() => void>();
  readonly #subscribers: ((events: Logged[]) => void)[] = [];
  #agentAtWork = new AbortController();
  #history = new AbortController();
  #tombstone: Tombstone | undefined;
  #state: CaseState | undefined;

  constructor(sql: Sql, clock: Clock) {
    this.#sql = sql;
    this.#clock = clock;
    this.log = new Log(sql);
    this.marks = new Marks(sql);
    this.#tombstone = this.marks.exists() ? this.marks.get("tombstone") : undefined;
  }

  get tombstone(): Readonly<Tombstone> | undefined {
    return this.#tombstone;
  }

  /** Read it again after every await: messages, rules and takeovers arrive in between. */
  get state(): CaseState {
    // A restore may have brought only a part of the log so far.
    this.#state ??= this.log.exists() && !this.marks.get("loading") ? this.log.stateAt() : BLANK;
    return this.#state;
  }

  /** Aborted when the case stops being the agent's, or a person answers the customer in a draft case. */
  get agentSignal(): AbortSignal {
    return this.#agentAtWork.signal;
  }

  /** Aborted when the history is about to be redacted or erased. */
  get historySignal(): AbortSignal {
    return this.#history.signal;
  }

  get erasureSignal(): AbortSignal {
    return this.#erasing.signal;
  }

  /** Appends events, all or none. `alongside` runs in the same transaction. */
  commit(events: CaseEvent[], alongside?: (logged: Logged[]) => void): Logged[] {
    if (this.tombstone) throw new Error("The case is erased.");
    if (events.length === 0 && !alongside) return [];
    const before = this.state;
    const at = this.#clock.now();
    const logged: Logged[] = [];
    let state = before;
    const add = (event: CaseEvent): void => {
      const stamped = { seq: state.seq + 1, at, ...event };
      logged.push(stamped);
      state = apply(state, stamped);
    };
    events.forEach(add);
    if (statusOf(state) !== state.status) add({ type: "status.changed", status: statusOf(state) });

    this.#sql.transaction(() => {
      if (before.seq === 0) {
        this.log.create();
        this.marks.create();
      }
      this.log.append(logged, state);
      alongside?.(logged);
    });
    this.#state = state;

    const isAnsweredByPerson = logged.some(
      (event) => event.type === "message.created" && event.author === "staff",
    );
    if (isAnsweredByPerson || [agentHasCase, agentMayAsk].some((holds) => holds(before) && !holds(state)))
      this.#stopAgent();
    for (const subscriber of this.#subscribers) subscriber(logged);
    this.changed();
    return logged;
  }

  /** Stores the tombstone. From here on nothing can be committed, and whatever is running is told to stop. */
  markErased({
    caseId,
    endedAt = this.tombstone?.endedAt ?? this.#clock.now(),
    ...progress
  }: Omit<Tombstone, "endedAt"> & { endedAt?: number }): void {
    const tombstone = { caseId, endedAt, ...progress };
    this.#sql.transaction(() => {
      this.marks.create();
      this.marks.set("tombstone", tombstone);
    });
    this.#tombstone = tombstone;
    this.#state = undefined;
    this.#agentAtWork.abort();
    this.#history.abort();
    this.#erasing.abort();
    this.changed();
  }

  /** Tells whatever is reading the history to stop. Its job starts again later. */
  interrupt(what: "housekeeping" | "everything"): void {
    this.#history.abort();
    this.#history = new AbortController();
    if (what === "everything") this.#stopAgent();
    this.changed();
  }

  #stopAgent(): void {
    this.#agentAtWork.abort();
    this.#agentAtWork = new AbortController();
  }

  /** Objects share an isolate's 128 MB, so an idle one lets go of its window. */
  forget(): void {
    this.#state = undefined;
  }

  /** The subscriber is given the events of every commit, once they are stored. */
  onCommit(subscriber: (events: Logged[]) => void): void {
    this.#subscribers.push(subscriber);
  }

  /** The listener is called whenever a job may have become due, or a wait may have ended. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  changed(): void {
    for (const listener of [...this.#listeners]) listener();
  }

  /** Resolves at the first change that makes `holds` true, or when the time is up. */
  until(holds: () => boolean, timeoutMs?: number): Promise<void> {
    if (holds()) return Promise.resolve();
    return this.nextChange(timeoutMs, holds);
  }

  nextChange(timeoutMs?: number, holds = (): boolean => true): Promise<void> {
    return new Promise((resolve) => {
      const done = (): void => {
        stopListening();
        cancelTimer?.();
        resolve();
      };
      const stopListening = this.onChange(() => holds() && done());
      const cancelTimer = timeoutMs === undefined ? undefined : this.#clock.after(timeoutMs, done);
    });
  }
}
