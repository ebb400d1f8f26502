import type { ModelSpec, TokenUsage } from "./models.ts";
import type { Block, MessagesRequest, Role, Tool } from "./schema.ts";

export interface Message {
  role: Role;
  content: Block[];
}

/** All that a scripted model may act on. */
export interface Prompt {
  /** The `x-caseboard-call` header, or "compaction" when the API itself asks for a summary. */
  kind: string | undefined;
  /** The `x-caseboard-case` header. */
  caseId: string | undefined;
  /** The request as it was sent. It still holds what the server cleared, so a script should read `messages`. */
  request: MessagesRequest;
  system: string;
  /** After server-side clearing and compaction. For a summary, the instructions are the last block. */
  messages: Message[];
  /** Loaded tools, and deferred ones that something in `messages` refers to. */
  tools: Tool[];
  signal: AbortSignal;
}

export interface ReplyParts {
  text?: string;
  /** What `text` cites: the `source` of search results in the request. For an article, that is its id. */
  cites?: string[];
  /** Not checked against the tools in view: a model can call anything. */
  calls?: { name: string; input: object; id?: string }[];
  /** Runs the request's server search tool, then asks the script again with the result in view. */
  search?: string;
  /** Raw blocks, ahead of `text` and `calls`. Thinking among them is signed afresh. */
  content?: object[];
  stopReason?: string;
  redactedThinking?: boolean;
  /** Pads the reply's thinking, or only its usage when thinking is off, up to this many tokens. */
  outputTokens?: number;
  chunkDelayMs?: number;
}

export type Reply = string | ReplyParts;
export type ScriptedModel = (prompt: Prompt) => Reply | Promise<Reply>;

/** One pass of the model over a prompt. Compaction and server tools make several in a request. */
export interface Iteration extends TokenUsage {
  type: "message" | "compaction";
}

export interface Usage extends TokenUsage {
  service_tier: "standard";
  iterations?: Iteration[];
}

export interface AppliedEdit {
  type: string;
  cleared_input_tokens: number;
  cleared_tool_uses?: number;
  cleared_thinking_turns?: number;
}

export interface DroppedThinking {
  type: "thinking_dropped";
  path: string;
  reason: "prefix_binding_mismatch" | "model_binding_mismatch";
}

export interface MessagesResponse {
  id: string;
  type: "message";
  role: "assistant";
  model: string;
  content: Block[];
  stop_reason: string;
  stop_sequence: string | null;
  stop_details: object | null;
  usage: Usage;
  context_management?: { applied_edits: AppliedEdit[] };
  input_transformations?: DroppedThinking[];
}

export interface Call {
  /** The `x-caseboard-call` header, or "count_tokens" for that endpoint. */
  kind: string | undefined;
  caseId: string | undefined;
  at: number;
  headers: Record<string, string>;
  /** The request, without its prompt under `keepRequests: false`. If it was `rejected`, it may be malformed. */
  request: MessagesRequest;
  /** The HTTP status. It is 0 until the response begins, and stays 0 if the connection was lost first. */
  status: number;
  error?: string;
  /** The request was invalid. False for injected faults and for a script that threw. */
  rejected: boolean;
  response?: MessagesResponse;
  usage?: Usage;
  /** The largest prompt that the model read in this call, cached tokens included. */
  promptTokens: number;
  /** For every iteration, compaction included. */
  dollars: number;
}

/** A fault does not use up a step of the script, so a retry gets the reply that the failed call would have had. */
export type Fault =
  | { status: number; message?: string; errorCode?: string; retryAfterMs?: number }
  | { stream: "cut" | "error" | "stall" /** What is streamed before the break. */; after?: Reply }
  | { network: true };

export interface FaultFilter {
  /** Default 1. */
  times?: number;
  /** For an outage: the fault strikes every request until this is first false. */
  while?(): boolean;
  model?: string;
  kind?: string;
  caseId?: string;
}

export interface SimulatorOptions {
  model: ScriptedModel;
  now?: () => number;
  /** Add signed thinking to each reply whose request has thinking on. Default true. */
  thinking?: boolean;
  /** False keeps only the usage of each call, for long runs. Default true. */
  keepRequests?: boolean;
  /**
   * Anthropic does not say whether `clear_tool_uses` clears further on every request past its trigger
   * ("advances", the default) or only when the cleared prompt reaches the trigger again ("holds").
   */
  clearedRange?: "advances" | "holds";
  /** Model ids to serve besides the built-in ones. */
  models?: Record<string, ModelSpec>;
  /** Chooses how to serve any other model id. Without it, such an id gets a 404. */
  otherModel?: (id: string) => ModelSpec;
}

export interface Simulator {
  /** Rejects, as `fetch` does, on a network fault or an aborted request. */
  fetch(request: Request): Promise<Response>;
  calls: Call[];
  /** Faults strike valid requests to /v1/messages, in the order they were injected. */
  inject(fault: Fault, when?: FaultFilter): void;
  model: ScriptedModel;
}
