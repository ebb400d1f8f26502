// The user message that brings the model up to date before a step.

import type { Hours } from "../core/hours.ts";
import { MINUTE_MS } from "../core/limits.ts";
import { clip } from "../core/text.ts";
import type { Attachment, Part } from "../log/content.ts";
import { textOf } from "../log/content.ts";
import type { Author } from "../log/events.ts";
import { worstRepeat } from "../log/fold/repeats.ts";
import { hasDebtAt } from "../log/owed.ts";
import { describeSender } from "../log/senders.ts";
import type { CaseState, InboxItem, InputEntry } from "../log/state.ts";
import { circumstances, TIME_IS, timeLine } from "./circumstances.ts";
import { asData, fromRuntime, isFromRuntime } from "./runtime-tag.ts";
import { estimateTokens } from "./tokens.ts";

const REPEATS_TO_WARN = 3;
const TIME_STANDS_MS = 10 * MINUTE_MS;

const SAID: Record<Author, (text: string) => string> = {
  customer: asData,
  staff: (text) => fromRuntime(`A colleague wrote to the customer: ${JSON.stringify(text)}`),
  agent: (text) => fromRuntime(`The customer was told: ${JSON.stringify(text)}`),
};

/** Everything that the model has yet to read. It is empty if there is nothing. */
export function unread(
  state: CaseState,
  now: number,
  timeZone: string,
  budgetTokens: number,
  hours?: Hours,
): Part[] {
  const lines = [...aboutLastStep(state), ...newCircumstances(state, now, timeZone, hours)];
  const first: Part[] = lines.length > 0 ? [{ type: "text", text: fromRuntime(lines.join("\n")) }] : [];
  return [...first, ...readInbox(state.inbox, budgetTokens)];
}

/** What the model may have got wrong about its last step. It is told once, straight after that step. */
function aboutLastStep(state: CaseState): string[] {
  const last = state.window.findLast(({ kind }) => kind === "reply" || kind === "input");
  if (last?.kind !== "reply") return [];
  const types = last.content.map(({ type }) => type);
  const hasUnsentWords = types.includes("text") && types.includes("tool_use") && !last.sent;
  const repeat = worstRepeat(state);
  return [
    ...(hasUnsentWords ? ["The words beside your call were not sent to the customer."] : []),
    ...(repeat && repeat.times >= REPEATS_TO_WARN
      ? [
          `You have made the same ${clip(repeat.tool, 100)} call ${repeat.times} times, with the same result. Try something else, or tell the customer where things stand. If you keep repeating it, a person gets the case.`,
        ]
      : []),
  ];
}

/** The circumstances that the window does not hold yet, and the time if something new needs an answer. */
function newCircumstances(state: CaseState, now: number, timeZone: string, hours?: Hours): string[] {
  const inputs = state.window.filter((entry) => entry.kind === "input");
  // A customer's text cannot begin with the runtime's tag, so it cannot keep a line from being told.
  const noticesIn = (entries: InputEntry[]): string[] =>
    entries.flatMap(({ parts }) => parts.map((part) => textOf([part]))).filter(isFromRuntime);
  const told = [state.brief?.text ?? "", ...noticesIn(inputs)];
  const lines = circumstances(state, now, timeZone, hours).filter(
    (line) => !told.some((text) => text.includes(`\n${line}\n`)),
  );
  const lately = noticesIn(inputs.filter(({ at }) => at > now - TIME_STANDS_MS));
  const needsTime = hasDebtAt(state, "unread") && !lately.some((text) => text.includes(`\n${TIME_IS}`));
  return needsTime ? [...lines, timeLine(now, timeZone)] : lines;
}

/** Past the budget, older messages are cut to a line. */
export function readInbox(inbox: InboxItem[], budgetTokens: number): Part[] {
  let left = budgetTokens;
  const newestFirst = inbox.toReversed().map((item, age): Part[] => {
    if (item.kind === "notice") return [{ type: "text", text: fromRuntime(item.text) }];
    if (item.kind === "gap") return [{ type: "text", text: fromRuntime(gapLine(item)) }];
    left -= estimateTokens(item.text);
    const whole = left >= 0 || age === 0 || item.text.length <= 100;
    const text = whole ? item.text : `${clip(item.text, 100)} [the rest is in ref ${item.ref}]`;
    const attached = [...aboutMessage(item), ...item.attachments.map(partOf)];
    return /\S/.test(text) ? [...attached, { type: "text", text: SAID[item.author](text) }] : attached;
  });
  return newestFirst.reverse().flat();
}

/** What the runtime knows of a message. It stands apart from the message, whose writer could imitate it. */
function aboutMessage({ ref, sender, hasQuote }: Extract<InboxItem, { kind: "message" }>): Part[] {
  const lines = [
    ...(sender ? [`The next message is a mail from ${describeSender(sender)}.`] : []),
    ...(hasQuote
      ? [
          `The next message ended with an unchanged copy of earlier ones, which is left out. Ref ${ref} has all of it.`,
        ]
      : []),
  ];
  return lines.length > 0 ? [{ type: "text", text: fromRuntime(lines.join("\n")) }] : [];
}

function gapLine({ count, firstRef, lastRef }: Extract<InboxItem, { kind: "gap" }>): string {
  return `Too many messages came to show them all, so ${count} are left out here: refs ${firstRef} to ${lastRef}. You can read one by its ref, or search them with recall.`;
}

function partOf(attachment: Attachment): Part {
  if (!("pointer" in attachment)) return { type: "attachment", attachment };
  const { name, pointer } = attachment;
  return { type: "text", text: asData(`[Attached file ${JSON.stringify(name)}]\n${pointer}`) };
}
