import { clip } from "../../core/text.ts";
import type { Part } from "../../log/content.ts";
import { textOf } from "../../log/content.ts";
import type { Answer, CaseEvent, Outcome } from "../../log/events.ts";
import { inWords, labelOf } from "../../log/label.ts";
import { type Call, type CaseState, isSameCall } from "../../log/state.ts";
import { asData } from "../../window/runtime-tag.ts";
import type { Engine } from "../engine.ts";
import { alertStaff } from "../people/alert.ts";

export { labelOf };

export function saying(outcome: Outcome, text: string): Answer {
  const content: Part[] = [{ type: "text", text: clip(/\S/.test(text) ? text : "(no message)", 4_000) }];
  return { outcome, content };
}

export function answerWith(call: Call, answered: Answer): CaseEvent[] {
  const label = labelOf(call);
  // Results carry words that anyone may have typed, and the model is told to trust the runtime's tag.
  const content = answered.content.map((part) =>
    part.type === "text" ? { ...part, text: asData(part.text) } : part,
  );
  const event: CaseEvent = {
    type: "tool.answered",
    ref: call.ref,
    tool: call.tool,
    label,
    ...answered,
    content,
  };
  if (!call.approved) return [event];
  // An approved call has no `tool_use` left to answer.
  const changed = isSameCall(call, call.approved) ? "" : `changed ${call.approved.ref}, and `;
  const news = `A person ${changed}approved ${label}. Outcome: ${answered.outcome.replace("_", " ")}.`;
  return [
    event,
    {
      type: "notice.queued",
      text: `${news} Result ${call.ref}, as data: ${JSON.stringify(textOf(answered.content))}`,
      needsReply: true,
    },
  ];
}

export function isOpen(state: CaseState, call: Call): boolean {
  return state.calls.some(({ ref }) => ref === call.ref);
}

/** A takeover may have answered the call while it ran, and a second result would break the history. */
export function finish({ journal }: Engine, call: Call, answered: Answer, also: CaseEvent[] = []): void {
  if (!isOpen(journal.state, call)) return;
  journal.commit([...answerWith(call, answered), ...also, ...alertIfUndone(journal.state, call, answered)]);
}

function alertIfUndone(state: CaseState, call: Call, { outcome, content }: Answer): CaseEvent[] {
  if (!call.approved || (outcome !== "failed" && outcome !== "refused")) return [];
  const why = clip(textOf(content), 500);
  return alertStaff(state, `An approved call was not carried out: ${inWords(labelOf(call))}. ${why}`);
}

/** Ends those of the calls that have not started. A write that was sent runs to its end. */
export function cancelCalls(calls: Call[], why: string): CaseEvent[] {
  return calls
    .filter(({ started }) => !started)
    .flatMap((call) => answerWith(call, saying("cancelled", `Cancelled: ${why}. Nothing was done.`)))
    .map((event) => (event.type === "notice.queued" ? { ...event, needsReply: false } : event));
}
