import type { Agent } from "../../define/agent.ts";
import type { Setup, StepOptions } from "../../log/content.ts";
import type { CaseEvent } from "../../log/events.ts";
import type { CaseState } from "../../log/state.ts";
import type { ModelReply } from "../../model/client.ts";
import { builtInsOf } from "../../tools/built-in/index.ts";
import { planCut } from "../../window/compacting.ts";
import { nativeEdits } from "../../window/native.ts";
import type { Policy } from "../../window/policy.ts";
import type { Engine } from "../engine.ts";
import { askTheApi, nativeSummary } from "./native-summary.ts";
import { summariseNextChunk } from "./own-summary.ts";
/** Who clears and compacts the window: the runtime, or under `window.native` the API. Nothing else asks which. */
export interface Strategy {
  /** What is left for the runtime to do. */
  policy: Policy;
  /** Whether the runtime asks for a summary when the window grows. */
  watchesSize: boolean;
  /** What the API is asked to do during this request. */
  edits(state: CaseState): StepOptions["edits"];
  /** Does one bounded piece of the work on a summary, and gives the event that says what came of it. */
  summarise(engine: Engine, state: CaseState, throughSeq: number): Promise<CaseEvent>;
  /** What it means that a request stopped for a compaction. It is undefined if none was asked for. */
  compactedInRequest(state: CaseState, options: StepOptions, reply: ModelReply): CaseEvent | undefined;
}

export function strategyOf(agent: Agent, setup: Setup | undefined): Strategy {
  const { native, clear, compact } = agent.window;
  // At the hard limit the runtime still clears, because the API's clearing does not make the request smaller.
  const policy: Policy = {
    compact,
    clear: clear && native.clear ? { ...clear, early: false, onlyAtLimit: true } : clear,
  };
  return {
    policy,
    watchesSize: setup?.nativeCompaction !== "threshold",
    edits(state) {
      const stayingWhole = builtInsOf(agent).filter(
        ({ traits }) => traits.result?.staysWhole || traits.tracksWindow,
      );
      return nativeEdits(
        state,
        agent.window,
        stayingWhole.map(({ name }) => name),
      );
    },
    summarise: setup?.nativeCompaction === "on_demand" ? askTheApi : summariseNextChunk,
    compactedInRequest: (state, { edits }, reply) =>
      edits?.some(({ type }) => type === "compact_20260112")
        ? nativeSummary(state, reply, planCut(state, policy, "size")?.throughSeq)
        : undefined,
  };
}
