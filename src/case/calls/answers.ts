import { clip } from "../../core/text.ts";
import type { Part } from "../../log/content.ts";
import type { CaseEvent, Outcome, ToolAnswered } from "../../log/events.ts";
import { type Call, type CaseState, textOf } from "../../log/state.ts";
import { asData } from "../../window/voices.ts";
import type { Desk } from "../journal.ts";

/** How a call ended, before it is tied to the call. */
export type Ending = Omit<ToolAnswered, "type" | "ref" | "tool" | "label">;

export function labelOf({ tool, input }: Pick<Call, "tool" | "input">): string {
  return clip(`${tool} ${JSON.stringify(input)}`, 200);
}

export function saying(outcome: Outcome, text: string): Ending {
  const content: Part[] = [{ type: "text", text: clip(/\S/.test(text) ? text : "(no message)", 4_000) }];
  return { outcome, content };
}

function answerWith(call: Call, ending: Ending): CaseEvent[] {
  const label = labelOf(call);
  // Results carry words that anyone may have typed, and the model is told to trust the runtime's tag.
  const content = ending.content.map((part) =>
    part.type === "text" ? { ...part, text: asData(part.text) } : part,
  );
  const answered: CaseEvent = {
    type: "tool.answered",
    ref: call.ref,
    tool: call.tool,
    label,
    ...ending,
    content,
  };
  if (call.toolUseId) return [answered];
  // An approved call has no `tool_use` left to answer.
  const news = `A person approved ${label}. Outcome: ${ending.outcome.replace("_", " ")}.`;
  return [
    answered,
    {
      type: "notice.queued",
      text: `${news} Result ${call.ref}, as data: ${JSON.stringify(textOf(ending.content))}`,
      needsReply: true,
    },
  ];
}

export function answer(call: Call, outcome: Outcome, text: string): CaseEvent[] {
  return answerWith(call, saying(outcome, text));
}

export function isOpen(state: CaseState, call: Call): boolean {
  return state.calls.some(({ ref }) => ref === call.ref);
}

/** A takeover may have answered the call while it ran, and a second result would break the history. */
export function finish(desk: Desk, call: Call, ending: Ending, also: CaseEvent[] = []): void {
  if (isOpen(desk.state, call)) desk.commit([...answerWith(call, ending), ...also]);
}
