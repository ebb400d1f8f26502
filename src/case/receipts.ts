import { keyReused } from "../core/errors.ts";
import type { Once } from "./api.ts";
import type { Desk } from "./journal.ts";

/** What was answered the first time that this request came, if it has come before. */
export function receiptFor<Receipt>(desk: Desk, once: Once | undefined): Receipt | undefined {
  const stored =
    once && desk.state.seq > 0 ? desk.marks.get<Once & { receipt: Receipt }>(`once:${once.key}`) : undefined;
  if (stored && stored.fingerprint !== once?.fingerprint) throw keyReused();
  return stored?.receipt;
}

export function keepReceipt(desk: Desk, once: Once | undefined, receipt: unknown): void {
  if (once) desk.marks.set(`once:${once.key}`, { fingerprint: once.fingerprint, receipt });
}
