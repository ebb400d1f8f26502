import { report, traceOf } from "../../core/report.ts";
import { isVisible } from "../../core/text.ts";
import { DEFAULT_HANDOFF_MESSAGE } from "../../define/agent.ts";
import type { HandoffReason } from "../../log/handoffs.ts";
import type { Engine } from "../engine.ts";
import { factsOf } from "../facts.ts";

/** The project's line for a handoff. If its function fails, the customer gets the default line and the handoff goes on. */
export function handoffMessageFor({ platform, journal: { state } }: Engine, reason: HandoffReason): string {
  const { handoffMessage } = platform.agent();
  if (typeof handoffMessage === "string") return handoffMessage;
  try {
    const now = new Date(platform.clock.now());
    const text: unknown = handoffMessage({
      ...factsOf(state),
      reason,
      lastCustomerMessage: state.lastHeard,
      now,
    });
    if (typeof text === "string" && isVisible(text)) return text.toWellFormed();
    if (text instanceof Promise) text.catch(() => {});
    throw new TypeError("handoffMessage must return text, and cannot be async.");
  } catch (error) {
    report("error", "handoff_message.failed", { caseId: state.caseId, ...traceOf(error) });
    return DEFAULT_HANDOFF_MESSAGE;
  }
}
