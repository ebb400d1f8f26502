import { dayOf } from "../../core/limits.ts";
import { addUsage, type Usage } from "../content.ts";
import type { Logged } from "../events.ts";
import { HANDOFFS } from "../handoffs.ts";
import type { CaseState, TallyState } from "../state.ts";

export function foldTally(state: CaseState, event: Logged): Partial<TallyState> | undefined {
  const { counts, usage, lastDaySpent } = state;
  const oneMore = (count: keyof TallyState["counts"]): Partial<TallyState> => ({
    counts: { ...counts, [count]: counts[count] + 1 },
  });
  const day = dayOf(event.at);
  const spent = (more: Usage): Partial<TallyState> => ({
    usage: addUsage(usage, more),
    lastDaySpent: { day, dollars: more.dollars + (lastDaySpent.day === day ? lastDaySpent.dollars : 0) },
  });
  switch (event.type) {
    case "update.created":
      return oneMore("updates");
    case "attachment.stored":
      return oneMore("attachments");
    case "message.created":
      return oneMore("messages");
    case "approval.requested":
    case "write.unknown":
      return oneMore("approvals");
    case "approval.decided":
      return event.ref ? oneMore("calls") : undefined;
    case "epoch.started":
      return event.compaction && oneMore("compactions");
    case "model.replied":
      return {
        counts: { ...counts, steps: event.step, calls: counts.calls + event.refs.length },
        ...spent(event.usage),
      };
    case "model.spent":
      return spent(event.usage);
    case "case.resumed":
      return state.handoff && HANDOFFS[state.handoff.reason].renewsBudget
        ? { budgetFromDollars: usage.dollars, renewedOnDay: day }
        : undefined;
  }
}
