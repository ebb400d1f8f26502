import { keyReused } from "../core/errors.ts";
import { isFields } from "../core/json.ts";
import type { Attachment } from "../log/content.ts";
import type { Once } from "./api.ts";
import type { Engine } from "./engine.ts";

/** What was answered the first time that this request came, if it has come before. */
export function receiptFor<Receipt>({ journal }: Engine, once: Once | undefined): Receipt | undefined {
  const stored =
    once && journal.state.seq > 0
      ? journal.marks.get<Once & { receipt: Receipt }>(`once:${once.key}`)
      : undefined;
  if (stored?.fingerprint !== undefined && stored.fingerprint !== once?.fingerprint) throw keyReused();
  return stored?.receipt;
}

export function keepReceipt({ journal }: Engine, once: Once | undefined, receipt: unknown): void {
  if (once) journal.marks.set(`once:${once.key}`, { fingerprint: once.fingerprint, receipt });
}

/** A password can be guessed from the hash of its request, so the hashes go, and so does an upload's name and preview. */
export function redactReceipts({ journal }: Engine, left: (file: Attachment) => Attachment): void {
  for (const [name, { fingerprint, receipt }] of journal.marks.all<Once & { receipt: unknown }>("once:")) {
    const isHash = /^[0-9a-f]{64}$/.test(fingerprint ?? "");
    journal.marks.set(name, {
      fingerprint: isHash ? undefined : fingerprint,
      receipt: isFields(receipt) && "mediaType" in receipt ? left(receipt as unknown as Attachment) : receipt,
    });
  }
}
