// The state of a case, which is a fold over its log. Each subject has its fields here, and its fold in ./fold.

import type { BusinessKey, Claim, WriteValues } from "../core/claim.ts";
import type { Fields } from "../core/json.ts";
import { canonical } from "../core/json.ts";
import type { SeenRule } from "../core/rule.ts";
import type { Opened, Source } from "./articles.ts";
import type { Attachment, Block, Part, Setup, Usage } from "./content.ts";
import { NO_USAGE, textOf } from "./content.ts";
import type {
  Approval,
  Author,
  Brief,
  ChannelLink,
  CompactionReason,
  ConversationFacts,
  Draft,
  HeldWrite,
  HelpdeskTimes,
  HoldingRule,
  ModelReplied,
  Outcome,
  PartialSummary,
  Quoted,
  Rating,
  ResultTraits,
  Setback,
  Status,
  Summary,
  ToolAnswered,
} from "./events.ts";
import { HANDOFFS, type HandoffKind, type HandoffReason } from "./handoffs.ts";
import type { ModeState } from "./mode.ts";
import { type Debt, isTurnDue } from "./owed.ts";
import type { Sender } from "./senders.ts";

export interface CaseState
  extends LifecycleState,
    ConversationState,
    QueueState,
    TurnState,
    RepliesState,
    RepeatsState,
    OutageState,
    FollowUpsState,
    WritesState,
    WindowState,
    ArticlesState,
    QuestionsState,
    CodeState,
    TallyState {
  /** The last event that was folded in. */
  seq: number;
  /** The last event that a helpdesk or `WEBHOOK_URL` may want. */
  outboundSeq: number;
  /** What the case owes, oldest first. */
  owed: Debt[];
  counted: Counted;
}

/** Whose case it is, and who is working on it. */
export interface LifecycleState extends ModeState {
  caseId: string;
  customerId?: string;
  /** It was identified after it opened, so D1 may hold rows that do not name the customer yet. */
  wasAnonymous?: boolean;
  subject?: string;
  metadata?: Fields;
  channel?: ChannelLink;
  conversation?: ConversationFacts;
  helpdesk: HelpdeskTimes;
  openedAt: number;
  /** The time of the last message, decision or change of hands. */
  activeAt: number;
  status: Status;
  /** Present while people have the case. `note` is what the API calls its `brief`. */
  handoff?: { reason: HandoffReason; kind?: HandoffKind; detail: string; note: string; seq: number };
  /** When a person last took the case. The agent's replies from before that are no longer delivered. */
  takenOverSeq: number;
  closedAt?: number;
  rating?: Rating;
}

/** What has been said, and what the model has yet to read. */
export interface ConversationState {
  inbox: InboxItem[];
  opening?: Quoted;
  lastMessage?: Quoted;
  lastReplyRef?: string;
  /** When the agent replied, over the last hour. */
  replyTimes: number[];
  /** The refs of files that staff have uploaded and not sent. The customer cannot open them. */
  staffOnlyFiles: string[];
  /** The different senders of the case's mail. */
  senders: Sender[];
  notesLoadedFor?: string;
  /** What the model was told of the customer's other cases, for the brief. */
  past?: string;
  /** What the `context` hook last gave, and for whom. */
  context?: { customerId?: string; text?: string; failed?: true };
  /** The ids of the helpdesk's private notes that the model has been shown as data. */
  privateNotesShown: string[];
}

/** What the team's lists show: what the case is about, and who has it. */
export interface QueueState {
  assignee?: string;
  /** The name, or else the address, on the first of the customer's messages that had one. */
  customerName?: string;
  /** The start of the customer's first words, and the names of their first files. */
  firstWords?: string;
  firstFiles?: string;
}

/** The work between a customer's message and the agent's reply. */
export interface TurnState {
  turnSteps: number;
  calls: Call[];
  /** The words beside the open calls. They are proposed as the reply once all of those have succeeded. */
  closing?: ModelReplied["closing"];
  /** The setbacks since the last reply that was kept. */
  setbacks: Setback[];
  /** The size of the last request, if the API found it too long. */
  refusedTokens?: number;
  /** How often this turn has called each tool, and each tool with one input. */
  timesAsked: Record<string, number>;
}

