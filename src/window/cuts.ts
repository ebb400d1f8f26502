import type { CaseState, Entry, ResultEntry } from "../log/state.ts";
import { entryTokens, isUnseen, sum } from "./size.ts";

export interface Cut {
  throughSeq: number;
  /** What would leave the window. */
  tokens: number;
}

/** Whether the window may be split between two neighbours. `after` is undefined at the end. */
function isLegal(state: CaseState, before: Entry, after: Entry | undefined): boolean {
  const splitsResults = after?.kind === "result";
  const leavesCallOpen =
    before.kind === "reply" && (before.paused || before.content.some(({ type }) => type === "tool_use"));
  return !splitsResults && !leavesCallOpen && before.kind !== "announcement" && !isUnseen(state, before);
}

export function legalCuts(state: CaseState): number[] {
  return state.window
    .filter((entry, index, window) => isLegal(state, entry, window[index + 1]))
    .map(({ seq }) => seq);
}

/** Results that stay whole through a compaction, with the calls that they answer. */
export function keptResults(state: CaseState, throughSeq: number, excludeTools: string[]): ResultEntry[] {
  return state.window
    .filter((entry) => entry.kind === "result")
    .filter(({ seq, tool }) => seq <= throughSeq && excludeTools.includes(tool));
}

/** The earliest legal cut that leaves at most `keepTokens`, or else the latest. Undefined if nothing would leave. */
export function chooseCut(state: CaseState, keepTokens: number, excludeTools: string[]): Cut | undefined {
  const legal = new Set(legalCuts(state));
  let tailTokens = sum(state.window, (entry) => entryTokens(state, entry));
  let leavingTokens = 0;
  let cut: Cut | undefined;
  for (const entry of state.window) {
    tailTokens -= entryTokens(state, entry);
    if (!outlastsCompaction(entry, excludeTools)) leavingTokens += entryTokens(state, entry);
    if (!legal.has(entry.seq) || leavingTokens === 0) continue;
    cut = { throughSeq: entry.seq, tokens: leavingTokens };
    if (tailTokens <= keepTokens) break;
  }
  return cut;
}

function outlastsCompaction(entry: Entry, excludeTools: string[]): boolean {
  if (entry.kind === "result") return excludeTools.includes(entry.tool);
  return (
    entry.kind === "reply" &&
    entry.content.every((block) => block.type === "tool_use" && excludeTools.includes(block.name))
  );
}
