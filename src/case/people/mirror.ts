// Mirrors who has a conversation in the helpdesk, whose events come late, twice and in any order.

import type { Actor, CaseEvent } from "../../log/events.ts";
import type { HelpdeskNews } from "../api.ts";
import type { Engine } from "../engine.ts";
import { close, giveBack, takeOver } from "./handoff.ts";

/** One click can both reply and resolve, and its events may be dated a little apart. */
const SAME_ACTION_MS = 2_000;

/** A helpdesk reports our own handoff as a takeover. One that comes later than this is a person's. */
const ECHO_MS = 10_000;

/** An event that its channel does not date is judged by when it arrives. */
function isEcho({ platform, journal }: Engine, at = platform.clock.now()): boolean {
  const handedOffAt = journal.log.page((journal.state.handoff?.seq ?? 1) - 1, 1).items[0]?.at ?? 0;
  return at <= handedOffAt + ECHO_MS;
}

export function mirrorHands(engine: Engine, { type, holder, at }: HelpdeskNews, channelName: string): void {
  const { journal } = engine;
  const { status, handoff, outage, seq, helpdesk: heard } = journal.state;
  const by: Actor = { via: "channel", name: channelName };
  const isAfter = (heardAt: number, ...types: CaseEvent["type"][]): boolean =>
    at === undefined || (at >= heardAt && noneSince(engine, heard.seq, types, at));
  // A message that says the agent has it may only be ahead of our own handoff, so it gives nothing back.
  const isWithPerson = type === "taken" || (type === "customer" && holder === "person");
  // A draft case is a person's in the helpdesk all along, and the agent drafts for them.
  const isTaken = isWithPerson && journal.state.mode === "live";

  if (type === "resolved") {
    // Closing would leave a newer question unanswered.
    const isStale = status === "working" && !isAfter(0, "message.created");
    if (isStale || !isAfter(heard.writtenAt, "case.reopened")) return;
    close(engine, by);
    if ((at ?? 0) !== heard.resolvedAt)
      journal.commit([{ type: "helpdesk.heard", times: { resolvedAt: at ?? 0 } }]);
    return;
  }
  // A new message is about to reopen the case, and must not bring the agent back if it was written to a person.
  const reopens = type === "customer" && (at ?? 0) > heard.writtenAt;
  if (
    isTaken &&
    !handoff &&
    isAfter(heard.givenBackAt, "case.resumed") &&
    (reopens || isAfter(0, "case.closed"))
  ) {
    takeOver(engine, by, "A person has the conversation in the helpdesk.");
  } else if (isTaken && type === "taken" && handoff && outage && !isEcho(engine, at)) {
    takeOver(engine, by);
  } else if (type === "given_back" && handoff && isAfter(heard.takenAt, "case.handed_off", "case.closed")) {
    giveBack(engine, by);
  }

  // The time is logged even if hands did not change, because it may show that a later arrival is stale.
  if (at === undefined) return;
  const times = {
    ...((isTaken || type === "reply") && at > heard.takenAt && { takenAt: at }),
    ...(type === "given_back" && at > heard.givenBackAt && { givenBackAt: at }),
    ...(type === "customer" && at > heard.writtenAt && { writtenAt: at }),
  };
  const changedHands = journal.state.seq > seq || undefined;
  if (changedHands || Object.keys(times).length > 0)
    journal.commit([{ type: "helpdesk.heard", times, changedHands }]);
}

/** Whether a message belongs before the resolution that has closed the case, and only arrived after it. */
export function precedesResolution({ journal }: Engine, writtenAt: number | undefined): boolean {
  if (writtenAt === undefined || journal.state.closedAt === undefined) return false;
  return writtenAt <= journal.state.helpdesk.resolvedAt + SAME_ACTION_MS;
}

function noneSince({ journal }: Engine, fromSeq: number, types: CaseEvent["type"][], at: number): boolean {
  return journal.log.since(fromSeq, types).every((event) => event.at <= at);
}
