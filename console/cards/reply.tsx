import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Markdown } from "../../widget/markdown.tsx";
import { useCase } from "../case/context.ts";
import type { CardState } from "../case/items.ts";
import { useAction, type Work } from "../hooks/action.ts";
import { useDraft } from "../hooks/draft.ts";
import { Button, Form } from "../ui/controls.tsx";
import { Problem } from "../ui/loading.tsx";
import { Badge, Fold } from "../ui/parts.tsx";
import { cameTooLate, Fate } from "./fate.tsx";

/** The agent's draft of a reply, to send, edit or discard. */
export function ReplyCard({
  card,
  takesFocus,
  onDecided,
}: {
  card: CardState;
  takesFocus: boolean;
  onDecided(): void;
}): VNode {
  const { log, seen } = useCase();
  const { approval, decided } = card;
  const { id, text: drafted = "" } = approval;
  const edited = useDraft(`draft ${id}`);
  const reason = useDraft(`reason ${id}`);
  const text = edited.value ?? drafted;
  const action = useAction();
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => void (takesFocus && box.current?.focus({ preventScroll: true })), []);

  async function decide(decision: "approve" | "deny"): Promise<void> {
    const more =
      decision === "deny" ? { reason: reason.value } : { text: text === drafted ? undefined : text };
    const work: Work = (client) => client.decide(id, decision, { ...more, seenSeq: seen });
    if (!(await action.run(work, "Your decision on a draft"))) return;
    if (decision === "approve") edited.set(undefined);
    onDecided();
  }

  function discardOnShortcut(event: KeyboardEvent): void {
    // On some keyboards these keys type a letter, such as the Polish ź on a Mac.
    const isLetter = /^(?!x)\p{L}$/iu.test(event.key);
    if (!event.altKey || event.code !== "KeyX" || isLetter || event.repeat || decided) return;
    event.preventDefault();
    decide("deny");
  }

  return (
    <article class={decided ? "card stack" : "card stack approval"} onKeyDown={discardOnShortcut}>
      <div class="row start unwrapped">
        <h2 class="grow headline">
          Draft reply
          <span class="muted">
            {" "}
            to <bdi>{log.case.customerId ?? "someone not signed in"}</bdi>
          </span>
        </h2>
        {decided ? <Badge>Settled</Badge> : <Badge tone="warn">Not sent yet</Badge>}
      </div>
      {decided ? (
        <Fate card={card} wasTooLate={cameTooLate(action.error)} />
      ) : (
        <Form class="stack" onSubmit={() => text.trim() && decide("approve")}>
          <textarea
            ref={box}
            required
            rows={7}
            dir="auto"
            aria-label="The draft"
            value={text}
            readOnly={action.busy}
            onInput={(event) => edited.set(event.currentTarget.value)}
          />
          <div class="row">
            <Button class="primary" off={action.busy || !text.trim()} onPress={() => decide("approve")}>
              Send draft
            </Button>
            <Button off={action.busy} onPress={() => decide("deny")}>
              Discard
            </Button>
            <span class="hint grow keys">Ctrl+Enter sends, Alt+X discards, and then Enter goes on.</span>
          </div>
          <Problem error={action.error} />
          <Fold summary="As the customer will see it">
            <div class="bubble prose markdown">
              <Markdown text={text} />
            </div>
          </Fold>
          <label>
            For a new draft, say what to change, and discard
            <input
              dir="auto"
              maxLength={2_000}
              value={reason.value ?? ""}
              onInput={(event) => reason.set(event.currentTarget.value || undefined)}
              // Enter here must not send the draft that is being found fault with.
              onKeyDown={(event) => {
                if (event.key !== "Enter" || event.isComposing) return;
                event.preventDefault();
                event.stopPropagation();
                decide("deny");
              }}
            />
          </label>
        </Form>
      )}
    </article>
  );
}
