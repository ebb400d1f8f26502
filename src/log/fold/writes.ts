import type { EventOf, Logged } from "../events.ts";
import type { CaseState, WritesState } from "../state.ts";

const REMEMBERED_WRITES = 100;

export function foldWrites(state: CaseState, event: Logged): Partial<WritesState> | undefined {
  switch (event.type) {
    case "tool.answered": {
      const { ref, label, outcome, releases = [] } = event;
      const wasSent = state.calls.some((call) => call.ref === ref && call.started);
      const mayHaveHappened = wasSent && (outcome === "done" || outcome === "unknown");
      return {
        releases: [...state.releases, ...releases],
        writes: mayHaveHappened
          ? [...state.writes, { ref, label, outcome }].slice(-REMEMBERED_WRITES)
          : state.writes,
      };
    }
    case "subagent.read":
      return { releases: [...state.releases, ...(event.releases ?? [])] };
    case "rules.released":
      return { releases: state.releases.filter(({ id }) => !event.ids.includes(id)) };
    case "approval.requested":
    case "write.unknown":
      return { approvals: [...state.approvals, event.approval] };
    case "approval.decided":
      return approvalDecided(state, event);
  }
}

function approvalDecided(
  state: CaseState,
  { id, decision }: EventOf<"approval.decided">,
): Partial<WritesState> {
  const approval = state.approvals.find((pending) => pending.id === id);
  const approvals = state.approvals.filter((pending) => pending !== approval);
  if (approval?.kind !== "unknown") return { approvals };
  const outcome = decision === "happened" ? "done" : "did_not_happen";
  return {
    approvals,
    writes: state.writes.map((write) => (write.ref === approval.ref ? { ...write, outcome } : write)),
  };
}
