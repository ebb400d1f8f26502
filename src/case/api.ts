import type { Claim } from "../core/claim.ts";
import { isRejection, isTryLater, Rejection } from "../core/errors.ts";
import type { Fields } from "../core/json.ts";
import type { Note } from "../core/note.ts";
import { findObject, type PlacementEnv } from "../core/placement.ts";
import type { Rule, SeenRule, Total } from "../core/rule.ts";
import type { Holder, Incoming } from "../define/channel.ts";
import type { Article } from "../knowledge/article.ts";
import { LIBRARY_NAME } from "../knowledge/remote.ts";
import type { Source } from "../log/articles.ts";
import type { Attachment, CallKind, ModelRequest, TokensByKind, Usage } from "../log/content.ts";
import type {
  Approval,
  CaseEvent,
  ChannelLink,
  Decision,
  Draft,
  Logged,
  Rating,
  Status,
} from "../log/events.ts";
import type { HandoffKind, HandoffReason } from "../log/handoffs.ts";
import type { Mode, ModeState } from "../log/mode.ts";
import type { Debt } from "../log/owed.ts";
import type { Sender } from "../log/senders.ts";
import type { FollowUp } from "../log/state.ts";
import { KEEPER_NAME } from "../store/database.ts";
import type { Dump } from "../store/dump.ts";
import type { Erased } from "../store/erasure.ts";
import type { Phrase } from "../text/copies.ts";

/** A request that may be repeated. The same key with another fingerprint is a 422. */
export interface Once {
  key: string;
  fingerprint?: string;
}

export interface NewMessage {
  author: "customer" | "staff";
  name?: string;
  /** May be blank only beside an attachment. */
  text: string;
  /** Refs returned by `attach`. */
  attachments?: string[];
  idempotencyKey?: string;
  fromChannel?: boolean;
  /** By the helpdesk's clock. */
  writtenAt?: number;
  /** The last event that a member of staff had read. News since then makes this a 409. */
  seen?: number;
  /** As on `IncomingMessage`. */
  inReplyTo?: string;
  sender?: Sender;
  strayTo?: string;
  isUnproven?: boolean;
  automatic?: "answer" | "other";
  once?: Once;
}

export interface NewUpdate {
  text?: string;
  data?: unknown;
  once?: Once;
}

export interface Upload {
  name: string;
  bytes: Uint8Array;
  byStaff?: boolean;
  once?: Once;
}

export interface NewCase {
  caseId: string;
  customerId?: string;
  subject?: string;
  metadata?: Fields;
  channel?: ChannelLink;
  /** What else the channel's event says. With it, a subject or a customer that differs from the case's is news. */
  heard?: Pick<Incoming, "at" | "replyForm"> & { contactId?: string };
  /** By default, the agent's. It counts only when the case is new. */
  mode?: Mode;
  message?: NewMessage;
  /** How long to wait for lists to show the case, if not for the usual time. */
  listWithinMs?: number;
  once?: Once;
}

/** What a helpdesk's event says about who has the conversation. */
export interface HelpdeskNews extends Pick<Incoming, "type" | "at"> {
  holder?: Holder;
}

export interface CaseView {
  id: string;
  status: Status;
  customerId: string | null;
  customerName: string | null;
  subject: string | null;
  metadata: Fields;
  channel: ChannelLink | null;
  mode: Mode;
  draftedBy: NonNullable<ModeState["draftedBy"]> | null;
  createdAt: number;
  updatedAt: number;
  lastSeq: number;
  steps: number;
  compactions: number;
  usage: Usage;
  rating: Rating | null;
  pendingApprovals: number;
  assignee: string | null;
  waitingSince: number | null;
  owed: Debt[];
  handoff: { reason: HandoffReason; kind?: HandoffKind; detail: string; brief: string } | null;
  followUps: FollowUp[];
  outage: { since: number; why: string; retryAt: number | null } | null;
}

/** An approval as staff read it. */
export interface Card
  extends Omit<Approval, "kind" | "concerns" | "isWrite" | "businessKey" | "definition" | "repeats">,
    Partial<Pick<Draft, "text" | "sources">> {
  kind: (Approval | Draft)["kind"];
  /** The rules that bear on it now. */
  rules: (SeenRule & {
    refuses?: true;
    restrictsNothing?: true;
    total?: Total & { sum: number; sumWhenAsked?: number };
  })[];
  /** Other writes on the same business key. */
  history: (Pick<Claim, "caseId" | "state" | "at"> & {
    tool: string;
    input: Fields;
    by?: string;
    reason?: string;
  })[];
  /** D1 could not be read, so `rules` may be out of date and `history` may be missing. */
  isIncomplete?: true;
  /** What the customer has written since it was raised. */
  since: { ref: string; at: number; text: string }[];
  /** How far the log had come when this was read. */
  seq: number;
}

