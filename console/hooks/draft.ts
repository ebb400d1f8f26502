import { CaseboardError } from "caseboard/client";
import { useDesk } from "../session.ts";
import { useListener } from "./listener.ts";

const PREFIX = "caseboard.draft ";
/** A draft can quote a customer, so one that nobody came back to does not stay in the browser for ever. */
const KEPT_MS = 7 * 24 * 3_600_000;

interface Stored<Value> {
  value: Value;
  /** The idempotency key. It belongs to the draft, so sending again after a lost answer does nothing twice. */
  key: string;
  at: number;
}

export interface Draft<Value> {
  value: Value | undefined;
  /** Undefined discards the draft. */
  set(value: Value | undefined): void;
  /** Sends the draft under its key, and discards it once that has worked. */
  submit(send: (idempotencyKey: string) => Promise<unknown>): Promise<void>;
}

export const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

function read<Value>(name: string): Stored<Value> | undefined {
  return JSON.parse(localStorage.getItem(name) ?? "null") ?? undefined;
}

function write(name: string, stored: Stored<unknown> | undefined): void {
  if (stored) localStorage.setItem(name, JSON.stringify(stored));
  else localStorage.removeItem(name);
  dispatchEvent(new Event("storage"));
}

/** What someone is typing. It outlasts a reload and a sign-out, and is shown only to the person who typed it. */
export function useDraft<Value = string>(about: string): Draft<Value> {
  const name = `${PREFIX}${JSON.stringify([useDesk().name, about])}`;
  useListener(window, "storage", () => localStorage.getItem(name));

  function set(value: Value | undefined, key = read(name)?.key ?? newKey()): void {
    write(name, value === undefined ? undefined : { value, key, at: Date.now() });
  }

  async function submit(send: (idempotencyKey: string) => Promise<unknown>): Promise<void> {
    try {
      await send(read(name)?.key ?? newKey());
    } catch (error) {
      const isKeyUsed = error instanceof CaseboardError && error.errors[0]?.field === "Idempotency-Key";
      if (!isKeyUsed) throw error;
      set(read<Value>(name)?.value, newKey());
      throw new Error(
        "Your first try did arrive, as it was before you changed it. Try again to add this too.",
      );
    }
    set(undefined);
  }

  return { value: read<Value>(name)?.value, set, submit };
}

/** Forgets old drafts, and everyone's drafts about an erased case. */
export function forgetDrafts(erasedCaseId?: string): void {
  for (const name of Object.keys(localStorage).filter((each) => each.startsWith(PREFIX))) {
    const isOld = (read(name)?.at ?? 0) < Date.now() - KEPT_MS;
    if (isOld || (erasedCaseId && name.includes(erasedCaseId))) localStorage.removeItem(name);
  }
}
