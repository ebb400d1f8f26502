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

/** Makes reads for a customer's message before the model is asked. The model is shown them as its own calls. */
export type PrefetchHook = (
  facts: CaseFacts & {
    /** The customer's message. Messages that came in a burst are joined. */
    text: string;
    /** The agent has yet to take a step in this case. */
    isFirst: boolean;
    env: ToolEnv;
    signal: AbortSignal;
    /** Runs one of the agent's read tools, and gives what it returned. It throws if the call is refused or fails. */
    // biome-ignore lint/suspicious/noExplicitAny: a tool is named by a string, so its result's type is the caller's to give.
    read<Result = any>(tool: string, input: Fields): Promise<Result>;
  },
) => unknown;

/** Chooses the mode of a case as it opens. */
export type ModeHook = (facts: CaseFacts) => Mode | Promise<Mode>;

/** Gives the line that tells the customer of a handoff. It is not async, so that nothing can delay a handoff. */
export type HandoffMessage = (
  facts: CaseFacts & { reason: HandoffReason; lastCustomerMessage: string | undefined; now: Date },
) => string;
