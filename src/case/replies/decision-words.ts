// What people have cleared for the customer by deciding a card, for the checks on a reply.

import { isFromDraft } from "../../log/mode.ts";
import type { Engine } from "../engine.ts";
import { linksIn } from "./links.ts";
import { sortStaffText } from "./staff-text.ts";

export function clearedByDecisions({ journal: { state, log } }: Engine): string[] {
  return log
    .since(0, ["approval.decided", "message.created"])
    .flatMap((event) => {
      // In a draft case a person sent each of the agent's messages, and may have edited it.
      if (event.type === "message.created")
        return event.author === "agent" && isFromDraft(state, event) ? [event.text] : [];
      if (event.type !== "approval.decided" || !event.reason) return [];
      // The reason for discarding a draft says what to write, and a person reads the next draft too.
      const links = event.draft ? linksIn(event.reason).map(({ text }) => text) : [];
      return [...sortStaffText(event.reason).forCustomers, ...links];
    })
    .toArray();
}
