// An approval covers the call as its card showed it: the concerns, the facts and the tool's definition.

import { canonical, sha256 } from "../core/json.ts";
import { clip } from "../core/text.ts";
import type { Tool } from "../define/tool.ts";
import type { Approval, Change, Concern } from "../log/events.ts";
import { leavesOf } from "./values.ts";

/** What a card would show if it were raised now. */
export type Showing = Pick<Approval, "facts" | "definition" | "concerns">;

/** A number in a text, however it is grouped: 2400, 2,400.50, 2.400,50 or 2 400. */
const FIGURE = /\d(?:[.,'’]?\d|\s\d{3}(?!\d))*/g;
const TIME = /\d{4}-\d\d-\d\d[T ][\d:.]+|\d\d?:\d\d(:\d\d)?/g;
const withoutFigures = (text: string): string => text.replace(FIGURE, "#");

function guardsReason({ concerns }: Showing): string | undefined {
  return concerns.find((concern) => concern.kind === "guard")?.reason;
}

function isSameRule(a: Concern, b: Concern): boolean {
  return a.kind === "rule" && b.kind === "rule" && a.id === b.id && a.version === b.version;
}

export function changesSince(card: Approval, now: Showing): Change[] {
  const [before, after] = [new Map(leavesOf(card.facts)), new Map(leavesOf(now.facts))];
  const changes: Change[] = [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => canonical(before.get(path)) !== canonical(after.get(path)))
    .map((path) => ({ field: `facts.${path}`, from: before.get(path), to: after.get(path) }));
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
  if (field === "definition" || !moving.some((moved) => `${field}.`.startsWith(`${moved}.`))) return false;
  if (typeof from === "number" && typeof to === "number") return Math.abs(to) <= 2 * Math.abs(from);
  const [before = "", after = ""] = [from, to].map((value) => canonical(value ?? null).replace(TIME, ""));
  const isSameWording = withoutFigures(before) === withoutFigures(after);
  // A fresh id or link has digits in it, but no size to compare.
  if (!isSameWording && typeof to === "string" && !/\s/.test(to)) return true;
  // "2.400" is thousands in Berlin and a fraction in Boston, so both readings must stay within the bound.
  return [/[.,]\d{3}$/, /,\d{3}$/].every((thousands) => {
    const [was = [], is = []] = [before, after].map((text) =>
      text.match(FIGURE)?.map((figure) => sizeOf(figure, thousands)),
    );
    return is.every((size, at) => size <= 2 * (isSameWording ? (was[at] ?? 0) : Math.max(0, ...was)));
  });
}

/** The last point or comma starts a fraction, unless the figure ends in a group of `thousands`. */
function sizeOf(figure: string, thousands: RegExp): number {
  const parts = thousands.test(figure) ? [figure] : figure.split(/[.,](?=\d+$)/);
  return Number(parts.map((part) => part.replace(/\D/g, "")).join("."));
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
