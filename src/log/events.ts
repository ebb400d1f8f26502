import type { BusinessKey, ClaimState } from "../core/claim.ts";
import type { Fields } from "../core/json.ts";
import type { SeenRule } from "../core/rule.ts";
import type { Source } from "./articles.ts";
import type {
  ArticleText,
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
import type { HandoffKind, HandoffReason } from "./handoffs.ts";
import type { Mode, ModeState, OwnMode } from "./mode.ts";
import type { Sender } from "./senders.ts";

/**
 * The format in which events are stored. When a released event changes its shape, raise this and teach
 * store/upgrade.ts to read the old shape.
 */
export const LOG_FORMAT = 3;

export type Status = "working" | "waiting" | "needs_approval" | "handed_off" | "closed";
export type Author = "customer" | "agent" | "staff";

/** Who changed a case's hands. */
export interface Actor {
  /** `channel` means that it happened in the helpdesk, so the outbox does not send the change back there. */
  via: "api" | "channel" | "runtime";
  name?: string;
}

/** One reason to ask a person before a call runs. */
export type Concern =
  /** `sum` is what the rule's total would come to, and `of` is the field that it adds up. */
  | { kind: "rule"; id: string; version: number; sum?: number; of?: string }
  | { kind: "guard"; reason: string }
  | { kind: "draft" }
  /** D1 has gone back or the case came from a backup, so the write's history may not be whole. */
  | { kind: "behind" }
  /** Some of the case's mail came from these addresses, which are not known to be the customer's. */
  | { kind: "sender"; addresses: string[] }
  /** An earlier write on the same business key. A card from format 1 does not say in which state it was. */
  | { kind: "earlier"; claimId: string; state?: ClaimState };

/** Something that was different when a person approved the call. */
export interface Change {
  /** `facts.<name>`, `total.<rule id>`, `reason` for what the tool's guard said, or `definition` for the tool itself. */
  field: string;
  /** The field that a total adds up. */
  of?: string;
  from?: unknown;
  to?: unknown;
}

/** A call that waits for a person. */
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
  /** The rules that bore on it when it was raised. */
  rules: SeenRule[];
  /** Approving the call settles these concerns and no others. */
  concerns: Concern[];
  /** The call changes something, so it has a claim that waits with the card. */
  isWrite?: true;
  /** These two are absent on a read, and on a card from format 1. `definition` is a hash of the tool's. */
  businessKey?: BusinessKey;
  definition?: string;
  /** What has changed since a person approved the card before this one. */
  changes?: Change[];
  /** What the model was told of the earlier calls that this one may repeat, if any of them was sent. */
  repeats?: string[];
  requestedAt: number;
  expiresAt: number | null;
}

/** A checked reply that waits for a person to send it. It is decided like a card, and shares their ids. */
export interface Draft {
  id: string;
  kind: "reply";
  /** The step that wrote it. */
  ref: string;
  text: string;
  sources?: Source[];
  requestedAt: number;
}

/** How a card ends without a person's decision. It is `superseded` when the same call no longer needs approval. */
export type Lapse = "expired" | "cancelled" | "withdrawn" | "superseded";

export type HoldingRule = SeenRule & { expiresAt: number | null };

/** The rules that refused a write. It is for staff, and for waking the agent when they end. */
export interface Hold {
  rules: HoldingRule[];
  facts: Fields;
  /** A total refused it only because of the writes with these claims, which may yet come to nothing. */
  behind?: { claimIds: string[]; lookAt: number };
}

export interface HeldWrite extends Hold {
  ref: string;
  tool: string;
  input: Fields;
  at: number;
}

/** What became of a draft. It is `replaced` when something new came before a person decided. */
export type DraftFate = "as_written" | "edited" | "discarded" | "replaced";

export type Decision = "approve" | "deny" | "happened" | "did_not_happen";

export type Outcome = "done" | "failed" | "refused" | "awaiting_approval" | "unknown" | "cancelled";

/** Why a reply was not kept, or a request not taken, when another try may do better. */
export type Setback = "max_tokens" | "empty" | "malformed" | "too_long" | "thinking_binding" | "bad_media";

export type EpochReason =
  "start" | "deploy" | "rules" | "tools" | "clearing" | "compaction" | "limit" | "repair" | "redaction";
export type CompactionReason = "size" | "idle" | "asked" | "limit";

export interface Summary {
  /** Entries up to this one leave the window. */
  throughSeq: number;
  /** Absent when the brief has to go alone. */
  text?: string;
  /** The API's own block, under `window.native`. */
  block?: Block;
}

