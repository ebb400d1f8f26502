import type { Approval } from "caseboard/client";
import type { VNode } from "preact";
import { count } from "../format.ts";
import { callWords, useTools } from "../tools.ts";
import { useCase } from "./context.ts";
import type { CaseLog } from "./log.ts";

type Change = "takeover" | "close";

/** The cards that a change of hands would cancel. A write whose outcome is unknown is never cancelled. */
export function cardsLostBy(log: CaseLog, change: Change): Approval[] {
  if (change === "takeover" && log.status === "handed_off") return [];
  return log.waitingCards.filter(({ kind }) => kind === "approval");
}

export function CardsLost({ by }: { by: Change }): VNode | null {
  const tools = useTools();
  const { log } = useCase();
  const lost = cardsLostBy(log, by);
  if (lost.length === 0) return null;
  return (
    <>
      <p>This cancels {count(lost.length, "card")} that nobody has decided, so this will not be done:</p>
      <ul class="effect">
        {lost.map(({ id, tool, input, facts }) => (
          <li key={id}>{callWords(tools, tool, input, facts.currency)}</li>
        ))}
      </ul>
      {by === "close" && log.opened?.mode !== "draft" && <p>The customer is told that it was cancelled.</p>}
    </>
  );
}
