// An approval covers the call as its card showed it: the concerns, the facts and the tool's definition.

import { canonical, sha256 } from "../core/json.ts";
import type { Tool } from "../define/tool.ts";
import type { Approval, Change, Concern } from "../log/events.ts";
import { leavesOf } from "./values.ts";

/** What a card would show if it were raised now. */
export type Showing = Pick<Approval, "facts" | "definition" | "concerns"> & Pick<Tool, "volatileFacts">;

function guardsReason({ concerns }: Showing): string | undefined {
  return concerns.find((concern) => concern.kind === "guard")?.reason;
}

function isSameRule(a: Concern, b: Concern): boolean {
  return a.kind === "rule" && b.kind === "rule" && a.id === b.id && a.version === b.version;
}

/** What differs from the card, apart from the facts that its tool declares volatile. */
export function changesSince(card: Approval, now: Showing): Change[] {
  const isVolatile = (path: string): boolean =>
    now.volatileFacts?.some((name) => `${path}.`.startsWith(`${name}.`)) ?? false;
  const [before, after] = [new Map(leavesOf(card.facts)), new Map(leavesOf(now.facts))];
  const changes: Change[] = [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => !isVolatile(path) && canonical(before.get(path)) !== canonical(after.get(path)))
    .map((path) => ({ field: `facts.${path}`, from: before.get(path), to: after.get(path) }));
  const [from, to] = [guardsReason(card), guardsReason(now)];
  if (from && to && from !== to) changes.push({ field: "reason", from, to });
  for (const concern of now.concerns) {
    const shown = card.concerns.find((other) => isSameRule(other, concern));
    if (
      shown?.kind === "rule" &&
      concern.kind === "rule" &&
      (concern.sum ?? 0) > (shown.sum ?? Number.POSITIVE_INFINITY)
    )
      changes.push({ field: `total.${concern.id}`, of: concern.of, from: shown.sum, to: concern.sum });
  }
  if (card.definition && card.definition !== now.definition) changes.push({ field: "definition" });
  return changes;
}

function wasShown(card: Approval, concern: Concern): boolean {
  return card.concerns.some((shown) => {
    if (shown.kind === "rule") return isSameRule(shown, concern);
    if (shown.kind !== "earlier" || concern.kind !== "earlier")
      return canonical(shown) === canonical(concern);
    const hasFinished = shown.state === "running" && concern.state === "done";
    return (
      shown.claimId === concern.claimId && ((shown.state ?? concern.state) === concern.state || hasFinished)
    );
  });
}

/** Whether a call may run: either nothing speaks against it, or a person approved it just as it is now. */
export function mayRun(card: Approval | undefined, now: Showing): boolean {
  if (!card) return now.concerns.length === 0;
  return now.concerns.every((concern) => wasShown(card, concern)) && changesSince(card, now).length === 0;
}

/** It names what changed. The values are in the card's `changes`, where each reader can show them in its own way. */
export function describeChanges(changes: Change[]): string[] {
  return changes.map(({ field }) => {
    if (field === "definition")
      return "The tool's definition has changed since this was approved. Check what its fields mean now.";
    const what = field.startsWith("total.") ? "a rule's total" : field.replace(/^facts\./, "");
    return `Changed since this was approved: ${what}.`;
  });
}

/** A hash of what a tool's fields mean. */
export function definitionOf({ description, schema }: Tool): Promise<string> {
  return sha256(canonical([description, schema]));
}
