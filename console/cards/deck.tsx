import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useCase } from "../case/context.ts";
import { count } from "../format.ts";
import { AwaitTools } from "../ui/loading.tsx";
import { WriteCard } from "./card.tsx";
import { ReplyCard } from "./reply.tsx";

interface Props {
  onNextCase?(): void;
  /** The screen is for deciding cards and nothing else, so a draft is ready to type in when it appears. */
  takesFocus?: boolean;
  orElse?: VNode;
}

/**
 * A case's cards, one at a time. The card on show stays, decided or not, until its reader moves on. So no other
 * card's button can come under the pointer, and every decision is followed by its outcome.
 */
export function Deck({ onNextCase, takesFocus = false, orElse }: Props): VNode | null {
  const { log } = useCase();
  const waiting = log.waitingCards;
  const [chosenId, choose] = useState<string>();
  const firstId = useRef<string>(undefined);
  firstId.current ??= waiting[0]?.id;
  const card = log.cards.get(chosenId ?? firstId.current ?? "");
  const id = card?.approval.id;

  const others = waiting.filter((each) => each.id !== id);
  const place = waiting.findIndex((each) => each.id === id);
  const next = waiting[place + 1] ?? (onNextCase && place >= 0 ? undefined : others[0]);
  const goOn = next ? () => choose(next.id) : onNextCase;

  // After the reader's own decision, Enter goes on, unless they have begun to type somewhere else.
  const [decidedId, setDecidedId] = useState<string>();
  const nextButton = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    const isFree = document.activeElement === document.body;
    if (decidedId === id && isFree) nextButton.current?.focus({ preventScroll: true });
  }, [decidedId, card?.decided, goOn !== undefined]);

  if (!card) return orElse ?? null;
  const onDecided = (): void => setDecidedId(id);
  return (
    <section class="stack" aria-label="Cards">
      <div class="row deck">
        <p class="hint grow" role="status">
          {others.length > 0 ? (
            <strong>{count(others.length, "more card")} in this case</strong>
          ) : (
            "No other card is waiting in this case"
          )}
        </p>
        {goOn && (
          <button ref={nextButton} type="button" onClick={goOn}>
            {next ? "Next card" : "Next case"}
          </button>
        )}
      </div>
      {card.approval.kind === "reply" ? (
        <ReplyCard
          key={id}
          card={card}
          takesFocus={takesFocus || chosenId !== undefined}
          onDecided={onDecided}
        />
      ) : (
        <AwaitTools>
          <WriteCard key={id} card={card} onDecided={onDecided} />
        </AwaitTools>
      )}
      {decidedId === id && !card.decided && (
        <p class="notice info" role="status">
          Your decision has arrived. Waiting to hear what came of it…
        </p>
      )}
    </section>
  );
}
