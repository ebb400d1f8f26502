import type { Env } from "../core/env.ts";
import { sha256 } from "../core/json.ts";
import type { Inlet } from "../define/channel.ts";
import type { Runtime } from "../define/runtime.ts";

/** What is needed to store one channel's events. */
export interface Intake {
  runtime: Runtime;
  env: Env;
  channel: Inlet;
  waitUntil(work: Promise<unknown>): void;
}

/** The same parts always give the same id, so an event that is delivered twice finds what it made before. */
export async function derivedId(kind: string, ...parts: string[]): Promise<string> {
  return `${kind}_${(await sha256(JSON.stringify(parts))).slice(0, 32)}`;
}
