/** `m3p1` is the first read that was made for a case's third message, before the model was asked. */
export function prefetchRef(message: number, read: number): string {
  return `m${message}p${read}`;
}

/** It takes a call's ref, or its idempotency key, which ends in that. */
export function isPrefetched(ref: string): boolean {
  return /\bm\d+p\d+$/.test(ref);
}
