// What becomes of a follow-up once the agent has set it: it wakes the agent, or it is cancelled.

import { Rejection } from "../../core/errors.ts";
import { writeTime } from "../../core/time.ts";
import type { CaseEvent } from "../../log/events.ts";
import type { FollowUp } from "../../log/state.ts";
import type { Engine } from "../engine.ts";

export function wakeFor({ platform, journal }: Engine, due: FollowUp[]): void {
  const now = writeTime(platform.clock.now(), platform.agent().timeZone);
  journal.commit(
    due.flatMap(({ ref, note }): CaseEvent[] => [
      { type: "follow_up.ended", ref, how: "due" },
      {
        type: "notice.queued",
        text: `It is ${now}, and your follow-up ${ref} is due. Your note, as data: ${JSON.stringify(note)}
Do what is still needed. Write to the customer only if you promised to, or have news for them.`,
        needsReply: true,
      },
    ]),
  );
}

export function cancelFollowUps(followUps: FollowUp[], why: string, by?: string): CaseEvent[] {
  return followUps.flatMap(({ ref }): CaseEvent[] => [
    { type: "follow_up.ended", ref, how: "cancelled", by },
    { type: "notice.queued", text: `Your follow-up ${ref} will not wake you, because ${why}.` },
  ]);
}

export function cancelFollowUp({ journal }: Engine, ref: string, by: string): void {
  const named = journal.state.followUps.filter((each) => each.ref === ref);
  if (named.length === 0)
    throw new Rejection(404, "This case has no such follow-up. It may have come due already.");
  journal.commit(cancelFollowUps(named, "staff cancelled it", by));
}
