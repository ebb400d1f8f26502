// Counts the pages of a PDF. Its objects are read in the order that they stand, and not through its index, since
// readers also open a file whose index is wrong. An editor appends what it changes, so a later object replaces an earlier.
import { Rejection } from "../../core/errors.ts";
import { type Dictionary, isDictionary, PdfReader, Reference, type Value } from "./pdf-syntax.ts";

const MAX_PAGES = 40;
/** A few crafted kilobytes can unpack to more than a Worker's memory. */
const MAX_UNPACKED_BYTES = 16_000_000;

interface Entry {
  number: number;
  value: Value;
  stream?: Uint8Array;
}

/** Refuses a PDF that the model's API would, since one such file would fail the whole request. */
export async function pagesOf(bytes: Uint8Array): Promise<number> {
  const { entries, trailer } = scan(bytes);
  if (trailer.Encrypt)
    throw new Rejection(
      422,
      "This PDF is locked or protected. Print it to a new PDF, and send that.",
      "file",
    );
  const pages = countPages(await objectsOf(entries).catch(() => new Map()), trailer);
  if (!(pages >= 1)) throw new Rejection(422, "This PDF is damaged, and cannot be opened.", "file");
  if (pages > MAX_PAGES)
    throw new Rejection(413, `This PDF has ${pages} pages, and may have ${MAX_PAGES} at most.`, "file");
  return pages;
}

function fieldOf(value: Value | undefined, name: string): Value | undefined {
  return isDictionary(value) ? value[name] : undefined;
}

function scan(bytes: Uint8Array): { entries: Entry[]; trailer: Dictionary } {
  const reader = new PdfReader(bytes);
  const entries: Entry[] = [];
  const trailer: Dictionary = {};
  for (let start = reader.nextStart(); start !== undefined; start = reader.nextStart()) {
    const value = reader.value();
    const type = fieldOf(value, "Type");
    if (isDictionary(value) && (start === "trailer" || type === "/XRef")) {
      trailer.Root = value.Root ?? trailer.Root;
      trailer.Encrypt = value.Encrypt ?? trailer.Encrypt;
    }
    if (start !== "trailer")
      entries.push({ number: start, value, stream: reader.stream(fieldOf(value, "Length")) });
  }
  return { entries, trailer };
}

/** The newest object of each number, including those that are packed in object streams. */
async function objectsOf(entries: Entry[]): Promise<Map<number, Value>> {
  const { inflateSync } = await import("node:zlib");
  const objects = new Map<number, Value>();
  let leftBytes = MAX_UNPACKED_BYTES;
  for (const { number, value, stream } of entries) {
    objects.set(number, value);
    if (!stream || fieldOf(value, "Type") !== "/ObjStm") continue;
    const bytes = fieldOf(value, "Filter") ? inflateSync(stream, { maxOutputLength: leftBytes }) : stream;
    leftBytes -= bytes.byteLength;
    for (const [packed, object] of new PdfReader(bytes).packed(Number(fieldOf(value, "First"))))
      objects.set(packed, object);
  }
  return objects;
}

function countPages(objects: Map<number, Value>, trailer: Dictionary): number {
  const follow = (from: Value | undefined, name: string): Value | undefined => {
    const value = fieldOf(from, name);
    return value instanceof Reference ? objects.get(value.number) : value;
  };
  const count = follow(follow(follow(trailer, "Root"), "Pages"), "Count");
  if (typeof count === "number") return count;
  // Readers open a file that has lost its list of pages by looking for the pages themselves.
  return [...objects.values()].filter((object) => fieldOf(object, "Type") === "/Page").length;
}