/** The reply that is on its way to the customer, and what it is checked against. */
export interface RepliesState {
  /** What the model wants to tell the customer. It has not been sent. */
  proposedReply?: { text: string; sources?: Source[] };
  /** In a draft case, the checked reply that waits for a person. */
  draft?: Draft;
  /** The agent has asked for a person, for this reason. The handoff waits only for its words to be checked. */
  handOffFor?: string;
  handOffKind?: HandoffKind;
  /** Why each of this turn's replies was stopped. */
  rejections: string[];
  /** The most recent writes that the model asked for, whatever became of them. */
  attempts: Attempt[];
  /** The customer's last words, cut short. */
  lastHeard?: string;
  /** The model has been shown a photo or a PDF, so it may know what the log's text does not hold. */
  hasSeenMedia?: true;
  /** Rules that the model was shown, and which have since been released or reworded. */
  formerRules: SeenRule[];
  /** The private notes and reasons for decisions that the model was shown. A note stays private after it is dismissed. */
  privateNotes: string[];
}

export interface Attempt {
  ref: string;
  label: string;
  /** The call's outcome, or what a person then decided. */
  outcome: string;
}

/** This turn's calls, by what was asked and what came back. */
export interface RepeatsState {
  repeats: Repeat[];
}

export interface Repeat {
  digest: number;
  tool: string;
  /** The last step that made the call, and how many steps have. */
  step: number;
  times: number;
  isFailure: boolean;
}

/** How the models have been answering this case. */
export interface OutageState {
  /** Present while the turn cannot get an answer from any model. */
  outage?: { since: number; why: string; detail: string; kind?: "check" };
  /** The models whose last request failed. */
  failing: FailingModel[];
  /** When each model last answered. */
  answeredAt?: Record<string, number>;
  /** The customer has been told that this reply is late. */
  isDelayTold?: true;
}

export interface FailingModel {
  model: string;
  why: string;
  failures: number;
  /** When it last failed, and when to try it again, which is null if that would not help. */
  at: number;
  retryAt: number | null;
  isWaitAsked?: true;
  /** It failed as the helper, so no try is waiting for it. */
  isHelper: boolean;
}

/** The times at which the agent has asked to be woken. */
export interface FollowUpsState {
  /** The soonest first. */
  followUps: FollowUp[];
  /** How many were set since a person last wrote. */
  unpromptedFollowUps: number;
}

export interface FollowUp {
  ref: string;
  dueAt: number;
  note: string;
  isMissed?: true;
}

/** What the case has changed in the shop, or is waiting to change. */
export interface WritesState {
  approvals: Approval[];
  /** Rules whose `until` has been met, and which D1 has yet to release. */
  releases: Pick<SeenRule, "id" | "version">[];
  /** Writes that a rule refused. The agent is woken when nothing holds one any more. */
  held: HeldWrite[];
  /** The holds that stood at the last step. The agent is woken when one of them ends. */
  heeded: HoldingRule[];
  /** Writes whose hold has ended, and which the model has not asked for again yet. */
  retaken: Pick<Call, "tool" | "input">[];
  /** When a rule that holds a write may have changed, if that has not been looked into yet. */
  holdsChangedAt?: number;
  /** What the case's claims in D1 do not show yet, oldest first. */
  unshared: ClaimChange[];
  /** The most recent writes that happened or may have, for the brief. */
  writes: { ref: string; label: string; outcome: Outcome | "did_not_happen" }[];
}

/** What the model is shown. */
export interface WindowState {
  epoch: number;
  setup?: Setup;
  /** The rules in this epoch's system prompt. */
  pinned: SeenRule[];
  /** The rules that the model knows of by now, including those announced since the epoch began. */
  announced: SeenRule[];
  /** Deferred tools that are loaded. */
  loaded: string[];
  /** Deferred tools that the next boundary should load. */
  wanted: string[];
  brief?: Brief;
  window: Entry[];
  compaction: Compaction;
  /** A setback since the last boundary that only a boundary can mend. */
  repair?: Setback;
  /** The files that it is about, if the API named them. */
  unreadable?: string[];
  /** The history has been rewritten since the last boundary. */
  isRedacted?: true;
  lastCall?: LastCall;
  /** The most recent results that became pointers. */
  refs: Pointer[];
  /** The size in tokens of the last two results of each tool that the model was not content to see as pointers. */
  readWhole: { tool: string; tokens: number[] }[];
  /** The tokens that pointers have kept out of the window since the last answered request. */
  offloadedTokens: number;
}

