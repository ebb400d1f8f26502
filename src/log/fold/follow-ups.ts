import type { Logged } from "../events.ts";
import type { CaseState, FollowUpsState } from "../state.ts";

export function foldFollowUps(state: CaseState, event: Logged): Partial<FollowUpsState> | undefined {
  switch (event.type) {
    case "follow_up.set": {
      const { ref, dueAt, note } = event;
      return {
        followUps: [...state.followUps, { ref, dueAt, note }].sort((a, b) => a.dueAt - b.dueAt),
        unpromptedFollowUps: state.unpromptedFollowUps + 1,
      };
    }
    case "follow_up.missed":
      return {
        followUps: state.followUps.map((each) =>
          each.ref === event.ref ? { ...each, isMissed: true } : each,
        ),
      };
    case "follow_up.ended":
      return { followUps: state.followUps.filter(({ ref }) => ref !== event.ref) };
    case "message.created":
      return event.author === "agent" ? undefined : { unpromptedFollowUps: 0 };
  }
}
