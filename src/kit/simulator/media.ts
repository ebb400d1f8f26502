import { Buffer } from "node:buffer";
import { imageDimensionsFromData } from "image-dimensions";
import { type Entry, partsOf, pathOf } from "./blocks.ts";
import { reject } from "./errors.ts";
import type { ModelSpec } from "./models.ts";
import type { BlockOf } from "./schema.ts";

const MAX_IMAGE_BASE64_BYTES = 10 * 1024 * 1024;
const MAX_SIDE_PX = 8000;
const MANY_IMAGES = 20;
const MAX_SIDE_AMONG_MANY_PX = 2000;
const PATCH_PX = 28;
const MAX_IMAGE_TOKENS = 4784;
/** An assumption: a page is billed as its text plus a picture of it, and the simulator reads neither. */
const PDF_PAGE_TOKENS = 2300;

function decode(data: string, path: string): Buffer {
  const bytes = Buffer.from(data, "base64");
  if (bytes.toString("base64") !== data) reject(`${path}.source.base64: invalid base64 data`);
  return bytes;
}

function sizeOf({ source }: BlockOf<"image">, path: string): { width: number; height: number } {
  if (source.data.length > MAX_IMAGE_BASE64_BYTES)
    reject(`${path}.source.base64: image exceeds 10 MB maximum`);
  const size = imageDimensionsFromData(new Uint8Array(decode(source.data, path)));
  if (!size || `image/${size.type}` !== source.media_type) {
    reject(`${path}: Could not process image as ${source.media_type}`, "media_processing_failed");
  }
  return size;
}

/** Pages inside compressed object streams are not seen, so such a file counts as one page. */
function pagesOf(data: string, path: string): number {
  const file = decode(data, path).toString("latin1");
  if (!file.startsWith("%PDF-"))
    reject(`${path}: The PDF specified was not valid.`, "media_processing_failed");
  return file.match(/\/Type\s*\/Page\b/g)?.length ?? 1;
}

export function imageTokens(image: BlockOf<"image">): number {
  const { width, height } = sizeOf(image, "image");
  return Math.min(MAX_IMAGE_TOKENS, Math.ceil(width / PATCH_PX) * Math.ceil(height / PATCH_PX));
}

export function pdfTokens(data: string): number {
  return pagesOf(data, "document") * PDF_PAGE_TOKENS;
}

export function checkMedia(entries: Entry[], spec: ModelSpec): void {
  const limit = spec.windowTokens < 1_000_000 ? 100 : 600;
  const images: { path: string; sidePx: number }[] = [];
  let pages = 0;
  for (const entry of entries) {
    for (const part of [entry.block, ...partsOf(entry.block)]) {
      if (part.type === "image") {
        const { width, height } = sizeOf(part, pathOf(entry));
        images.push({ path: pathOf(entry), sidePx: Math.max(width, height) });
      } else if (part.type === "document" && part.source.type === "base64") {
        pages += pagesOf(part.source.data, pathOf(entry));
      }
    }
  }
  if (images.length > limit) reject(`A maximum of ${limit} images may be provided.`);
  if (pages > limit) reject(`A maximum of ${limit} PDF pages may be provided.`);
  const maxPx = images.length > MANY_IMAGES ? MAX_SIDE_AMONG_MANY_PX : MAX_SIDE_PX;
  const large = images.find(({ sidePx }) => sidePx > maxPx);
  if (large) reject(`${large.path}: image dimensions exceed ${maxPx} pixels`, "image_dimensions_too_large");
}
