import type { Logged } from "../events.ts";
import { HANDOFFS } from "../handoffs.ts";
import type { CaseState, LifecycleState } from "../state.ts";

export function foldLifecycle(state: CaseState, event: Logged): Partial<LifecycleState> | undefined {
  const { seq, at } = event;
  switch (event.type) {
    case "case.opened": {
      const {
        caseId,
        customerId,
        subject,
        metadata,
        channel,
        helpdesk = state.helpdesk,
        mode = "live",
      } = event;
      return {
        caseId,
        customerId,
        subject,
        metadata,
        channel,
        helpdesk,
        mode,
        ownMode: { mode, is: event.modeIs },
        openedAt: at,
        activeAt: at,
      };
    }
    case "mode.changed": {
      const { mode, ownMode, draftedBy } = event;
      // Replies that are still on their way have not been seen by a person.
      const takenOverSeq = mode === "draft" && state.mode === "live" ? seq : state.takenOverSeq;
      return { mode, ownMode, draftedBy, takenOverSeq };
    }
    case "customer.identified":
      return { customerId: event.customerId, wasAnonymous: true };
    case "conversation.changed": {
      const { subject = state.subject, metadata = state.metadata, facts } = event;
      // Replies that are still on their way were written for the earlier customer.
      const takenOverSeq = facts.otherContactId ? seq : state.takenOverSeq;
      return { subject, metadata, conversation: facts, takenOverSeq };
    }
    case "status.changed":
      return { status: event.status };
    case "message.created":
      if (event.author !== "staff") return { activeAt: at };
      // A person who writes in a draft case does not take it over, so it must not go live under them by itself.
      return {
        activeAt: at,
        ...(state.mode === "live" ? { takenOverSeq: seq } : { ownMode: { mode: "draft" } }),
      };
    case "approval.decided":
    case "follow_up.ended":
    case "update.created":
      return { activeAt: at };
    case "case.handed_off": {
      const { reason, kind, detail, brief: note } = event;
      const takenOverSeq = HANDOFFS[reason].cause === "person" ? seq : state.takenOverSeq;
      return { handoff: { reason, kind, detail, note, seq }, takenOverSeq, activeAt: at };
    }
    case "case.resumed":
      return { handoff: undefined, activeAt: at };
    case "case.closed":
      // A customer who writes to a closed case gets the agent again, unless the person never let go of it.
      return { handoff: event.withPerson && state.handoff, closedAt: at, activeAt: at };
    case "case.reopened":
      return { closedAt: undefined, activeAt: at };
    case "case.rated":
      return { rating: { score: event.score, comment: event.comment } };
    case "helpdesk.heard":
      return { helpdesk: { ...state.helpdesk, ...event.times, ...(event.changedHands && { seq }) } };
  }
}
