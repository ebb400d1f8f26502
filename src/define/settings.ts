// What `defineAgent` takes, as an editor shows it. The schema that checks it and fills in the defaults is in agent.ts.

import type { HandoffReason } from "../log/handoffs.ts";
import type { Mode } from "../log/mode.ts";
import type { Channel, Outlet } from "./channel.ts";
import type { ContextHook, Line, ModeHook, PrefetchHook } from "./hooks.ts";
import type { Knowledge } from "./knowledge.ts";
import type { McpServer } from "./mcp.ts";
import type { Effort, ModelClient, ModelDescriptions } from "./model.ts";
import type { Authenticate } from "./staff.ts";
import type { Awaitable, Tool, ToolEnv } from "./tool.ts";
import type { Verify } from "./verify.ts";

/** The model needs these to read a large result or load a deferred tool, so they cannot be switched off or replaced. */
export const ESSENTIAL_TOOLS = ["read_result", "find_tools"] as const;
/** `builtIns` can switch these off, and a project's own tool of the same name replaces one. */
export const OPTIONAL_TOOLS = [
  "recall",
  "write_note",
  "read_notes",
  "delegate",
  "hand_off",
  "withdraw",
  "no_reply",
  "search_articles",
  "read_articles",
  "follow_up",
  "send_code",
  "check_code",
] as const;

export interface AgentDefinition {
  /** The system prompt. */
  instructions: string;
  tools?: Tool[];
  /** Switches built-in tools off, as in `{ delegate: false }`. */
  builtIns?: Partial<Record<(typeof OPTIONAL_TOOLS)[number], boolean>>;
  /** Lets the agent search, read and cite your articles. */
  knowledge?: boolean | Knowledge;
  /** Lets an anonymous visitor prove who they are with a code by mail or SMS. */
  verify?: Verify;
  /**
   * Gives what the agent knows from the start, as JSON that is cut at 8,000 characters. The agent may repeat any of it.
   * It runs before the first step, and again once the customer is identified. If it throws or takes over 5 s, the turn
   * goes on without it, and it is tried again at the next message.
   */
  context?: ContextHook;
  /** Makes up to 12 reads in 3 s for each message of the customer's, before the model is asked. */
  prefetch?: PrefetchHook;
  /**
   * In `draft`, a person sends each reply and approves each write. Deploying "draft" makes the open cases drafts too.
   * A function chooses for each new case, and gives a draft if it throws or takes over 5 s.
   */
  mode?: Mode | ModeHook;
  /** The shop's, such as `Europe/Berlin`, for the date and time that the model is told. By default, UTC. */
  timeZone?: string;
  mcp?: (env: ToolEnv) => McpServer[];
  /** Helpdesks, mailboxes and channels of your own. */
  channels?: (env: ToolEnv) => (Channel | Outlet)[];
  window?: WindowDefinition;
  limits?: LimitsDefinition;

  /** Talks to the customer. By default, `claude-sonnet-5-5`. */
  model?: string;
  /** Checks replies, writes summaries, proposes guards and runs subagents. By default, `claude-haiku-5-5`. */
  helperModel?: string;
  /** Takes over a turn while `model` is failing. */
  fallbackModel?: string;
  effort?: Effort;
  /** Describes models by name, where Caseboard's own list lacks one or has other prices. */
  models?: ModelDescriptions;
  /** A client to use in place of ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL, such as one for Bedrock or Vertex. */
  modelClient?: (env: ToolEnv) => ModelClient;
  /** Headers to send with every model request, such as the token of a gateway. */
  modelHeaders?: (env: ToolEnv) => Record<string, string>;

  /** Sent at a handoff, if the agent has no words of its own. The default is a line in English. */
  handoffMessage?: string | Line<{ reason: HandoffReason }>;
  /** Sent once in a chat, when the model has kept the customer waiting for 20 s. `false` sends nothing. */
  delayMessage?: string | Line | false;
  /** Sent when closing a case cancels a write that waited for approval. */
  cancelledMessage?: string | Line;
  /** `stream` shows customers the words as they are written, which is before they have been checked. */
  replies?: { stream?: boolean };

  /** The sites whose pages may call the API, such as `https://shop.example`. */
  allowedOrigins?: string[];
  /** Signs staff in with your company's login. */
  authenticate?: Authenticate;
  /** The shop's own long numbers, which are not masked although they look like cards. It is tested on the digits alone. */
  notCards?: RegExp;
  /** Changes what people write before it is stored, after card numbers are masked. It may be given its own output again. */
  redact?: (text: string) => Awaitable<string>;
  /** Erases a case this many days after it closed. By default, cases are kept. */
  retentionDays?: number;
}

interface Triggered {
  /** It starts at this size of window, in tokens. By default, 80,000 for clearing and 100,000 for compaction. */
  trigger?: number;
  /** Lets it start below the trigger when that is cheaper. It is on unless you name a trigger. */
  early?: boolean;
}

interface Clearing extends Triggered {
  /** This many of the newest results stay. By default, 3. */
  keep?: number;
  /** Clearing waits until it would remove this many tokens. By default, a sixth of the trigger. */
  clearAtLeast?: number;
  /** These tools' results are never cleared, and also stay through a compaction. */
  excludeTools?: string[];
}

interface Compacting extends Triggered {
  /** This much of the newest history stays word for word. By default, a fifth of the trigger. */
  keepTokens?: number;
  /** What else a summary should keep, in up to 8,000 characters. */
  instructions?: string;
}

/** The API's own context management, in place of Caseboard's. */
export interface Native {
  clear?: boolean;
  compact?: "threshold" | "on_demand";
  toolSearch?: "bm25" | "regex";
}

export interface WindowDefinition {
  /** A larger result is stored, and the model gets a pointer to it. By default, 4,000. */
  inlineTokens?: number;
  /** Replaces old results with stubs. */
  clear?: Clearing | false;
  /** Replaces the older history with a summary. */
  compact?: Compacting | false;
  /** `true` means `{ clear: true, compact: "on_demand", toolSearch: "bm25" }`. */
  native?: Native | boolean;
}

/** A case that meets a limit on steps, dollars or tokens goes to a person. */
export interface LimitsDefinition {
  /** Model calls without a reply. By default, 100. */
  stepsPerTurn?: number;
  /** By default, 10. */
  dollarsPerCase?: number;
  /** For all of one customer's cases in a UTC day. By default, 20, or twice `dollarsPerCase` if that is more. */
  dollarsPerCustomerDay?: number;
  /** For all anonymous cases together in a UTC day. By default, 50, or five times `dollarsPerCase` if that is more. */
  dollarsPerAnonymousDay?: number;
  /** For the whole desk in a UTC day. By default there is no limit. */
  dollarsPerDay?: number;
  /** The size of the largest request. By default, 200,000. */
  windowTokens?: number;
  /** How long a case waits for a failing model before people get it. By default, 15 minutes. */
  outageMs?: number;
  /** How long a write waits for approval, counting only the desk's opening hours if it has any. By default, a day. */
  approvalMs?: number;
  /** How long a case waits for the customer before it closes. By default, a week. */
  idleCloseMs?: number;
  /** By default 6, and at most 12. */
  subagentsAtOnce?: number;
  /** How long a subagent may work. By default 3 minutes, and at most 10. */
  subagentMs?: number;
  /** In a case that came through a channel, where an autoresponder could answer every reply. By default, 30. */
  repliesPerHour?: number;
}
