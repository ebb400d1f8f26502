import { Rejection } from "../../core/errors.ts";
import { MAX_ATTACHMENTS } from "../../core/limits.ts";
import { report, traceOf } from "../../core/report.ts";
import { within } from "../../core/within.ts";
import type { Attachment } from "../../log/content.ts";
import type { CaseState } from "../../log/state.ts";
import { pointerTo } from "../../results/preview/pointer.ts";
import { mediaIn } from "../../window/clearing.ts";
import type { Media } from "../../window/render.ts";
import type { NewMessage, Upload } from "../api.ts";
import { attachmentOf, putBlob } from "../calls/results.ts";
import type { Engine } from "../engine.ts";
import { prepareFile } from "../files/prepare.ts";
import { keepReceipt, receiptFor } from "../receipts.ts";

const LOADING_MS = 15_000;
const GUESSED_ENCODING =
  "It is not in UTF-8 and was read as Windows-1252, so letters beyond ASCII may be wrong.\n";

export async function attach(engine: Engine, upload: Upload): Promise<Attachment> {
  const { journal, platform } = engine;
  const { byStaff, once } = upload;
  function alreadyStored(): Attachment | undefined {
    const known = receiptFor<Attachment>(engine, once);
    if (!known && journal.state.counts.attachments >= MAX_ATTACHMENTS)
      throw new Rejection(409, `A case takes ${MAX_ATTACHMENTS} attachments at most.`);
    return known;
  }
  const known = alreadyStored();
  if (known) return known;
  const file = await prepareFile(platform, upload);
  const blob = await putBlob(engine, "attachment", file.body);
  // Other uploads, or a retry of this one, may have finished meanwhile.
  const raced = alreadyStored();
  if (raced) return raced;
  const ref = `a${journal.state.counts.attachments + 1}`;
  const stored = { ref, name: file.name, ...blob };
  const attachment: Attachment =
    "tokens" in file
      ? { ...stored, mediaType: file.mediaType, tokens: file.tokens }
      : {
          ...stored,
          mediaType: file.mediaType,
          pointer: (file.isGuess ? GUESSED_ENCODING : "") + pointerTo(ref, file.body),
        };
  journal.commit([{ type: "attachment.stored", ref, attachment, byStaff }], () =>
    keepReceipt(engine, once, attachment),
  );
  return attachment;
}

/** Refs are easy to guess, so the customer gets no file from a tool, nor one that staff have uploaded and not sent. */
export function attachmentFor(
  engine: Engine,
  ref: string,
  reader: NewMessage["author"],
): Attachment | undefined {
  const attachment = attachmentOf(engine, ref);
  const isPrivate =
    engine.journal.state.staffOnlyFiles.includes(ref) || (attachment && "fromTool" in attachment);
  const hidden = reader === "customer" && isPrivate;
  return attachment?.ref === ref && !hidden ? attachment : undefined;
}

export async function loadMedia({ platform }: Engine, state: CaseState): Promise<Media> {
  const media = new Map<string, string>();
  for (const { attachment } of mediaIn(state.window)) {
    const object = media.has(attachment.ref) ? null : await platform.env.BLOBS.get(attachment.key);
    if (object) media.set(attachment.ref, new Uint8Array(await object.arrayBuffer()).toBase64());
  }
  return media;
}

/** For a request that a customer waits on. It gives nothing while R2 is down. */
export async function tryLoadMedia(
  engine: Engine,
  state: CaseState,
  signal: AbortSignal,
): Promise<Media | undefined> {
  // Leaving them out costs the prompt cache, so one error is not enough.
  const load = (): Promise<Media> => loadMedia(engine, state).catch(() => loadMedia(engine, state));
  return within(engine.platform.clock, LOADING_MS, signal, load).catch((error: unknown) => {
    if (!signal.aborted) report("warn", "media.unreadable", { caseId: state.caseId, ...traceOf(error) });
    return undefined;
  });
}
