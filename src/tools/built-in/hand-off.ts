import { z } from "zod";
import { clip, isVisible } from "../../core/text.ts";
import { textOf } from "../../log/content.ts";
import { HANDOFF_KINDS } from "../../log/handoffs.ts";
import { defineBuiltIn, done } from "./built-in.ts";

export const handOffTool = defineBuiltIn({
  name: "hand_off",
  description:
    "Give the case to a person. `reason` is for staff. `message` goes to the customer, in their language.",
  input: z.object({
    // Only the statistics read it, so a kind that is missing or made up must not keep a customer from a person.
    kind: z.enum(HANDOFF_KINDS).optional().catch(undefined),
    reason: z.string(),
    message: z.string().optional(),
  }),
  traits: { runsAlone: true },
  async run({ kind, reason, message = "" }, { state }) {
    const handOffFor = clip(reason.trim() || "The agent gave no reason.", 1_000);
    const beside = textOf(state.window.findLast((entry) => entry.kind === "reply")?.content ?? []);
    const text = [message, beside].find(isVisible)?.trim();
    // The model reads this only once the case is back with it, so it must not say who has the case.
    const answer = {
      ...done("Handed off at this point. A later notice says what happened next."),
      handOffKind: kind,
    };
    return text
      ? { ...answer, events: [{ type: "reply.proposed", text, handOffFor }] }
      : { ...answer, handOffFor };
  },
});
