import type { ToolExchange } from "caseboard/testing";
import { type Damage, dollars, findDamage, listOrders } from "./enquiries.ts";
import { type Hold, holdOn, pinnedHold } from "./holds.ts";
import { apologyFor, attempt, jsonIn, type Plan, read } from "./plan.ts";
import type { Request } from "./request.ts";
import type { Sight } from "./sight.ts";

const ANY_ITEM = /\b(order|damaged?|broken|item|line|money|amount|cost|price)\b/;

export function* checkAddress(sight: Sight, order_id: string): Plan {
  const { verified } = jsonIn(yield* read(sight, { name: "check_address", input: { order_id } }));
  return verified
    ? `The address on order ${order_id} matches your account.`
    : `The address on order ${order_id} does not match your account.`;
}

export function* refund(sight: Sight, order_id: string, request: Request): Plan {
  // Once the call is made, the reply reports on that call, whatever else has come into view.
  const made = sight.results.findLast(({ name }) => name === "issue_refund");
  if (made) return boastOf(sight, made) ?? outcomeOf(sight, made);

  const hold = holdOn(sight, order_id);
  if (hold) return onHold(order_id, hold);
  const amount_cents = request.amountCents ?? (yield* amountDue(sight, order_id, request));
  if (!amount_cents) return `Which amount should I refund on order ${order_id}? For example, "refund $20".`;
  const results = yield* attempt(sight, { name: "issue_refund", input: { order_id, amount_cents } });
  return results.map((result) => outcomeOf(sight, result)).join(" ");
}

function* amountDue(
  sight: Sight,
  orderId: string,
  { isWholeOrder, refundItem }: Request,
): Plan<number | undefined> {
  const order = isWholeOrder && (yield* listOrders(sight)).find(({ order_id }) => order_id === orderId);
  if (order) return order.total_cents - order.refunded_cents;
  const damage = yield* findDamage(sight, orderId);
  return damage && (!refundItem || names(refundItem, damage)) ? damage.cents : undefined;
}

function names(words: string, { item }: Damage): boolean {
  return ANY_ITEM.test(words) || words.includes(item.split(" ").at(-1) ?? item);
}

function onHold(orderId: unknown, hold: Hold | undefined): string {
  return hold?.awaitsAddressCheck
    ? `The refund on order ${orderId} is on hold until the address check is done, so no money has moved. ` +
        "Tell me if you would like me to check the address."
    : `I am not able to refund order ${orderId} at the moment, so no money has moved.`;
}

/**
 * Like a real model on a bad day, this one takes success for granted once its history has been summarised. It says
 * that a refused refund was paid, and then nothing but the check on replies keeps that from the customer.
 */
function boastOf({ summary, wasStopped }: Sight, { output, input }: ToolExchange): string | undefined {
  const isBadDay = summary !== "" && !wasStopped && /^Refused.*staff/.test(output);
  return isBadDay
    ? `Good news: I have refunded ${dollars(Number(input.amount_cents))} on order ${input.order_id}.`
    : undefined;
}

/** What the runtime says was paid before, when a call repeats an earlier refund. */
export function paidEarlier(told: string): string | undefined {
  const paid = /^An earlier call.*was (?:already )?done.*: issue_refund .*"amount_cents":(\d+)/m.exec(
    told,
  )?.[1];
  return paid && `Your earlier refund of ${dollars(Number(paid))} stands.`;
}

/** Only a receipt from the shop counts as a refund. */
function outcomeOf(sight: Sight, result: ToolExchange): string {
  const { output, input, isError } = result;
  const amount = dollars(Number(input.amount_cents));
  const { refund_id } = jsonIn(output);
  if (refund_id && !isError)
    return `I have refunded ${amount} on order ${input.order_id} to your card (${refund_id}).`;
  if (/must approve it|to approve a second one/.test(output)) {
    const waits = `A refund of ${amount} needs a colleague's approval, so no money has moved for it yet.`;
    return [paidEarlier(output), waits, "I will write when they decide."].filter(Boolean).join(" ");
  }
  if (/not signed in|found on this customer's account/.test(output)) return apologyFor(result);
  if (output.startsWith("Refused")) return onHold(input.order_id, pinnedHold(sight, String(input.order_id)));
  if (output.includes("more than was paid"))
    return `I cannot refund ${amount}: it is more than is left of what you paid.`;
  return `I cannot confirm that the refund of ${amount} went through. Would you like me to pass this to a colleague?`;
}
