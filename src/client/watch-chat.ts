// The signed-in customer's chat as plain values, for a page that draws its own.
import type { Message } from "../api/shapes.ts";
import { Chat, type Said } from "./chat.ts";
import { type Conversation, NO_CONVERSATION } from "./conversation.ts";
import { newKey } from "./http.ts";
import type { Pending } from "./outbox.ts";
import { meansSignedOut, type SessionSource } from "./session.ts";
import { refresh, signOut, Visitor } from "./visitor.ts";

export interface ChatMessage extends Pick<Message, "author" | "name" | "text" | "at" | "sources"> {
  /** It stays the same while a message goes from unsent to stored. */
  id: string;
  files: { name: string; read(): Promise<Blob> }[];
  /** Set while the server does not have it. A message that is `refused` cannot be sent as it is. */
  unsent?: { state: "sending" | "failed" | "refused"; error?: Error; retry(): void; discard(): void };
}

export interface ChatState extends Omit<Conversation, "messages"> {
  /** From the customer, the agent and staff, the oldest first. Those that are unsent come last. */
  messages: ChatMessage[];
  isSignedOut: boolean;
  /** The message joins `messages` at once. It throws if there is no chat to send it in. */
  send(text: string, files?: Iterable<File>): void;
  rate(score: number, comment?: string): Promise<unknown>;
  signOut(): void;
  refresh(): void;
}

/** Calls `draw` at once and at each change, until the returned function is called. It needs a browser. */
export function watchChat(source: SessionSource, draw: (chat: ChatState) => void): () => void {
  const visitor: Visitor<Chat> = new Visitor(
    source,
    (session, host) => new Chat(session, host),
    () => draw(stateOf(visitor)),
  );
  draw(stateOf(visitor));
  return () => visitor.stop();
}

export function stateOf(visitor?: Visitor<Chat>): ChatState {
  const conversation = visitor?.conversation ?? NO_CONVERSATION;
  const shown = visitor?.isConfirmed && conversation.connection !== "ended" ? visitor.chat : undefined;
  function chat(): Chat {
    if (visitor?.chat) return visitor.chat;
    throw conversation.error ?? new Error("The site has not yet said who is signed in.");
  }
  return {
    ...conversation,
    messages: shown
      ? [
          ...shown.messages.map((said) => stored(shown, said)),
          ...shown.outbox.pending.map((each) => onItsWay(shown, each)),
        ]
      : [],
    isSignedOut: meansSignedOut(conversation.error),
    send(text, given = []) {
      const files = [...given];
      if (text.trim() || files.length > 0) chat().send({ key: newKey(), text: text.trim(), files });
    },
    rate: async (score, comment) => chat().case().rate(score, comment),
    signOut,
    refresh,
  };
}

function stored(chat: Chat, said: Said): ChatMessage {
  const { caseId, seq, idempotencyKey, author, name, text, at, sources, attachments = [] } = said;
  const files = attachments.map(({ ref, name }) => ({ name, read: () => chat.case(caseId).download(ref) }));
  return { id: idempotencyKey ?? `${caseId} ${seq}`, author, name, text, at, sources, files };
}

function onItsWay({ outbox }: Chat, message: Pending): ChatMessage {
  const { key, text, sentAt, files, state, error } = message;
  const actions = { retry: () => outbox.retry(message), discard: () => outbox.remove(message) };
  return {
    id: key,
    author: "customer",
    text,
    at: new Date(sentAt).toISOString(),
    files: files.map((file) => ({ name: file.name, read: async () => file })),
    unsent:
      state === "stored" ? undefined : { state: state === "slow" ? "sending" : state, error, ...actions },
  };
}
