import type { CaseEvent, Setback } from "../../log/events.ts";
import type { ModelFailure } from "../../model/client.ts";
import { mediaIn } from "../../window/clearing.ts";
import { windowTokens } from "../../window/size.ts";
import type { Engine } from "../engine.ts";
import { handOff } from "../people/handoff.ts";
import type { Sent } from "./asking.ts";
import { waitOut } from "./outage.ts";

// What happens to a case when a model call fails, or gives nothing that can be used.

const MAX_SETBACKS = 4;

export function recordFailure(engine: Engine, sent: Sent, failure: ModelFailure, signal: AbortSignal): void {
  const { kind, usage, unreadable } = failure;
  const { state, sentAt } = sent;
  if (usage) engine.journal.commit([{ type: "model.spent", kind: "turn", usage }]);
  if (signal.aborted) return;
  const isMendable =
    kind === "too_long" ||
    kind === "thinking_binding" ||
    (kind === "bad_media" && mediaIn(state.window).length > 0);
  if (isMendable) recordSetback(engine, sent, kind, unreadable);
  else waitOut(engine, state.setup.model, sentAt, failure);
}

export function recordSetback(
  engine: Engine,
  { state }: Sent,
  setback: Setback,
  unreadable?: string[],
): void {
  const { journal } = engine;
  const nudge: CaseEvent[] =
    setback === "empty"
      ? [{ type: "notice.queued", text: "The customer has had no reply from you. Write it now." }]
      : [];
  journal.commit([
    { type: "model.setback", setback, windowTokens: windowTokens(state), unreadable },
    ...nudge,
  ]);
  if (journal.state.setbacks.length < MAX_SETBACKS) return;
  handOff(
    engine,
    setback === "too_long" ? "window_limit" : "fault",
    `The model gave no usable reply in ${MAX_SETBACKS} tries (${setback}).`,
  );
}
