import type { VNode } from "preact";
import type { Message } from "../src/client/index.ts";
import { AttachedFile, FileName } from "./attachment.tsx";
import type { Chat } from "./chat.ts";
import { Link, Markdown, MessageText } from "./markdown.tsx";
import type { Pending } from "./outbox.ts";
import type { Words } from "./words.ts";

export interface Props {
  chat: Chat;
  words: Words;
}

export function Messages({ chat, words }: Props): VNode {
  const { messages, draft, status } = chat.conversation;
  return (
    <>
      {/* The log appears with its history already in it, so a screen reader announces only what is new. */}
      {status && (
        <div role="log">
          {messages.map((message) => (
            <Said key={message.seq} chat={chat} words={words} message={message} />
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

function Said({ chat, words, message }: Props & { message: Message }): VNode {
  const { author, name, text, attachments = [], sources = [] } = message;
  return (
    <div class={`message ${author}`} part={`message ${author}`}>
      <bdi class="author">
        {{ customer: words.you, agent: words.agent, staff: name || words.staff }[author]}
      </bdi>
      <MessageText author={author} text={text} />
      {attachments.map((file) => (
        <AttachedFile key={file.ref} chat={chat} file={file} />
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
