import type { EventOf, HeldWrite, Logged } from "../events.ts";
import type { Call, CaseState, WritesState } from "../state.ts";
import { isSameCall } from "../state.ts";
import { claimChanges } from "./claims.ts";

const REMEMBERED_WRITES = 100;
const REMEMBERED_HOLDS = 20;

export function foldWrites(state: CaseState, event: Logged): Partial<WritesState> | undefined {
  if (event.type === "claims.shared")
    return { unshared: state.unshared.filter(({ seq }) => seq > event.throughSeq) };
  const folded = foldOwn(state, event);
  const changes = claimChanges(state, event, { ...state, ...folded });
  return changes.length > 0 ? { ...folded, unshared: [...state.unshared, ...changes] } : folded;
}

function foldOwn(state: CaseState, event: Logged): Partial<WritesState> | undefined {
  switch (event.type) {
    case "tool.answered": {
      const { ref, label, outcome, releases = [] } = event;
      const call = state.calls.find((open) => open.ref === ref);
      const mayHaveHappened = call?.started && (outcome === "done" || outcome === "unknown");
      return {
        releases: [...state.releases, ...releases],
        held: call && event.isWrite ? heldAfter(state, call, event) : state.held,
        retaken:
          call && event.isWrite ? state.retaken.filter((write) => !isSameCall(write, call)) : state.retaken,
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
      return event.approval.kind === "reply"
        ? undefined
        : { approvals: [...state.approvals, event.approval] };
    case "approval.decided":
      return approvalDecided(state, event);
    case "approval.extended": {
      const { id, expiresAt } = event;
      return { approvals: state.approvals.map((card) => (card.id === id ? { ...card, expiresAt } : card)) };
    }
    case "holds.changed":
      return { holdsChangedAt: event.at };
    case "holds.heeded":
      return { heeded: event.rules };
    case "holds.reviewed": {
      const ended = state.held.filter(({ ref }) => !event.held.some((write) => write.ref === ref));
      const retaken = [...state.retaken, ...ended.map(({ tool, input }) => ({ tool, input }))].slice(
        -REMEMBERED_HOLDS,
      );
      return { held: event.held, retaken, holdsChangedAt: undefined };
    }
    case "case.closed":
      return { held: [], heeded: [], holdsChangedAt: undefined };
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

/** A new try at a held write takes the place of the old one, however it ends. */
function heldAfter({ held }: CaseState, call: Call, { hold, at }: EventOf<"tool.answered">): HeldWrite[] {
  const { ref, tool, input } = call;
  const others = held.filter((write) => !isSameCall(write, call));
  return hold ? [...others, { ...hold, ref, tool, input, at }].slice(-REMEMBERED_HOLDS) : others;
}
