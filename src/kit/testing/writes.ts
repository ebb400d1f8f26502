import type { CaseEvent } from "../../api/shapes.ts";
import type { Fields } from "../../core/json.ts";
import type { Outcome } from "../../log/events.ts";

export interface Write {
  tool: string;
  input: Fields;
  outcome: Outcome | "running";
}

/** The writes that a log shows as started, in order. A retry under the same idempotency key is one write. */
export function writesIn(log: CaseEvent[]): Write[] {
  const calls = new Map<string | undefined, Pick<Write, "tool" | "input">>();
  const approvals = new Map<string, Pick<Write, "tool" | "input">>();
  const writes = new Map<string, Write>();
  for (const event of log) {
    switch (event.type) {
      case "model.replied":
        for (const [index, call] of event.content.filter((block) => block.type === "tool_use").entries()) {
          calls.set(event.refs[index], { tool: call.name, input: call.input as Fields });
        }
        break;
      case "approval.requested":
        approvals.set(event.approval.id, { tool: event.approval.tool, input: event.approval.input });
        break;
      case "approval.decided": {
        const approved = approvals.get(event.id);
        if (approved && event.ref)
          calls.set(event.ref, { ...approved, input: event.input ?? approved.input });
        break;
      }
      case "write.started": {
        const call = calls.get(event.ref);
        if (!call) throw new Error(`The log starts write ${event.ref}, which nothing called.`);
        writes.set(event.ref, { ...call, outcome: "running" });
        break;
      }
      case "write.postponed":
        writes.delete(event.ref);
        break;
      case "tool.answered": {
        const write = writes.get(event.ref);
        if (write) write.outcome = event.outcome;
        // A write is logged as started before the rules are read for the last time. These writes were stopped
        // then, and never reached the tool.
        if (["refused", "awaiting_approval", "cancelled"].includes(event.outcome)) writes.delete(event.ref);
      }
    }
  }
  return [...writes.values()];
}
