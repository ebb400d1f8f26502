import type { Block, MediaFile, Part } from "../content.ts";
import type { EpochStarted } from "../events.ts";
import type { CaseState, Entry, ResultEntry, WindowState } from "../state.ts";
import { withoutQuotedWords } from "../stop-notice.ts";

/** The one place where history is edited. */
export function startEpoch(state: CaseState, event: EpochStarted): Partial<WindowState> {
  const { compaction, stubs, rules, loaded } = event;
  const epoch = state.epoch + 1;
  const kept = compaction ? cut(state.window, compaction.throughSeq, compaction.keptRefs) : state.window;
  const setup = event.setup ?? state.setup;
  const brief = compaction?.brief ?? state.brief;
  return {
    // The API's block belongs to the model and settings that made it.
    brief: brief && event.setup ? { ...brief, native: undefined } : brief,
    epoch,
    setup,
    loaded,
    wanted: [],
    pinned: rules,
    announced: rules,
    repair: undefined,
    unreadable: undefined,
    isRedacted: undefined,
    window: withoutOpenPause(kept).flatMap((entry) => edit(entry, stubs, epoch)),
    lastCall: state.lastCall && { ...state.lastCall, tokens: undefined },
    compaction: compaction ? {} : state.compaction,
  };
}

/** Drops the older part, but for the results in `keptRefs` and the calls that they answer. */
function cut(window: Entry[], throughSeq: number, keptRefs: string[]): Entry[] {
  const keptIds = new Set(
    window.flatMap((entry) =>
      entry.kind === "result" && keptRefs.includes(entry.ref) ? [entry.toolUseId] : [],
    ),
  );
  return window.flatMap((entry): Entry[] => {
    if (entry.seq > throughSeq) return [withoutRejectedWords(entry)];
    if (entry.kind === "result") return keptIds.has(entry.toolUseId) ? [entry] : [];
    if (entry.kind !== "reply") return [];
    const content = entry.content.filter((block) => block.type === "tool_use" && keptIds.has(block.id));
    return content.length > 0 ? [{ ...entry, content }] : [];
  });
}

/** A reply that was stopped may quote a rule, and the rule's text must not outlast it. */
function withoutRejectedWords(entry: Entry): Entry {
  if (entry.kind === "input") {
    const parts = entry.parts.map((part) =>
      part.type === "text" ? { ...part, text: withoutQuotedWords(part.text) } : part,
    );
    return { ...entry, parts };
  }
  if (entry.kind !== "reply" || !entry.isRejected) return entry;
  const calls = entry.content.filter(({ type }) => type === "tool_use");
  return { ...entry, content: [{ type: "text", text: "[A reply that was not sent.]" }, ...calls] };
}

/** A paused reply can only be resent as it was, so across a boundary the model starts it again. */
function withoutOpenPause(window: Entry[]): Entry[] {
  return window.slice(0, window.findLastIndex((entry) => entry.kind !== "reply" || !entry.paused) + 1);
}

/**
 * Only text and tool calls outlast a boundary. The signature on thinking covers the history before it, which is
 * about to change, and a server's tool search may name tools that are gone.
 */
function endsWithItsEpoch(block: Block): boolean {
  return block.type !== "text" && block.type !== "tool_use";
}

/** A result that reopened a file is cleared under its own ref, so it can outlast the first copy. */
export function isReopened(entry: Entry, file: MediaFile): entry is ResultEntry {
  return entry.kind === "result" && (entry.isCopy === true || !file.fromTool);
}

function edit(entry: Entry, stubs: Record<string, string>, epoch: number): Entry[] {
  // The rules that it announced are in `system` now.
  if (entry.kind === "announcement") return [];
  if (entry.kind === "reply") {
    if (!entry.content.some(endsWithItsEpoch)) return [entry];
    const content = entry.content.filter((block) => !endsWithItsEpoch(block));
    return content.length > 0 ? [{ ...entry, content }] : [];
  }
  const stub = entry.kind === "result" && stubs[entry.ref];
  if (stub) return [{ ...entry, parts: [{ type: "text", text: stub }], clearedIn: epoch }];
  const stubbed = (part: Part): string | false | undefined =>
    part.type === "attachment" && !isReopened(entry, part.attachment) && stubs[part.attachment.ref];
  if (!entry.parts.some(stubbed)) return [entry];
  const parts = entry.parts.map((part): Part => {
    const text = stubbed(part);
    return text ? { type: "text", text } : part;
  });
  return [{ ...entry, parts }];
}
