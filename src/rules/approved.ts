// An approval covers the call as its card showed it: the concerns, the facts and the tool's definition.

import { canonical, sha256 } from "../core/json.ts";
import { clip } from "../core/text.ts";
import type { Tool } from "../define/tool.ts";
import type { Approval, Change, Concern } from "../log/events.ts";

/** What a card would show if it were raised now. */
export type Showing = Pick<Approval, "facts" | "definition" | "concerns">;

const FIGURE = /-?\d[\d,]*(?:\.\d+)?/g;
const TIME = /\d{4}-\d\d-\d\d[T ][\d:.]+|\d\d?:\d\d(:\d\d)?/g;
const withoutFigures = (text: string): string => text.replace(FIGURE, "#");

function guardsReason({ concerns }: Showing): string | undefined {
  return concerns.find((concern) => concern.kind === "guard")?.reason;
}

function isSameRule(a: Concern, b: Concern): boolean {
  return a.kind === "rule" && b.kind === "rule" && a.id === b.id && a.version === b.version;
}

export function changesSince(card: Approval, now: Showing): Change[] {
  const names = new Set([...Object.keys(card.facts), ...Object.keys(now.facts)]);
  const changes: Change[] = [...names]
    .filter((name) => canonical(card.facts[name]) !== canonical(now.facts[name]))
    .map((name) => ({ field: `facts.${name}`, from: card.facts[name], to: now.facts[name] }));
  const [from, to] = [guardsReason(card), guardsReason(now)];
  if (from && to && from !== to && withoutFigures(from) === withoutFigures(to))
    changes.push({ field: "reason", from, to });
  for (const concern of now.concerns) {
    const shown = card.concerns.find((other) => isSameRule(other, concern));
    if (
      shown?.kind === "rule" &&
      concern.kind === "rule" &&
      (concern.sum ?? 0) > (shown.sum ?? Number.POSITIVE_INFINITY)
    )
      changes.push({ field: `total.${concern.id}`, from: shown.sum, to: concern.sum });
  }
  if (card.definition && card.definition !== now.definition) changes.push({ field: "definition" });
  return changes;
}

/**
 * A figure such as the hours to a flight differs at every look, so it must not bring new cards for ever. Once a person
 * has approved a card that showed it moving, it may move again, unless it more than doubles.
 */
function isExpected({ moving = [] }: Approval, { field, from, to }: Change): boolean {
  if (field === "definition" || !moving.includes(field)) return false;
  const [before, after] = [from, to].map((value) => canonical(value ?? null).replace(TIME, "")) as [
    string,
    string,
  ];
  const sizesIn = (text: string): number[] =>
    (text.match(FIGURE) ?? []).map((figure) => Math.abs(Number(figure.replaceAll(",", ""))));
  const [was, is] = [sizesIn(before), sizesIn(after)];
  if (withoutFigures(before) === withoutFigures(after))
    return is.every((size, at) => size <= 2 * (was[at] ?? 0));
  // Text that differs in more than its figures, such as a fresh id, has no size to compare.
  const total = (sizes: number[]): number => sizes.reduce((sum, size) => sum + size, 0);
  return typeof to === "string" || total(is) <= 2 * total(was);
}

function wasShown(card: Approval, concern: Concern): boolean {
  return card.concerns.some((shown) => {
    // A difference in figures alone is a change, and is judged as one.
    if (shown.kind === "guard" && concern.kind === "guard")
      return withoutFigures(shown.reason) === withoutFigures(concern.reason);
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
  return (
    now.concerns.every((concern) => wasShown(card, concern)) &&
    changesSince(card, now).every((change) => isExpected(card, change))
  );
}

export function describeChanges(changes: Change[]): string[] {
  const shown = (value: unknown): string =>
    value === undefined ? "nothing" : clip(JSON.stringify(value), 200);
  const lines = changes.map(({ field, from, to }) =>
    field === "definition"
      ? "The tool's definition has changed since this was approved. Check what its fields mean now."
      : `Changed since this was approved: ${field.replace(/^facts\.|(?<=^total)\..*/, "")} was ${shown(from)} and is now ${shown(to)}.`,
  );
  const mayMove =
    "Approve once more, and it runs with these values even if they change again, unless a figure more than doubles.";
  return changes.some(({ field }) => field !== "definition") ? [...lines, mayMove] : lines;
}

/** A hash of what a tool's fields mean. */
export function definitionOf({ description, schema }: Tool): Promise<string> {
  return sha256(canonical([description, schema]));
}
