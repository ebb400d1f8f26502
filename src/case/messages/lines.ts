// What the runtime says to a customer by itself, in the project's words.

import { nextOpening } from "../../core/hours.ts";
import { report, traceOf } from "../../core/report.ts";
import { isVisible } from "../../core/text.ts";
import { DEFAULT_LINES } from "../../define/agent.ts";
import type { Line } from "../../define/hooks.ts";
import type { HandoffReason } from "../../log/handoffs.ts";
import type { Engine } from "../engine.ts";
import { factsOf } from "../facts.ts";

/** If the project's function fails, the customer gets the default line, and whatever it was for goes on. */
export function lineFor(
  { platform, journal: { state }, rules }: Engine,
  setting: keyof typeof DEFAULT_LINES,
  more?: { reason: HandoffReason },
): string {
  const line = platform.agent()[setting];
  if (typeof line !== "function") return line || DEFAULT_LINES[setting];
  try {
    const now = platform.clock.now();
    const opensAt = nextOpening(rules.hours, now);
    const text: unknown = (line as Line)({
      ...factsOf(state),
      ...more,
      lastCustomerMessage: state.lastHeard,
      now: new Date(now),
      opensAt: opensAt === undefined ? undefined : new Date(opensAt),
    });
    if (typeof text === "string" && isVisible(text)) return text.toWellFormed();
    if (text instanceof Promise) text.catch(() => {});
    throw new TypeError(`${setting} must return text, and cannot be async.`);
  } catch (error) {
    report("error", setting.replace("Message", "_message.failed"), {
      caseId: state.caseId,
      ...traceOf(error),
    });
    return DEFAULT_LINES[setting];
  }
}