/** What one trial has that the desk does not. */
export interface Unsaved {
  article?: Article;
  rules: Rule[];
}

export interface Trial extends Pick<NewCase, "caseId" | "customerId" | "metadata"> {
  question: string;
  unsaved: Unsaved;
}

export interface TrialAnswer {
  text: string | null;
  sources: Source[];
  read: string[];
  write: { tool: string; input: Fields } | null;
  handoff: string | null;
  isFinished: boolean;
  dollars: number;
}

/** A person's decision on a card. */
export interface Ruling {
  decision: Decision;
  by: string;
  reason?: string;
  /** The `seq` of the card that they read. If the customer has written since, approving is a 409. */
  seenSeq?: number;
  /** What to send in place of a draft's own text. */
  text?: string;
  /** What to run an approved call with, in place of its own input. */
  input?: Fields;
}

/** How many of the case's events, stored results and files, and notes, claims and rules held the words. */
export interface Redacted {
  events: number;
  blobs: number;
  rows: number;
}

export interface WindowView {
  /** Null for the request that would be sent now. */
  step: number | null;
  epoch: number;
  tokens: number;
  byKind: TokensByKind;
  request: ModelRequest;
}

/** What a case sends down its WebSockets. Drafts are not logged: `text` is added to the reply being written. */
export type Signal =
  | { type: "logged"; seq: number }
  | { type: "draft"; text: string; staffOnly?: true }
  | { type: "draft.dropped"; staffOnly?: true }
  | { type: "erased" };

