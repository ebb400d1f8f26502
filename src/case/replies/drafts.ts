// In a draft case a checked reply becomes a card, and a person sends, edits or discards it.
// A draft stands only while the agent is idle. Whatever wakes the agent makes the draft stale.

import { draftId } from "../../core/approval-id.ts";
import { Rejection } from "../../core/errors.ts";
import { isVisible } from "../../core/text.ts";
import type { CaseEvent, Draft, DraftFate, EventOf } from "../../log/events.ts";
import { hasDebtAt, isTurnDue } from "../../log/owed.ts";
import type { CaseState } from "../../log/state.ts";
import type { Ruling } from "../api.ts";
import type { Engine } from "../engine.ts";
import { shareKept } from "./quoting.ts";

/** A message that keeps this share of a draft's words was made from it. */
const EDITED_SHARE = 0.5;

export function draftCard(
  { counts }: CaseState,
  reply: NonNullable<CaseState["proposedReply"]>,
  now: number,
): CaseEvent {
  const approval: Draft = {
    id: draftId(counts.approvals + 1),
    kind: "reply",
    ref: `step${counts.steps}`,
    ...reply,
    requestedAt: now,
  };
  return { type: "approval.requested", approval };
}

function notSent(why: string, needsReply = false): CaseEvent {
  return {
    type: "notice.queued",
    text: `Your last reply was not sent to the customer, because ${why}`,
    needsReply,
    background: !needsReply,
  };
}

/** Ends the draft, if there is one, with no decision on it. */
export function dropDraft(state: CaseState, decision: "superseded" | "cancelled", why: string): CaseEvent[] {
  const { draft } = state;
  const fate = decision === "superseded" ? "replaced" : "discarded";
  return draft ? [{ type: "approval.decided", id: draft.id, decision, draft: fate }, notSent(`${why}.`)] : [];
}

export function hasStaleDraft(state: CaseState): boolean {
  return state.draft !== undefined && (isTurnDue(state) || state.calls.length > 0);
}

export function dropStaleDraft({ journal }: Engine): void {
  if (hasStaleDraft(journal.state))
    journal.commit(dropDraft(journal.state, "superseded", "something new came before a person sent it"));
}

/** What ends a proposed reply that is stale before it is a card. It is empty if the reply is still good. */
export function overtaken(state: CaseState): CaseEvent[] {
  const reason = "something new came before a person saw it";
  return hasDebtAt(state, "unread") || state.calls.length > 0
    ? [{ type: "reply.withheld", reason }, notSent(`${reason}.`)]
    : [];
}

/** In a helpdesk a person uses a draft by copying it into their own reply, so its fate is read from that reply. */
export function draftAnsweredBy(state: CaseState, text: string, by: string | undefined): CaseEvent[] {
  const { draft } = state;
  if (!draft) return [];
  const wasUsed = shareKept(draft.text, text) >= EDITED_SHARE;
  const fate: DraftFate = isSameText(draft.text, text) ? "as_written" : wasUsed ? "edited" : "discarded";
  return [
    { type: "approval.decided", id: draft.id, decision: "superseded", by, draft: fate },
    notSent("a colleague sent the message below in its place."),
  ];
}

function isSameText(a: string, b: string): boolean {
  const plain = (text: string): string => text.replace(/\s+/g, " ").trim();
  return plain(a) === plain(b);
}

/** The events of a person's decision on a draft. `ref` is the next message's. */
export function draftDecided(state: CaseState, draft: Draft, ruling: Ruling, ref: string): CaseEvent[] {
  const { decision, by, reason, text = draft.text } = ruling;
  const decided = { type: "approval.decided" as const, id: draft.id, decision, by, reason };
  const theirWords = reason ? ` Their reason, which is for you alone: ${JSON.stringify(reason)}` : "";
  if (decision === "deny") {
    // A reason says how to do better. Without one, the person wants no reply from the agent.
    const again = reason ? " Write a new reply." : "";
    return [
      { ...decided, draft: "discarded" },
      notSent(`a person discarded it.${theirWords}${again}`, Boolean(reason)),
    ];
  }
  if (!isVisible(text)) throw new Rejection(422, "A reply needs text. To send nothing, deny it.", "text");
  const isEdited = !isSameText(draft.text, text);
  const news = `A person ${isEdited ? "edited your last reply, so only the version below was sent" : "sent your last reply"}.${theirWords}`;
  return [
    { ...decided, draft: isEdited ? "edited" : "as_written" },
    ...(isEdited || reason ? [{ type: "notice.queued" as const, text: news }] : []),
    {
      type: "message.created",
      ref,
      author: "agent",
      wasDraft: true,
      text: text.trim(),
      sources: shareKept(draft.text, text) >= EDITED_SHARE ? draft.sources : undefined,
      purpose: state.handoff?.reason === "agent" ? "handoff" : undefined,
    },
  ];
}

/** Whether a second approval of a draft asks for the words that the first one sent. */
export function repeatsApproval(
  { journal }: Engine,
  earlier: EventOf<"approval.decided">,
  text: string | undefined,
): boolean {
  if (text === undefined) return earlier.draft !== "edited";
  const [sent] = journal.log.page(earlier.seq, 1, ["message.created"]).items;
  return sent?.type === "message.created" && isSameText(sent.text, text);
}
