import { TryLater } from "../../core/errors.ts";
import { MINUTE_MS } from "../../core/limits.ts";
import type { CaseEvent, Setback } from "../../log/events.ts";
import type { ModelFailure } from "../../model/client.ts";
import { mediaIn } from "../../window/clearing.ts";
import { windowTokens } from "../../window/size.ts";
import { handOff } from "../conversation/handoff.ts";
import type { Engine } from "../engine.ts";
import type { Sent } from "./asking.ts";

// What happens to a case when a model call fails, or gives nothing that can be used.

const MAX_SETBACKS = 4;
/** A customer is better off with a person than with a longer wait than this. */
const MAX_RETRY_AFTER_MS = 2 * MINUTE_MS;

export function recordFailure(
  engine: Engine,
  sent: Sent,
  { kind, message, retryAfterMs = 0, usage }: ModelFailure,
  signal: AbortSignal,
): void {
  if (usage) engine.journal.commit([{ type: "model.spent", kind: "turn", usage }]);
  if (signal.aborted) return;
  if (kind === "passing" && retryAfterMs <= MAX_RETRY_AFTER_MS)
    throw new TryLater(message, retryAfterMs || undefined);
  const mendable =
    kind === "too_long" ||
    kind === "thinking_binding" ||
    (kind === "bad_media" && mediaIn(sent.state.window).length > 0);
  if (mendable) recordSetback(engine, sent, kind);
  else handOff(engine, "model_unavailable", message);
}

export function recordSetback(engine: Engine, { state }: Sent, setback: Setback): void {
  const { journal } = engine;
  const nudge: CaseEvent[] =
    setback === "empty"
      ? [{ type: "notice.queued", text: "The customer has had no reply from you. Write it now." }]
      : [];
  journal.commit([{ type: "model.setback", setback, windowTokens: windowTokens(state) }, ...nudge]);
  if (journal.state.setbacks.length < MAX_SETBACKS) return;
  handOff(
    engine,
    setback === "too_long" ? "window_limit" : "fault",
    `The model gave no usable reply in ${MAX_SETBACKS} tries (${setback}).`,
  );
}
