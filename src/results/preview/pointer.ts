import { byteLength } from "../../core/text.ts";
import { fits } from "../fit.ts";
import { withDocument } from "../table/document.ts";
import { fullest } from "./detail.ts";
import { outlineOf } from "./outline.ts";

/** The largest result that can be previewed and queried inside an isolate's 128 MB. */
export const MAX_RESULT_BYTES = 24 * 1024 * 1024;
export const POINTER_TOKENS = 500;

export interface PointerOptions {
  /** A tool's own preview, which replaces ours. */
  preview?: unknown;
  /** What the conversation is about, such as the customer's recent words. The rows that it names are shown. */
  about?: string;
}

/** What the model is sent in place of a large result. */
export function pointerTo(ref: string, text: string, options: PointerOptions = {}): string {
  const bytes = byteLength(text);
  // The preview is no prefix of the result, so the pages start at its beginning.
  const pointer = (preview: unknown): string => JSON.stringify({ ref, bytes, preview, next_cursor: "0" });

  let described = text;
  if (options.preview !== undefined) {
    const own = pointer(options.preview);
    if (fits(own, POINTER_TOKENS)) return own;
    described = typeof options.preview === "string" ? options.preview : JSON.stringify(options.preview);
  }
  return withDocument(described, (document) =>
    fullest(outlineOf(document, options.about ?? ""), pointer, POINTER_TOKENS),
  );
}
