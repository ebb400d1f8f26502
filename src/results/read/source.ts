import { ToolError } from "../../core/errors.ts";
import { byteLength } from "../../core/text.ts";

/** A stored text, in UTF-8, that can be read in ranges. */
export interface Source {
  bytes: number;
  stream(offsetBytes?: number, lengthBytes?: number): Promise<ReadableStream<Uint8Array>>;
}

const DECODE_BYTES = 64 * 1024;

/** A byte order mark is part of the text: dropping it would shift every offset. */
const newDecoder = (): InstanceType<typeof TextDecoder> =>
  new TextDecoder("utf-8", { fatal: false, ignoreBOM: true });

function streamOf(bytes: Uint8Array): ReadableStream<Uint8Array> {
  return new ReadableStream({
    start(controller) {
      controller.enqueue(bytes);
      controller.close();
    },
  });
}

export function textSource(text: string): Source {
  const bytes = byteLength(text);
  let encoded: Uint8Array | undefined;
  return {
    bytes,
    async stream(offsetBytes = 0, lengthBytes = bytes) {
      encoded ??= new TextEncoder().encode(text);
      return streamOf(encoded.subarray(offsetBytes, offsetBytes + lengthBytes));
    },
  };
}

export function blobSource(bucket: R2Bucket, key: string, bytes: number): Source {
  return {
    bytes,
    async stream(offset = 0, lengthBytes = bytes) {
      const length = Math.min(lengthBytes, bytes - offset);
      // R2 throws on a range that is empty or starts past the end.
      if (length <= 0) return streamOf(new Uint8Array());
      const object = await bucket.get(key, { range: { offset, length } });
      if (!object) throw new ToolError("This result is no longer stored. Call its tool again.");
      return object.body;
    },
  };
}

/** The text from `offsetBytes` on, in small pieces that split no character. */
export async function* chunks(source: Source, offsetBytes = 0): AsyncGenerator<string> {
  const decoder = newDecoder();
  for await (const bytes of await source.stream(offsetBytes)) {
    for (let at = 0; at < bytes.length; at += DECODE_BYTES) {
      yield decoder.decode(bytes.subarray(at, at + DECODE_BYTES), { stream: true });
    }
  }
}

export async function readBytes(
  source: Source,
  offsetBytes: number,
  lengthBytes: number,
): Promise<Uint8Array> {
  const all = new Uint8Array(Math.min(lengthBytes, source.bytes - offsetBytes));
  let filled = 0;
  for await (const bytes of await source.stream(offsetBytes, all.length)) {
    all.set(bytes, filled);
    filled += bytes.length;
  }
  if (filled < all.length) throw new Error(`The stored result ended ${all.length - filled} bytes early.`);
  return all;
}

/** Decodes `bytes`, leaving out a last character that the range cut in two. */
export function decode(bytes: Uint8Array): string {
  let end = bytes.length;
  const lead = bytes.findLastIndex((byte) => !isContinuation(byte));
  const leadingOnes = Math.clz32(~((bytes[lead] ?? 0) << 24));
  if (lead + leadingOnes > end) end = lead;
  return newDecoder().decode(bytes.subarray(0, end));
}

export const isContinuation = (byte: number): boolean => (byte & 0xc0) === 0x80;

/** A search or a query holds the whole text, so those on large results take turns across the cases of an isolate. */
const LARGE_BYTES = 2 * 1024 * 1024;
const TURN_POLL_MS = 25;
/** A turn lapses, because a request that the platform cancels never runs its `finally`. */
const TURN_LEASE_MS = 30_000;
let turnEndsAt = 0;

export async function withText<T>(source: Source, work: (text: string) => T): Promise<T> {
  const load = async (): Promise<string> => decode(await readBytes(source, 0, source.bytes));
  if (source.bytes < LARGE_BYTES) return work(await load());
  // Polled, since a Worker may not wait on a promise that belongs to another request.
  while (Date.now() < turnEndsAt) await new Promise((resolve) => setTimeout(resolve, TURN_POLL_MS));
  turnEndsAt = Date.now() + TURN_LEASE_MS;
  try {
    return work(await load());
  } finally {
    // V8 keeps the subject of the last successful match alive, and that may be the whole text.
    /^/.test("");
    turnEndsAt = 0;
  }
}
