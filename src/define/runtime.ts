import type { Clock } from "../core/ports.ts";
import type { Tracer } from "../core/tracing.ts";
import type { Agent } from "./agent.ts";

/** The agent and the clock of a deployment. `agent` is a function so that a test can swap it, as a deploy would. */
export interface Runtime {
  agent(): Agent;
  clock: Clock;
  /** Absent outside Workers. */
  tracer?: Tracer;
}
