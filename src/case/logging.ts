import { report } from "../core/report.ts";
import type { Logged } from "../log/events.ts";
import type { CaseState } from "../log/state.ts";
import type { RunningCall } from "./traces.ts";

/** Logs the events that an operator would search for, without any of their text. `call` is the one that it answers. */
export function logEvent({ caseId, setup }: CaseState, event: Logged, call: RunningCall | undefined): void {
  const { type, seq } = event;
  if (type === "model.replied") {
    report("info", type, {
      caseId,
      seq,
      step: event.step,
      model: setup?.model,
      durationMs: event.at - event.sentAt,
      windowTokens: event.windowTokens,
      dollars: event.usage.dollars,
    });
  } else if (type === "tool.answered") {
    report(event.outcome === "unknown" ? "error" : "info", type, {
      caseId,
      seq,
      ref: event.ref,
      tool: call?.tool,
      outcome: event.outcome,
      durationMs: call && event.at - call.startedAt,
    });
  } else if (type === "model.setback") {
    report("warn", type, { caseId, seq, setback: event.setback });
  } else if (type === "model.failed" || type === "helper.failed") {
    report(event.retryAt === null ? "error" : "warn", type, {
      caseId,
      seq,
      model: event.model,
      why: event.why,
    });
  } else if (type === "case.handed_off") {
    report("info", type, { caseId, seq, reason: event.reason });
  } else if (type === "compaction.failed" || type === "delivery.failed") {
    report("warn", type, { caseId, seq });
  }
}
