import type { CaseEvent } from "caseboard/client";
import { words } from "../format.ts";
import { handoffDetail, handoffWords } from "./words.ts";

export interface Remark {
  text: string;
  isTrouble?: boolean;
}

const trouble = (text: string): Remark => ({ text, isTrouble: true });

/** The line that an event adds to the thread, if it adds one and needs nothing else from the log to do so. */
export function remarkOn(event: CaseEvent): Remark | undefined {
  switch (event.type) {
    case "customer.identified":
      return { text: `The customer was identified as ${event.customerId}` };
    case "case.handed_off":
      return { text: `${handoffWords(event.reason)}: ${handoffDetail(event)}` };
    case "case.assigned":
      if (event.by === event.assignee) return { text: `${event.by} has the case` };
      return { text: `${event.by} assigned the case to ${event.assignee ?? "nobody"}` };
    case "case.resumed":
      return {
        text: event.by ? `${event.by} gave the case back to the agent` : "The agent has the case again",
      };
    case "case.closed":
      return {
        text:
          event.by && event.by !== "idle"
            ? `Closed by ${event.by}`
            : "Closed, since nobody had written for some time",
      };
    case "case.reopened":
      return { text: "Reopened" };
    case "case.rated":
      return {
        text: `The customer rated this ${event.score} out of 5${event.comment ? `: “${event.comment}”` : ""}`,
      };
    case "reply.skipped":
      return { text: `The agent chose not to reply: ${event.reason}` };
    case "reply.checked":
      return event.verdict === "unavailable"
        ? trouble("The next reply could not be checked by the second model")
        : undefined;
    case "rules.released":
      return event.failed
        ? trouble("A rule's condition was met, but the rule could not be released")
        : undefined;
    case "model.setback":
      return trouble(`A model call had to be tried again (${words(event.setback)})`);
    case "compaction.failed":
      return trouble(`The history was not compacted: ${event.reason}`);
    case "delivery.failed":
      return trouble(`Delivery to ${event.destination} failed: ${event.reason}`);
  }
}
