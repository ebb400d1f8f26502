import type { CaseEvent, Totals } from "caseboard/client";
import type { Tone } from "../ui/parts.tsx";

export type EventOf<Type extends CaseEvent["type"]> = Extract<CaseEvent, { type: Type }>;

/** Why a case needed a person. A handoff's reason, or its kind, is one of these. */
const REASONS: Record<keyof Totals["reasons"], string> = {
  customer_asked: "The customer asked for a person",
  answer_unknown: "The agent did not know the answer",
  cannot_do: "The agent could not do what was asked",
  policy: "The agent is told to pass this on",
  agent: "The agent asked for a person",
  draft: "A draft needed a person",
  rule_approval: "A rule asked for approval",
  tool_approval: "A tool asked for approval",
  repeated_write: "A write might have repeated another",
  after_restore: "A write came after a restore",
  unknown_write: "A write's outcome was unknown",
  staff: "Taken over by staff",
  step_limit: "The turn reached its step limit",
  spend_limit: "The case reached its spending limit",
  window_limit: "The window is full",
  reply_rejected: "Checks stopped the reply twice",
  reply_limit: "An autoresponder may be answering",
  refusal: "The model declined to answer",
  model_unavailable: "The model is unavailable",
  approval_expired: "An approval expired",
  undeliverable: "A reply could not be delivered",
  contact_changed: "The conversation is now another customer's",
  unproven_sender: "A mail may not be from the customer",
  automatic_mail: "A program may have sent this mail",
  fault: "The runtime failed",
};

export function handoffWords(reason: string): string {
  return REASONS[reason as keyof typeof REASONS] ?? reason;
}

/** For an expired card the log lists the calls as JSON, and the console has better words for those. */
export function handoffDetail({ reason, detail }: { reason: string; detail: string }): string {
  return reason === "approval_expired" ? "Nobody decided in time, and nothing was done." : detail;
}

export const OUTCOMES: Record<EventOf<"tool.answered" | "subagent.read">["outcome"], [string, Tone]> = {
  done: ["Done", "good"],
  failed: ["Failed", "bad"],
  refused: ["Refused", "bad"],
  awaiting_approval: ["Sent for approval", "warn"],
  unknown: ["Outcome unknown", "bad"],
  cancelled: ["Cancelled", "neutral"],
};

export const DECISIONS: Record<EventOf<"approval.decided">["decision"], string> = {
  approve: "Approved",
  deny: "Denied",
  happened: "Found to have happened",
  did_not_happen: "Found not to have happened",
  withdrawn: "Withdrawn by the agent",
  superseded: "No longer needed approval",
  expired: "Not decided in time",
  cancelled: "Cancelled",
};

const DRAFTS = {
  as_written: "Sent as written",
  edited: "Edited and sent",
  discarded: "Discarded",
  replaced: "Overtaken by something newer",
};

/** Such as "Denied by Sam". */
export function decisionWords({ decision, draft, by, input }: EventOf<"approval.decided">): string {
  return `${draft ? DRAFTS[draft] : input ? "Changed and approved" : DECISIONS[decision]}${by ? ` by ${by}` : ""}`;
}
