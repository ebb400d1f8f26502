import { Rejection } from "../core/errors.ts";
import { MAX_JSON_VALUES, measureJson } from "../core/json.ts";
import { messageOf } from "../core/text.ts";

export const MAX_BODY_BYTES = 2_000_000;
const MAX_JSON_DEPTH = 64;

/** Stops reading, and gives null, as soon as the stream is past the limit. */
export async function readUpTo(
  stream: ReadableStream<Uint8Array> | null,
  maxBytes: number,
): Promise<Uint8Array | null> {
  const chunks: Uint8Array[] = [];
  let total = 0;
  for await (const chunk of stream ?? []) {
    total += chunk.length;
    if (total > maxBytes) return null;
    chunks.push(chunk);
  }
  return new Blob(chunks).bytes();
}

export function parseBody(body: Uint8Array): unknown {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false }).decode(body);
  } catch {
    throw new Rejection(400, "The body is not UTF-8.");
  }
  const { depth, values } = measureJson(text);
  if (depth > MAX_JSON_DEPTH) throw new Rejection(413, `The body nests more than ${MAX_JSON_DEPTH} deep.`);
  if (values > MAX_JSON_VALUES) throw new Rejection(413, `The body has more than ${MAX_JSON_VALUES} values.`);
  try {
    return JSON.parse(text, keepLongIds);
  } catch (error) {
    throw new Rejection(400, `The body is not JSON in UTF-8: ${messageOf(error)}`);
  }
}

/** A 64-bit id must not be rounded when it is parsed, or two conversations could get the same id. */
function keepLongIds(_key: string, value: unknown, context?: { source?: string }): unknown {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? context?.source : value;
}
