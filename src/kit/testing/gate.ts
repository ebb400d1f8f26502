export interface Gate {
  /** Await it in a scripted model or a tool. It passes at once when the gate is open. */
  wait(): Promise<void>;
  /** Resolves when something first waits. */
  reached: Promise<void>;
  open(): void;
}

/** Holds a model call or a tool in mid-flight until the test lets it go. */
export function gate(): Gate {
  const reached = Promise.withResolvers<void>();
  const opened = Promise.withResolvers<void>();
  return {
    wait() {
      reached.resolve();
      return opened.promise;
    },
    reached: reached.promise,
    open: opened.resolve,
  };
}
