import type { Clock } from "../core/ports.ts";
import type { Tracer } from "../core/tracing.ts";
import type { Agent } from "./agent.ts";

/** What one deployment is made of. Tests swap the agent to play a deploy, and move the clock. */
export interface Runtime {
  agent(): Agent;
  clock: Clock;
  /** Absent outside Workers. */
  tracer?: Tracer;
}
