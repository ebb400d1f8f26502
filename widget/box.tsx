// The whole box: it gets a session, and draws the chat in the page or behind a button.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { CaseboardError, type Conversation, NO_CONVERSATION } from "../src/client/index.ts";
import { Chat } from "./chat.ts";
import { Composer } from "./composer.tsx";
import { Icon } from "./icons.tsx";
import { Messages } from "./messages.tsx";
import { Rating } from "./rating.tsx";
import { awaitSession, type SessionSource } from "./session.ts";
import { fill, type Words } from "./words.ts";

/** The width in box.css below which the panel fills the screen. */
const PHONE = "(max-width: 30rem)";

export interface Settings {
  source: SessionSource | undefined;
  words: Words;
}

interface Connected {
  chat: Chat | undefined;
  conversation: Conversation;
  restart(): void;
}

function useCounter(): [number, () => void] {
  const [count, setCount] = useState(0);
  return [count, () => setCount((last) => last + 1)];
}

function useChat(source: SessionSource | undefined): Connected {
  const [, changed] = useCounter();
  const [attempt, restart] = useCounter();
  const [found, setFound] = useState<{ chat?: Chat; error?: Error }>({});
  useEffect(() => {
    if (!source) return;
    const stop = new AbortController();
    const { signal } = stop;
    async function connect(from: SessionSource): Promise<void> {
      const chat = new Chat(await awaitSession(from, signal), from, { changed, replaced: restart }, signal);
      await chat.start();
      setFound({ chat });
    }
    setFound({});
    connect(source).catch((error) => signal.aborted || setFound({ error }));
    return () => stop.abort();
  }, [source, attempt]);
  const { chat, error } = found;
  const before: Conversation = error ? { ...NO_CONVERSATION, connection: "ended", error } : NO_CONVERSATION;
  return { chat, conversation: chat?.conversation ?? before, restart };
}

function statusOf({ connection, status, withPerson, error }: Conversation): keyof Words | undefined {
  if (connection === "connecting") return status ? "reconnecting" : "connecting";
  if (error)
    return error instanceof CaseboardError && [401, 403].includes(error.status) ? "signedOut" : "unavailable";
  if (connection === "ended") return "ended";
  if (status === "handed_off") return withPerson ? "withPerson" : "waitingForPerson";
  if (status === "needs_approval") return "needsApproval";
  return status === "waiting" ? undefined : status;
}

function Panel(props: Connected & { words: Words; children?: ComponentChildren }): VNode {
  const { chat, conversation, restart, words, children } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const status = statusOf(conversation);
  // A rating form that was left open is put away when the customer writes again.
  const lastSaid = conversation.messages.findLast(({ author }) => author === "customer");
  const hasEnded = conversation.connection === "ended";
  return (
    <section class="panel" part="panel" aria-label={words.title}>
      <header part="header">
        <h2>{words.title}</h2>
        {children}
      </header>
      {/* biome-ignore lint/a11y: it scrolls, so the keyboard has to reach it, and it is no group of fields */}
      <div ref={scroller} class="scroller" role="group" aria-label={words.conversation} tabIndex={0}>
        <div>
          {words.greeting && !hasEnded && (
            <div class="message agent" part="message agent">
              <p dir="auto">{words.greeting}</p>
            </div>
          )}
          {chat && <Messages chat={chat} words={words} />}
          {chat && !hasEnded && <Rating key={lastSaid?.seq} chat={chat} words={words} />}
        </div>
      </div>
      <p class="status" part="status">
        <span role="status">{status && words[status]}</span>
        {hasEnded && (
          <button type="button" class="link" onClick={() => restart()}>
            {conversation.error ? words.retry : words.startAgain}
          </button>
        )}
      </p>
      <div class="problems" role="alert">
        {chat?.problems.map(({ word, name = "" }) => (
          <p>{fill(words[word], { name })}</p>
        ))}
      </div>
      {chat && !hasEnded && (
        <Composer chat={chat} words={words} onSend={() => scroller.current?.scrollTo(0, 0)} />
      )}
    </section>
  );
}

export function Inline({ source, words }: Settings): VNode {
  return <Panel {...useChat(source)} words={words} />;
}

/** A button in the corner. The site is asked for a case only once it has been pressed. */
export function Launcher({ source, words }: Settings): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [isOpen, setOpen] = useState(false);
  const [wasOpened, setWasOpened] = useState(false);
  const connected = useChat(wasOpened ? source : undefined);
  const replySeq = connected.conversation.messages.findLast(({ author }) => author !== "customer")?.seq ?? 0;
  const readSeq = useRef(0);
  if (isOpen) readSeq.current = replySeq;
  const isUnread = replySeq > readSeq.current;

  // The box to type in exists only once there is a session. On a phone, its keyboard would hide the conversation.
  useEffect(() => {
    if (isOpen && !matchMedia(PHONE).matches)
      dialog.current?.querySelector<HTMLElement>("[part=composer] textarea")?.focus();
  }, [isOpen, connected.chat]);

  function open(): void {
    // On a phone the panel covers the page, so the keyboard and screen readers must not reach what is behind it.
    if (matchMedia(PHONE).matches) dialog.current?.showModal();
    else dialog.current?.show();
    setOpen(true);
    setWasOpened(true);
  }

  const close = (): void => dialog.current?.close();
  return (
    <>
      <button
        type="button"
        class={isUnread ? "launcher accent unread" : "launcher accent"}
        part="launcher"
        aria-label={isUnread ? words.unread : words.open}
        aria-expanded={isOpen}
        onClick={isOpen ? close : open}
      >
        <Icon name="chat" />
      </button>
      <dialog
        ref={dialog}
        aria-label={words.title}
        onClose={() => setOpen(false)}
        onKeyDown={({ key, isComposing }) => key === "Escape" && !isComposing && close()}
      >
        <Panel {...connected} words={words}>
          <button type="button" class="icon" aria-label={words.close} onClick={close}>
            <Icon name="close" />
          </button>
        </Panel>
      </dialog>
    </>
  );
}
