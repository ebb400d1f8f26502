import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { FileName } from "./attachment.tsx";
import { Icon } from "./icons.tsx";
import type { Props } from "./messages.tsx";
import { fill } from "./words.ts";

const ACCEPTED = "image/*,.heic,.heif,.pdf,.txt,.csv,.tsv,.log";
/** Safari ends a composition before it reports the Enter that ended it, and marks that key with this code. */
const COMPOSING_KEY_CODE = 229;

export function Composer({ chat, words, onSend }: Props & { onSend(): void }): VNode {
  const { text, files } = chat.draft;
  const box = useRef<HTMLTextAreaElement>(null);

  useLayoutEffect(() => {
    const { current } = box;
    if (!current) return;
    current.style.height = "";
    if (text && current.scrollHeight > 0) current.style.height = `${current.scrollHeight}px`;
  }, [text]);

  function send(event: Event): void {
    event.preventDefault();
    chat.sendDraft();
    box.current?.focus();
    onSend();
  }

  function onKeyDown(event: KeyboardEvent): void {
    const isComposing = event.isComposing || event.keyCode === COMPOSING_KEY_CODE;
    if (event.key === "Enter" && !event.shiftKey && !isComposing) send(event);
  }

  /** Cells copied from a spreadsheet come as both text and a picture, and it is the text that is meant. */
  function takeFiles(event: Event, data: DataTransfer | null): void {
    if (!data?.files.length || (event.type === "paste" && data.types.includes("text/plain"))) return;
    event.preventDefault();
    chat.attach([...data.files]);
  }

  return (
    <form part="composer" onSubmit={send}>
      <ul class="chosen">
        {files.map((file) => (
          <li class="file" aria-busy={chat.preparing.has(file)}>
            <FileName
              name={chat.preparing.has(file) ? fill(words.preparing, { name: file.name }) : file.name}
            />
            <button
              type="button"
              class="icon"
              aria-label={fill(words.remove, { name: file.name })}
              onClick={() => {
                chat.detach(file);
                box.current?.focus();
              }}
            >
              <Icon name="close" />
            </button>
          </li>
        ))}
      </ul>
      <label class="icon">
        <Icon name="attach" />
        <input
          type="file"
          multiple
          accept={ACCEPTED}
          aria-label={words.attach}
          onChange={({ currentTarget: input }) => {
            chat.attach([...(input.files ?? [])]);
            input.value = "";
          }}
        />
      </label>
      <textarea
        ref={box}
        rows={1}
        dir={text ? "auto" : undefined}
        enterkeyhint="send"
        aria-label={words.message}
        placeholder={words.placeholder}
        value={text}
        onInput={({ currentTarget }) => chat.type(currentTarget.value)}
        onKeyDown={onKeyDown}
        onPaste={(event) => takeFiles(event, event.clipboardData)}
        onDrop={(event) => takeFiles(event, event.dataTransfer)}
      />
      <button type="submit" class="icon accent" aria-label={words.send}>
        <Icon name="send" />
      </button>
    </form>
  );
}
