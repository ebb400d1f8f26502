import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { MAX_COMMENT_CHARS } from "../src/core/limits.ts";
import { Icon } from "./icons.tsx";
import type { Props } from "./messages.tsx";
import { fill } from "./words.ts";

const SCORES = [1, 2, 3, 4, 5];

/**
 * It asks once the case is closed. Most cases close by going idle, long after the customer has left, so it
 * also offers a link whenever the agent has answered and is waiting.
 */
export function Rating({ chat, words }: Props): VNode | null {
  const { status, rating, messages } = chat.conversation;
  const [step, setStep] = useState<"asked" | "done">();
  const [score, setScore] = useState(0);
  const [comment, setComment] = useState("");
  const sending = useRef<Promise<unknown>>(Promise.resolve());

  /** A star is sent at once, since few people go on to the comment. In order, so that the last one stands. */
  function rate(given: number, isLast = false): void {
    setScore(given);
    setStep("asked");
    sending.current = sending.current
      .then(async () => {
        chat.complain(...chat.problems.filter(({ word }) => word !== "notRated"));
        await chat.case().rate(given, (isLast && comment.trim()) || undefined);
        if (isLast) setStep("done");
      })
      .catch(() => chat.complain({ word: "notRated" }));
  }

  if (!messages.some(({ author }) => author !== "customer")) return null;
  if (step !== "asked") {
    if (rating)
      return status === "closed" || status === "waiting" ? <p class="rated">{words.thanks}</p> : null;
    if (status === "waiting")
      return (
        <button type="button" class="link rated" onClick={() => setStep("asked")}>
          {words.rate}
        </button>
      );
    if (status !== "closed") return null;
  }
  return (
    <form
      class="rating"
      part="rating"
      onSubmit={(event) => {
        event.preventDefault();
        rate(score, true);
      }}
    >
      <fieldset>
        <legend>{words.rateQuestion}</legend>
        {SCORES.map((each) => (
          <label class={each <= score ? "icon lit" : "icon"}>
            <Icon name="star" />
            <input
              type="radio"
              name="score"
              checked={each === score}
              aria-label={fill(words.stars, { score: each })}
              onChange={() => rate(each)}
            />
          </label>
        ))}
      </fieldset>
      {score > 0 && (
        <>
          <textarea
            rows={2}
            dir={comment ? "auto" : undefined}
            maxLength={MAX_COMMENT_CHARS}
            aria-label={words.comment}
            placeholder={words.comment}
            value={comment}
            onInput={({ currentTarget }) => setComment(currentTarget.value)}
          />
          <button type="submit" class="accent">
            {comment.trim() ? words.sendComment : words.done}
          </button>
        </>
      )}
    </form>
  );
}
