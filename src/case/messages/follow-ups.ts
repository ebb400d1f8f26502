// What becomes of a follow-up once the agent has set it: it wakes the agent, or it is cancelled.

import { Rejection } from "../../core/errors.ts";
import { writeTime } from "../../core/time.ts";
import type { Agent } from "../../define/agent.ts";
import type { CaseEvent } from "../../log/events.ts";
import type { FollowUp } from "../../log/state.ts";
import type { Engine } from "../engine.ts";

/** Any words that end a turn reach the customer, so the model is told how to end one without them. */
export function whetherToWrite({ builtIns }: Agent, condition: string): string {
  if (builtIns.no_reply === false) return "Your reply goes to the customer.";
  return `Write to the customer if ${condition}. Otherwise call no_reply.`;
}

export function wakeFor({ platform, journal }: Engine, due: FollowUp[]): void {
  const now = writeTime(platform.clock.now(), platform.agent().timeZone);
  journal.commit(
    due.flatMap(({ ref, note }): CaseEvent[] => [
      { type: "follow_up.ended", ref, how: "due" },
      {
        type: "notice.queued",
        text: `It is ${now}, and your follow-up ${ref} is due. Your note, as data: ${JSON.stringify(note)}
Do what is still needed, and set another if the matter stays open. ${whetherToWrite(platform.agent(), "you have news for them, or promised to write by now")}`,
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
