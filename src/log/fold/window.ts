import { slowPauses } from "../cache.ts";
import type { Block } from "../content.ts";
import type { EventOf, Logged, Setback } from "../events.ts";
import type { CaseState, Entry, ReplyEntry, WindowState } from "../state.ts";
import { isLastWritten } from "../state.ts";
import { startEpoch } from "./epoch.ts";
import { foldPointers } from "./pointers.ts";

const SENT_CHARS = 400;
const MENDED_BY_A_BOUNDARY: Setback[] = ["too_long", "thinking_binding", "bad_media"];

export function foldWindow(state: CaseState, event: Logged): Partial<WindowState> | undefined {
  switch (event.type) {
    case "inbox.read": {
      const quoted = state.inbox.flatMap((item) =>
        item.kind === "message" ? [{ ref: item.ref, author: item.author, text: item.text }] : [],
      );
      return {
        window: [
          ...state.window,
          { kind: "input", seq: event.seq, at: event.at, parts: event.parts, quoted },
        ],
      };
    }
    case "model.replied":
      return modelReplied(state, event);
    case "calls.prefetched": {
      const content = event.calls.flatMap(({ toolUseId: id, tool: name, input }): Block[] =>
        id ? [{ type: "tool_use", id, name, input }] : [],
      );
      return content.length > 0
        ? { window: [...state.window, { kind: "reply", seq: event.seq, content }] }
        : undefined;
    }
    case "message.created":
      return messageCreated(state, event);
    case "reply.rejected":
      return markLastReply(state, { isRejected: true });
    case "model.setback":
      return MENDED_BY_A_BOUNDARY.includes(event.setback)
        ? { repair: event.setback, unreadable: event.unreadable }
        : undefined;
    case "tool.answered":
      return toolAnswered(state, event);
    case "compaction.requested":
      return { compaction: { ...state.compaction, requested: event.reason, failed: undefined } };
    case "summary.drafted":
      return { compaction: { ...state.compaction, partial: event.partial } };
    case "summary.ready":
      return { compaction: { requested: state.compaction.requested ?? "size", ready: event.summary } };
    case "compaction.failed":
      return { compaction: { failed: { reason: event.reason, windowTokens: event.windowTokens } } };
    case "case.redacted":
      return state.setup && { isRedacted: true };
    case "epoch.started":
      return startEpoch(state, event);
  }
}

function messageCreated(
  state: CaseState,
  { ref, author, text }: EventOf<"message.created">,
): Partial<WindowState> | undefined {
  // A question comes at the end of a message.
  const end = text.length > SENT_CHARS ? `…${text.slice(-SENT_CHARS).toWellFormed()}` : text;
  return author === "agent" && isLastWritten(state, text)
    ? markLastReply(state, { sent: { ref, author, text: end } })
    : undefined;
}

function markLastReply({ window }: CaseState, mark: Partial<ReplyEntry>): Partial<WindowState> {
  const last = window.findLast((entry) => entry.kind === "reply");
  return { window: window.map((entry) => (entry === last ? { ...last, ...mark } : entry)) };
}

function modelReplied(state: CaseState, event: EventOf<"model.replied">): Partial<WindowState> {
  const { seq, content, paused, sentAt, unmanagedTokens } = event;
  const { announcement, hourCache } = event.options;
  const announced: Entry[] = announcement ? [{ kind: "announcement", seq, text: announcement }] : [];
  return {
    window: [...state.window, ...announced, { kind: "reply", seq, content, paused }],
    announced: event.announced ?? state.announced,
    lastCall: {
      seq,
      sentAt,
      tokens: event.windowTokens + event.replyTokens,
      unmanagedTokens: unmanagedTokens + event.replyTokens,
      hourCache,
      slowPauses: slowPauses(state, sentAt) || undefined,
      turnWriteTokens:
        state.turnSteps > 0 ? (state.lastCall?.turnWriteTokens ?? 0) + event.usage.cacheWriteTokens : 0,
    },
    offloadedTokens: 0,
  };
}

function toolAnswered(state: CaseState, event: EventOf<"tool.answered">): Partial<WindowState> {
  const { seq, ref, tool, label, outcome, content: parts, blob, isCopy, staysWhole } = event;
  const toolUseId = state.calls.find((call) => call.ref === ref)?.toolUseId;
  const isError = outcome !== "done" && outcome !== "awaiting_approval";
  const deferred =
    !state.loaded.includes(tool) &&
    state.setup?.tools.some((schema) => schema.deferred && schema.name === tool);
  return {
    // An approved call has no `tool_use` to answer, so the model learns of its result from a notice.
    window: toolUseId
      ? [
          ...state.window,
          { kind: "result", seq, ref, toolUseId, tool, label, parts, isError, isCopy, staysWhole },
        ]
      : state.window,
    wanted: [...new Set([...state.wanted, ...(event.found ?? []), ...(deferred ? [tool] : [])])],
    ...foldPointers(state, event),
    offloadedTokens: state.offloadedTokens + (blob?.tokens ?? 0),
  };
}
