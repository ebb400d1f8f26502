import { Rejection } from "../core/errors.ts";
import { canonical, type Fields } from "../core/json.ts";
import { HOUR_MS } from "../core/limits.ts";
import { clip } from "../core/text.ts";
import { slowPauses } from "./cache.ts";
import { startEpoch } from "./epoch.ts";
import { type EventOf, LOG_FORMAT, type Logged, OUTBOUND, type Setback } from "./events.ts";
import { addUsage, type Call, type CaseState, type Entry, type InboxItem } from "./state.ts";

const REMEMBERED_WRITES = 100;
const REMEMBERED_REFS = 30;
const MENDED_BY_A_BOUNDARY: Setback[] = ["too_long", "thinking_binding", "bad_media"];

/** The state of a case is this function folded over its log. */
export function apply(state: CaseState, event: Logged): CaseState {
  const outboundSeq = OUTBOUND.some((type) => type === event.type) ? event.seq : state.outboundSeq;
  return { ...state, ...changes(state, event), seq: event.seq, outboundSeq };
}

function changes(state: CaseState, event: Logged): Partial<CaseState> {
  switch (event.type) {
    case "case.opened": {
      const { format, caseId, customerId, subject, metadata, channel, at } = event;
      if (format > LOG_FORMAT) throw fromLaterRelease(`is in format ${format}`);
      return { format, caseId, customerId, subject, metadata, channel, openedAt: at, activeAt: at };
    }
    case "customer.identified":
      return { customerId: event.customerId, wasAnonymous: true };
    case "status.changed":
      return { status: event.status };
    case "attachment.stored":
      return { counts: oneMore(state, "attachments") };
    case "message.created":
      return messageCreated(state, event);
    case "notice.queued": {
      const needsReply = event.needsReply ?? false;
      const notice: InboxItem = { kind: "notice", text: event.text, needsReply };
      // Background goes first, so that the request ends on what needs an answer.
      const inbox = event.background ? [notice, ...state.inbox] : [...state.inbox, notice];
      return { inbox, owed: state.owed || needsReply };
    }
    case "notes.loaded":
      return { notesLoadedFor: event.customerId };
    case "inbox.read": {
      const quoted = state.inbox.flatMap((item) =>
        item.kind === "message" && item.author !== "agent"
          ? [{ ref: item.ref, author: item.author, text: item.text }]
          : [],
      );
      return {
        inbox: [],
        window: [...state.window, { kind: "input", seq: event.seq, parts: event.parts, quoted }],
      };
    }
    case "model.replied":
      return modelReplied(state, event);
    case "model.setback": {
      const { setback, windowTokens } = event;
      return {
        setbacks: [...state.setbacks, setback],
        repair: MENDED_BY_A_BOUNDARY.includes(setback) ? setback : state.repair,
        refusedTokens: setback === "too_long" ? windowTokens : state.refusedTokens,
      };
    }
    case "model.spent":
      return { usage: addUsage(state.usage, event.usage) };
    case "write.started": {
      const start = (call: Call): Call => ({
        ...call,
        started: { attempts: (call.started?.attempts ?? 0) + 1, facts: event.facts },
      });
      return { calls: state.calls.map((call) => (call.ref === event.ref ? start(call) : call)) };
    }
    case "tool.answered":
      return toolAnswered(state, event);
    case "subagent.read":
      return { releases: [...state.releases, ...(event.releases ?? [])] };
    case "rules.released":
      return { releases: state.releases.filter(({ id }) => !event.ids.includes(id)) };
    case "approval.requested":
    case "write.unknown":
      return { approvals: [...state.approvals, event.approval], counts: oneMore(state, "approvals") };
    case "approval.decided":
      return approvalDecided(state, event);
    case "compaction.requested":
      return { compaction: { ...state.compaction, requested: event.reason, failed: undefined } };
    case "summary.drafted":
      return { compaction: { ...state.compaction, draft: event.draft } };
    case "summary.ready":
      return { compaction: { requested: state.compaction.requested ?? "size", ready: event.summary } };
    case "compaction.failed":
      return { compaction: { failed: { reason: event.reason, windowTokens: event.windowTokens } } };
    case "epoch.started":
      return startEpoch(state, event);
    case "delivery.failed":
      return {};
    case "case.handed_off":
      return handedOff(state, event);
    case "case.resumed": {
      const overspent = state.handoff?.reason === "spend_limit";
      const budgetFromDollars = overspent ? state.usage.dollars : state.budgetFromDollars;
      return { handoff: undefined, budgetFromDollars, replyTimes: [], activeAt: event.at };
    }
    case "case.closed": {
      // A customer who writes to a closed case gets the agent again, unless the person never let go of it.
      const handoff = event.withPerson && state.handoff;
      return { ...endOfTurn(), owed: false, handoff, closedAt: event.at, activeAt: event.at };
    }
    case "case.reopened":
      return { closedAt: undefined, activeAt: event.at };
    default:
      // After a rollback. To skip the event would be to act on half of the case.
      throw fromLaterRelease(`holds a ${(event satisfies never as Logged).type} event`);
  }
}

export function fromLaterRelease(what: string): Rejection {
  return new Rejection(
    409,
    `This case ${what}, from a later release of Caseboard. Deploy that release to open it.`,
  );
}

function oneMore(state: CaseState, count: keyof CaseState["counts"]): CaseState["counts"] {
  return { ...state.counts, [count]: state.counts[count] + 1 };
}

function endOfTurn(): Partial<CaseState> {
  return { turnSteps: 0, setbacks: [], repeats: {}, refusedTokens: undefined };
}

