// The functions of an agent's definition that decide something for one case.

import type { Fields } from "../core/json.ts";
import type { ChannelLink, Mode } from "../log/events.ts";
import type { HandoffReason } from "../log/handoffs.ts";
import type { ToolEnv } from "./tool.ts";

export interface CaseFacts {
  caseId: string;
  /** Undefined until the customer is known. */
  customerId: string | undefined;
  metadata: Fields;
  /** Undefined for a case that was opened over the REST API, as a chat is. */
  channel: ChannelLink | undefined;
}

/** Gives what the agent knows from the start. The model is shown it as JSON. */
export type ContextHook = (facts: CaseFacts & { env: ToolEnv; signal: AbortSignal }) => unknown;

/** Chooses the mode of a case as it opens. */
export type ModeHook = (facts: CaseFacts) => Mode | Promise<Mode>;

/** Gives the line that tells the customer of a handoff. It is not async, so that nothing can delay a handoff. */
export type HandoffMessage = (
  facts: CaseFacts & { reason: HandoffReason; lastCustomerMessage: string | undefined; now: Date },
) => string;
