import { Fragment, type VNode } from "preact";
import type { Said } from "../src/client/chat.ts";
import type { Pending } from "../src/client/outbox.ts";
import { AttachedFile, FileName } from "./attachment.tsx";
import type { BoxChat } from "./chat.ts";
import { Link, Markdown, MessageText } from "./markdown.tsx";
import type { Times } from "./times.ts";
import type { Words } from "./words.ts";

export interface Props {
  chat: BoxChat;
  words: Words;
}

export function Messages({ chat, words, times }: Props & { times: Times }): VNode {
  const { draft, status } = chat.conversation;
  const { messages } = chat;
  const days = messages.map(({ at }) => times.day(at));
  return (
    <>
      {/* The log appears with its history already in it, so a screen reader announces only what is new. */}
      {status && (
        <div role="log">
          {messages.map((message, index) => (
            <Fragment key={`${message.caseId} ${message.seq}`}>
              {days[index] !== days[index - 1] && (
                <p class="day" part="day">
                  {days[index]}
                </p>
              )}
              <Bubble chat={chat} words={words} message={message} time={times.time(message.at)} />
            </Fragment>
          ))}
        </div>
      )}
      {draft && (
        <div class="message agent writing" part="message agent">
          <Markdown text={draft} />
        </div>
      )}
      {chat.outbox.pending.map((message) => (
        <OnItsWay key={message.key} chat={chat} words={words} message={message} />
      ))}
    </>
  );
}

function Bubble({ chat, words, message, time }: Props & { message: Said; time: string }): VNode {
  const { caseId, at, author, name, text, attachments = [], sources = [] } = message;
  return (
    <div class={`message ${author}`} part={`message ${author}`}>
      <bdi class="author">
        {{ customer: words.you, agent: words.agent, staff: name || words.staff }[author]}
      </bdi>
      <MessageText author={author} text={text} />
      {attachments.map((file) => (
        <AttachedFile key={file.ref} chat={chat} caseId={caseId} file={file} />
      ))}
      {sources.length > 0 && (
        <div class="sources">
          {words.sources}
          <ul>
            {sources.map(({ title, url }) => (
              <li>
                <Link href={url}>{title}</Link>
              </li>
            ))}
          </ul>
        </div>
      )}
      <time dateTime={at} part="time">
        {time}
      </time>
    </div>
  );
}

function OnItsWay({ chat, words, message }: Props & { message: Pending }): VNode {
  const { text, files, state, progress } = message;
  const isMoving = state === "sending" || state === "slow";
  return (
    <div class="pending">
      <div class="message customer" part="message customer">
        {text && <p dir="auto">{text}</p>}
        {files.map(({ name }) => (
          <span class="file">
            <FileName name={name} />
          </span>
        ))}
      </div>
      {isMoving && (
        <p class="note">
          {files.length > 0 && <progress value={progress ?? 0} aria-label={words.sending} />}
          {state === "slow" ? words.stillSending : words.sending}
        </p>
      )}
      {state === "failed" && (
        <p class="note">
          <span role="alert">{words.notSent}</span>
          <button type="button" class="link" onClick={() => chat.outbox.retry(message)}>
            {words.retry}
          </button>
          <button type="button" class="link" onClick={() => chat.edit(message)}>
            {words.edit}
          </button>
        </p>
      )}
    </div>
  );
}