/** A long history is summarised a chunk at a time. This is how far that has come. */
export interface PartialSummary {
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

/** The customer's opinion of the case, from 1 to 5. */
export interface Rating {
  score: number;
  comment?: string;
}

export interface ChannelLink {
  name: string;
  conversationId: string;
}

/** How the replies in one conversation must be written. */
export interface ReplyForm {
  /** By default, Markdown. */
  format?: "markdown" | "plain" | "html";
  /** A longer reply goes out in several parts. */
  maxBytes?: number;
  /** For mail: the ids of the thread's mails, ending with the one to answer. */
  references?: string[];
}

/** What a channel last said about its conversation. */
export interface ConversationFacts {
  /** The helpdesk's id for the contact who is the case's customer. */
  contactId?: string;
  /** The contact who has the conversation now, while that is somebody else. */
  otherContactId?: string;
  replyForm?: ReplyForm;
  /** When these last changed, by the helpdesk's clock. */
  changedAt?: number;
}

export interface MessageCreated {
  type: "message.created";
  ref: string;
  author: Author;
  name?: string;
  text: string;
  /** What followed `text` in the message: a copy of whole earlier ones, which is kept out of the window. */
  quote?: string;
  /** Who sent it, if it is a mail. */
  sender?: Sender;
  /** What the model is shown in place of a very long text. */
  excerpt?: string;
  attachments?: Attachment[];
  /** What a customer's browser sent it under, by which the browser knows its own message when the stream brings it. */
  idempotencyKey?: string;
  /** The articles that the agent's reply cites. */
  sources?: Source[];
  /** It was written in the helpdesk, so it is not sent back there. */
  fromChannel?: boolean;
  /** The agent wrote it as a draft, and a person sent it. */
  wasDraft?: true;
  /** A person wrote it before the customer's last message and it arrived after, so it does not answer that. */
  isLate?: true;
  /** Why the runtime sent it, if the model did not. It goes out although the agent no longer has the case. */
  purpose?: "handoff" | "cancellation" | "delay";
}

export interface ModelReplied {
  type: "model.replied";
  step: number;
  content: Block[];
  /** A ref for each `tool_use` block, in order. */
  refs: string[];
  /** The words beside the calls, if they are the reply once every call has succeeded. */
  closing?: { text: string; sources?: Source[] };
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

/** What the window and the archive need to know about a result. Its tool decides, and the log remembers. */
export interface ResultTraits {
  /** It only repeats what is stored elsewhere, so `recall` does not index it. */
  isCopy?: true;
  /** Clearing leaves it in the window. */
  staysWhole?: true;
}

export interface ToolAnswered extends ResultTraits {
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
  /** The bytes of another result that this one shows, when it is a page of that one or all of it. */
  shows?: { ref: string; fromBytes: number; toBytes: number };
  /** A subagent's transcript, readable as `<ref>t`. */
  transcript?: StoredBlob;
  /** What the tool threw. It is for staff: the model is not shown it. */
  fault?: string;
  /** Deferred tools that this call found, on a model that needs a boundary to load them. */
  found?: string[];
  /** The call may have taken a claim, which this answer settles. */
  isWrite?: true;
  hold?: Hold;
  /** The call asked for a person, and said which kind of handoff that is. */
  handOffKind?: HandoffKind;
  /** Rules whose `until` this result meets. */
  releases?: Pick<SeenRule, "id" | "version">[];
}

/** How a call ended, before it is tied to the call. */
export type Answer = Omit<ToolAnswered, "type" | "ref" | "tool" | "label">;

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

/** By the helpdesk's clock: when its conversation was last taken, given back, written to and resolved. */
export interface HelpdeskTimes {
  takenAt: number;
  givenBackAt: number;
  writtenAt: number;
  resolvedAt: number;
  /** The last change of hands that the case followed. The log dates it by its arrival, which may be late. */
  seq: number;
}

/** A message, carried word for word in the brief. */
export interface Quoted {
  ref: string;
  author: Author;
  text: string;
}

interface FailedRequest {
  model: string;
  /** Anyone may be shown `why`. `detail` is the API's own message. */
  why: string;
  detail: string;
  /** Null if another try would not help. */
  retryAt: number | null;
  /** The API asked for that wait. */
  isWaitAsked?: true;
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
      /** Format 1 had only live cases. */
      mode?: Mode;
      modeIs?: OwnMode["is"];
      /** Only on a case from format 1, which kept these times beside the log. */
      helpdesk?: HelpdeskTimes;
    }
  | ({ type: "mode.changed"; by?: string } & ModeState)
  | { type: "customer.identified"; customerId: string }
  | {
      type: "code.requested";
      ref: string;
      /** Whom the code was sent to. Without it nothing was sent, and no code is right. */
      customerId?: string;
      /** Only in a replay, which lacks the key that the code was made from: what the customer went on to type. */
      recorded?: string;
    }
  | { type: "code.missed" }
  | { type: "conversation.changed"; subject?: string; metadata?: Fields; facts: ConversationFacts }
  | { type: "status.changed"; status: Status }
  | { type: "attachment.stored"; ref: string; attachment: Attachment; byStaff?: boolean }
  | MessageCreated
  /** An automatic answer to a reply of ours. Staff can read it, but it wakes nobody and the model never sees it. */
  | { type: "message.set_aside"; name?: string; text: string }
  | {
      type: "notice.queued";
      text: string;
      needsReply?: boolean;
      background?: boolean;
      ruleId?: string;
      /** Staff's own words in the notice: the private note that `ruleId` names, or the reason for a decision. */
      privateNote?: string;
    }
  /** `past` is what the model was told of the customer's other cases. */
  | { type: "notes.loaded"; customerId: string; past?: string }
  | {
      type: "articles.changed";
      ids: string[];
      /** What the case has seen of those that are now for staff only. The checks on a reply find it by `ref`. */
      nowForStaff?: ArticleText[];
      ref?: string;
    }
  | { type: "inbox.read"; parts: Part[] }
  | ModelReplied
  /** Reads that were made before the model was asked. It is shown those that have a `toolUseId`. Their answers follow. */
  | { type: "calls.prefetched"; calls: { ref: string; tool: string; input: Fields; toolUseId?: string }[] }
  | { type: "context.loaded"; customerId?: string; text?: string; failed?: true }
  | {
      type: "reply.proposed";
      text: string;
      sources?: Source[];
      /** These are the agent's words at a handoff, and this is its reason. */
      handOffFor?: string;
    }
  /** Only a log from release 0.2.0 has `unavailable`, which was a reply sent unchecked, or lacks the `model`. */
  | { type: "reply.checked"; verdict: "passed" | "unavailable"; model?: string }
  | { type: "reply.rejected"; by: "code" | "model"; problem: string }
  | { type: "reply.withheld"; reason: string }
  | { type: "reply.skipped"; reason: string }
  | {
      type: "model.setback";
      setback: Setback;
      windowTokens: number;
      /** The refs of the files that the API could not read, if it named them. */
      unreadable?: string[];
    }
  | ({ type: "model.failed"; sentAt: number; kind?: "check" } & FailedRequest)
  /** The main model checks the reply in its place, so this is no outage. */
  | ({ type: "helper.failed" } & FailedRequest)
  | { type: "model.recovered"; model: string }
  /** Staff have mended what stopped the model, so the case tries it again at once. */
  | { type: "model.retry_asked"; by: string }
  | { type: "follow_up.set"; ref: string; dueAt: number; note: string }
  | { type: "follow_up.ended"; ref: string; how: "due" | "cancelled"; by?: string }
  /** It came due while people had the case. It wakes the agent when they give the case back. */
  | { type: "follow_up.missed"; ref: string }
  | { type: "update.created"; ref: string; text?: string; data?: unknown }
  | { type: "model.spent"; kind: CallKind; usage: Usage }
  | { type: "write.started"; ref: string; facts: Fields; businessKey?: BusinessKey; definition?: string }
  /** The last checks could not be made, so the write was not sent and will be tried again from the start. */
  | { type: "write.postponed"; ref: string }
  | ToolAnswered
  | ({ type: "subagent.read"; parent: string } & Omit<ToolAnswered, "type">)
  | { type: "rules.released"; ids: string[]; failed?: boolean }
  | { type: "holds.changed" }
  /** These holds are before the model, which may obey them without ever trying the write. */
  | { type: "holds.heeded"; rules: HoldingRule[] }
  | { type: "holds.reviewed"; held: HeldWrite[]; freesWrite?: true }
  | { type: "claims.shared"; throughSeq: number }
  | { type: "approval.requested"; approval: Approval | Draft }
  | { type: "write.unknown"; approval: Approval }
  | {
      type: "approval.decided";
      id: string;
      decision: Decision | Lapse;
      draft?: DraftFate;
      by?: string;
      reason?: string;
      ref?: string;
      /** What was approved in place of the card's own input. */
      input?: Fields;
    }
  /** The opening hours have changed since the card was raised, and its time is not up by them. */
  | { type: "approval.extended"; id: string; expiresAt: number }
  | { type: "compaction.requested"; reason: CompactionReason }
  | { type: "summary.drafted"; partial: PartialSummary }
  | { type: "summary.ready"; summary: Summary }
  | { type: "compaction.failed"; reason: string; windowTokens: number }
  | EpochStarted
  | {
      type: "delivery.failed";
      destination: string;
      eventSeq: number;
      reason: string;
      /** The ref of the reply that the customer is still owed because of this. */
      reply?: string;
    }
  /** Something fell due while people had the case, and they may not be looking at it. */
  | { type: "staff.alerted"; text: string }
  | {
      type: "case.handed_off";
      reason: HandoffReason;
      kind?: HandoffKind;
      detail: string;
      by?: Actor;
      brief: string;
    }
  /** It `isFreed` when the person who had it was removed from the team. */
  | { type: "case.assigned"; assignee: string | null; by: string; isFreed?: true }
  /** People got the case in an outage and are to keep it, so the agent stops trying to take it back. */
  | { type: "case.kept"; by?: string }
  | { type: "case.resumed"; by: Actor }
  /** The agent takes up what it had left to people, since they gave the case back without answering. */
  | { type: "turn.resumed" }
  | {
      type: "case.closed";
      by: Actor;
      /** It closed by itself while a person had it, so it is still theirs if it reopens. */
      withPerson?: true;
    }
  | { type: "case.reopened" }
  /** The helper has looked at the person's answer with that `seq` for a suggestion, or will not. */
  | { type: "lesson.studied"; answerSeq: number }
  /** Words, or the message or file `of`, were taken out of the earlier events. Without `by`, an erased case's words were. */
  | { type: "case.redacted"; by?: string; of?: string }
  | ({ type: "case.rated" } & Rating)
  | { type: "helpdesk.heard"; times: Partial<Omit<HelpdeskTimes, "seq">>; changedHands?: true };

export type Logged<Event = CaseEvent> = Event & { seq: number; at: number };
export type EventOf<Type extends CaseEvent["type"]> = Logged<Extract<CaseEvent, { type: Type }>>;

/** Every type of event. An outbound one is of interest to a helpdesk or to `WEBHOOK_URL`. */
export const EVENT_TYPES: Record<CaseEvent["type"], { isOutbound?: true }> = {
  "approval.decided": { isOutbound: true },
  "approval.extended": {},
  "approval.requested": { isOutbound: true },
  "articles.changed": {},
  "attachment.stored": {},
  "calls.prefetched": {},
  "case.assigned": {},
  "case.closed": { isOutbound: true },
  "case.handed_off": { isOutbound: true },
  "case.kept": {},
  "case.opened": {},
  "case.rated": { isOutbound: true },
  "case.redacted": {},
  "case.reopened": {},
  "case.resumed": { isOutbound: true },
  "claims.shared": {},
  "code.missed": {},
  "code.requested": {},
  "holds.changed": {},
  "holds.heeded": {},
  "holds.reviewed": {},
  "compaction.failed": {},
  "compaction.requested": {},
  "context.loaded": {},
  "conversation.changed": {},
  "customer.identified": {},
  "delivery.failed": {},
  "epoch.started": {},
  "follow_up.ended": {},
  "follow_up.missed": {},
  "follow_up.set": {},
  "helpdesk.heard": {},
  "helper.failed": {},
  "inbox.read": {},
  "lesson.studied": {},
  "message.created": { isOutbound: true },
  "message.set_aside": {},
  "mode.changed": {},
  "model.failed": {},
  "model.recovered": {},
  "model.replied": {},
  "model.retry_asked": {},
  "model.setback": {},
  "model.spent": {},
  "notes.loaded": {},
  "notice.queued": {},
  "reply.checked": {},
  "reply.proposed": {},
  "reply.rejected": {},
  "reply.skipped": {},
  "reply.withheld": {},
  "rules.released": {},
  "staff.alerted": { isOutbound: true },
  "status.changed": {},
  "subagent.read": {},
  "summary.drafted": {},
  "summary.ready": {},
  "tool.answered": {},
  "turn.resumed": {},
  "update.created": {},
  "write.postponed": {},
  "write.started": {},
  "write.unknown": { isOutbound: true },
};

export const OUTBOUND = (Object.keys(EVENT_TYPES) as CaseEvent["type"][]).filter(
  (type) => EVENT_TYPES[type].isOutbound,
);
