// What keeps several people on one case out of each other's way.

import { Rejection } from "../../core/errors.ts";
import { nameKey } from "../../core/text.ts";
import type { CaseEvent, Logged } from "../../log/events.ts";
import type { CaseState } from "../../log/state.ts";
import type { Engine } from "../engine.ts";

/** The service key acts under this name. It is not a person, so no case is assigned to it. */
const SERVICE = "service";

/** Whoever takes a case over, or answers in it, has it, unless someone else does already. */
export function claimEvents({ assignee }: CaseState, name: string | undefined): CaseEvent[] {
  return assignee || !name || name === SERVICE ? [] : [{ type: "case.assigned", assignee: name, by: name }];
}

export function claim({ journal }: Engine, name: string): void {
  const events = claimEvents(journal.state, name);
  if (events.length > 0) journal.commit(events);
}

export function assign({ journal }: Engine, assignee: string | null, by: string): void {
  if (journal.state.closedAt !== undefined) throw new Rejection(409, "This case is closed. Reopen it first.");
  if ((journal.state.assignee ?? null) !== assignee)
    journal.commit([{ type: "case.assigned", assignee, by }]);
}

/** A case that has closed by itself is freed too, since it would go back to that person if it reopened. */
export function free({ journal }: Engine, name: string, by: string): void {
  if (nameKey(journal.state.assignee ?? "") === nameKey(name))
    journal.commit([{ type: "case.assigned", assignee: null, by, isFreed: true }]);
}

const NEWS: CaseEvent["type"][] = [
  "message.created",
  "approval.requested",
  "approval.decided",
  "write.unknown",
  "case.handed_off",
  "case.assigned",
  "case.resumed",
  "case.closed",
];

/** Who did it, if a person did, and what happened. What the agent says is not news that changes a decision. */
function newsOf(event: Logged): [who: string | undefined, what: string] | undefined {
  switch (event.type) {
    case "message.created":
      if (event.author === "agent") return undefined;
      return event.author === "staff"
        ? [event.name ?? "A colleague", "replied"]
        : [undefined, "The customer wrote"];
    case "approval.decided":
      return event.decision === "approve" ? [event.by ?? "Someone", "approved a card"] : undefined;
    case "case.handed_off":
      return event.by?.via === "api"
        ? [event.by.name, "took this case over"]
        : [undefined, "This case went to a person"];
    case "case.assigned":
      return [
        event.by,
        event.assignee === event.by
          ? "took this case"
          : `assigned this case to ${event.assignee ?? "nobody"}`,
      ];
    case "case.resumed":
      return [event.by.name ?? "Someone", "gave this case back to the agent"];
    case "case.closed":
      return event.by.via === "api"
        ? [event.by.name, "closed this case"]
        : [undefined, "This case was closed"];
    default:
      return [undefined, "A new card was raised"];
  }
}

/**
 * Refuses an action if something that bears on it came after `seen`, the last event that its sender had read.
 * Their own doings are no news to them.
 */
export function refuseIfUnseen(
  { journal }: Engine,
  seen: number | undefined,
  name: string | undefined,
): void {
  if (seen === undefined) return;
  for (const event of journal.log.since(seen, NEWS)) {
    const [who, what] = newsOf(event) ?? [];
    if (!what || (who !== undefined && who === name)) continue;
    const news = who === undefined ? what : `${who} ${what}`;
    throw new Rejection(
      409,
      `${news} just before that, so nothing was done. Read the case, and try again if you still want to.`,
    );
  }
}