/** A case, over RPC. Methods throw a Rejection: 404 if it was never opened, 410 once it is erased. */
export interface CaseApi {
  /** On a case that is already open, sets a missing customer and posts the message. */
  open(opening: NewCase): Promise<CaseView>;
  /** A staff message takes the case over. Any message reopens a closed case. */
  post(message: NewMessage): Promise<{ seq: number; ref: string; duplicate: boolean }>;
  /** Stores news from the shop, and wakes the agent with it. */
  update(news: NewUpdate): Promise<{ seq: number; ref: string }>;
  cancelFollowUp(ref: string, by: string): Promise<CaseView>;
  /** Waits until the case is not working, or the time is up. `reply` is the agent's last after `afterSeq`. */
  settled(afterSeq: number, timeoutMs: number): Promise<{ status: Status; reply: string | null }>;
  view(): Promise<CaseView>;
  /** Whether this object holds a case, or the tombstone of one. */
  exists(): Promise<boolean>;
  /**
   * Empty if it was never opened, and `endedAt` if it is erased. `saidAt` is the time of its last message, and
   * `isRepeat` says that it has had this request before.
   */
  peek(once?: Once): Promise<{ view?: CaseView; endedAt?: number; saidAt?: number; isRepeat?: boolean }>;
  /** A page is also bounded in bytes. */
  events(page: {
    afterSeq: number;
    limit: number;
    types?: CaseEvent["type"][];
  }): Promise<{ items: Logged[]; more: boolean }>;
  window(step?: number): Promise<WindowView>;
  notes(): Promise<Note[]>;
  /** A page of a result, a message or a transcript, as `read_result` gives it: JSON with `content` and `next_cursor`. */
  read(ref: string, request: { cursor?: string; search?: string; query?: string }): Promise<string>;
  /** Stores a photo, a PDF or a text file, recognised by its bytes. A message then names its ref. */
  attach(upload: Upload): Promise<Attachment>;
  attachment(ref: string, reader: NewMessage["author"]): Promise<Attachment>;
  rate(rating: Rating, once?: Once): Promise<Rating>;
  /** Compacts now, and waits for it until the time is up. */
  compact(
    timeoutMs: number,
    once?: Once,
  ): Promise<{ outcome: "compacted" | "pending" | "failed"; reason?: string }>;
  /** In these four, `seen` is the last event that `by` had read. News since then makes the call a 409. */
  handOff(by: string, detail?: string, once?: Once, seen?: number): Promise<CaseView>;
  assign(assignee: string | null, by: string, once?: Once, seen?: number): Promise<CaseView>;
  resume(by: string, once?: Once, seen?: number): Promise<CaseView>;
  close(by: string, once?: Once, seen?: number): Promise<CaseView>;
  /** Sets the case's own mode. It stays a draft for as long as the desk's switch is on. */
  setMode(mode: Mode, by: string, once?: Once): Promise<CaseView>;
  /** Takes the case from a person who has left the team, if it is still theirs. */
  free(name: string, by: string): Promise<CaseView>;
  /** Has a case that went to people in an outage try the model again. It gives false if a person has touched it since. */
  retryModel(by: string): Promise<boolean>;
  /** Follows a change of hands in the channel named `by`, unless a later one is known. */
  mirror(news: HelpdeskNews, by: string): Promise<void>;
  approvals(): Promise<Card[]>;
  /** The channel could not deliver a reply that it had accepted. */
  undelivered(replyId: string, why: string): Promise<void>;
  /** What a card's tool gives as its facts now. It is null if the tool fails. */
  currentFacts(id: string): Promise<Fields | null>;
  /** Repeating a decision changes nothing; another decision on a settled approval is a 409. */
  decide(id: string, ruling: Ruling, once?: Once): Promise<CaseView>;
  /** Adds a model call that was made for the case, outside it. */
  charge(kind: CallKind, usage: Usage): Promise<void>;
  /** Call it after storing a rule through this case, so that a write about to start reads the rules again. */
  rulesChanged(): Promise<void>;
  /** Call it after changing the desk's settings, so that a reply which is under way meets them. */
  deskChanged(): Promise<void>;
  /** Starts a rehearsal from these events. */
  restore(caseId: string, events: Logged[]): Promise<void>;
  /** Opens a trial, waits for the agent to answer, and erases it. */
  tryOut(trial: Trial): Promise<TrialAnswer>;
  /** Writes the case's rows in D1 again, or deletes them again if it is erased. */
  repair(): Promise<void>;
  /** These three are for a backup and a restore. A page says which version it is of. */
  version(): Promise<string | null>;
  dump(cursor?: string): Promise<Dump & { version: string | null }>;
  load(dump: Dump, backupAt: number): Promise<void>;
  /** Re-arms the alarm. */
  wake(): Promise<void>;
  /** For a test that has moved the clock: wakes the case, and waits until it has met the deadlines that are past. */
  catchUp(): Promise<void>;
  /** Takes those words, or that message or file, out of every store and out of the customer's other cases. */
  redact(what: { text: string } | { ref: string }, by: string): Promise<Redacted>;
  /** Takes out what another of the customer's cases has lost, by a redaction that `by` made or by its erasure. */
  forget(phrases: Phrase[], by?: string): Promise<void>;
  /** Empties the object, D1 and R2, and leaves a tombstone. It works on a case that was never opened, too. */
  erase(caseId: string): Promise<Erased>;
  /** Upgrades to a hibernating WebSocket of JSON `Signal`s. It starts with `logged`, then the draft so far. */
  fetch(url: string, init: RequestInit): Promise<Response>;
}

/** The platform logs whatever is thrown across RPC as a crash, so a case returns its refusals. */
export function throwIfRefusal<Result>(result: Result): Result {
  if (isRejection(result) || isTryLater(result)) throw result;
  return result;
}

/** A case may be erased between being listed and being asked. It then has nothing to give. */
export function noneIfGone(error: unknown): never[] {
  if (isRejection(error)) return [];
  throw error;
}

export type Method = Exclude<keyof CaseApi, "fetch">;

/** What the Durable Object offers over RPC. */
export interface CaseStub {
  ask(method: Method, args: unknown[]): Promise<unknown>;
}

type Stub = CaseStub & Pick<CaseApi, "fetch">;

async function stubFor(env: PlacementEnv, caseId: string): Promise<Stub> {
  if (caseId === LIBRARY_NAME || caseId === KEEPER_NAME) throw new Rejection(404, "There is no such case.");
  return findObject<Stub>(env, caseId, (stub) => stub.ask("exists", []));
}

export function caseById(env: PlacementEnv, caseId: string): CaseApi {
  let found: Promise<Stub> | undefined;
  return new Proxy({} as CaseApi, {
    get:
      (_, method: keyof CaseApi) =>
      async (...args: unknown[]) => {
        found ??= stubFor(env, caseId);
        const stub = await found;
        if (method === "fetch") return stub.fetch(...(args as Parameters<CaseApi["fetch"]>));
        return throwIfRefusal(await stub.ask(method, args));
      },
  });
}
