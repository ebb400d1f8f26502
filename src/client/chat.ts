// One customer's chat, without the drawing: what has been said, and what is on its way.
import type { Message } from "../api/shapes.ts";
import { caseInChat, chatOf, numberInChat } from "../core/chat-id.ts";
import { type CaseClient, type Client, createClient } from "./client.ts";
import { type Conversation, NO_CONVERSATION } from "./conversation.ts";
import { allItems, CaseboardError } from "./http.ts";
import { type Draft, Outbox, type OutboxOwner, type Pending } from "./outbox.ts";
import type { ChatSession } from "./session.ts";

export type Said = Message & { caseId: string };

/** What a chat needs of whoever opened it. */
export interface Host {
  /** Asks the site who is signed in. If that is somebody else, `signal` has ended by the time that it answers. */
  ask(): Promise<ChatSession>;
  changed(): void;
  signal: AbortSignal;
}

export class Chat implements OutboxOwner {
  /** The case that `conversation` is of. */
  caseId: string;
  conversation: Conversation = NO_CONVERSATION;
  readonly outbox: Outbox;
  protected readonly host: Host;
  protected fetch: typeof fetch = (...request) => fetch(...request);
  readonly #client: Client;
  /** The case whose stream is open. It is ahead of `caseId` until that stream has caught up. */
  #watchedId: string;
  /** The messages of the chat's case before this one. */
  #earlier: Said[] = [];
  #unwatch = (): void => {};

  constructor({ url, caseId, token }: ChatSession, host: Host) {
    async function confirmedToken(): Promise<string> {
      host.signal.throwIfAborted();
      const session = await host.ask();
      host.signal.throwIfAborted();
      return session.token;
    }
    this.#client = createClient({
      url,
      token,
      refreshToken: confirmedToken,
      // A token outlives a sign-out, so nothing is sent in the customer's name before the site has said that it is still they.
      fetch: async (address, request) => {
        if (request?.method === "POST") await confirmedToken();
        return this.fetch(address, request);
      },
    });
    this.caseId = this.#watchedId = caseId;
    this.host = host;
    this.outbox = new Outbox(this, host.signal);
    host.signal.addEventListener("abort", () => this.pause());
  }

  /** This conversation and the one before it, in order of time. */
  get messages(): Said[] {
    const own = this.conversation.messages.map((message) => ({ ...message, caseId: this.caseId }));
    return [...this.#earlier, ...own].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  }

  case(id = this.caseId): CaseClient {
    return this.#client.case(id);
  }

  send(draft: Draft): Pending {
    return this.outbox.add({ ...draft, sentAt: Date.now(), caseId: this.caseId });
  }

  /** It only goes forward, because an answer that names an earlier case may have been overtaken. */
  moveTo(caseId: string): void {
    if (numberInChat(caseId) <= numberInChat(this.#watchedId)) return;
    this.#watchedId = caseId;
    this.watch();
  }

  /** Starts a new stream, in place of any that is open. */
  watch(): void {
    this.pause();
    if (this.host.signal.aborted) return;
    const caseId = this.#watchedId;
    let wasLive = false;
    this.#unwatch = this.case(caseId).watch((next) => {
      const { connection } = next;
      // A new stream starts from nothing, so what is on the screen stays until it has caught up.
      if (connection === "connecting") this.conversation = { ...this.conversation, draft: "", connection };
      else if (connection === "live") this.#show(caseId, next, wasLive);
      else this.#end(next.error);
      wasLive = connection === "live";
      this.changed();
    });
  }

  pause(): void {
    this.#unwatch();
  }

  changed(): void {
    this.host.changed();
  }

  async deliver({ caseId: sentTo, key, text, files }: Pending): Promise<void> {
    const { signal } = this.host;
    const { caseId = sentTo } = await this.case(sentTo).send(text, { files, idempotencyKey: key, signal });
    // Another tab may have sent it already, and then no stream will bring it again.
    this.outbox.reconcile(this.messages);
    if (this.conversation.connection !== "live") this.watch();
    this.moveTo(caseId);
  }

  // The chat box overrides these three, since it keeps drafts and has a place to put a message back into.

  forget(_message: Pending): void {}

  refused(_message: Pending, _error: CaseboardError): void {}

  protected erased(): void {
    this.outbox.restore([]);
  }

  #show(caseId: string, conversation: Conversation, wasLive: boolean): void {
    if (caseId !== this.caseId) this.#earlier = this.messages.filter((said) => said.caseId === this.caseId);
    this.caseId = caseId;
    this.conversation = conversation;
    this.outbox.reconcile(this.messages);
    if (wasLive) return;
    this.outbox.retry();
    // If this fails, it is tried again with the next stream.
    this.#readEarlier().catch(() => {});
  }

  /** With an error the token was refused, or the case is gone, and then nothing may stay on show either. */
  #end(error: Error | undefined): void {
    this.#earlier = [];
    this.conversation = { ...NO_CONVERSATION, connection: "ended", error };
    if (!error) this.erased();
  }

  async #readEarlier(): Promise<void> {
    const shownId = this.caseId;
    if (numberInChat(shownId) < 2) return;
    const caseId = caseInChat(chatOf(shownId), numberInChat(shownId) - 1);
    const messages = await allItems((cursor) => this.case(caseId).messages({ cursor })).catch((error) => {
      // An erased case has none.
      if (error instanceof CaseboardError && error.status === 410) return [];
      throw error;
    });
    if (this.caseId !== shownId || this.conversation.connection === "ended") return;
    this.#earlier = messages.map((message) => ({ ...message, caseId }));
    this.outbox.reconcile(messages);
    this.changed();
  }
}
