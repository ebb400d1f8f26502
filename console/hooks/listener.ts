import { useLayoutEffect, useState } from "preact/hooks";

/** Returns what `read` gives, and draws the component again at each event. */
export function useListener<Value>(target: EventTarget, type: string, read: () => Value): Value {
  const [, setEvents] = useState(0);
  useLayoutEffect(() => {
    const count = (): void => setEvents((events) => events + 1);
    target.addEventListener(type, count);
    return () => target.removeEventListener(type, count);
  }, [target, type]);
  return read();
}
