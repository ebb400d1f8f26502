import type { TargetedKeyboardEvent, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction, type Work } from "../hooks/action.ts";
import { Problem } from "./loading.tsx";
import { followMovement, stillSince } from "./movement.ts";
import { type Children, Dialog } from "./parts.tsx";

/** A click this soon after a button came under a resting pointer, or a finger, was meant for what was there before. */
const REACTION_MS = 600;

let pointerAt = "";
const placeOf = ({ screenX, screenY }: PointerEvent): string => `${screenX} ${screenY}`;
addEventListener("pointermove", (event) => {
  pointerAt = placeOf(event);
});
// Someone who scrolls, or moves on with the keyboard, expects the page to move.
for (const type of ["wheel", "keydown"]) {
  addEventListener(
    type,
    () => {
      pointerAt = "";
    },
    { passive: true },
  );
}

/** A button that changes something. It ignores the second half of a double click, and a click that it slid under. */
export function Button(props: Children & { class?: string; off?: boolean; onPress(): unknown }): VNode {
  const slidInAt = useRef(Number.NEGATIVE_INFINITY);
  const button = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => followMovement(button.current as HTMLElement), []);
  const [wasIgnored, setIgnored] = useState(false);
  function press({ detail, timeStamp }: MouseEvent): void {
    if (props.off || detail > 1) return;
    const isTooSoon = detail === 1 && timeStamp - slidInAt.current < REACTION_MS;
    setIgnored(isTooSoon);
    if (!isTooSoon) props.onPress();
  }
  return (
    <>
      <button
        ref={button}
        type="button"
        class={props.class}
        aria-disabled={props.off}
        onPointerEnter={(event) => {
          if (event.pointerType !== "mouse") slidInAt.current = stillSince(event.currentTarget);
          else slidInAt.current = placeOf(event) === pointerAt ? event.timeStamp : Number.NEGATIVE_INFINITY;
        }}
        onPointerLeave={() => setIgnored(false)}
        onClick={press}
      >
        {props.children}
      </button>
      {wasIgnored && (
        <span class="floating notice warn" role="alert">
          The page moved just as you clicked, so nothing was done. Look, and click again.
        </span>
      )}
    </>
  );
}

export function Form(props: Children & { class?: string; label?: string; onSubmit(): void }): VNode {
  function submitOnControlEnter(event: TargetedKeyboardEvent<HTMLFormElement>): void {
    const isShortcut = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    if (isShortcut && !event.repeat) event.currentTarget.requestSubmit();
  }
  return (
    <form
      class={props.class}
      aria-label={props.label}
      onKeyDown={submitOnControlEnter}
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit();
      }}
    >
      {props.children}
    </form>
  );
}

/**
 * Asks before doing `work`. If that fails, the dialog stays open and says why. With `outdated`, the question no longer
 * holds, and those words take its place.
 */
export function Confirm(
  props: Children & {
    title: string;
    label: string;
    off?: boolean;
    outdated?: string;
    work: Work;
    onClose(): void;
  },
): VNode {
  const action = useAction();
  // The work itself changes things, often before its answer is here.
  const outdated = !action.busy && props.outdated;
  return (
    <Dialog title={props.title} class="small" onClose={props.onClose}>
      {outdated ? (
        <p class="notice warn" role="alert">
          {outdated}
        </p>
      ) : (
        props.children
      )}
      <Problem error={action.error} />
      <div class="row">
        <Button
          class="danger"
          off={props.off || action.busy || Boolean(outdated)}
          onPress={async () => (await action.run(props.work, `“${props.label}”`)) && props.onClose()}
        >
          {props.label}
        </Button>
        <button type="button" onClick={props.onClose}>
          {outdated ? "Go back" : "Cancel"}
        </button>
      </div>
    </Dialog>
  );
}

/** A button that asks before it does its work. The children say what that will mean. */
export function Ask(
  props: Children &
    Record<"button" | "title" | "label", string> & { class?: string; off?: boolean; work: Work },
): VNode {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <Button class={props.class} off={props.off} onPress={() => setAsking(true)}>
        {props.button}
      </Button>
      {isAsking && (
        <Confirm title={props.title} label={props.label} work={props.work} onClose={() => setAsking(false)}>
          <p>{props.children}</p>
        </Confirm>
      )}
    </>
  );
}

/** For `ref`: puts the focus on an element as it appears. */
export function focus(element: HTMLElement | null): void {
  // A ref is called before its element is in the page.
  queueMicrotask(() => element?.focus());
}
