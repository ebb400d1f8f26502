import type { Claim, ClaimState, WriteValues } from "../core/claim.ts";
import { isFields } from "../core/json.ts";
import { HOUR_MS } from "../core/limits.ts";
import type { Guard, Total } from "../core/rule.ts";
import type { Tool } from "../define/tool.ts";
import { REDACTED } from "../text/copies.ts";
import type { Match, Write } from "./matching.ts";
import { fieldsMeant, matchCall, valuesOf } from "./matching.ts";
import { namesAnId } from "./spellings.ts";
import { wordsOf } from "./values.ts";

/** The claims that a write is judged against, and whose write it is. Its own claim is not among them. */
export interface History {
  claims: Claim[];
  caseId: string;
  customerId: string | undefined;
  now: number;
}

export interface Reckoning {
  match: Match;
  /** For the person who decides. It has no figure, since a card reads the sum afresh whenever it is shown. */
  detail: string;
  sum?: number;
}

/** A write whose outcome is unknown counts, because it may have happened. */
const COUNTED: ClaimState[] = ["running", "done", "unknown"];

export function isOwn({ caseId, customerId }: Omit<History, "claims" | "now">, claim: Claim): boolean {
  return claim.caseId === caseId || (customerId !== undefined && claim.customerId === customerId);
}

/** What a write adds to a total. It is NaN if that cannot be told. A negative amount takes nothing away. */
function amountOf(guard: Guard, write: Write): number {
  const of = guard.total?.of;
  if (of === undefined) return 1;
  const [values = [undefined]] = fieldsMeant(guard, of, write)
    .filter(({ isSure }) => isSure)
    .flatMap(({ field }) => valuesOf(write, field));
  const figure = (value: unknown): number =>
    typeof value === "number" || (typeof value === "string" && value.trim()) ? Number(value) : Number.NaN;
  return sum(values.map((value) => Math.max(0, figure(value))));
}

/**
 * A write's values, with only the figures that `summed` names or that are called amounts. A total that needs any
 * other cannot be told, and so asks a person.
 */
export function amountsIn(values: WriteValues, summed: string[]): WriteValues {
  const isAmount = (name: string): boolean =>
    (/amount|cents|price|total|quantity/i.test(name) && !namesAnId(name)) ||
    summed.some((of) => wordsOf(of).join("").endsWith(wordsOf(name).join("")));
  const left = (value: unknown, name: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => left(item, name));
    if (isFields(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, left(item, key)]));
    return isAmount(name) && Number.isFinite(Number(value)) ? value : REDACTED;
  };
  return left(values, "") as WriteValues;
}

/** Rounded, so that 0.1 and 0.2 do not pass a limit of 0.3. */
function sum(amounts: number[]): number {
  return Number(amounts.reduce((total, amount) => total + amount, 0).toFixed(6));
}

/** Whether this write would take a guard's total past its limit. */
export function reckon(guard: Guard, total: Total, write: Write, history: History, tools: Tool[]): Reckoning {
  const { of, gt, per, hours } = total;
  const earlier = history.claims.flatMap((claim) => {
    const { tool: name, values, state, at } = claim;
    if (!name || !values || !COUNTED.includes(state) || at <= history.now - hours * HOUR_MS) return [];
    // If its tool is gone, this one may be the same under a new name.
    const tool = tools.find((known) => known.name === name);
    const made = { ...values, tool: tool ?? write.tool };
    return matchCall(guard, made) === "no"
      ? []
      : [{ claim, amount: amountOf(guard, made), isSure: tool !== undefined }];
  });
  const isTheirs = (claim: Claim): boolean => per === "shop" || isOwn(history, claim);
  // Anyone can open another anonymous case, so all of them together may be one customer.
  const mayBeTheirs = (claim: Claim): boolean =>
    isTheirs(claim) || (!history.customerId && !claim.customerId);
  const withThisOne = (counted: typeof earlier): number[] => [
    amountOf(guard, write),
    ...counted.map(({ amount }) => amount),
  ];
  const known = (amounts: number[]): number => sum(amounts.filter((amount) => !Number.isNaN(amount)));

  const least = known(withThisOne(earlier.filter(({ claim, isSure }) => isSure && isTheirs(claim))));
  const possible = withThisOne(earlier.filter(({ claim }) => mayBeTheirs(claim)));
  const most = known(possible);
  if (least > gt) return { match: "yes", sum: most, detail: "this call would pass its total" };
  if (most > gt)
    return {
      match: "doubtful",
      sum: most,
      detail: "with anonymous cases or a tool that is gone, this call may pass its total",
    };
  return possible.some(Number.isNaN)
    ? {
        match: "doubtful",
        sum: most,
        detail: `${of} is not a number in this call or an earlier one, so the total is not known`,
      }
    : { match: "no", sum: most, detail: "" };
}
