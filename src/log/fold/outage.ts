import type { EventOf, Logged } from "../events.ts";
import { HANDOFFS } from "../handoffs.ts";
import type { CaseState, FailingModel, OutageState } from "../state.ts";

const OVER: Partial<OutageState> = { outage: undefined, failing: [] };

export function foldOutage(state: CaseState, event: Logged): Partial<OutageState> | undefined {
  switch (event.type) {
    case "model.failed":
      return modelFailed(state, event);
    case "helper.failed":
      return { failing: withFailure(state.failing, event) };
    case "model.recovered":
      return { outage: undefined, failing: state.failing.filter(({ model }) => model !== event.model) };
    case "model.retry_asked":
      return retryingAt(state, event.at);
    case "model.replied":
      return answered(state, state.setup?.model, event.at);
    case "reply.checked":
      return answered(state, event.model, event.at);
    case "message.created":
      return messageCreated(state, event);
    case "status.changed":
      return event.status === "working" ? undefined : { isDelayTold: undefined };
    case "case.handed_off":
      return HANDOFFS[event.reason].resumes === "by_itself" ? undefined : OVER;
    case "case.resumed":
      return event.by.via === "runtime" ? undefined : OVER;
    case "case.assigned":
      return state.handoff && event.assignee ? OVER : undefined;
    case "case.kept":
    case "case.closed":
      return OVER;
  }
}

function answered(state: CaseState, model: string | undefined, at: number): Partial<OutageState> | undefined {
  return model ? { answeredAt: { ...state.answeredAt, [model]: at } } : undefined;
}

function withFailure(
  failing: FailingModel[],
  event: EventOf<"model.failed" | "helper.failed">,
): FailingModel[] {
  const { model, why, retryAt, isWaitAsked, at } = event;
  const failures = (failing.find((each) => each.model === model)?.failures ?? 0) + 1;
  return [
    ...failing.filter((each) => each.model !== model),
    { model, why, failures, at, retryAt, isWaitAsked, isHelper: event.type === "helper.failed" },
  ];
}

function modelFailed({ outage, failing }: CaseState, event: EventOf<"model.failed">): Partial<OutageState> {
  const { model, why, detail, sentAt, kind, at } = event;
  // In a new outage, every other model gets a new chance, unless its wait is still running.
  const stands = (each: FailingModel): boolean =>
    !!outage || each.model === model || (each.retryAt ?? 0) > at;
  return {
    outage: { since: outage?.since ?? sentAt, why, detail, kind },
    failing: withFailure(failing.filter(stands), event),
  };
}

function messageCreated(
  state: CaseState,
  event: EventOf<"message.created">,
): Partial<OutageState> | undefined {
  if (event.author === "staff") return OVER;
  if (event.author === "agent") return { isDelayTold: event.purpose === "delay" || undefined };
  // Tries are rare once people have the case, so a customer who writes again brings the next one forward.
  return state.handoff && retryingAt(state, event.at);
}

function retryingAt({ failing }: CaseState, at: number): Partial<OutageState> {
  return { failing: failing.map((each) => (each.isWaitAsked ? each : { ...each, retryAt: at })) };
}
