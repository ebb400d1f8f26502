import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { exactly, figure, fromNow, lasted } from "../format.ts";
import { useListener } from "../hooks/listener.ts";

const TICK_MS = 15_000;

export type Tone = "neutral" | "info" | "good" | "warn" | "bad";
export type Children = { children?: ComponentChildren };

export function Badge({ tone = "neutral", children }: Children & { tone?: Tone }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** How many cases need a person, for the tab's title. */
export const TitleCount = createContext(0);

/** A screen's heading. It takes the focus when the screen opens, as a page load would. */
export function Title({ children }: { children: string }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus({ preventScroll: true }), []);
  const waiting = useContext(TitleCount);
  // A hidden tab paints nothing, so an effect that waits for a paint would be late.
  useLayoutEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${children} · Caseboard`;
  }, [children, waiting]);
  return (
    <h1 ref={heading} tabIndex={-1} dir="auto">
      {children}
    </h1>
  );
}

const clock = new EventTarget();
setInterval(() => clock.dispatchEvent(new Event("tick")), TICK_MS);

const TIME_WORDS = { "from now": fromNow, lasted, exactly };

export function Time({ at, as = "from now" }: { at: string; as?: keyof typeof TIME_WORDS }): VNode {
  return (
    <time dateTime={at} title={exactly(at)}>
      {useListener(clock, "tick", () => TIME_WORDS[as](at))}
    </time>
  );
}

export function Empty({ children }: Children): VNode {
  return <p class="empty">{children}</p>;
}

/** Draws only the end of a long list, and the rest on request. */
export function Tail<Item>(props: {
  items: Item[];
  size: number;
  class: string;
  children(item: Item, index: number): VNode;
}): VNode {
  // Once a reader has asked for more, the start stays put as the list grows.
  const [asked, setAsked] = useState(Number.POSITIVE_INFINITY);
  const start = Math.max(0, Math.min(asked, props.items.length - props.size));
  return (
    <>
      {start > 0 && (
        <button type="button" class="quiet more" onClick={() => setAsked(start - props.size)}>
          Show earlier ({figure(start)} more)
        </button>
      )}
      <ol class={props.class}>
        {props.items.slice(start).map((item, index) => props.children(item, start + index))}
      </ol>
    </>
  );
}

/** What is inside is drawn only while it is open. */
export function Fold(props: Children & { summary: ComponentChildren }): VNode {
  const [open, setOpen] = useState(false);
  return (
    <details class="fold" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{props.summary}</summary>
      {open && <div class="folded">{props.children}</div>}
    </details>
  );
}

export function Code({ children }: Children): VNode {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it
  return <pre tabIndex={0}>{children}</pre>;
}

/** A modal that is open for as long as it is drawn. */
export function Dialog(props: Children & { title: string; class?: string; onClose(): void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  // Closing it, and not just removing it, gives the focus back to where it was.
  useLayoutEffect(() => () => dialog.current?.close(), []);
  return (
    <dialog ref={dialog} class={props.class} aria-label={props.title} onClose={props.onClose}>
      <div class="stack">
        <div class="row unwrapped">
          <h2 class="grow clipped" dir="auto">
            {props.title}
          </h2>
          <button type="button" class="quiet" aria-label="Close" onClick={props.onClose}>
            ✕
          </button>
        </div>
        {props.children}
      </div>
    </dialog>
  );
}

export function save(file: Blob, name: string): void {
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(file),
    download: name,
  });
  link.click();
  URL.revokeObjectURL(link.href);
}
