import { useLayoutEffect, useState } from "preact/hooks";

/** Returns what `read` gives, and draws the component again when an event has changed that. */
export function useListener<Value>(target: EventTarget, type: string, read: () => Value): Value {
  const value = read();
  const [, setChanges] = useState(0);
  useLayoutEffect(() => {
    const check = (): unknown => read() === value || setChanges((changes) => changes + 1);
    target.addEventListener(type, check);
    return () => target.removeEventListener(type, check);
  });
  return value;
}
