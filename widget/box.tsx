// The whole box: it gets a session, and draws the chat in the page or behind a button.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Conversation, NO_CONVERSATION } from "../src/client/conversation.ts";
import { meansSignedOut, type SessionSource } from "../src/client/session.ts";
import { Visitor } from "../src/client/visitor.ts";
import { BoxChat } from "./chat.ts";
import { Composer } from "./composer.tsx";
import { hasChattedHere } from "./drafts.ts";
import { Icon } from "./icons.tsx";
import { Messages } from "./messages.tsx";
import { Rating } from "./rating.tsx";
import type { Times } from "./times.ts";
import { fill, type Words } from "./words.ts";

/** The width in box.css below which the panel fills the screen. */
const PHONE = "(max-width: 30rem)";

export interface Settings {
  source: SessionSource | undefined;
  words: Words;
  times: Times;
}

function useVisitor(source: SessionSource | undefined): Visitor<BoxChat> | undefined {
  const [, setChanges] = useState(0);
  const [visitor, setVisitor] = useState<Visitor<BoxChat>>();
  useEffect(() => {
    const changed = (): void => setChanges((count) => count + 1);
    const next = source
      ? new Visitor(source, (session, host) => new BoxChat(session, host), changed)
      : undefined;
    setVisitor(next);
    return () => next?.stop();
  }, [source]);
  return visitor;
}

function statusOf({ connection, status, withPerson, error }: Conversation): keyof Words | undefined {
  if (connection === "connecting") return status ? "reconnecting" : "connecting";
  if (error) return meansSignedOut(error) ? "signedOut" : "unavailable";
  if (connection === "ended") return "ended";
  if (status === "handed_off") return withPerson ? "withPerson" : "waitingForPerson";
  if (status === "needs_approval") return "needsApproval";
  return status === "waiting" ? undefined : status;
}

interface PanelProps extends Omit<Settings, "source"> {
  visitor: Visitor<BoxChat> | undefined;
  isOpen: boolean;
  children?: ComponentChildren;
}

function Panel({ visitor, isOpen, words, times, children }: PanelProps): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const conversation = visitor?.conversation ?? NO_CONVERSATION;
  const { error } = conversation;
  const status = statusOf(conversation);
  const hasEnded = conversation.connection === "ended";
  const chat = visitor?.chat?.isLoaded && !hasEnded ? visitor.chat : undefined;
  // A rating form that was left open is put away when the customer writes again.
  const lastSaid = chat?.messages.findLast(({ author }) => author === "customer");
  // While the site is being asked, the chat is only hidden, so that it keeps its place and an open file picker.
  const isHidden = chat && !visitor?.isConfirmed;

  useEffect(() => {
    if (isOpen && !isHidden && !document.hidden) chat?.markRead();
  });
  useEffect(() => {
    if (error && !meansSignedOut(error)) console.warn("<caseboard-chat> is not available.", error);
  }, [error]);
  // A page may bring the box into view by scrolling to it, or by showing a part of itself that was hidden.
  useEffect(() => {
    let wasOutOfView = false;
    const observer = new IntersectionObserver((changes) => {
      const isInView = changes.at(-1)?.isIntersecting;
      if (isInView && wasOutOfView) visitor?.check();
      wasOutOfView = !isInView;
    });
    if (scroller.current && isOpen) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, [visitor, isOpen]);

  return (
    <section class={isHidden ? "panel unconfirmed" : "panel"} part="panel" aria-label={words.title}>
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
          {chat && <Messages chat={chat} words={words} times={times} />}
          {chat && <Rating key={lastSaid?.at} chat={chat} words={words} />}
        </div>
      </div>
      <p class="status" part="status">
        <span role="status">{status && words[status]}</span>
        {hasEnded && (
          <button type="button" class="link" onClick={() => visitor?.returned()}>
            {error ? words.retry : words.startAgain}
          </button>
        )}
      </p>
      <div class="problems" role="alert">
        {chat?.problems.map(({ word, name = "" }) => (
          <p>{fill(words[word], { name })}</p>
        ))}
      </div>
      {chat && <Composer chat={chat} words={words} onSend={() => scroller.current?.scrollTo(0, 0)} />}
    </section>
  );
}

export function Inline({ source, ...settings }: Settings): VNode {
  return <Panel {...settings} visitor={useVisitor(source)} isOpen />;
}

/** A button in the corner. The site is asked for a chat once it is pressed, or if a reply may be waiting. */
export function Launcher({ source, ...settings }: Settings): VNode {
  const { words } = settings;
  const dialog = useRef<HTMLDialogElement>(null);
  const [isOpen, setOpen] = useState(false);
  const [isWanted, setWanted] = useState(false);
  const visitor = useVisitor(isWanted ? source : undefined);
  const isUnread = !isOpen && visitor?.isConfirmed && visitor.chat?.hasUnread;

  useEffect(() => void hasChattedHere().then((has) => has && setWanted(true)), []);

  // The box to type in exists only once there is a session. On a phone, its keyboard would hide the conversation.
  useEffect(() => {
    if (isOpen && !matchMedia(PHONE).matches)
      dialog.current?.querySelector<HTMLElement>("[part=composer] textarea")?.focus();
  }, [isOpen, visitor?.chat?.isLoaded]);

  function open(): void {
    // On a phone the panel covers the page, so the keyboard and screen readers must not reach what is behind it.
    if (matchMedia(PHONE).matches) dialog.current?.showModal();
    else dialog.current?.show();
    setOpen(true);
    setWanted(true);
    visitor?.returned();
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
        <Panel {...settings} visitor={visitor} isOpen={isOpen}>
          <button type="button" class="icon" aria-label={words.close} onClick={close}>
            <Icon name="close" />
          </button>
        </Panel>
      </dialog>
    </>
  );
}
