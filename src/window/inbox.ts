import { clip } from "../core/text.ts";
import type { Part } from "../log/content.ts";
import type { CaseState, InboxItem } from "../log/state.ts";
import { asData, fromRuntime } from "./runtime-tag.ts";
import { estimateTokens } from "./tokens.ts";
/** The date goes in a message. In the system prompt it would end the shared cache and every epoch at midnight. */
export function dateLine(now: number, timeZone: string): string {
  return `Today is ${new Date(now).toLocaleDateString("en-GB", { dateStyle: "full", timeZone })} (${timeZone}).`;
}

/** The date, unless the window has it already. */
export function dateNotice({ window }: CaseState, today: string): Part[] {
  const text = fromRuntime(today);
  const isNotice = (part: Part): boolean => part.type === "text" && part.text === text;
  return window.some((entry) => entry.kind === "input" && entry.parts.some(isNotice))
    ? []
    : [{ type: "text", text }];
}

/** The user message for all that arrived since the last step. Past the budget, older messages are cut to a line. */
export function readInbox(inbox: InboxItem[], budgetTokens: number): Part[] {
  let left = budgetTokens;
  const newestFirst = inbox.toReversed().map((item, age): Part[] => {
    if (item.kind === "notice") return [{ type: "text", text: fromRuntime(item.text) }];
    left -= estimateTokens(item.text);
    const whole = left >= 0 || age === 0 || item.text.length <= 100;
    const text = whole ? item.text : `${clip(item.text, 100)} [the rest is in ref ${item.ref}]`;
    const said =
      item.author === "customer"
        ? asData(text)
        : fromRuntime(`A colleague wrote to the customer: ${JSON.stringify(text)}`);
    const attached = item.attachments.map((attachment): Part => ({ type: "attachment", attachment }));
    return /\S/.test(text) ? [...attached, { type: "text", text: said }] : attached;
  });
  return newestFirst.reverse().flat();
}
