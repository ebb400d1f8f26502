import { handoffWords } from "../case/words.ts";
import { count, figure } from "../format.ts";

export function duration(seconds: number): string {
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  if (seconds < 60) return `${figure(seconds)} s`;
  if (seconds < 3_600) return `${figure(seconds / 60)} min`;
  return seconds < 172_800
    ? `${Number((seconds / 3_600).toFixed(1))} h`
    : count(Math.round(seconds / 86_400), "day");
}

/** A band is named by its own upper end and by that of the band before it. */
export function bandWords(
  from: number | null | undefined,
  under: number | null,
  words: (end: number) => string,
): string {
  if (under === null) return `${words(from ?? 0)} or more`;
  return from ? `${words(from)} to ${words(under)}` : `Under ${words(under)}`;
}

const FIGURES: Record<string, string> = {
  cases: "All cases",
  resolvedByAgent: "Resolved by the agent alone",
  answeredByAgent: "Answered by the agent, still open",
  neededPerson: "Dealt with by a person",
  everNeededPerson: "Needed a person",
  unanswered: "Still waiting, or never answered",
  handedOff: "Handed off",
  firstReply: "Had a first reply",
  toPerson: "Reached a person",
  "toPerson.waiting": "Still waiting for a person",
  ratings: "Rated",
  refusedWrites: "Refused writes",
  stoppedReplies: "Stopped replies",
  uncheckedReplies: "Replies that the model could not check",
  drafts: "Drafts",
  "drafts.as_written": "Sent unedited",
  "drafts.edited": "Edited, then sent",
  "drafts.discarded": "Discarded",
  "drafts.replaced": "Replaced before anyone decided",
};

export function figureWords(name: string): string {
  const [kind, detail = ""] = name.split(".");
  if (kind === "reasons" || kind === "handoffs") return handoffWords(detail);
  if (kind === "ratings" && detail) return `${detail} out of 5`;
  return Object.hasOwn(FIGURES, name) ? (FIGURES[name] as string) : name;
}