function needsReply(item: InboxItem): boolean {
  return item.kind === "message" ? item.author === "customer" : item.needsReply;
}

function messageCreated(state: CaseState, event: EventOf<"message.created">): Partial<CaseState> {
  const { ref, author, name, attachments = [], at } = event;
  const text = event.excerpt ?? event.text;
  const noted = {
    counts: oneMore(state, "messages"),
    activeAt: at,
    lastMessage: { ref, author, text: clip(text, 1_000) },
  };
  if (author === "agent") {
    return {
      ...noted,
      lastReplyRef: ref,
      replyTimes: [...state.replyTimes.filter((time) => time > at - HOUR_MS), at],
    };
  }
  return {
    ...noted,
    inbox: [...state.inbox, { kind: "message", ref, author, name, text, attachments }],
    // A person's reply answers whatever was waiting.
    owed: author === "customer",
    opening: state.opening ?? (author === "customer" ? { ref, author, text } : undefined),
    takenOverSeq: author === "staff" ? event.seq : state.takenOverSeq,
  };
}

function modelReplied(state: CaseState, event: EventOf<"model.replied">): Partial<CaseState> {
  const { seq, content, paused, sentAt, unmanagedTokens } = event;
  const { announcement } = event.options;
  const repeats = { ...state.repeats };
  const calls = content
    .filter((block) => block.type === "tool_use")
    .map(({ id, name, input }, index): Call => {
      const capped = name === "delegate" ? name : name === "read_result" && canonical(input);
      if (capped) repeats[capped] = (repeats[capped] ?? 0) + 1;
      const nth = capped ? repeats[capped] : undefined;
      return { ref: event.refs[index] as string, toolUseId: id, tool: name, input: input as Fields, nth };
    });
  const goesOn = calls.length > 0 || paused === true;
  const announced: Entry[] = announcement ? [{ kind: "announcement", seq, text: announcement }] : [];
  return {
    window: [...state.window, ...announced, { kind: "reply", seq, content, paused }],
    announced: event.announced ?? state.announced,
    calls: [...calls, ...state.calls],
    counts: { ...state.counts, steps: event.step, calls: state.counts.calls + calls.length },
    usage: addUsage(state.usage, event.usage),
    owed: goesOn || state.inbox.some(needsReply),
    ...endOfTurn(),
    ...(goesOn && { turnSteps: state.turnSteps + 1, repeats }),
    lastCall: {
      seq,
      sentAt,
      tokens: event.windowTokens + event.replyTokens,
      unmanagedTokens: unmanagedTokens + event.replyTokens,
      hourCache: event.options.hourCache,
      slowPauses: slowPauses(state, sentAt) || undefined,
      turnWriteTokens:
        state.turnSteps > 0 ? (state.lastCall?.turnWriteTokens ?? 0) + event.usage.cacheWriteTokens : 0,
    },
    offloadedTokens: 0,
  };
}

function toolAnswered(state: CaseState, event: EventOf<"tool.answered">): Partial<CaseState> {
  const { seq, ref, tool, label, outcome, content: parts, blob } = event;
  const { toolUseId, started } = state.calls.find((call) => call.ref === ref) ?? {};
  const isError = outcome !== "done" && outcome !== "awaiting_approval";
  const deferred =
    !state.loaded.includes(tool) &&
    state.setup?.tools.some((schema) => schema.deferred && schema.name === tool);
  const mayHaveHappened = started && (outcome === "done" || outcome === "unknown");
  return {
    calls: state.calls.filter((call) => call.ref !== ref),
    window: toolUseId
      ? [...state.window, { kind: "result", seq, ref, toolUseId, tool, label, parts, isError }]
      : state.window,
    releases: [...state.releases, ...(event.releases ?? [])],
    wanted: [...new Set([...state.wanted, ...(event.found ?? []), ...(deferred ? [tool] : [])])],
    writes: mayHaveHappened
      ? [...state.writes, { ref, label, outcome }].slice(-REMEMBERED_WRITES)
      : state.writes,
    refs: blob ? [...state.refs, { ref, label }].slice(-REMEMBERED_REFS) : state.refs,
    offloadedTokens: state.offloadedTokens + (blob?.tokens ?? 0),
  };
}

function approvalDecided(state: CaseState, event: EventOf<"approval.decided">): Partial<CaseState> {
  const { id, decision, ref, at } = event;
  const approval = state.approvals.find((pending) => pending.id === id);
  const decided = { approvals: state.approvals.filter((pending) => pending !== approval), activeAt: at };
  if (approval && ref) {
    const call = { ref, tool: approval.tool, input: approval.input, waived: approval.grounds };
    return { ...decided, calls: [...state.calls, call], counts: oneMore(state, "calls") };
  }
  if (approval?.kind !== "unknown") return decided;
  const outcome = decision === "happened" ? "done" : "did_not_happen";
  return {
    ...decided,
    writes: state.writes.map((write) => (write.ref === approval.ref ? { ...write, outcome } : write)),
  };
}

function handedOff(state: CaseState, event: EventOf<"case.handed_off">): Partial<CaseState> {
  const { reason, detail, brief, seq, at } = event;
  // After an outage, or a takeover with no reply, the question stands and resuming answers it.
  const stillOwed = ["model_unavailable", "fault", "staff"].includes(reason) || state.inbox.some(needsReply);
  return {
    ...endOfTurn(),
    handoff: { reason, detail, brief, seq },
    owed: state.owed && stillOwed,
    takenOverSeq: reason === "staff" ? seq : state.takenOverSeq,
    activeAt: at,
  };
}
