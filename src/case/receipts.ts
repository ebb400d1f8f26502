import { keyReused } from "../core/errors.ts";
import type { Once } from "./api.ts";
import type { Engine } from "./engine.ts";

/** What was answered the first time that this request came, if it has come before. */
export function receiptFor<Receipt>({ journal }: Engine, once: Once | undefined): Receipt | undefined {
  const stored =
    once && journal.state.seq > 0
      ? journal.marks.get<Once & { receipt: Receipt }>(`once:${once.key}`)
      : undefined;
  if (stored && stored.fingerprint !== once?.fingerprint) throw keyReused();
  return stored?.receipt;
}

export function keepReceipt({ journal }: Engine, once: Once | undefined, receipt: unknown): void {
  if (once) journal.marks.set(`once:${once.key}`, { fingerprint: once.fingerprint, receipt });
}
