import type { WindowSettings } from "../define/agent.ts";
/** When the runtime clears and compacts. These are the agent's settings, less whatever is left to the API. */
export interface Policy {
  clear: (NonNullable<WindowSettings["clear"]> & { onlyAtLimit?: true }) | null;
  compact: WindowSettings["compact"];
}
