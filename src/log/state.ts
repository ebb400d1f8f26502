import type { Fields } from "../core/json.ts";
import type { SeenRule } from "../core/rule.ts";
import type { Attachment, Block, Part, Setup, Usage } from "./content.ts";
import type {
  Approval,
  Author,
  Brief,
  ChannelLink,
  CompactionReason,
  Draft,
  HandoffReason,
  Outcome,
  Quoted,
  Setback,
  Status,
  Summary,
} from "./events.ts";

export type InboxItem =
  | { kind: "message"; ref: string; author: Author; name?: string; text: string; attachments: Attachment[] }
  | { kind: "notice"; text: string; needsReply: boolean };

export interface InputEntry {
  kind: "input";
  seq: number;
  parts: Part[];
  /** The people's messages among the parts, for the brief. */
  quoted: Quoted[];
}

export interface ReplyEntry {
  kind: "reply";
  seq: number;
  content: Block[];
  paused?: boolean;
}

export interface ResultEntry {
  kind: "result";
  seq: number;
  ref: string;
  toolUseId: string;
  tool: string;
  label: string;
  parts: Part[];
  isError: boolean;
  /** The epoch that turned it into a stub. */
  clearedIn?: number;
}

/** Entries never change, so what is worked out from one can be remembered against it. */
export type Entry =
  InputEntry | ReplyEntry | ResultEntry | { kind: "announcement"; seq: number; text: string };

/** A call that has no answer yet. */
export interface Call {
  ref: string;
  tool: string;
  input: Fields;
  /** Absent on an approved call: its `tool_use` was answered when approval was asked for. */
  toolUseId?: string;
  waived?: string[];
  /** How many times this turn has asked for the same, this call included. */
  nth?: number;
  /** Set once the intent is logged. From then on the write may have happened. */
  started?: { attempts: number; facts: Fields };
}

export interface Compaction {
  requested?: CompactionReason;
  draft?: Draft;
  ready?: Summary;
  /** The last failure, and how large the window was, so that the same request is not sent again. */
  failed?: { reason: string; windowTokens: number };
}

export interface CaseState {
  format: number;
  caseId: string;
  customerId?: string;
  /** It was identified after it opened, so D1 may hold rows that do not name the customer yet. */
  wasAnonymous?: boolean;
  subject?: string;
  metadata?: Fields;
  channel?: ChannelLink;
  seq: number;
  openedAt: number;
  /** The last message, decision or change of hands. */
  activeAt: number;
  status: Status;
  handoff?: { reason: HandoffReason; detail: string; brief: string; seq: number };
  /** When a person last took the case. Replies from before it that are still undelivered stay so. */
  takenOverSeq: number;
  closedAt?: number;
  /** The last event that a helpdesk or `WEBHOOK_URL` may want. */
  outboundSeq: number;
  counts: {
    messages: number;
    attachments: number;
    calls: number;
    approvals: number;
    steps: number;
    compactions: number;
  };
  usage: Usage;
  /** What had been spent when a person last renewed the budget. */
  budgetFromDollars: number;
  replyTimes: number[];
  opening?: Quoted;
  lastMessage?: Quoted;
  lastReplyRef?: string;

  inbox: InboxItem[];
  /** Someone is waiting for the model to go on. */
  owed: boolean;
  turnSteps: number;
  /** Since the last reply that was kept. */
  setbacks: Setback[];
  /** Since the last boundary: a setback that only a boundary can mend. */
  repair?: Setback;
  /** The size of the last request, if the API found it too long. */
  refusedTokens?: number;
  /** This turn's calls that have a cap, by what they ask for. */
  repeats: Record<string, number>;
  calls: Call[];
  approvals: Approval[];
  releases: Pick<SeenRule, "id" | "version">[];
  notesLoadedFor?: string;
  /** The most recent ones, for the brief. */
  writes: { ref: string; label: string; outcome: Outcome | "did_not_happen" }[];
  refs: { ref: string; label: string }[];

  epoch: number;
  setup?: Setup;
  /** The rules in this epoch's `system`, and those the model knows of by now. */
  pinned: SeenRule[];
  announced: SeenRule[];
  loaded: string[];
  /** Deferred tools that the next boundary should load. */
  wanted: string[];
  brief?: Brief;
  window: Entry[];
  compaction: Compaction;
  /** The last answered request. `tokens` is its real size with the reply, until a boundary. */
  lastCall?: {
    seq: number;
    sentAt: number;
    tokens?: number;
    unmanagedTokens: number;
    hourCache?: true;
    slowPauses?: number;
    /** What its turn wrote to the cache after the first step. */
    turnWriteTokens?: number;
  };
  /** Tokens that pointers have kept out of the window since the last answered request. */
  offloadedTokens: number;
}

export const NO_USAGE: Usage = {
  inputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  outputTokens: 0,
  dollars: 0,
};

export const BLANK: CaseState = {
  format: 0,
  caseId: "",
  seq: 0,
  openedAt: 0,
  activeAt: 0,
  status: "waiting",
  takenOverSeq: 0,
  outboundSeq: 0,
  counts: { messages: 0, attachments: 0, calls: 0, approvals: 0, steps: 0, compactions: 0 },
  usage: NO_USAGE,
  budgetFromDollars: 0,
  replyTimes: [],
  inbox: [],
  owed: false,
  turnSteps: 0,
  setbacks: [],
  repeats: {},
  calls: [],
  approvals: [],
  releases: [],
  writes: [],
  refs: [],
  epoch: 0,
  pinned: [],
  announced: [],
  loaded: [],
  wanted: [],
  window: [],
  compaction: {},
  offloadedTokens: 0,
};

export function agentHasCase(state: CaseState): boolean {
  return !state.handoff && state.closedAt === undefined;
}

export function statusOf(state: CaseState): Status {
  if (state.closedAt !== undefined) return "closed";
  if (state.handoff) return "handed_off";
  if (state.owed || state.calls.length > 0 || state.releases.length > 0) return "working";
  return state.approvals.length > 0 ? "needs_approval" : "waiting";
}

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
    cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    dollars: a.dollars + b.dollars,
  };
}

export function textOf(parts: readonly (Part | Block)[]): string {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n");
}
