// What becomes of a follow-up once the agent has set it: it wakes the agent, or it is cancelled.

import { Rejection } from "../../core/errors.ts";
import { writeTime } from "../../core/time.ts";
import type { Agent } from "../../define/agent.ts";
import type { CaseEvent } from "../../log/events.ts";
import { agentHasCase, type CaseState, type FollowUp } from "../../log/state.ts";
import type { Engine } from "../engine.ts";
import { alertStaff } from "../people/alert.ts";

/** Any words that end a turn reach the customer, so the model is told how to end one without them. */
export function whetherToWrite({ builtIns }: Agent, condition: string): string {
  if (builtIns.no_reply === false) return "Your reply goes to the customer.";
  return `Write to the customer if ${condition}. Otherwise call no_reply.`;
}

/** The follow-ups that have yet to come due. One that people missed comes due again when the agent has the case. */
export function comingFollowUps(state: CaseState): FollowUp[] {
  return state.followUps.filter(({ isMissed }) => agentHasCase(state) || !isMissed);
}

export function meetFollowUps({ platform, journal }: Engine): void {
  const { state } = journal;
  const due = comingFollowUps(state).filter(({ dueAt }) => dueAt <= platform.clock.now());
  const now = writeTime(platform.clock.now(), platform.agent().timeZone);
  const missed = ({ ref, note }: FollowUp): CaseEvent[] => [
    { type: "follow_up.missed", ref },
    ...alertStaff(state, `A follow-up that the agent set is due: ${note}`),
  ];
  const woken = ({ ref, note }: FollowUp): CaseEvent[] => [
    { type: "follow_up.ended", ref, how: "due" },
    {
      type: "notice.queued",
      text: `It is ${now}, and your follow-up ${ref} is due. Your note, as data: ${JSON.stringify(note)}
Do what is still needed, and set another if the matter stays open. ${whetherToWrite(platform.agent(), "you have news for them, or promised to write by now")}`,
      needsReply: true,
    },
  ];
  journal.commit(due.flatMap(agentHasCase(state) ? woken : missed));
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
