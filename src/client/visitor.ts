// Whoever is at this page. A page can outlast a sign-out, in a tab that was left open or behind the Back button, so
// the site is asked again each time that the page comes into view.
import { chatOf } from "../core/chat-id.ts";
import type { Chat, Host } from "./chat.ts";
import { type Conversation, NO_CONVERSATION } from "./conversation.ts";
import { backOff, mayPass } from "./http.ts";
import { type ChatSession, fetchSession, meansSignedOut, type SessionSource, signedOut } from "./session.ts";

// This folder is compiled without the browser's types.
declare const window: EventTarget;
declare const document: EventTarget & { hidden: boolean };

const SIGNED_OUT = "caseboard-signed-out";
const SIGNED_IN = "caseboard-signed-in";

/** Takes the chat off this page, and off the site's other tabs. */
export function signOut(): void {
  window.dispatchEvent(new Event(SIGNED_OUT));
  const tabs = new BroadcastChannel(SIGNED_OUT);
  tabs.postMessage(null);
  tabs.close();
}

/** Asks the site again who is signed in. */
export function refresh(): void {
  window.dispatchEvent(new Event(SIGNED_IN));
}

export class Visitor<Own extends Chat> {
  chat: Own | undefined;
  /** False from when the page goes out of view until the site has answered again. Until then, hide the chat. */
  isConfirmed = false;
  #error: Error | undefined;
  readonly #source: SessionSource;
  readonly #open: (session: ChatSession, host: Host) => Own;
  readonly #changed: () => void;
  readonly #stopped = new AbortController();
  #chatEnded = new AbortController();
  /** The newest question to the site. An answer to an older one may be about whoever was here before. */
  #asking!: Promise<ChatSession>;

  constructor(source: SessionSource, open: (session: ChatSession, host: Host) => Own, changed: () => void) {
    this.#source = source;
    this.#open = open;
    const { signal } = this.#stopped;
    this.#changed = () => signal.aborted || changed();
    const on = (target: EventTarget, type: string, act: (event: Event) => void): void =>
      target.addEventListener(type, act, { signal });
    on(document, "visibilitychange", () => (document.hidden ? this.#hide() : this.returned()));
    on(window, "pagehide", () => this.chat?.pause());
    on(window, "pageshow", (event) => Object(event).persisted && this.returned());
    on(window, SIGNED_IN, () => this.returned());
    on(window, "focus", () => this.check());
    // A phone that changed networks keeps a dead stream, and is not told.
    on(window, "online", () => {
      this.chat?.watch();
      this.check();
    });
    const tabs = new BroadcastChannel(SIGNED_OUT);
    signal.addEventListener("abort", () => tabs.close());
    tabs.onmessage = () => this.#dismiss(signedOut());
    on(window, SIGNED_OUT, () => this.#dismiss(signedOut()));
    this.check();
  }

  /** What may be shown of the current case. */
  get conversation(): Conversation {
    if (this.#error) return { ...NO_CONVERSATION, connection: "ended", error: this.#error };
    return this.chat && this.isConfirmed ? this.chat.conversation : NO_CONVERSATION;
  }

  stop(): void {
    this.#stopped.abort();
    this.#dismiss(signedOut());
  }

  /** The chat has come back into view. It stays hidden until the site has answered. */
  returned(): void {
    this.#hide();
    this.chat?.watch();
    this.check();
  }

  /** Asks the site, and leaves the chat on show meanwhile. */
  check(): void {
    this.#ask().catch(() => {});
  }

  #hide(): void {
    this.isConfirmed = false;
    this.#changed();
  }

  /** After a failure that may pass, it keeps asking until the site answers or a newer question takes over. */
  #ask(failures = 0): Promise<ChatSession> {
    const asking: Promise<ChatSession> = fetchSession(this.#source).then(
      (session) => (this.#asking === asking ? this.#admit(session) : this.#asking),
      (error) => {
        if (this.#asking !== asking) return this.#asking;
        if (meansSignedOut(error) || !mayPass(error)) this.#dismiss(error);
        else {
          const again = (): unknown => this.#asking === asking && this.#ask(failures + 1);
          backOff(failures, error, this.#stopped.signal)
            .then(again)
            .catch(() => {});
        }
        throw error;
      },
    );
    this.#asking = asking;
    return asking;
  }

  #admit(session: ChatSession): ChatSession {
    if (this.chat && chatOf(this.chat.caseId) === chatOf(session.caseId)) this.chat.moveTo(session.caseId);
    else {
      this.#chatEnded.abort();
      this.#chatEnded = new AbortController();
      this.chat = this.#open(session, {
        ask: () => this.#ask(),
        changed: this.#changed,
        signal: this.#chatEnded.signal,
      });
      this.chat.watch();
    }
    this.#error = undefined;
    this.isConfirmed = true;
    this.#changed();
    return session;
  }

  /** It also takes the place of any question that is still out, whose answer would bring the chat back. */
  #dismiss(error: Error): void {
    this.#asking = Promise.reject(error);
    this.#asking.catch(() => {});
    this.#chatEnded.abort();
    this.chat = undefined;
    this.#error = error;
    this.#changed();
  }
}
