import { Rejection } from "../core/errors.ts";
import type { Logged } from "./events.ts";
import { EVENT_TYPES } from "./events.ts";
import { foldArticles } from "./fold/articles.ts";
import { foldCodes } from "./fold/codes.ts";
import { foldConversation } from "./fold/conversation.ts";
import { foldFigures } from "./fold/figures.ts";
import { foldFollowUps } from "./fold/follow-ups.ts";
import { foldLifecycle } from "./fold/lifecycle.ts";
import { foldOutage } from "./fold/outage.ts";
import { foldOwed } from "./fold/owed.ts";
import { foldQuestions } from "./fold/questions.ts";
import { foldQueue } from "./fold/queue.ts";
import { foldRepeats } from "./fold/repeats.ts";
import { foldReplies } from "./fold/replies.ts";
import { foldTally } from "./fold/tally.ts";
import { foldTurn } from "./fold/turn.ts";
import { foldWindow } from "./fold/window.ts";
import { foldWrites } from "./fold/writes.ts";
import type { CaseState } from "./state.ts";

/** The state of a case is this function folded over its log. Each subject sees the state before the event. */
export function apply(state: CaseState, event: Logged): CaseState {
  // After a rollback the log may hold events that this release does not know. Skipping them would hide part of the case.
  if (!Object.hasOwn(EVENT_TYPES, event.type)) throw fromLaterRelease(`holds a ${event.type} event`);
  return Object.assign(
    { ...state, seq: event.seq },
    EVENT_TYPES[event.type].isOutbound && { outboundSeq: event.seq },
    foldLifecycle(state, event),
    foldConversation(state, event),
    foldOwed(state, event),
    foldQueue(state, event),
    foldTurn(state, event),
    foldReplies(state, event),
    foldRepeats(state, event),
    foldOutage(state, event),
    foldFollowUps(state, event),
    foldWrites(state, event),
    foldWindow(state, event),
    foldArticles(state, event),
    foldQuestions(state, event),
    foldCodes(state, event),
    foldTally(state, event),
    foldFigures(state, event),
  );
}

export function fromLaterRelease(what: string): Rejection {
  return new Rejection(
    409,
    `This case ${what}, from a later release of Caseboard. Deploy that release to open it.`,
  );
}
