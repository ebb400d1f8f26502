// Why a case needed a person. Whatever puts a case before people gives it one of these reasons.

import type { CaseEvent, Concern } from "./events.ts";
import { HANDOFF_KINDS, HANDOFFS, type HandoffKind, type HandoffReason } from "./handoffs.ts";

/** A card's reason follows from each of its concerns. */
const CARDS = {
  rule: "rule_approval",
  guard: "tool_approval",
  draft: "draft",
  sender: "unproven_sender",
  earlier: "repeated_write",
  behind: "after_restore",
} as const satisfies Record<Concern["kind"], string>;

export type Reason = HandoffReason | HandoffKind | (typeof CARDS)[Concern["kind"]] | "unknown_write";

export const REASONS = [
  ...new Set([...HANDOFF_KINDS, ...Object.keys(HANDOFFS), ...Object.values(CARDS), "unknown_write"]),
] as Reason[];

export function reasonsIn(event: CaseEvent): Reason[] {
  if (event.type === "case.handed_off") return [event.kind ?? event.reason];
  if (event.type === "write.unknown") return ["unknown_write"];
  if (event.type !== "approval.requested") return [];
  if (event.approval.kind === "reply") return ["draft"];
  const { concerns } = event.approval;
  return concerns.length > 0 ? concerns.map(({ kind }) => CARDS[kind]) : [CARDS.guard];
}
