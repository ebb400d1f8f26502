import { clip } from "../../core/text.ts";
import { writeTime } from "../../core/time.ts";
import type { Quoted } from "../../log/events.ts";
import { inWords, labelOf } from "../../log/label.ts";
import type { CaseState } from "../../log/state.ts";
import { section } from "../../window/brief.ts";

const MAX_LINES = 20;

/** Every line is marked, so that nobody's words can pass for a section of the note. */
const quoted = (text: string): string => text.replace(/^/gm, "> ");

function messageLines(message: Quoted | undefined): string[] {
  return message ? [quoted(`${message.author}: ${clip(message.text, 1_000) || "(a file)"}`)] : [];
}

/** What a person needs in order to carry on. Code writes it, so it is there when the model is not. */
export function handoffNote(state: CaseState, detail: string): string {
  const { opening, lastMessage, brief, writes, followUps, announced } = state;
  const pending = [...state.calls, ...state.approvals.filter(({ kind }) => kind === "approval")];
  return [
    `Why: ${detail}`,
    ...section("How it opened:", messageLines(opening)),
    ...section("Last message:", messageLines(lastMessage?.ref === opening?.ref ? undefined : lastMessage)),
    ...section("The model's summary so far:", brief?.summary ? [quoted(clip(brief.summary, 2_000))] : []),
    ...section(
      "Writes made:",
      writes
        .slice(-MAX_LINES)
        .map(({ label, outcome }) => `- ${inWords(label)} (${outcome.replaceAll("_", " ")})`),
    ),
    ...section(
      "Asked for, and not finished:",
      pending.slice(0, MAX_LINES).map((call) => `- ${inWords(labelOf(call))}`),
    ),
    ...section(
      "The agent meant to follow up:",
      followUps.map(({ dueAt, note }) => quoted(`${writeTime(dueAt, "UTC")}: ${note}`)),
    ),
    ...section(
      "Rules that the agent knew of:",
      announced.slice(-MAX_LINES).map(({ text }) => `- ${text}`),
    ),
  ].join("\n\n");
}
