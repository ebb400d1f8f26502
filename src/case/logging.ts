import { report } from "../core/report.ts";
import type { Logged } from "../log/events.ts";

/** The events that an operator would search for, without any of their text. */
export function logEvent(caseId: string, event: Logged): void {
  const { type, seq } = event;
  if (type === "model.replied") {
    report("info", type, {
      caseId,
      seq,
      step: event.step,
      windowTokens: event.windowTokens,
      dollars: event.usage.dollars,
    });
  } else if (type === "tool.answered") {
    report(event.outcome === "unknown" ? "error" : "info", type, {
      caseId,
      seq,
      ref: event.ref,
      outcome: event.outcome,
    });
  } else if (type === "model.setback") {
    report("warn", type, { caseId, seq, setback: event.setback });
  } else if (type === "case.handed_off") {
    report("info", type, { caseId, seq, reason: event.reason });
  } else if (type === "compaction.failed" || type === "delivery.failed") {
    report("warn", type, { caseId, seq });
  }
}
