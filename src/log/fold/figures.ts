import type { CallKind, Usage } from "../content.ts";
import type { EventOf, Logged } from "../events.ts";
import { addFigures, bandOf, type Figures, NANOS_PER_DOLLAR } from "../figures.ts";
import { HANDOFFS } from "../handoffs.ts";
import { type Reason, reasonsIn } from "../reasons.ts";
import type { CaseState, Counted } from "../state.ts";

export function foldFigures(state: CaseState, event: Logged): Pick<CaseState, "counted"> | undefined {
  const { counted } = state;
  const change = changeBy(state, event);
  // In a draft case a person may write with no handoff or card before it.
  const stepsIn =
    event.type === "message.created" && event.author === "staff" && !counted.sums.everNeededPerson;
  const reasons: Reason[] = stepsIn ? ["staff"] : reasonsIn(event);
  if (!change && reasons.length === 0) return undefined;
  // These count cases, so each is 1 however often it happens.
  const once = reasons
    .flatMap((reason) => ["everNeededPerson", `reasons.${reason}`])
    .map((name) => [name, 1]);
  const sums = { ...addFigures(counted.sums, change?.sums ?? {}), ...Object.fromEntries(once) };
  return { counted: { ...counted, ...change, sums } };
}

/** `sums` holds what is to be added. */
function changeBy({ counted }: CaseState, event: Logged): Partial<Counted> | undefined {
  switch (event.type) {
    case "message.created":
      return messageCreated(counted, event);
    case "case.handed_off": {
      // Nobody waits for a person who took the case themselves, and only a case's first wait is timed.
      const startsWait = HANDOFFS[event.reason].cause !== "person" && !counted.sums.toPerson;
      return {
        handedOffAt: counted.handedOffAt ?? (startsWait ? event.at : undefined),
        sums: { handedOff: counted.sums.handedOff ? 0 : 1, [`handoffs.${event.reason}`]: 1 },
      };
    }
    case "case.resumed":
      return { handedOffAt: undefined };
    case "case.closed":
      return event.withPerson ? undefined : { handedOffAt: undefined };
    case "approval.decided":
      return event.draft && { sums: { drafts: 1, [`drafts.${event.draft}`]: 1 } };
    case "tool.answered":
      return event.outcome === "refused" && event.isWrite ? { sums: { refusedWrites: 1 } } : undefined;
    case "reply.rejected":
      return { sums: { stoppedReplies: 1 } };
    case "reply.checked":
      return event.verdict === "unavailable" ? { sums: { uncheckedReplies: 1 } } : undefined;
    case "model.replied": {
      const window = { "sum.sentTokens": event.windowTokens, "sum.unmanagedTokens": event.unmanagedTokens };
      return { sums: { ...spent("turn", event.usage), ...window } };
    }
    case "model.spent":
      return { sums: spent(event.kind, event.usage) };
  }
}

function spent(kind: CallKind, usage: Usage): Figures {
  const promptTokens = usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
  return {
    [`sum.nanodollars.${kind}`]: Math.round(usage.dollars * NANOS_PER_DOLLAR),
    "sum.summaryTokens": kind === "summary" ? promptTokens : 0,
  };
}

function waited(measure: "firstReply" | "toPerson", since: number | undefined, until: number): Figures {
  if (since === undefined) return {};
  const ms = Math.max(0, Math.round(until - since));
  return { [measure]: 1, [bandOf(measure, ms / 1_000)]: 1, [`sum.${measure}Ms`]: ms };
}

function messageCreated(counted: Counted, event: EventOf<"message.created">): Partial<Counted> | undefined {
  const { author, purpose, at } = event;
  if (author === "customer") return counted.sums.firstReply ? undefined : { askedAt: counted.askedAt ?? at };
  // What the runtime says by itself, such as that a colleague will answer, is not a reply.
  if (purpose) return undefined;
  const firstReply = waited("firstReply", counted.askedAt, at);
  if (author === "agent") return { askedAt: undefined, agentReplied: true, sums: firstReply };
  const sums = { ...firstReply, ...waited("toPerson", counted.handedOffAt, at) };
  return { askedAt: undefined, handedOffAt: undefined, sums };
}
