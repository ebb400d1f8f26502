import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { useCase } from "../case/context.ts";
import { count } from "../format.ts";
import { Card } from "./card.tsx";

/**
 * A case's cards, one at a time. The card on show stays, decided or not, until its reader moves on. So no other
 * card's button can come under the pointer, and every decision is followed by its outcome.
 */
export function Deck({
  onNextCase,
  orElse = null,
}: {
  onNextCase?(): void;
  orElse?: VNode | null;
}): VNode | null {
  const { log } = useCase();
  const waiting = log.waitingCards;
  const [chosenId, choose] = useState<string>();
  const firstId = useRef<string>(undefined);
  firstId.current ??= waiting[0]?.id;
  const card = log.cards.get(chosenId ?? firstId.current ?? "");
  const nextButton = useRef<HTMLButtonElement>(null);
  if (!card) return orElse;

  const others = waiting.filter(({ id }) => id !== card.approval.id);
  const place = waiting.findIndex(({ id }) => id === card.approval.id);
  const next = waiting[place + 1] ?? (onNextCase && place >= 0 ? undefined : others[0]);
  const goOn = next ? () => choose(next.id) : onNextCase;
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
      <Card
        key={card.approval.id}
        card={card}
        onDecided={() => nextButton.current?.focus({ preventScroll: true })}
      />
    </section>
  );
}
