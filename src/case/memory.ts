// Several cases share an isolate and its 128 MB, and all of them restart if one passes that. Work that may be large
// therefore waits here until there is room for it.

import { MINUTE_MS } from "../core/limits.ts";
import type { Agent } from "../define/agent.ts";
import type { Engine } from "./engine.ts";

/** How many bytes of results may be on their way at once. Storing and previewing one takes about four times its size. */
const ROOM_BYTES = 12_000_000;
/** Work below this size never waits for other cases. */
const SMALL_BYTES = 250_000;
/** Nobody knows a result's size before it is here, so a case starts its calls this many at a time. */
const CALLS_A_WAVE = 4;
/** The next wave starts as the last one ends, or after this long, so that slow calls still overlap. */
const WAVE_MS = 100;
/** The same for a tool that has not answered yet, and the size that is assumed of its result. */
const FIRST_WAVE_MS = 1_000;
const GUESS_BYTES = ROOM_BYTES / CALLS_A_WAVE;
const LONGEST_POLL_MS = 50;

interface Work {
  caseId: string;
  /** Its size, or the tool whose last results tell what to expect. */
  size: number | string;
  startedAt: number;
  /** A case that crashes never leaves, so its place runs out. */
  endsAt: number;
  hasArrived?: true;
}

export interface Room {
  /** The result is in memory now. */
  arrived(): void;
  /** `bytes` is the size of the result, if there was one. */
  leave(bytes?: number): void;
}

/** It holds only data, and those who wait poll it: in workerd, one object cannot wait on another's promise. */
interface Isolate {
  working: Set<Work>;
  /** The size of each tool's recent results. A large one is forgotten by halves. */
  sizes: Map<string, number>;
}

const isolates = new WeakMap<Agent, Isolate>();

function hasRoom(
  { working, sizes }: Isolate,
  { caseId, size }: Pick<Work, "caseId" | "size">,
  now: number,
): boolean {
  const bytesOf = (of: Work["size"]): number | undefined => (typeof of === "number" ? of : sizes.get(of));
  const isYoung = (work: Work, ms: number): boolean => work.hasArrived || now < work.startedAt + ms;
  const expected = bytesOf(size);
  let inWave = 0;
  let heldBytes = 0;
  for (const work of working) {
    if (now >= work.endsAt) working.delete(work);
    if (work.caseId === caseId && isYoung(work, expected === undefined ? FIRST_WAVE_MS : WAVE_MS)) inWave++;
    const bytes = bytesOf(work.size) ?? (isYoung(work, WAVE_MS) ? GUESS_BYTES : 0);
    if (bytes >= SMALL_BYTES) heldBytes += bytes;
  }
  const bytes = expected ?? GUESS_BYTES;
  return inWave < CALLS_A_WAVE && (bytes < SMALL_BYTES || heldBytes === 0 || heldBytes + bytes <= ROOM_BYTES);
}

async function takeRoom(
  { platform, journal }: Engine,
  size: Work["size"],
  lastsMs: number,
  signal: AbortSignal,
): Promise<Room> {
  const { clock } = platform;
  const { caseId } = journal.state;
  const isolate = isolates.get(platform.agent()) ?? { working: new Set(), sizes: new Map() };
  isolates.set(platform.agent(), isolate);
  for (let ms = 2; !hasRoom(isolate, { caseId, size }, clock.now()); ms = Math.min(ms + 2, LONGEST_POLL_MS)) {
    await new Promise<void>((resolve) => clock.after(ms, resolve));
    signal.throwIfAborted();
  }
  const work: Work = { caseId, size, startedAt: clock.now(), endsAt: clock.now() + lastsMs };
  isolate.working.add(work);
  return {
    arrived() {
      work.hasArrived = true;
    },
    leave(bytes) {
      isolate.working.delete(work);
      if (typeof size === "string" && bytes !== undefined)
        isolate.sizes.set(size, Math.max(bytes, (isolate.sizes.get(size) ?? 0) / 2));
    },
  };
}

export function roomForResult(
  engine: Engine,
  { name, timeoutMs }: { name: string; timeoutMs: number },
  signal: AbortSignal,
): Promise<Room> {
  return takeRoom(engine, name, timeoutMs, signal);
}

/** Sending a file takes twice the memory of a result of its size, because it is encoded on the way. */
export async function roomForRequest(engine: Engine, mediaBytes: number, signal: AbortSignal): Promise<Room> {
  if (2 * mediaBytes < SMALL_BYTES) return { arrived() {}, leave() {} };
  return takeRoom(engine, 2 * mediaBytes, MINUTE_MS / 2, signal);
}
