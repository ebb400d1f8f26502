// Turns what a tool returned into text, and the photos and PDFs in it into files that the model is shown.

import { isRejection } from "../../core/errors.ts";
import type { MediaFile, StoredBlob } from "../../log/content.ts";
import { MAX_RESULT_BYTES } from "../../results/preview/pointer.ts";
import { pictureIn } from "../files/photo.ts";
import { isPdf, prepareFile } from "../files/prepare.ts";
import { unicodeIn } from "../files/text.ts";
import type { Platform } from "../platform.ts";

const MAX_FILES = 10;

type Bytes = Blob | ArrayBuffer | ArrayBufferView;

export interface Keeping {
  platform: Platform;
  /** The call's ref. Its files are named after it, as in `r7f1`. */
  ref: string;
  put(name: string, body: Uint8Array): Promise<StoredBlob>;
}

/** Other typed arrays are lists of numbers. */
function isBytes(item: unknown): item is Bytes {
  return (
    item instanceof Uint8Array ||
    item instanceof ArrayBuffer ||
    item instanceof DataView ||
    item instanceof Blob
  );
}

/** A Buffer's own `toJSON` would make a number of each byte before the replacer saw it, so its parent hides it. */
function withBuffersHidden(item: object): object {
  const isBuffer = (inner: unknown): boolean => inner instanceof Uint8Array && "toJSON" in inner;
  if (!Object.values(item).some(isBuffer)) return item;
  const hide = (inner: unknown): unknown => (isBuffer(inner) ? { toJSON: () => inner } : inner);
  if (Array.isArray(item)) return item.map(hide);
  return Object.fromEntries(Object.entries(item).map(([key, inner]) => [key, hide(inner)]));
}

function stringify(value: unknown, inPlaceOf: (bytes: Bytes) => string | undefined): string | undefined {
  return JSON.stringify(value, (_, item: unknown) => {
    if (typeof item === "bigint") return String(item);
    if (typeof item !== "object" || item === null) return item;
    if (isBytes(item)) return inPlaceOf(item);
    // JSON would make `{}` of these, and the model would take it that there was nothing to find.
    if (item instanceof Response || item instanceof Promise)
      throw new TypeError("It was not read or awaited.");
    if (item instanceof Map) return withBuffersHidden(Object.fromEntries(item));
    const isList = item instanceof Set || ArrayBuffer.isView(item);
    return withBuffersHidden(isList ? Array.from(item as Iterable<unknown>) : item);
  });
}

/** It throws if the value is neither JSON, text nor bytes. */
export async function resultText(
  keeping: Keeping,
  value: unknown,
): Promise<{ text: string; files: MediaFile[] }> {
  const files: MediaFile[] = [];
  const said = (text: string | undefined): { text: string; files: MediaFile[] } => ({
    text: text && /\S/.test(text) ? text : "(no output)",
    files,
  });
  if (typeof value === "string") return said(value.toWellFormed());
  if (isBytes(value)) return said(await read(keeping, value, files, MAX_RESULT_BYTES));

  const found: Bytes[] = [];
  const text = stringify(value, (bytes) => void found.push(bytes));
  if (found.length === 0) return said(text);
  const words: string[] = [];
  let leftBytes = MAX_RESULT_BYTES;
  for (const bytes of found) {
    words.push(await read(keeping, bytes, files, leftBytes));
    leftBytes -= Math.min(sizeOf(bytes), leftBytes);
  }
  return said(stringify(value, () => words.shift()));
}

const sizeOf = (bytes: Bytes): number => (bytes instanceof Blob ? bytes.size : bytes.byteLength);

/** Gives the text that the bytes hold, or else a line in their place. A photo or a PDF is added to `files`. */
async function read(
  { platform, ref: callRef, put }: Keeping,
  given: Bytes,
  files: MediaFile[],
  maxBytes: number,
): Promise<string> {
  const notShown = (why: string): string => `[A file of ${sizeOf(given)} bytes is not shown. ${why}]`;
  if (sizeOf(given) > maxBytes) return notShown("The result is too large.");
  const bytes = ArrayBuffer.isView(given)
    ? new Uint8Array(given.buffer, given.byteOffset, given.byteLength)
    : new Uint8Array(given instanceof Blob ? await given.arrayBuffer() : given);
  if (!pictureIn(bytes) && !isPdf(bytes))
    return unicodeIn(bytes) ?? notShown("It is no photo, PDF or UTF-8 text.");
  if (files.length >= MAX_FILES) return notShown(`A result shows ${MAX_FILES} files at most.`);

  const ref = `${callRef}f${files.length + 1}`;
  try {
    const file = await prepareFile(platform, { name: (given instanceof File && given.name) || ref, bytes });
    if (!("tokens" in file)) return file.body;
    const { name, mediaType, tokens } = file;
    files.push({ ref, name, mediaType, tokens, ...(await put(ref, file.body)), fromTool: true });
    return `[File ${ref}, ${mediaType}. It cannot be sent to the customer.]`;
  } catch (error) {
    return notShown(isRejection(error) ? error.message : "It could not be stored.");
  }
}
