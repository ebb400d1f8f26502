/** Results are mostly shallow, and a deeper walk would cost as much as the result is large. */
const LEVELS = 3;

/**
 * Throws if a tool returned a failure, or work that has not finished, in place of a result. Such a value says nothing
 * of whether a write happened. The message is for staff, and the model does not see it.
 */
export function checkReturned(value: unknown, levels = LEVELS): void {
  const fail = (what: string): never => {
    throw new Error(`The tool returned ${what}`);
  };
  if (typeof value === "function" && levels === LEVELS) fail("a function. Call it, and return its result.");
  if (typeof value !== "object" || value === null) return;
  if (value instanceof Error) fail(`an error and did not throw it: ${value.message}`);
  if (value instanceof Response && !value.ok) fail(`a Response with status ${value.status}.`);
  if (value instanceof Promise) fail("a promise that it did not await.");
  // A page from an SDK can be iterated too, but it has fields of its own and is a result.
  const isOnlyIterable = Symbol.asyncIterator in value && Object.keys(value).length === 0;
  if (value instanceof ReadableStream || isOnlyIterable || value instanceof Iterator)
    fail("a stream or an iterator. Read it to its end, and return what it held.");
  if (levels > 1 && !ArrayBuffer.isView(value))
    for (const inner of Object.values(value)) checkReturned(inner, levels - 1);
}
