import type { Fields } from "../core/json.ts";
import type { SeenRule } from "../core/rule.ts";
import type {
  Attachment,
  Block,
  CallKind,
  Part,
  Setup,
  StepOptions,
  StoredBlob,
  TokensByKind,
  Usage,
} from "./content.ts";

/** The stored format of the log. Raise it, with a migration, when an old event would fold differently. */
export const LOG_FORMAT = 1;

export type Status = "working" | "waiting" | "needs_approval" | "handed_off" | "closed";
export type Author = "customer" | "agent" | "staff";

export type HandoffReason =
  | "agent"
  | "staff"
  | "step_limit"
  | "spend_limit"
  | "window_limit"
  | "reply_limit"
  | "refusal"
  | "model_unavailable"
  | "approval_expired"
  | "undeliverable"
  | "fault";

export interface Approval {
  /** Unique in its case. */
  id: string;
  /** `unknown` is a write that was sent and never answered. */
  kind: "approval" | "unknown";
  /** The call that raised it. */
  ref: string;
  tool: string;
  input: Fields;
  facts: Fields;
  reason: string;
  /** The rules in force when it was raised. */
  rules: SeenRule[];
  /** Each ground for asking. Approving waives these and no others. */
  grounds: string[];
  requestedAt: number;
  expiresAt: number | null;
}

export type Decision = "approve" | "deny" | "happened" | "did_not_happen";

export type Outcome = "done" | "failed" | "refused" | "awaiting_approval" | "unknown" | "cancelled";

/** Why a reply was not kept, or a request not taken, when another try may do better. */
export type Setback = "max_tokens" | "empty" | "malformed" | "too_long" | "thinking_binding" | "bad_media";

export type EpochReason =
  "start" | "deploy" | "rules" | "tools" | "clearing" | "compaction" | "limit" | "repair";
export type CompactionReason = "size" | "idle" | "asked" | "limit";

export interface Summary {
  /** Entries up to this one leave the window. */
  throughSeq: number;
  /** Absent when the brief has to go alone. */
  text?: string;
  /** The API's own block, under `window.native`. */
  block?: Block;
}

/** A summary part-way through its chunks. */
export interface Draft {
  throughSeq: number;
  doneSeq: number;
  chunkTokens: number;
  text: string | undefined;
}

export interface Brief {
  text: string;
  summary: string | undefined;
  quoted: Quoted[];
  /** Under `window.native`: the API's block, and the brief without the summary that the block holds. */
  native?: { block: Block; text: string };
}

export interface ChannelLink {
  name: string;
  conversationId: string;
}

export interface MessageCreated {
  type: "message.created";
  ref: string;
  author: Author;
  name?: string;
  text: string;
  /** What the model is shown in place of a very long text. */
  excerpt?: string;
  attachments?: Attachment[];
  /** It was written in the helpdesk, so it is not sent back there. */
  fromChannel?: boolean;
}

export interface ModelReplied {
  type: "model.replied";
  step: number;
  content: Block[];
  /** A ref for each `tool_use` block, in order. */
  refs: string[];
  /** The API paused a server tool, and the same turn goes on. */
  paused?: boolean;
  options: StepOptions;
  /** The rules that `options.announcement` left standing. */
  announced?: SeenRule[];
  sentAt: number;
  usage: Usage;
  /** The size of the request, as the API counted it, and of the reply. */
  windowTokens: number;
  replyTokens: number;
  byKind: TokensByKind;
  /** An estimate of the request with nothing offloaded, cleared or compacted. */
  unmanagedTokens: number;
}

export interface ToolAnswered {
  type: "tool.answered";
  ref: string;
  tool: string;
  /** The call, shortened, for stubs, the brief and recall. */
  label: string;
  outcome: Outcome;
  /** Exactly what the model is shown. */
  content: Part[];
  /** The whole result, when `content` is a pointer to it. */
  blob?: StoredBlob & { tokens: number };
  /** A subagent's transcript, readable as `<ref>t`. */
  transcript?: StoredBlob;
  /** What the tool threw. It is for staff: the model is not shown it. */
  fault?: string;
  /** Deferred tools that this call found, on a model that needs a boundary to load them. */
  found?: string[];
  /** Rules whose `until` this result meets. */
  releases?: Pick<SeenRule, "id" | "version">[];
}

export interface EpochStarted {
  type: "epoch.started";
  reasons: EpochReason[];
  setup?: Setup;
  rules: SeenRule[];
  /** Deferred tools that are sent loaded from here on. */
  loaded: string[];
  /** What stands in for each cleared result or attachment, by ref. */
  stubs: Record<string, string>;
  compaction?: { throughSeq: number; keptRefs: string[]; brief: Brief };
  tokensBefore: number;
}

/** A person's message, carried word for word in the brief. */
export interface Quoted {
  ref: string;
  author: Author;
  text: string;
}

export type CaseEvent =
  | {
      type: "case.opened";
      format: number;
      caseId: string;
      customerId?: string;
      subject?: string;
      metadata?: Fields;
      channel?: ChannelLink;
    }
  | { type: "customer.identified"; customerId: string }
  | { type: "status.changed"; status: Status }
  | { type: "attachment.stored"; ref: string; attachment: Attachment }
  | MessageCreated
  | { type: "notice.queued"; text: string; needsReply?: boolean; background?: boolean }
  | { type: "notes.loaded"; customerId: string }
  | { type: "inbox.read"; parts: Part[] }
  | ModelReplied
  | { type: "model.setback"; setback: Setback; windowTokens: number }
  | { type: "model.spent"; kind: CallKind; usage: Usage }
  | { type: "write.started"; ref: string; facts: Fields }
  | ToolAnswered
  | ({ type: "subagent.read"; parent: string } & Omit<ToolAnswered, "type">)
  | { type: "rules.released"; ids: string[]; failed?: boolean }
  | { type: "approval.requested"; approval: Approval }
  | { type: "write.unknown"; approval: Approval }
  | {
      type: "approval.decided";
      id: string;
      decision: Decision | "expired" | "cancelled";
      by?: string;
      ref?: string;
    }
  | { type: "compaction.requested"; reason: CompactionReason }
  | { type: "summary.drafted"; draft: Draft }
  | { type: "summary.ready"; summary: Summary }
  | { type: "compaction.failed"; reason: string; windowTokens: number }
  | EpochStarted
  | { type: "delivery.failed"; destination: string; eventSeq: number; reason: string }
  | { type: "case.handed_off"; reason: HandoffReason; detail: string; by?: string; brief: string }
  | { type: "case.resumed"; by: string }
  | {
      type: "case.closed";
      by: string;
      /** It closed by itself while a person had it, and is theirs still if it reopens. */
      withPerson?: true;
    }
  | { type: "case.reopened" };

export type Logged<Event = CaseEvent> = Event & { seq: number; at: number };
export type EventOf<Type extends CaseEvent["type"]> = Logged<Extract<CaseEvent, { type: Type }>>;

/** The events that a helpdesk or `WEBHOOK_URL` may be told of. */
export const OUTBOUND = [
  "message.created",
  "approval.requested",
  "write.unknown",
  "case.handed_off",
  "case.closed",
  "case.resumed",
] as const;
