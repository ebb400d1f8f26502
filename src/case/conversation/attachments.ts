import { imageDimensionsFromData } from "image-dimensions";
import { Rejection } from "../../core/errors.ts";
import { MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS } from "../../core/limits.ts";
import { clip } from "../../core/text.ts";
import type { Attachment } from "../../log/content.ts";
import type { CaseState } from "../../log/state.ts";
import { mediaIn } from "../../window/clearing.ts";
import type { Media } from "../../window/render.ts";
import type { NewMessage, Upload } from "../api.ts";
import { attachmentOf, putBlob } from "../calls/results.ts";
import type { Engine } from "../engine.ts";
import { keepReceipt, receiptFor } from "../receipts.ts";

// The API's figures for images, and a rough one for a PDF page, which it reads as both text and image.
const MAX_SIDE_PIXELS = 8_000;
const PATCH_PIXELS = 28;
const MAX_IMAGE_TOKENS = 4_784;
const PAGE_TOKENS = 2_300;
const MAX_PAGES = 40;

/** By its bytes: the API rejects a file whose declared type is wrong, and would do so in every later request. */
function recognise(bytes: Uint8Array): Pick<Attachment, "mediaType" | "tokens"> {
  if (bytes.byteLength > MAX_ATTACHMENT_BYTES)
    throw new Rejection(413, `A file may be ${MAX_ATTACHMENT_BYTES / 1e6} MB at most.`, "file");
  const image = imageDimensionsFromData(bytes);
  if (image?.type === "jpeg" || image?.type === "png" || image?.type === "gif" || image?.type === "webp") {
    const { width, height, type } = image;
    if (Math.max(width, height) > MAX_SIDE_PIXELS)
      throw new Rejection(413, `A photo may be ${MAX_SIDE_PIXELS} pixels a side at most.`, "file");
    const patches = Math.ceil(width / PATCH_PIXELS) * Math.ceil(height / PATCH_PIXELS);
    return { mediaType: `image/${type}`, tokens: Math.min(patches, MAX_IMAGE_TOKENS) };
  }
  const text = new TextDecoder().decode(bytes);
  if (!text.startsWith("%PDF-"))
    throw new Rejection(415, "Send a JPEG, PNG, GIF or WebP image, or a PDF.", "file");
  // Pages inside compressed streams go uncounted. Real usage corrects the estimate after one call.
  const pages = text.match(/\/Type\s*\/Page\b/g)?.length ?? 1;
  if (pages > MAX_PAGES) throw new Rejection(413, `A PDF may have ${MAX_PAGES} pages at most.`, "file");
  return { mediaType: "application/pdf", tokens: pages * PAGE_TOKENS };
}

export async function attach(engine: Engine, { name, bytes, byStaff, once }: Upload): Promise<Attachment> {
  const { journal } = engine;
  const known = receiptFor<Attachment>(engine, once);
  if (known) return known;
  if (journal.state.counts.attachments >= MAX_ATTACHMENTS)
    throw new Rejection(409, `A case takes ${MAX_ATTACHMENTS} attachments at most.`);
  const file = {
    name: clip(name, 200),
    ...recognise(bytes),
    ...(await putBlob(engine, "attachment", bytes)),
  };
  const raced = receiptFor<Attachment>(engine, once);
  if (raced) return raced;
  const attachment = { ref: `a${journal.state.counts.attachments + 1}`, ...file };
  journal.commit([{ type: "attachment.stored", ref: attachment.ref, attachment, byStaff }], () =>
    keepReceipt(engine, once, attachment),
  );
  return attachment;
}

/** Refs are easy to guess, so what staff uploaded is theirs alone until they send it. */
export function attachmentFor(
  engine: Engine,
  ref: string,
  reader: NewMessage["author"],
): Attachment | undefined {
  const attachment = attachmentOf(engine, ref);
  const hidden = reader === "customer" && engine.journal.state.staffOnlyFiles.includes(ref);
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