/** What the case knows of the help centre. */
export interface ArticlesState {
  /** What the model has read, in or out of the window, and has not been told is outdated. The newest is last. */
  articlesRead?: Opened[];
  /** The results that held words of a staff-only article, which no reply may repeat. */
  staffArticleRefs?: string[];
}

/** What customers have asked of the help centre. */
export interface QuestionsState {
  /** The question that the turn is answering. */
  asking?: Asking;
  /** The most recent ones that an article answered, or that are gaps. */
  questions: Question[];
  /** The last gap or corrected draft. */
  lesson?: Lesson;
}

export interface Question {
  /** The customer's message, and when the agent read it. */
  ref: string;
  at: number;
  text: string;
  /** The turn's first search, or else `text`. */
  search: string;
  isAnswered: boolean;
}

export interface Asking extends Pick<Question, "ref" | "at" | "text"> {
  search?: string;
  /** What the turn has read: public articles, a staff-only one, or what any other tool gave. */
  hasArticles?: boolean;
  hasProcedure?: boolean;
  hasOtherResults?: boolean;
}

/** Where the agent fell short, and what people then told the customer. */
export interface Lesson {
  ref: string;
  question: string;
  /** Only a gap has these. `draftId` is there if the agent's reply to it was a draft. */
  search?: string;
  draftId?: string;
  /** The draft that a person edited or discarded. */
  draft?: Draft;
  /** The next message is the edited draft. */
  awaitsEdit?: boolean;
  answers: string[];
  /** The last answer, until the helper has looked at it. */
  due?: { seq: number; at: number };
}

/** The last code that an anonymous visitor asked for, and how many wrong ones they have typed since. */
export interface CodeState {
  code?: { ref: string; customerId?: string; recorded?: string; at: number; misses: number };
}

/** How much the case has done and spent. The counts also number the next ref of each kind. */
export interface TallyState {
  counts: Record<
    "messages" | "attachments" | "calls" | "approvals" | "steps" | "compactions" | "updates",
    number
  >;
  usage: Usage;
  /** What had been spent when a person last renewed the budget. */
  budgetFromDollars: number;
  renewedOnDay?: number;
  /** The last day on which the case spent anything, and how much. */
  lastDaySpent: { day: number; dollars: number };
}

/** What the desk's statistics need to remember of the case. figures.ts turns it into the case's figures. */
export interface Counted {
  /** The figures that only ever grow. */
  sums: Record<string, number>;
  /** When the wait for the first reply began, and the wait for a person, for as long as they last. */
  askedAt?: number;
  handedOffAt?: number;
  agentReplied?: true;
}

export type InboxItem =
  | {
      kind: "message";
      ref: string;
      author: Author;
      name?: string;
      text: string;
      attachments: Attachment[];
      sender?: Sender;
      hasQuote?: true;
    }
  | { kind: "notice"; text: string; isNewSubject?: true }
  /** It stands for messages that there were too many to show. */
  | { kind: "gap"; count: number; firstRef: string; lastRef: string };

export interface InputEntry {
  kind: "input";
  seq: number;
  at: number;
  parts: Part[];
  /** The messages among the parts, for the brief. */
  quoted: Quoted[];
}

export interface ReplyEntry {
  kind: "reply";
  seq: number;
  content: Block[];
  paused?: boolean;
  /** The message that the customer got from this step, cut to its end. */
  sent?: Quoted;
  /** A check stopped its words. */
  isRejected?: true;
}

