// Turns an upload into what is stored: a photo that the model can read, a PDF that it can open, or masked text.
import { Rejection } from "../../core/errors.ts";
import { MAX_ATTACHMENT_BYTES } from "../../core/limits.ts";
import { clip } from "../../core/text.ts";
import { redact } from "../../define/redact.ts";
import type { MediaFile, TextFile } from "../../log/content.ts";
import type { Upload } from "../api.ts";
import type { Platform } from "../platform.ts";
import { describePhoto, pictureIn, shrunk } from "./photo.ts";
import { textIn } from "./text.ts";

const MAX_FILE_NAME_CHARS = 200;
/** A rough figure, since the API reads each page as both text and an image. */
const PAGE_TOKENS = 2_300;

export type PreparedFile =
  | (Pick<MediaFile, "name" | "mediaType" | "tokens"> & { body: Uint8Array })
  | (Pick<TextFile, "name" | "mediaType"> & { body: string; isGuess: boolean });

export function isPdf(bytes: Uint8Array): boolean {
  return String.fromCharCode(...bytes.subarray(0, 5)) === "%PDF-";
}

/** A file is known by its bytes. The API rejects one whose declared type is wrong, in every later request too. */
export async function prepareFile({ env, agent }: Platform, upload: Upload): Promise<PreparedFile> {
  const name = clip(await redact(agent(), upload.name), MAX_FILE_NAME_CHARS);
  const original = pictureIn(upload.bytes);
  const bytes =
    (original && env.IMAGES && (await shrunk(env.IMAGES, upload.bytes, original))) || upload.bytes;
  if (bytes.byteLength > MAX_ATTACHMENT_BYTES)
    throw new Rejection(413, `A file may be ${MAX_ATTACHMENT_BYTES / 1e6} MB at most.`, "file");

  const picture = pictureIn(bytes);
  if (picture) {
    const ending = picture.type === "jpeg" ? ".jpg" : `.${picture.type}`;
    const isConverted = picture.type !== original?.type;
    return {
      name: isConverted ? name.replace(/\.\w+$/, ending) : name,
      body: bytes,
      ...describePhoto(picture),
    };
  }
  if (isPdf(bytes)) {
    // Loaded on demand, so that a Worker's start does not pay for it.
    const { pagesOf } = await import("./pdf.ts");
    return { name, body: bytes, mediaType: "application/pdf", tokens: (await pagesOf(bytes)) * PAGE_TOKENS };
  }
  const decoded = textIn(bytes, name);
  if (!decoded)
    throw new Rejection(415, "Send a JPEG, PNG, GIF or WebP image, a PDF, or a text or CSV file.", "file");
  if (!/\S/.test(decoded.text)) throw new Rejection(415, "This file is empty.", "file");
  const mediaType = /\.csv$/i.test(upload.name) ? "text/csv" : "text/plain";
  const body = await redact(agent(), decoded.text);
  return { name, body, mediaType, isGuess: decoded.isGuess };
}
