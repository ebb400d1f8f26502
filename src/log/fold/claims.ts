// What each event means for the case's claims. Only `running` is not here: it is written before the write starts.

import type { ClaimState } from "../../core/claim.ts";
import { canonical } from "../../core/json.ts";
import type { Decision, HeldWrite, Lapse, Logged } from "../events.ts";
import type { CaseState, ClaimChange, WritesState } from "../state.ts";

type Unstamped = Omit<ClaimChange, "seq" | "at">;

const AFTER_DECISION: Record<Decision | Lapse, ClaimState | undefined> = {
  // The claim goes on waiting until the approved call has been answered, so that no other write gets in between.
  approve: undefined,
  deny: "denied",
  withdrawn: "withdrawn",
  happened: "done",
  did_not_happen: "void",
  expired: "void",
  cancelled: "void",
  superseded: "void",
};

type Holds = Pick<WritesState, "held" | "heeded">;

/** The holds that the model heeds share one claim, so that a rule finds its waiting cases in one way. */
const HEEDED_REF = "heeded";

/** `after` has the holds as they are after the event. */
export function claimChanges(state: CaseState, event: Logged, after: Holds): ClaimChange[] {
  const isSame = after.held === state.held && after.heeded === state.heeded;
  const changes = [...ofCalls(state, event), ...(isSame ? [] : ofHolds(waitsIn(state), waitsIn(after)))];
  return changes.map((change) => ({ ...change, seq: event.seq, at: event.at }));
}

function ofCalls(state: CaseState, event: Logged): Unstamped[] {
  switch (event.type) {
    case "tool.answered": {
      const { ref, outcome, isWrite } = event;
      const call = state.calls.find((open) => open.ref === ref);
      // A takeover cancels calls without knowing which are writes, and one may have just taken its claim.
      if (!isWrite && !call?.started && !call?.approved && outcome !== "cancelled") return [];
      const own: Unstamped = { ref, state: outcome === "done" || outcome === "unknown" ? outcome : "void" };
      // A write with no business key has no claim that says what it was, and a total has to count it.
      if (call?.started && !call.started.businessKey && own.state !== "void")
        own.write = { tool: call.tool, values: { input: call.input, facts: call.started.facts } };
      return call?.approved ? [own, { ref: call.approved.ref, state: "void" }] : [own];
    }
    case "approval.requested":
    case "write.unknown": {
      if (event.approval.kind === "reply" || !event.approval.isWrite) return [];
      const { ref, tool, input, facts, businessKey } = event.approval;
      const write = { ...businessKey, tool, values: { input, facts } };
      return [{ ref, state: event.type === "write.unknown" ? "unknown" : "waiting", write }];
    }
    case "approval.decided": {
      const ref = state.approvals.find(({ id }) => id === event.id)?.ref;
      const after = AFTER_DECISION[event.decision];
      return ref && after ? [{ ref, state: after, decided: { by: event.by, reason: event.reason } }] : [];
    }
    default:
      return [];
  }
}

type Wait = Pick<HeldWrite, "ref" | "rules">;

function waitsIn({ held, heeded }: Holds): Wait[] {
  const waits = [...held, { ref: HEEDED_REF, rules: heeded }];
  return waits.flatMap(({ ref, rules }) => (rules.length > 0 ? [{ ref, rules }] : []));
}

function ofHolds(before: Wait[], after: Wait[]): Unstamped[] {
  const ended = before.filter(({ ref }) => !after.some((write) => write.ref === ref));
  const changed = after.filter((write) => !before.some((old) => canonical(old) === canonical(write)));
  return [
    ...ended.map(({ ref }): Unstamped => ({ ref, state: "void" })),
    ...changed.map(
      ({ ref, rules }): Unstamped => ({
        ref,
        state: "held",
        heldBy: rules.map(({ id, version }) => ({ id, version })),
      }),
    ),
  ];
}
