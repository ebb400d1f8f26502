import type { Fields } from "../core/json.ts";
import type { ReplyForm } from "../log/events.ts";
import type { Sender } from "../log/senders.ts";

export type { ReplyForm };

/** The channel behind `/webhooks/standard`. Its replies go to `WEBHOOK_URL`. */
export const STANDARD_CHANNEL = "standard";

/**
 * A helpdesk, or any other place where customers write by webhook. A channel only translates: storing,
 * duplicates, ordering and retries are the runtime's.
 */
export interface Channel extends Outlet<Response>, WebhookInlet {}

/** What the runtime needs in order to store a channel's events, however they arrive. */
export interface Inlet {
  /** Case ids derive from it, so a new name starts new cases. */
  name: string;
  /** It is part of each case's id, so that two accounts with the same conversation numbers do not share cases. */
  account?: string;
  /** The only origins that attachments are fetched from, redirects included. `https://*.example.com` allows subdomains. */
  fileOrigins?: string[];
  /** Headers for fetching an attachment from this link, such as credentials. A redirect is followed without them. */
  fileHeaders?(link: URL, context: { signal: AbortSignal }): Promise<Record<string, string>>;
  /** How long storing an event may take, files included. A webhook's sender is then asked to try again. */
  answerWithinMs?: number;
  customer?: CustomerLookup;
  isRule?: NoteFilter;
  /** Called once a private note has become a rule, to tell its author what that means. A failure is ignored. */
  onRule?(note: IncomingMessage): Promise<unknown>;
}

/** An inlet that is served at `/webhooks/<name>`. */
export interface WebhookInlet extends Inlet {
  /** The status that makes this sender try again. By default, 500. */
  retryStatus?: number;
  /** Checks the signature over the bytes as they came. */
  verify(body: Uint8Array, headers: Headers): boolean | Promise<boolean>;
  /** What a verified JSON body says. Leave out the agent's own messages, and automatic ones. */
  read(
    payload: unknown,
    headers: Headers,
  ): (Incoming | IncomingUpdate)[] | Promise<(Incoming | IncomingUpdate)[]>;
}

/** What became of one attempt to send something. A send that throws counts as `in_doubt`. */
export type Delivery =
  /** `id` is the channel's own id for the message, by which its later events may name it. */
  | { outcome: "sent"; id?: string }
  /** It was not acted on, and trying again would not help. */
  | { outcome: "refused"; why: string }
  /** Nothing was sent, because the day's quota is used up. It is tried each hour, for two days. */
  | { outcome: "over_quota"; why: string }
  /** `later` means that nothing was sent, and another try may work. `in_doubt` means that it may have been sent. */
  | { outcome: "later" | "in_doubt"; why: string; afterMs?: number };

/**
 * The half of a channel that sends. A method that changes something returns a `Delivery`, or else the helpdesk's
 * own response, whose status tells the outbox whether to go on, try again or give up.
 */
export interface Outlet<Receipt = Response | Delivery> {
  name: string;
  /** In a chat the customer is watching for the reply, so they are sent `delayMessage` when it is late. */
  isChat?: boolean;
  send(message: Outgoing, to: Conversation): Promise<Receipt>;
  /** Reads the helpdesk's id for a message from the JSON that it answered `send` with. */
  idIn?(answer: unknown): string | undefined;
  /** How many bytes of files one message can carry. Without it, only text goes out. */
  maxFileBytes?: number;
  /** Says whether a message arrived, after a send that got no clear answer. Without it, a person gets the case. */
  arrived?(message: Outgoing, to: Conversation): Promise<boolean>;
  /** Says whether a person has the conversation. It is asked before each reply, since a takeover's webhook may be late. */
  heldByPerson?(to: Conversation): Promise<boolean>;
  /** Like `heldByPerson`, for a helpdesk that can also say which contact the conversation has now. */
  look?(to: Conversation): Promise<{ holder?: Holder; contactId?: string }>;
  /** Puts the conversation in front of people, or back with the agent. It must be safe to repeat. */
  assign?(holder: Holder, to: Conversation): Promise<Receipt>;
  /** Called when the customer writes to a case that people have, since the helpdesk may still list it as the agent's. */
  keepWithPeople?(to: Conversation): Promise<Receipt>;
  /** Called when the helpdesk has itself taken a conversation from the agent, in case it still names it as the assignee. */
  letGo?(to: Conversation): Promise<Receipt>;
  /** Called when staff close the case in the console, or it closes because the customer never answered the agent. */
  resolve?(by: Holder, to: Conversation): Promise<Receipt>;
  /** For `caseboard doctor`: tries the credentials, changes nothing, and says what to do about each mistake. */
  diagnose?(context: { signal: AbortSignal }): Promise<string[]>;
}

export type Holder = "agent" | "person";

