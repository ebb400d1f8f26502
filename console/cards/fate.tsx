import type { VNode } from "preact";
import { whyNot } from "../case/call.tsx";
import type { Answer, CardState } from "../case/log.ts";
import { DECISIONS } from "../case/words.ts";
import { Time, type Tone } from "../ui/parts.tsx";

/** An approved write is checked again before it runs, so approving is not the end of its story. */
const AFTER_APPROVAL: Record<Answer["outcome"], [string, Tone]> = {
  done: ["It was done.", "good"],
  failed: ["But it failed, and nothing was done.", "bad"],
  refused: ["But it was refused, and nothing was done.", "bad"],
  cancelled: ["But it was cancelled before it ran, and nothing was done.", "bad"],
  awaiting_approval: ["But something had changed, so it did not run. It has a new card.", "warn"],
  unknown: ["It was sent, and no answer came. A new card asks whether it happened.", "bad"],
};

/** What came of a card: who decided what, and then what the write really did. */
export function Fate({
  card: { decided, call },
  cameTooLate,
}: {
  card: CardState;
  cameTooLate: boolean;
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
    <div class={`fate ${cameTooLate ? "bad" : tone}`} role="status">
      {cameTooLate && <strong>Your decision came too late, and changed nothing.</strong>}
      <p>
        <strong>
          {DECISIONS[decided.decision]}
          {decided.by && ` by ${decided.by}`}
        </strong>
        , <Time at={decided.at} />. {outcome}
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
