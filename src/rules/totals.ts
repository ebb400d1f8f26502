import type { Claim, ClaimState } from "../core/claim.ts";
import { HOUR_MS } from "../core/limits.ts";
import type { Guard, Total } from "../core/rule.ts";
import type { Tool } from "../define/tool.ts";
import type { Match, Write } from "./matching.ts";
import { fieldsMeant, matchCall, valuesOf } from "./matching.ts";

/** The claims that a write is judged against, and whose write it is. Its own claim is not among them. */
export interface History {
  claims: Claim[];
  caseId: string;
  customerId: string | undefined;
  now: number;
}

export interface Reckoning {
  match: Match;
  /** For the person who decides. */
  detail: string;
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

/** Rounded, so that 0.1 and 0.2 do not pass a limit of 0.3. */
function sum(amounts: number[]): number {
  return Number(amounts.reduce((total, amount) => total + amount, 0).toFixed(6));
}

/** Whether this write would take a guard's total past its limit. */
export function reckon(guard: Guard, total: Total, write: Write, history: History, tools: Tool[]): Reckoning {
  const { of = "calls", gt, per, hours } = total;
  const earlier = history.claims.flatMap((claim) => {
    const { tool: name, values, state, at } = claim;
    if (!name || !values || !COUNTED.includes(state) || at <= history.now - hours * HOUR_MS) return [];
    // If its tool is gone, this one is most likely the same under a new name.
    const made = { ...values, tool: tools.find((tool) => tool.name === name) ?? write.tool };
    return matchCall(guard, made, name) === "no" ? [] : [{ claim, amount: amountOf(guard, made) }];
  });
  const amountsWhere = (counts: (claim: Claim) => boolean): number[] => [
    amountOf(guard, write),
    ...earlier.filter(({ claim }) => counts(claim)).map(({ amount }) => amount),
  ];
  const amounts = amountsWhere((claim) => per === "shop" || isOwn(history, claim));
  const known = sum(amounts.filter((amount) => !Number.isNaN(amount)));
  const stretch = `in ${hours} hours, above ${gt}`;
  if (known > gt) return { match: "yes", detail: `${of} would come to ${known} for the ${per} ${stretch}` };
  if (amounts.some(Number.isNaN))
    return {
      match: "doubtful",
      detail: `${of} is not a number in this call or an earlier one, so the total is not known`,
    };

  // Anyone can open another anonymous case, so all of them together may be one customer.
  const pooled = sum(amountsWhere((claim) => claim.customerId === null));
  return per === "customer" && history.customerId === undefined && pooled > gt
    ? {
        match: "doubtful",
        detail: `${of} would come to ${pooled} for all anonymous cases together ${stretch}`,
      }
    : { match: "no", detail: "" };
}
