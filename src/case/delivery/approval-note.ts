import { publicApprovalId } from "../../core/approval-id.ts";
import { clip } from "../../core/text.ts";
import type { Approval, Draft } from "../../log/events.ts";
import type { Engine } from "../engine.ts";

/** The private note that tells staff in the helpdesk of a card. */
export function approvalNote({ journal }: Engine, card: Approval | Draft): string {
  const { state } = journal;
  const publicId = publicApprovalId(state.caseId, card.id);
  if (card.kind === "reply")
    return `Draft reply. The customer has not seen it. Copy it into your own reply, or send it from the Caseboard console, as ${publicId}.\n\n${card.text}`;
  const { kind, tool, input, reason } = card;
  const call = `${tool} ${clip(JSON.stringify(input), 2_000)}`;
  return [
    kind === "approval"
      ? `The agent asks for approval to run ${call}`
      : `Check whether this happened: ${call}`,
    `Why: ${reason}`,
    `Decide it in the Caseboard console, as ${publicId}. A note here decides nothing.`,
    ...(kind === "approval"
      ? [
          `Resolving the conversation cancels it${state.mode === "live" ? ", and so does taking it from the agent" : ""}.`,
        ]
      : []),
  ].join("\n\n");
}
