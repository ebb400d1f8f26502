import { asBlocks, type Entry, isThinking, markersOf } from "./blocks.ts";
import { reject } from "./errors.ts";
import type { CacheControl, MessagesRequest } from "./schema.ts";

const MAX_BREAKPOINTS = 4;

export type Ttl = "5m" | "1h";

export function ttlOf(marker: CacheControl): Ttl {
  return marker.ttl ?? "5m";
}

export function takesMarker(entry: Entry): boolean {
  return !isThinking(entry.block) && !entry.turnScoped;
}

export function checkBreakpoints(body: MessagesRequest, entries: Entry[]): void {
  const markers = [
    ...(body.tools ?? []).flatMap((tool) => tool.cache_control ?? []),
    ...asBlocks(body.system).flatMap(markersOf),
    ...entries.flatMap(({ block }) => markersOf(block)),
  ];
  if (body.cache_control) {
    const last = entries.findLast(takesMarker);
    const explicit = last && markersOf(last.block).at(-1);
    if (explicit && ttlOf(explicit) !== ttlOf(body.cache_control)) {
      reject("cache_control: the top-level ttl differs from that of the last block");
    }
    markers.push(body.cache_control);
  }
  if (markers.length > MAX_BREAKPOINTS) {
    reject(
      `A maximum of ${MAX_BREAKPOINTS} blocks with cache_control may be provided. Found ${markers.length}.`,
    );
  }
  if (markers.map(ttlOf).join().includes("5m,1h")) {
    reject("a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block");
  }
}
