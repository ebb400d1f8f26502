import type { CaseEvent } from "../../log/events.ts";
import type { CaseState } from "../../log/state.ts";

/** Tells the people who have the case of something that the agent would otherwise have dealt with. */
export function alertStaff({ status }: CaseState, text: string): CaseEvent[] {
  return status === "handed_off"
    ? [{ type: "staff.alerted", text: `${text}\nThe customer has not been told.` }]
    : [];
}
