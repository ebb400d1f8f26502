// Only pdf-lib's parser is imported, which leaves its fonts and its writer out of the Worker.
import parser from "pdf-lib/cjs/core/parser/PDFParser.js";
import decoder from "pdf-lib/cjs/core/streams/DecodeStream.js";
import catalog from "pdf-lib/cjs/core/structures/PDFCatalog.js";
import pageLeaf from "pdf-lib/cjs/core/structures/PDFPageLeaf.js";
import { Rejection } from "../../core/errors.ts";

const MAX_PAGES = 40;
/** A few crafted kilobytes can unpack to more than a Worker's memory, and pdf-lib sets no bound of its own. */
const MAX_UNPACKED_BYTES = 16_000_000;

let unpackedBytes = 0;
const unpacking = decoder.default.prototype as unknown as {
  buffer: Uint8Array;
  ensureBuffer(bytes: number): Uint8Array;
};
const { ensureBuffer } = unpacking;
unpacking.ensureBuffer = function (bytes) {
  const before = this.buffer.byteLength;
  if (bytes > before && unpackedBytes + bytes > MAX_UNPACKED_BYTES)
    throw new RangeError("Too much to unpack.");
  const buffer = ensureBuffer.call(this, bytes);
  unpackedBytes += buffer.byteLength - before;
  return buffer;
};

/** Refuses a PDF that the model's API would, since one such file would fail the whole request. */
export async function pagesOf(bytes: Uint8Array): Promise<number> {
  const { pages, isLocked } = await read(bytes).catch(() => ({ pages: 0, isLocked: false }));
  if (isLocked)
    throw new Rejection(
      422,
      "This PDF is locked or protected. Print it to a new PDF, and send that.",
      "file",
    );
  if (!(pages >= 1)) throw new Rejection(422, "This PDF is damaged, and cannot be opened.", "file");
  if (pages > MAX_PAGES)
    throw new Rejection(413, `This PDF has ${pages} pages, and may have ${MAX_PAGES} at most.`, "file");
  return pages;
}

async function read(bytes: Uint8Array): Promise<{ pages: number; isLocked: boolean }> {
  // The parser never waits for anything outside itself, so no other file is counted meanwhile.
  unpackedBytes = 0;
  const context = await parser.default.forBytesWithOptions(bytes).parseDocument();
  const { Encrypt, Root } = context.trailerInfo;
  if (Encrypt) return { pages: 0, isLocked: true };
  const root = context.lookup(Root);
  // Readers open a file that has lost its list of pages by looking for the pages themselves.
  const pages =
    root instanceof catalog.default
      ? root.Pages().Count().asNumber()
      : context.enumerateIndirectObjects().filter(([, object]) => object instanceof pageLeaf.default).length;
  return { pages, isLocked: false };
}
