// Mirrors who has a conversation in the helpdesk, whose events come late, twice and in any order.

import type { CaseEvent } from "../../log/events.ts";
import type { HelpdeskNews } from "../api.ts";
import type { Desk } from "../journal.ts";
import { close, giveBack, takeOver } from "./handoff.ts";

/** One click can both reply and resolve, and its events may be dated a little apart. */
const SAME_ACTION_MS = 2_000;

/** By the helpdesk's clock: when the conversation was last taken, given back, written to and resolved. */
interface Heard {
  takenAt: number;
  givenBackAt: number;
  writtenAt: number;
  resolvedAt?: number;
  /** The last change that was mirrored. The log dates it by its arrival, so the times above stand for it. */
  seq: number;
}

const NOTHING_HEARD: Heard = { takenAt: 0, givenBackAt: 0, writtenAt: 0, seq: 0 };

/** `by` is the channel's name, which tells the outbox not to send the change back. */
export function mirrorHands(desk: Desk, { type, holder, at }: HelpdeskNews, by: string): void {
  const heard = desk.marks.get<Heard>("hands") ?? NOTHING_HEARD;
  const { status, handoff, seq } = desk.state;
  const isAfter = (heardAt: number, ...types: CaseEvent["type"][]): boolean =>
    at === undefined || (at >= heardAt && noneSince(desk, heard.seq, types, at));
  // A message that says the agent has it may only be ahead of our own handoff, so it gives nothing back.
  const isTaken = type === "taken" || (type === "customer" && holder === "person");

  if (type === "resolved") {
    // Closing would leave a newer question unanswered.
    const isStale = status === "working" && !isAfter(0, "message.created");
    if (isStale || !isAfter(heard.writtenAt, "case.reopened")) return;
    close(desk, by);
    desk.marks.set("hands", { ...heard, resolvedAt: at } satisfies Heard);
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
    takeOver(desk, by, "A person has the conversation in the helpdesk.");
  } else if (type === "given_back" && handoff && isAfter(heard.takenAt, "case.handed_off", "case.closed")) {
    giveBack(desk, by);
  }

  // Also when nothing changed: it may be this event that makes a later arrival stale.
  if (at === undefined) return;
  const latest = (heardAt: number, applies: boolean): number => (applies ? Math.max(heardAt, at) : heardAt);
  desk.marks.set("hands", {
    ...heard,
    takenAt: latest(heard.takenAt, isTaken || type === "reply"),
    givenBackAt: latest(heard.givenBackAt, type === "given_back"),
    writtenAt: latest(heard.writtenAt, type === "customer"),
    seq: desk.state.seq > seq ? desk.state.seq : heard.seq,
  } satisfies Heard);
}

/** Whether a message belongs before the resolution that has closed the case, and only arrived after it. */
export function precedesResolution(desk: Desk, writtenAt: number | undefined): boolean {
  if (writtenAt === undefined || desk.state.closedAt === undefined) return false;
  return writtenAt <= (desk.marks.get<Heard>("hands")?.resolvedAt ?? 0) + SAME_ACTION_MS;
}

function noneSince(desk: Desk, fromSeq: number, types: CaseEvent["type"][], at: number): boolean {
  return desk.log.since(fromSeq, types).every((event) => event.at <= at);
}
