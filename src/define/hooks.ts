// The functions of an agent's definition that decide something for one case.

import type { Fields } from "../core/json.ts";
import type { ChannelLink } from "../log/events.ts";
import type { Mode } from "../log/mode.ts";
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

/** Chooses the mode of a case as it opens. If the customer has not written by then, it chooses again when they do. */
export type ModeHook = (
  facts: CaseFacts & {
    /** Empty if the case has none. */
    subject: string;
    /** The first 2,000 characters of the customer's first message, or empty before it. */
    text: string;
  },
) => Mode | Promise<Mode>;

/** Gives a line that the runtime says to the customer. It is not async, so that nothing can delay a handoff or a close. */
export type Line<More = unknown> = (
  facts: CaseFacts &
    More & {
      lastCustomerMessage: string | undefined;
      now: Date;
      /** When a person is next in, by the desk's opening hours. Undefined while someone is. */
      opensAt: Date | undefined;
    },
) => string;
