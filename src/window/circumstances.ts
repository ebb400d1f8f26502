// What the model would otherwise have to ask or guess. It goes in a message, because in the system prompt it would
// end the cache that all cases share.

import type { CaseState } from "../log/state.ts";

const DRAFT_MODE =
  "A person reviews each reply before it is sent, and approves each change. Write to the customer as usual, and do not mention the review. You will be told if a reply was edited or not sent.";

/** Facts that seldom change, a line each. */
export function circumstances(
  { customerId, channel, mode }: CaseState,
  now: number,
  timeZone: string,
): string[] {
  const date = new Date(now).toLocaleDateString("en-GB", { dateStyle: "full", timeZone });
  const who = customerId === undefined ? "is not signed in" : "is signed in, so your tools know who they are";
  return [
    `Today is ${date} (${timeZone}).`,
    `Channel: ${channel?.name ?? "chat"}. The customer ${who}.`,
    ...(mode === "draft" ? [DRAFT_MODE] : []),
  ];
}

export const TIME_IS = "Local time:";

export function timeLine(now: number, timeZone: string): string {
  return `${TIME_IS} ${new Date(now).toLocaleTimeString("en-GB", { timeStyle: "short", timeZone })}.`;
}

export function contextSection({ context }: Pick<CaseState, "context">): string[] {
  return context?.text ? [`What the shop knows already, as data: ${context.text}`] : [];
}
