import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Markdown, MessageText } from "../../widget/markdown.tsx";
import { count } from "../format.ts";
import { articleLink, boardLink } from "../route.ts";
import { Empty, Fold, Tail, Time } from "../ui/parts.tsx";
import { Call } from "./call.tsx";
import { useCase } from "./context.ts";
import { File } from "./files.tsx";
import { editWords, type Item, type MessageItem } from "./items.ts";
import { WithRefs } from "./refs.tsx";

const ITEMS_AT_ONCE = 150;
/** A reader this close to the end is following the case, and is kept there. */
const NEAR_END_PX = 60;

export function Timeline(): VNode {
  const { log } = useCase();
  const pane = useRef<HTMLElement>(null);
  // How many items there were when the reader scrolled away from the end.
  const [leftAt, setLeftAt] = useState<number>();
  const { draft } = log.live;
  const lastTop = useRef(0);
  function toEnd(): void {
    pane.current?.scrollTo(0, pane.current.scrollHeight);
    lastTop.current = pane.current?.scrollTop ?? 0;
  }
  function keepUp(): void {
    if (leftAt === undefined) toEnd();
  }
  useLayoutEffect(keepUp, [log.items.length, draft, log.status]);
  // A photo that loads also moves the end away, so only scrolling up counts as leaving it.
  function onScroll(): void {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = pane.current ?? {};
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) setLeftAt(undefined);
    else if (scrollTop < lastTop.current) setLeftAt(leftAt ?? log.items.length);
    lastTop.current = scrollTop;
  }
  const unseen = log.items.slice(leftAt ?? log.items.length).filter(({ kind }) => kind === "message").length;
  return (
    <div class="scroller">
      <section
        ref={pane}
        class="timeline"
        aria-label="Conversation"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it
        tabIndex={0}
        onLoadCapture={keepUp}
        onScroll={onScroll}
      >
        <h2 class="unseen">Conversation</h2>
        {log.items.length === 0 && <Empty>Nobody has written yet.</Empty>}
        {/* While someone reads further up, new items must not push old ones out from above them. */}
        <Tail
          items={log.items}
          size={ITEMS_AT_ONCE + log.items.length - (leftAt ?? log.items.length)}
          class="items"
        >
          {(item, index) => <Entry key={index} item={item} />}
        </Tail>
        {draft ? (
          <div class="message agent">
            <p class="hint">Agent, writing…</p>
            <div class="bubble prose markdown" dir="auto">
              <Markdown text={draft} />
            </div>
          </div>
        ) : (
          log.status === "working" && <p class="remark loading">The agent is working…</p>
        )}
      </section>
      <div role="status" class="news">
        {unseen > 0 && (
          <button type="button" class="primary" onClick={toEnd}>
            {count(unseen, "new message")} ↓
          </button>
        )}
      </div>
    </div>
  );
}

function Entry({ item }: { item: Item }): VNode {
  const { id } = useCase();
  switch (item.kind) {
    case "message":
      return <Message item={item} />;
    case "unsent":
      return (
        <li class="message unsent">
          <p class="hint">
            <strong>{item.title}.</strong> The customer did not see this.
          </p>
          <p class="bubble prose" dir="auto">
            {item.text}
          </p>
          <p class="hint" dir="auto">
            {item.why}
          </p>
        </li>
      );
    case "call":
      return (
        <li class="call">
          <Call call={item} />
        </li>
      );
    case "edit":
      return (
        <li class="remark">
          <a href={boardLink(id, { edit: item.seq })}>{editWords(item)}</a>
        </li>
      );
    case "rule":
      return (
        <li class="remark">
          {item.change === "given" ? (
            <>
              The agent was given a rule from <bdi>{item.rule.author}</bdi>
            </>
          ) : item.change === "released" ? (
            "That result released a rule"
          ) : (
            "The agent was told that a rule no longer applies"
          )}
          : <bdi>{item.rule.text}</bdi>
        </li>
      );
    case "remark":
      return (
        <li class={item.isTrouble ? "remark trouble" : "remark"}>
          <WithRefs text={item.text} />
        </li>
      );
  }
}

function Message({ item: { message } }: { item: MessageItem }): VNode {
  const { author, name, sender, at, text, quote, attachments, sources } = message;
  const role = { customer: "Customer", agent: "Agent", staff: "Staff" }[author];
  return (
    <li class={`message ${author}`}>
      <p class="hint">
        <strong>{role}</strong> {name && <bdi>{name}</bdi>} <Time at={at} />
      </p>
      {sender && (
        <p class="hint">
          From <bdi>{sender.address}</bdi>
          {sender.envelope && (
            <>
              , sent by <bdi>{sender.envelope}</bdi>
            </>
          )}
          {sender.replyTo && (
            <>
              . Replies go to <bdi>{sender.replyTo}</bdi>
            </>
          )}
        </p>
      )}
      {text && (
        <div class="bubble prose markdown" dir="auto">
          <MessageText author={author} text={text} />
        </div>
      )}
      {quote && (
        <Fold summary="Quoted earlier messages">
          <p class="prose" dir="auto">
            {quote.trim()}
          </p>
        </Fold>
      )}
      {sources && (
        <p class="row hint">
          Sources:
          {sources.map(({ id, title }) => (
            <a key={id} href={articleLink(id)} dir="auto">
              {title}
            </a>
          ))}
        </p>
      )}
      {attachments?.map((file) => (
        <File key={file.ref} file={file} />
      ))}
    </li>
  );
}
