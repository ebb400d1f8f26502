import type { Agent } from "../define/agent.ts";
import type { CaseEvent, Logged } from "../log/events.ts";
import { apply } from "../log/fold.ts";
import { agentHasCase, BLANK, type CaseState, statusOf } from "../log/state.ts";
import { Log } from "../store/log.ts";
import { Marks } from "../store/marks.ts";
import { logEvent } from "./logging.ts";
import type { World } from "./platform.ts";
import { RuleWatch } from "./rule-cache.ts";

/** A request may reach 32 Workers, and any tool may sit behind a service binding. */
export const BINDING_CALLS_PER_ALARM = 24;

export interface Tombstone {
  caseId: string;
  /** The end of the case's life. What its conversation says after that is new, and may open another. */
  endedAt: number;
  finished: boolean;
  /** When to go over D1 and R2 once more. */
  againAt?: number;
}

/** One case as its jobs see it: the state, the only way to change it, and a way to wait for it. */
export class Desk {
  readonly world: World;
  readonly log: Log;
  readonly marks: Marks;
  readonly rules: RuleWatch;
  /** The reply being written, for a client that connects in the middle of it. */
  draft = "";
  bindingCalls = 0;
  reindexes = 0;
  tombstone: Tombstone | undefined;
  #state: CaseState | undefined;
  #agentAtWork = new AbortController();
  readonly #erasing = new AbortController();
  readonly #listeners = new Set<() => void>();

  constructor(world: World) {
    this.world = world;
    this.log = new Log(world.sql);
    this.marks = new Marks(world.sql);
    this.rules = new RuleWatch(this);
    this.tombstone = this.marks.exists() ? this.marks.get("tombstone") : undefined;
  }

  get agent(): Agent {
    return this.world.agent();
  }

  get now(): number {
    return this.world.clock.now();
  }

  /** Read it again after every await: messages, rules and takeovers arrive in between. */
  get state(): CaseState {
    this.#state ??= this.log.exists() ? this.log.stateAt() : BLANK;
    return this.#state;
  }

  /** Aborted when the case stops being the agent's. */
  get agentSignal(): AbortSignal {
    return this.#agentAtWork.signal;
  }

  get erasureSignal(): AbortSignal {
    return this.#erasing.signal;
  }

  /** Appends events, all or none. `alongside` runs in the same transaction. */
  commit(events: CaseEvent[], alongside?: (logged: Logged[]) => void): Logged[] {
    if (this.tombstone) throw new Error("The case is erased.");
    const before = this.state;
    const at = this.now;
    const logged: Logged[] = [];
    let state = before;
    const add = (event: CaseEvent): void => {
      const stamped = { seq: state.seq + 1, at, ...event };
      logged.push(stamped);
      state = apply(state, stamped);
    };
    events.forEach(add);
    if (statusOf(state) !== state.status) add({ type: "status.changed", status: statusOf(state) });

    this.world.sql.transaction(() => {
      if (before.seq === 0) {
        this.log.create();
        this.marks.create();
      }
      this.log.append(logged, state);
      alongside?.(logged);
    });
    this.#state = state;

    if (agentHasCase(before) && !agentHasCase(state)) {
      this.#agentAtWork.abort();
      this.#agentAtWork = new AbortController();
    }
    for (const event of logged) logEvent(state.caseId, event);
    this.world.broadcast({ type: "logged", seq: state.seq });
    this.changed();
    return logged;
  }

  /** From here on nothing can be committed, and whatever is running is told to stop. */
  bury({
    caseId,
    endedAt = this.tombstone?.endedAt ?? this.now,
    ...progress
  }: Omit<Tombstone, "endedAt"> & { endedAt?: number }): void {
    const tombstone = { caseId, endedAt, ...progress };
    this.world.sql.transaction(() => {
      this.marks.create();
      this.marks.set("tombstone", tombstone);
    });
    this.tombstone = tombstone;
    this.#state = undefined;
    this.#agentAtWork.abort();
    this.#erasing.abort();
    this.world.broadcast({ type: "erased" });
    this.changed();
  }

  /** Objects share an isolate's 128 MB, so an idle one lets go of its window. */
  forget(): void {
    this.#state = undefined;
  }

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
      const cancelTimer = timeoutMs === undefined ? undefined : this.world.clock.after(timeoutMs, done);
    });
  }

  /** Counts one call out. When this invocation has made its share, waits for the next one. */
  async admit(): Promise<void> {
    while (this.bindingCalls >= BINDING_CALLS_PER_ALARM && !this.tombstone) {
      this.changed();
      await this.nextChange(
        undefined,
        () => this.bindingCalls < BINDING_CALLS_PER_ALARM || this.tombstone !== undefined,
      );
    }
    this.bindingCalls++;
  }
}
