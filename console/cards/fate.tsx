import { CaseboardError } from "caseboard/client";
import type { VNode } from "preact";
import { whyNot } from "../case/call.tsx";
import type { Answer, CardState } from "../case/items.ts";
import { decisionWords } from "../case/words.ts";
import { Time, type Tone } from "../ui/parts.tsx";

/** An approved write is checked again before it runs, so approving is not the end of its story. */
const AFTER_APPROVAL: Record<Answer["outcome"], [string, Tone]> = {
  done: ["It was done.", "good"],
  failed: ["But it failed, and nothing was done.", "bad"],
  refused: ["But it was refused, and nothing was done.", "bad"],
  cancelled: ["But it was cancelled before it ran, and nothing was done.", "bad"],
  awaiting_approval: [
    "But the card had not shown all that now bears on it, so it did not run. It has a new card.",
    "warn",
  ],
  unknown: ["It was sent, and no answer came. A new card asks whether it happened.", "bad"],
};

/** Whether a decision was refused because the card had been settled, and not because of a new message or a rule. */
export function cameTooLate(error: Error | undefined): boolean {
  return error instanceof CaseboardError && error.status === 409 && error.errors[0]?.field === "decision";
}

/** What came of a card: who decided what, and then what the write really did. */
export function Fate({
  card: { decided, call },
  wasTooLate,
}: {
  card: CardState;
  wasTooLate: boolean;
}): VNode | null {
  if (!decided) return null;
  const answer = call?.answer;
  const [outcome, tone] = answer
    ? AFTER_APPROVAL[answer.outcome]
    : call
      ? ["It is running…", "info"]
      : ["", "neutral"];
  const why = answer && ["failed", "refused"].includes(answer.outcome) && whyNot(answer);
  return (
    <div class={`fate ${wasTooLate ? "bad" : tone}`} role="status">
      {wasTooLate && <strong>Your decision came too late, and changed nothing.</strong>}
      <p>
        <strong>{decisionWords(decided)}</strong>, <Time at={decided.at} />. {outcome}
      </p>
      {decided.reason && (
        <p class="prose" dir="auto">
          “{decided.reason}”
        </p>
      )}
      {why && <p class="prose">{why}</p>}
    </div>
  );
}
