import type { Clock } from "../core/ports.ts";

/** Work stops this long before the deadline, which leaves time to report the cost of a call that was cut off. */
const MAX_GRACE_MS = 2_000;
const WRAP_UP_SHARE = 0.8;

const OUT_OF_TIME = "It ran out of time.";

/** Work stops a little before the time allowed, so that the report arrives within it. */
export class Deadline {
  readonly #stop = new AbortController();
  readonly #clock: Clock;
  readonly #cancels: (() => void)[];
  readonly #wrapUpAt: number;
  readonly #stopAt: number;
  /** Rejects when all the time is gone. */
  readonly over: Promise<never>;
  readonly signal = this.#stop.signal;

  constructor(allowedMs: number, clock: Clock) {
    const workMs = allowedMs - Math.min(MAX_GRACE_MS, allowedMs / 10);
    const over = Promise.withResolvers<never>();
    this.over = over.promise;
    this.#clock = clock;
    this.#wrapUpAt = clock.now() + WRAP_UP_SHARE * workMs;
    this.#stopAt = clock.now() + workMs;
    this.#cancels = [
      clock.after(workMs, () => this.#stop.abort(new Error(OUT_OF_TIME))),
      clock.after(allowedMs, () => over.reject(new Error(OUT_OF_TIME))),
    ];
  }

  get near(): boolean {
    return this.#clock.now() >= this.#wrapUpAt;
  }

  get leftMs(): number {
    return this.#stopAt - this.#clock.now();
  }

  /** For work that takes no signal, such as a callback into the case. */
  async within<T>(start: () => Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    const stopped = Promise.withResolvers<never>();
    const stop = (): void => stopped.reject(this.signal.reason);
    this.signal.addEventListener("abort", stop);
    try {
      return await Promise.race([start(), stopped.promise]);
    } finally {
      this.signal.removeEventListener("abort", stop);
    }
  }

  sleep(ms: number): Promise<void> {
    return this.within(() => new Promise((resolve) => this.#cancels.push(this.#clock.after(ms, resolve))));
  }

  end(): void {
    for (const cancel of this.#cancels) cancel();
    this.#stop.abort();
  }
}