export interface ResultEntry extends ResultTraits {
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

/** One piece of the window. An entry object never changes, so its estimated size can be cached. */
export type Entry =
  InputEntry | ReplyEntry | ResultEntry | { kind: "announcement"; seq: number; text: string };

/** A result that is stored whole, and how much of it the model has read from its start on. */
export interface Pointer {
  ref: string;
  label: string;
  tool: string;
  bytes: number;
  tokens: number;
  readBytes: number;
}

/** A call that has no answer yet. */
export interface Call {
  ref: string;
  tool: string;
  input: Fields;
  /** Absent on an approved call: its `tool_use` was answered when approval was asked for. */
  toolUseId?: string;
  /** The card that a person approved for it. */
  approved?: Approval;
  /** How often this turn has called the tool, and the tool with this input. Both count this call. */
  timesAsked?: { tool: number; input: number };
  /** Set once the intent is logged. From then on the write may have happened. */
  started?: { attempts: number } & Pick<Approval, "facts" | "businessKey" | "definition">;
}

/** A new state for the claim of one call. */
export interface ClaimChange extends Pick<Claim, "state" | "seq" | "at"> {
  ref: string;
  /** Present when the claim may not exist yet. A write from release 0.1.0 has no key, and is matched by its input. */
  write?: Partial<BusinessKey> & { tool: string; values: WriteValues };
  decided?: Claim["decided"];
  heldBy?: Claim["heldBy"];
}

export interface Compaction {
  requested?: CompactionReason;
  partial?: PartialSummary;
  ready?: Summary;
  /** The last failure, and how large the window was, so that the same request is not sent again. */
  failed?: { reason: string; windowTokens: number };
}

/** The last request that the model answered. */
export interface LastCall {
  seq: number;
  sentAt: number;
  /** Its real size, with the reply. A boundary changes the window, and so removes this. */
  tokens?: number;
  unmanagedTokens: number;
  hourCache?: true;
  slowPauses?: number;
  /** What its turn wrote to the cache after the first step. */
  turnWriteTokens?: number;
}

export const BLANK: CaseState = {
  caseId: "",
  seq: 0,
  openedAt: 0,
  activeAt: 0,
  status: "waiting",
  mode: "live",
  ownMode: { mode: "live" },
  takenOverSeq: 0,
  helpdesk: { takenAt: 0, givenBackAt: 0, writtenAt: 0, resolvedAt: 0, seq: 0 },
  outboundSeq: 0,
  counted: { sums: {} },
  counts: { messages: 0, attachments: 0, calls: 0, approvals: 0, steps: 0, compactions: 0, updates: 0 },
  usage: NO_USAGE,
  budgetFromDollars: 0,
  lastDaySpent: { day: 0, dollars: 0 },
  failing: [],
  followUps: [],
  unpromptedFollowUps: 0,
  replyTimes: [],
  staffOnlyFiles: [],
  senders: [],
  privateNotesShown: [],
  inbox: [],
  owed: [],
  turnSteps: 0,
  setbacks: [],
  rejections: [],
  attempts: [],
  formerRules: [],
  privateNotes: [],
  repeats: [],
  questions: [],
  timesAsked: {},
  calls: [],
  approvals: [],
  releases: [],
  held: [],
  heeded: [],
  retaken: [],
  unshared: [],
  writes: [],
  refs: [],
  readWhole: [],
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

/** The agent also goes on asking the model while people have the case only because of an outage. */
export function agentMayAsk(state: CaseState): boolean {
  return agentHasCase(state) || state.outage !== undefined;
}

/** Whether the agent has the case, or would take it back without anyone giving it. */
export function agentMayReturn({ handoff }: CaseState): boolean {
  return !handoff || HANDOFFS[handoff.reason].resumes === "by_itself";
}

/** All that waits for a person's decision. */
export function cardsIn({ approvals, draft }: CaseState): (Approval | Draft)[] {
  return draft ? [...approvals, draft] : approvals;
}

export function statusOf(state: CaseState): Status {
  if (state.closedAt !== undefined) return "closed";
  if (state.handoff) return "handed_off";
  if (isTurnDue(state) || state.proposedReply || state.calls.length > 0 || state.releases.length > 0)
    return "working";
  return cardsIn(state).length > 0 ? "needs_approval" : "waiting";
}

/** Whether this answers a call that would change something, or that needed a person. */
export function isWriteCall({ calls, setup }: CaseState, { ref, tool, outcome }: ToolAnswered): boolean {
  const wasSent = calls.some((call) => call.ref === ref && call.started);
  return wasSent || outcome === "awaiting_approval" || setup?.writes?.includes(tool) === true;
}

export function isSameCall(a: Pick<Call, "tool" | "input">, b: Pick<Call, "tool" | "input">): boolean {
  return a.tool === b.tool && canonical(a.input) === canonical(b.input);
}

/** Whether these are the words of the model's last step. A runtime's line or an edited draft is not. */
export function isLastWritten({ window }: CaseState, text: string): boolean {
  return textOf(window.findLast((entry) => entry.kind === "reply")?.content ?? []).trim() === text;
}