/** The customer as the helpdesk knows them. */
export interface Contact {
  /** The helpdesk's own id, which means nothing to the shop. */
  id: string;
  name?: string;
  email?: string;
  phone?: string;
  /** The id that the shop's site gave the helpdesk. */
  identifier?: string;
  /** Whether the helpdesk checked `identifier`. A visitor can type any name, address or number. */
  verified?: boolean;
}

/** The shop's id for a contact. With none, the case stays anonymous until a tool calls `identify`. */
export type CustomerLookup = (
  contact: Contact,
  context: { signal: AbortSignal },
) => string | null | undefined | Promise<string | null | undefined>;

/** Whether a private note is meant for the agent. A note is ignored only if this returns `false`. */
export type NoteFilter = (note: { text: string; authorId?: string }) => boolean | Promise<boolean>;

/** Something that happened in a conversation. */
export type Incoming = IncomingMessage | IncomingChange | IncomingFailure | IncomingDeletion;

interface InConversation {
  conversationId: string;
  subject?: string;
  contact?: Contact;
  /** The shop's own id, from a sender that knows it. */
  customerId?: string;
  /** Data for tools, from a sender that the shop trusts. A case keeps the first that it gets. */
  metadata?: Fields;
  /** How replies in this conversation must be written. The latest one counts. */
  replyForm?: ReplyForm;
  /** When it happened, in milliseconds. A takeover or hand-back that is older than the latest one is ignored. */
  at?: number;
}

export interface IncomingMessage extends InConversation {
  /** `reply` is from staff to the customer, and takes the case over. `note` is private, and becomes a rule. */
  type: "customer" | "reply" | "note";
  /** The same however often the message is delivered. */
  id: string;
  /** The helpdesk's id for whoever wrote it. */
  authorId?: string;
  name?: string;
  text?: string;
  /** Used when there is no `text`, or when it shows what `text` cannot, such as hidden words, a table or a picture. */
  html?: string;
  files?: IncomingFile[];
  /** The `id` of the message that this one answers. */
  inReplyTo?: string;
  /** Who sent a mail. If that is another address than the customer's, the case's writes need a person. */
  sender?: Sender;
  /** The address that a mail was sent to, if no channel names it. The agent does not answer, and a person gets the case. */
  strayTo?: string;
  /** Anyone could have written it in the customer's name. If the case knows its customer, a person gets it. */
  isUnproven?: boolean;
  /**
   * A program seems to have sent it, so the agent does not answer and a person gets the case. An `answer`, such as an
   * out-of-office, to a conversation that is under way is only kept in the case for staff to read.
   */
  automatic?: "answer" | "other";
  /** Who had the conversation when this was written. */
  holder?: Holder;
  /** For a helpdesk that announces the opening message twice: once as a `copy`, and once under its own id. */
  opening?: "copy" | "perhaps";
}

export interface IncomingFile {
  name: string;
  url?: string;
  /** In place of `url`. */
  bytes?: Uint8Array;
  /** It is drawn within the text. A copy that comes back with quoted history is left out. */
  isInline?: boolean;
}

export interface IncomingChange extends InConversation {
  /** `changed` says only that the contact or the subject may be new. */
  type: "taken" | "given_back" | "resolved" | "changed";
}

/** The channel accepted one of our replies, and later failed to deliver it. */
export interface IncomingFailure extends InConversation {
  type: "undelivered";
  /** The channel's own id for the reply. */
  replyId: string;
  why: string;
}

/** Staff deleted a private note. Its rule ends with it, unless it seems to restrict something. */
export interface IncomingDeletion extends InConversation {
  type: "note_deleted";
  noteId: string;
}

/** News from the shop, for the case with this id or of this conversation. The customer never sees it. */
export interface IncomingUpdate {
  type: "update";
  /** The same however often it is delivered. */
  id: string;
  caseId?: string;
  conversationId?: string;
  text?: string;
  data?: unknown;
}

export interface Outgoing {
  /** The same on every attempt: an idempotency key, for a helpdesk that takes one. */
  id: string;
  /** A note is for staff alone. */
  type: "reply" | "note";
  /** A reply is Markdown that ends with links to its sources, unless the conversation's `replyForm` says otherwise. */
  text: string;
  /** The same reply as plain text and as HTML, for a channel that sends both. A note has neither. */
  plain?: string;
  html?: string;
  /** Only for a channel with `maxFileBytes`. */
  files?: { name: string; mediaType: string; bytes: Uint8Array }[];
  /** A member of staff wrote it, and not the agent. */
  isByPerson?: boolean;
  /** After this reply nobody has anything to do until the customer writes. */
  awaitsCustomer?: boolean;
  /** When it was written, in milliseconds. */
  at: number;
}

export interface Conversation {
  conversationId: string;
  subject?: string;
  replyForm?: ReplyForm;
  /** Pass it to every `fetch`. */
  signal: AbortSignal;
}
