import type { Fields } from "../../core/json.ts";
import { canonical } from "../../core/json.ts";
import type { EventOf, Logged } from "../events.ts";
import type { Call, CaseState, TurnState } from "../state.ts";

const END_OF_TURN: Partial<TurnState> = {
  turnSteps: 0,
  closing: undefined,
  setbacks: [],
  timesAsked: {},
  refusedTokens: undefined,
};

export function foldTurn(state: CaseState, event: Logged): Partial<TurnState> | undefined {
  switch (event.type) {
    case "model.replied":
      return modelReplied(state, event);
    case "calls.prefetched":
      return { calls: [...event.calls, ...state.calls] };
    case "model.setback":
      // Taking out a file that the API named is progress, so it does not count towards giving up.
      if (event.unreadable) return undefined;
      return {
        setbacks: [...state.setbacks, event.setback],
        refusedTokens: event.setback === "too_long" ? event.windowTokens : state.refusedTokens,
      };
    case "write.started": {
      const { facts, businessKey, definition } = event;
      const start = (call: Call): Call => ({
        ...call,
        started: { attempts: (call.started?.attempts ?? 0) + 1, facts, businessKey, definition },
      });
      return { calls: state.calls.map((call) => (call.ref === event.ref ? start(call) : call)) };
    }
    case "write.postponed":
      return {
        calls: state.calls.map((call) => (call.ref === event.ref ? { ...call, started: undefined } : call)),
      };
    case "tool.answered":
      return {
        calls: state.calls.filter(({ ref }) => ref !== event.ref),
        closing: event.outcome === "done" ? state.closing : undefined,
      };
    case "message.created":
      return event.author === "staff" ? { closing: undefined } : undefined;
    case "approval.decided": {
      const approval = state.approvals.find(({ id }) => id === event.id);
      if (!approval || !event.ref) return undefined;
      const { ref, input = approval.input } = event;
      return { calls: [...state.calls, { ref, tool: approval.tool, input, approved: approval }] };
    }
    case "case.resumed":
      // The tries that went on during an outage must not count against the turn that a person starts.
      return event.by.via === "runtime" ? undefined : END_OF_TURN;
    case "reply.proposed":
    case "reply.skipped":
    case "case.handed_off":
    case "case.closed":
      return END_OF_TURN;
  }
}

function modelReplied(
  state: CaseState,
  { content, refs, paused, closing }: EventOf<"model.replied">,
): Partial<TurnState> {
  const timesAsked = { ...state.timesAsked };
  const count = (...what: unknown[]): number => {
    const key = canonical(what);
    timesAsked[key] = (timesAsked[key] ?? 0) + 1;
    return timesAsked[key];
  };
  const calls = content
    .filter((block) => block.type === "tool_use")
    .map(
      ({ id, name, input }, index): Call => ({
        ref: refs[index] as string,
        toolUseId: id,
        tool: name,
        input: input as Fields,
        timesAsked: { tool: count(name), input: count(name, input) },
      }),
    );
  const goesOn = calls.length > 0 || paused === true;
  return {
    calls: [...calls, ...state.calls],
    ...END_OF_TURN,
    ...(goesOn && { turnSteps: state.turnSteps + 1, timesAsked, closing }),
  };
}
