/** The largest index up to `index` that does not fall inside a surrogate pair. */
export function charBoundary(text: string, index: number): number {
  if (index >= text.length) return text.length;
  return index > 0 && (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;
}

/** At most `maxChars` long, and well formed: half a surrogate pair would fail every later request. */
export function clip(text: string, maxChars: number): string {
  const kept = text.length <= maxChars ? text : `${text.slice(0, charBoundary(text, maxChars - 1))}…`;
  return kept.toWellFormed();
}

/** Pieces of at most `maxChars` that join up to `text` and split no character. */
export function pieces(text: string, maxChars: number): string[] {
  const found: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = charBoundary(text, start + Math.max(2, maxChars));
    found.push(text.slice(start, end));
    start = end;
  }
  return found;
}

export function messageOf(error: unknown): string {
  return clip(error instanceof Error ? error.message : String(error), 2_000);
}

/** The size of `text` in UTF-8, without making the copy that encoding it would. */
export function byteLength(text: string): number {
  let bytes = text.length;
  for (let at = 0; at < text.length; at++) {
    const code = text.codePointAt(at) as number;
    if (code >= 0x80) bytes += code < 0x800 ? 1 : 2;
    if (code > 0xffff) at++;
  }
  return bytes;
}

/** The text that keeps every one of these bytes. A photo has none. */
export function utf8In(bytes: ArrayBuffer | Uint8Array | undefined): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** People type their own name in different ways, so "Zoë  Li" and "zoë li" are one person. */
export function nameKey(name: string): string {
  return name.normalize("NFKC").toLowerCase().trim().replace(/\s+/g, " ");
}

/** The mailbox that an address reaches. Letter case and a tag after "+" do not count. */
export function mailboxOf(address = ""): string {
  return address.toLowerCase().replace(/\+[^@]*/, "");
}

/** A time as people and models read it, such as "30 Dec 2026, 14:05 UTC". */
export function timeOf(ms: number, timeZone: string): string {
  return `${new Date(ms).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone })} ${timeZone}`;
}

/** Whether a reader would see anything. Spaces, control codes, zero-width marks and blank fillers show nothing. */
export function isVisible(text: string): boolean {
  return /[^\s\p{Cc}\p{Cf}\p{M}\p{Default_Ignorable_Code_Point}\u2800]/u.test(text);
}
