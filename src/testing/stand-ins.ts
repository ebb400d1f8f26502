import type { Prompt, Reply, ScriptedModel } from "../simulator/index.ts";

const SUMMARY = "The customer and the agent have been working on the case.";

/**
 * The default summary adds no fact. The default proposal lifts no hold, because a rule with no proposed guard
 * keeps every write behind an approval.
 */
const HOUSEKEEPING: Record<string, Reply> = {
  summary: SUMMARY,
  compaction: SUMMARY,
  rule: { stopReason: "refusal" },
};

export function housekeepingReply({ kind }: Prompt): Reply | undefined {
  return HOUSEKEEPING[kind ?? "turn"];
}

/** Plays the model for a project that has no scripted model of its own. It calls no tools. */
export const politeModel: ScriptedModel = (prompt) =>
  housekeepingReply(prompt) ??
  "Thank you for your message. This is a scripted reply: set ANTHROPIC_API_KEY to talk to Claude.";
