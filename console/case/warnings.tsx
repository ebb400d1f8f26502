import type { Approval, CaseClient } from "caseboard/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { count } from "../format.ts";
import { callWords, useTools } from "../tools.ts";
import { Confirm } from "../ui/controls.tsx";
import { useCase } from "./context.ts";
import type { CaseLog } from "./log.ts";
import { Owed } from "./owed.tsx";

type Change = "takeover" | "close";

/** An action on a case. `seen` is the last event that its sender had read when they chose it. */
export type CaseWork = (supportCase: CaseClient, seen: number) => Promise<unknown>;

/** The cards that a change of hands would cancel. A write whose outcome is unknown is never cancelled. */
export function cardsLostBy(log: CaseLog, change: Change): Approval[] {
  if (change === "takeover" && log.status === "handed_off") return [];
  return log.waitingCards.filter(({ kind }) => kind === "approval");
}

/**
 * A dialog covers the case, so its reader does not see what happens there. It therefore acts on the case as it was
 * when the dialog opened, and `outdated` says so once that no longer holds.
 */
export function useSeenAtOpening(): { seen: number; outdated?: string } {
  const { log, seen } = useCase();
  const standing = JSON.stringify([
    log.lastWord?.seq,
    log.case.owed.map(({ kind }) => kind),
    log.case.handoff?.detail,
    log.case.assignee,
    log.status === "closed",
    log.status === "handed_off",
    log.waitingCards.map(({ id }) => id),
  ]);
  const [first] = useState({ seen, standing });
  const outdated = "The case has changed since you opened this. Go back and read it first.";
  return { seen: first.seen, outdated: standing === first.standing ? undefined : outdated };
}

/** Says what a takeover or a close would leave undone, and asks whether to go on. */
export function Warning(props: {
  of: Change;
  title: string;
  label: string;
  work: CaseWork;
  onClose(): void;
}): VNode {
  const { of: change, work, ...dialog } = props;
  const tools = useTools();
  const { id, log } = useCase();
  const { seen, outdated } = useSeenAtOpening();
  const [lost] = useState(cardsLostBy(log, change));
  const [owed] = useState(change === "close" ? log.case.owed : []);
  const [lastWord] = useState(log.lastWord);
  const owes = (kind: string): boolean => owed.some((debt) => debt.kind === kind);
  return (
    <Confirm {...dialog} outdated={outdated} work={(client) => work(client.case(id), seen)}>
      <Owed debts={owed} />
      {owes("message") && (
        <blockquote class="effect prose quoted" dir="auto">
          {lastWord?.text || "(a file)"}
        </blockquote>
      )}
      {lost.length > 0 && (
        <>
          <p>This cancels {count(lost.length, "card")} that nobody has decided, so this will not be done:</p>
          <ul class="effect">
            {lost.map((card) => (
              <li key={card.id}>{callWords(tools, card.tool, card.input, card.facts.currency)}</li>
            ))}
          </ul>
        </>
      )}
      {change === "close" && log.case.mode !== "draft" && (lost.length > 0 || owes("undone")) && (
        <p>The customer is told that it was cancelled.</p>
      )}
    </Confirm>
  );
}
