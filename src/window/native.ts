import type { WindowSettings } from "../define/agent.ts";
import type { StepOptions } from "../log/content.ts";
import type { CaseState } from "../log/state.ts";
import { leastToClear } from "./clearing.ts";
import { summaryJustFailed } from "./compacting.ts";
import { summaryInstructions } from "./summary.ts";

/** The API may fold a system message away when it edits the window, and a rule must not go with it. */
export function apiEditsWindow({ native }: WindowSettings): boolean {
  return Boolean(native.compact || native.clear);
}

/** The same settings, as the API's own context edits. */
export function nativeEdits(
  state: CaseState,
  { native, clear, compact }: WindowSettings,
  toolsStayingWhole: string[],
): StepOptions["edits"] {
  const tokens = (value: number) => ({ type: "input_tokens" as const, value: Math.ceil(value) });
  const edits: StepOptions["edits"] = [];
  if (native.clear && clear) {
    edits.push({
      type: "clear_tool_uses_20250919",
      trigger: tokens(clear.trigger),
      keep: { type: "tool_uses", value: clear.keep },
      clear_at_least: tokens(leastToClear(clear)),
      exclude_tools: [...toolsStayingWhole, ...clear.excludeTools],
    });
  }
  if (state.setup?.nativeCompaction === "threshold" && compact && !summaryJustFailed(state)) {
    edits.push({
      type: "compact_20260112",
      trigger: tokens(compact.trigger),
      // The pause is what lets the tail and the brief follow the summary.
      pause_after_compaction: true,
      instructions: summaryInstructions(state.announced, compact.instructions),
    });
  }
  return edits.length > 0 ? edits : undefined;
}
