import { CaseboardError } from "caseboard/client";
import { useDesk } from "../session.ts";
import { keptName, read, write } from "./kept.ts";
import { useListener } from "./listener.ts";

interface Stored<Value> {
  value: Value;
  /** The idempotency key. It belongs to the draft, so sending again after a lost answer does nothing twice. */
  key: string;
}

export interface Draft<Value> {
  value: Value | undefined;
  /** It is on its way, perhaps from a screen that has been left and opened again since. */
  isSending: boolean;
  /** Undefined discards the draft. */
  set(value: Value | undefined): void;
  /** Sends the draft under its key. Once that has worked, only what was typed meanwhile is left. */
  submit(send: (idempotencyKey: string) => Promise<unknown>): Promise<void>;
}

export const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** The names of the drafts that this tab is sending. */
const sending = new Set<string>();

function leftAfter<Value>(sent: Value | undefined, now: Value | undefined): Value | undefined {
  if (typeof sent === "string" && typeof now === "string" && now.startsWith(sent))
    return (now.slice(sent.length).trimStart() || undefined) as Value;
  return JSON.stringify(now) === JSON.stringify(sent) ? undefined : now;
}

/** What someone is typing. */
export function useDraft<Value = string>(about: string): Draft<Value> {
  const name = keptName(useDesk().name, about);
  useListener(window, "storage", () => `${sending.has(name)} ${localStorage.getItem(name)}`);
  const stored = (): Partial<Stored<Value>> => read<Stored<Value>>(name) ?? {};

  function set(value: Value | undefined, key = stored().key ?? newKey()): void {
    write(name, value === undefined ? undefined : { value, key });
  }

  function markSending(isSending: boolean): void {
    sending[isSending ? "add" : "delete"](name);
    dispatchEvent(new Event("storage"));
  }

  async function submit(send: (idempotencyKey: string) => Promise<unknown>): Promise<void> {
    const { value, key = newKey() } = stored();
    markSending(true);
    try {
      await send(key);
      set(leftAfter(value, stored().value), newKey());
    } catch (error) {
      const isKeyUsed = error instanceof CaseboardError && error.errors[0]?.field === "Idempotency-Key";
      if (!isKeyUsed) throw error;
      set(stored().value, newKey());
      throw new Error(
        "Your first try did arrive, as it was before you changed it. Try again to add this too.",
      );
    } finally {
      markSending(false);
    }
  }

  return { value: stored().value, isSending: sending.has(name), set, submit };
}
