import type { Clock } from "./ports.ts";

export const TEST_CLOCK_PATH = "/__test-clock";

let offsetMs = 0;
const timers = new Set<() => void>();

/** A clock for tests: real time plus an offset. Timers that are already running follow it when it moves. */
export const movableClock: Clock = {
  now: () => Date.now() + offsetMs,
  after(ms, fire) {
    const dueAt = movableClock.now() + ms;
    let stop: () => void;
    let live = true;
    function arm(): void {
      const moved = Promise.withResolvers<void>();
      const timer = setTimeout(
        () => {
          stop();
          fire();
        },
        Math.max(0, dueAt - movableClock.now()),
      );
      stop = () => {
        clearTimeout(timer);
        timers.delete(moved.resolve);
      };
      timers.add(moved.resolve);
      // Through a promise, because workerd then continues in the request or object that owns the timer.
      moved.promise.then(() => {
        stop();
        if (live) arm();
      });
    }
    arm();
    return () => {
      live = false;
      stop();
    };
  },
};

export function setOffset(ms: number): void {
  offsetMs = ms;
  for (const move of timers) move();
  timers.clear();
}
