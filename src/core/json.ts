export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
export type Fields = Record<string, unknown>;

export interface JsonSchema {
  type?: string;
  properties?: Fields;
  [keyword: string]: unknown;
}

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A copy with every string passed through `change`. Keys are left alone. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value), (_, item) => (typeof item === "string" ? change(item) : item));
}

/** A schema reports on each value that it refuses, and a million reports would exhaust a Worker. */
export const MAX_JSON_VALUES = 20_000;

/** How deep and how wide a JSON text is, without building it. A list or an object counts as its members. */
export function measureJson(json: string): { depth: number; values: number } {
  const size = { depth: 0, values: 1 };
  let depth = 0;
  let quoted = false;
  for (let index = 0; index < json.length; index++) {
    const char = json[index];
    if (char === "\\") index++;
    else if (char === '"') quoted = !quoted;
    else if (quoted) continue;
    else if (char === ",") size.values++;
    else if (char === "{" || char === "[") size.depth = Math.max(size.depth, ++depth);
    else if (char === "}" || char === "]") depth--;
  }
  return size;
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonical(value: unknown): string {
  return JSON.stringify(value, (_, item) =>
    isFields(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
}

export async function sha256(data: string | Uint8Array): Promise<string> {
  const digest = await crypto.subtle.digest(
    "SHA-256",
    typeof data === "string" ? new TextEncoder().encode(data) : (data as Uint8Array<ArrayBuffer>),
  );
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A value as the log and D1 will hold it, so that it is the same after a crash. */
export function asStored<Value>(value: Value): Value {
  return JSON.parse(
    JSON.stringify(value ?? null, (_, item) => (typeof item === "bigint" ? String(item) : item)),
  );
}

/** The value that a text holds, or undefined if the text is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** What a `$ref` within a schema points to. It is undefined for one that leads outside, or nowhere. */
export function referredTo(root: Fields, ref: unknown): unknown {
  const [start, ...steps] = String(ref).split("/");
  const keys = steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  return start === "#" ? keys.reduce<unknown>((inner, key) => Object(inner)[key], root) : undefined;
}
