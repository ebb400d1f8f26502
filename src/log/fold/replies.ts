import type { SeenRule } from "../../core/rule.ts";
import { clip } from "../../core/text.ts";
import type { EventOf, Logged } from "../events.ts";
import { labelOf } from "../label.ts";
import { type Attempt, type CaseState, type Entry, isWriteCall, type RepliesState } from "../state.ts";

const REMEMBERED_ATTEMPTS = 50;
const REMEMBERED_RULES = 50;
const REMEMBERED_CHARS = 1_000;

const FRESH_TURN: Partial<RepliesState> = {
  proposedReply: undefined,
  handOffFor: undefined,
  handOffKind: undefined,
  rejections: [],
};

export function foldReplies(state: CaseState, event: Logged): Partial<RepliesState> | undefined {
  switch (event.type) {
    case "reply.proposed": {
      const { text, sources, handOffFor } = event;
      return { proposedReply: { text, sources }, handOffFor };
    }
    case "reply.withheld":
      return { proposedReply: undefined };
    case "approval.requested":
      return event.approval.kind === "reply" ? { ...FRESH_TURN, draft: event.approval } : undefined;
    case "reply.rejected":
      return { proposedReply: undefined, rejections: [...state.rejections, event.problem] };
    case "reply.skipped":
    case "case.handed_off":
    case "case.closed":
      return FRESH_TURN;
    case "message.created":
      return messageCreated(state, event);
    case "notice.queued":
      return event.privateNote
        ? { privateNotes: [...state.privateNotes, event.privateNote].slice(-REMEMBERED_RULES) }
        : undefined;
    case "tool.answered":
      return event.handOffKind ? { handOffKind: event.handOffKind } : toolAnswered(state, event);
    case "approval.decided":
      return event.draft ? { draft: undefined } : approvalDecided(state, event);
    case "model.replied":
      return {
        ...(event.announced && rulesChanged(state, event.announced)),
        ...(state.window.some(holdsMedia) && { hasSeenMedia: true }),
      };
    case "epoch.started":
      return rulesChanged(state, event.rules);
  }
}

function holdsMedia(entry: Entry): boolean {
  return "parts" in entry && entry.parts.some(({ type }) => type === "attachment");
}

function messageCreated(
  state: CaseState,
  event: EventOf<"message.created">,
): Partial<RepliesState> | undefined {
  if (event.author === "customer") {
    const text = clip(event.text, REMEMBERED_CHARS);
    const isBurst = state.lastMessage?.author === "customer";
    return {
      lastHeard: isBurst ? `${state.lastHeard?.slice(-REMEMBERED_CHARS).toWellFormed()}\n${text}` : text,
    };
  }
  // A line from the runtime, such as word of a delay, is not the turn's reply.
  return event.author === "staff" || event.purpose ? undefined : FRESH_TURN;
}

function toolAnswered(state: CaseState, event: EventOf<"tool.answered">): Partial<RepliesState> | undefined {
  if (!isWriteCall(state, event)) return undefined;
  const { ref, label, outcome } = event;
  // This try takes the place of earlier ones at the same write, unless they happened or may have.
  const earlier = state.attempts.filter(
    (attempt) => attempt.label !== label || attempt.outcome === "done" || attempt.outcome === "unknown",
  );
  return {
    attempts: [...earlier, { ref, label, outcome }].slice(-REMEMBERED_ATTEMPTS),
  };
}

function approvalDecided(
  state: CaseState,
  { id, decision, input }: EventOf<"approval.decided">,
): Partial<RepliesState> | undefined {
  const card = state.approvals.find((pending) => pending.id === id);
  const asked = state.attempts.find(({ ref }) => ref === card?.ref);
  // A second call for a write that waits gets no card of its own, so the first card stands for it.
  const decided =
    asked ??
    state.attempts.find(
      ({ label, outcome }) => outcome === "awaiting_approval" && card && label === labelOf(card),
    );
  if (!decided) return undefined;
  const outcome = input ? "not_run_since_a_person_changed_it" : (OUTCOME_OF[decision] ?? decision);
  return {
    attempts: state.attempts.map(
      (attempt): Attempt => (attempt === decided ? { ...attempt, outcome } : attempt),
    ),
  };
}

const OUTCOME_OF: Record<string, string> = {
  happened: "done",
  approve: "approved_not_yet_run",
  deny: "denied",
};

function rulesChanged(
  { announced, formerRules }: CaseState,
  standing: SeenRule[],
): Partial<RepliesState> | undefined {
  const texts = new Set(standing.map(({ text }) => text));
  const lifted = announced.filter(({ text }) => !texts.has(text));
  return lifted.length > 0
    ? { formerRules: [...formerRules, ...lifted].slice(-REMEMBERED_RULES) }
    : undefined;
}
