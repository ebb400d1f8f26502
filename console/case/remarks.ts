import type { CaseEvent } from "caseboard/client";
import { exactly, textOf, words } from "../format.ts";
import { handoffDetail, handoffWords } from "./words.ts";

export interface Remark {
  text: string;
  isTrouble?: boolean;
}

const trouble = (text: string): Remark => ({ text, isTrouble: true });

function dataWords(data: unknown): string {
  if (typeof data !== "object" || data === null) return data === undefined ? "" : textOf(data);
  const entries = Object.entries(data);
  return entries
    .map(([name, value]) => `${Array.isArray(data) ? "" : `${words(name)} `}${dataWords(value)}`)
    .join(", ");
}

/** The line that an event adds to the thread, if it adds one and needs nothing else from the log to do so. */
export function remarkOn(event: CaseEvent): Remark | undefined {
  switch (event.type) {
    case "code.requested":
      return {
        text: event.customerId
          ? `A sign-in code was made for ${event.customerId}`
          : "No sign-in code was sent: no customer was found at that address, or they have had too many today",
      };
    case "customer.identified":
      return { text: `The customer was identified as ${event.customerId}` };
    case "case.handed_off":
      return { text: `${handoffWords(event.kind ?? event.reason)}: ${handoffDetail(event)}` };
    case "mode.changed": {
      const cause = event.draftedBy
        ? `, because of ${event.draftedBy === "desk" ? "the desk's switch" : "a deploy"}`
        : "";
      if (event.by) return { text: `${event.by} set the case to ${event.ownMode.mode}` };
      return { text: `The case is ${event.mode === "draft" ? "a draft" : "live"}${cause}` };
    }
    case "case.assigned":
      if (event.isFreed) return { text: `${event.by} removed the colleague who had this case` };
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
    case "case.redacted":
      return {
        text: event.by
          ? `${event.by} redacted ${event.of ?? "some words"}`
          : "What the agent knew of an erased case was taken out",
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
    case "follow_up.set":
      return { text: `The agent will follow up on ${exactly(event.dueAt)}: ${event.note}` };
    case "follow_up.ended":
      return {
        text:
          event.how === "due"
            ? "A follow-up came due"
            : `A follow-up was cancelled${event.by ? ` by ${event.by}` : ""}`,
      };
    case "update.created":
      return {
        text: `News from the shop, which the customer does not see: ${[event.text, dataWords(event.data)].filter(Boolean).join("; ").slice(0, 1_000)}`,
      };
    case "message.set_aside":
      return {
        text: `An automatic answer${event.name ? ` from ${event.name}` : ""}: ${event.text.slice(0, 2_000)}`,
      };
    case "rules.released":
      return event.failed
        ? trouble("A rule's condition was met, but the rule could not be released")
        : undefined;
    case "model.retry_asked":
      return { text: `${event.by} asked the agent to try again` };
    case "model.setback":
      return trouble(`A model call had to be tried again (${words(event.setback)})`);
    case "compaction.failed":
      return trouble(`The history was not compacted: ${event.reason}`);
    case "staff.alerted":
      return trouble(event.text);
    case "write.postponed":
      return trouble("The rules could not be read, so an approved write is waiting");
    case "delivery.failed":
      return trouble(`Delivery to ${event.destination} failed: ${event.reason}`);
  }
}
