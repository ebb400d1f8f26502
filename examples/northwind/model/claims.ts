import { jsonIn, load, type Plan, read, stop } from "./plan.ts";
import type { Sight } from "./sight.ts";

const DUE = /follow-up \w+ is due.*Check the carrier claim on order (\d+)/;

function* followUp(sight: Sight, orderId: string): Plan<void> {
  const note = `Check the carrier claim on order ${orderId}, and tell the customer once it is decided.`;
  yield* load(sight, { name: "follow_up", input: { at: "P2D", note } });
}

export function* openClaim(sight: Sight, order_id: string): Plan {
  const { claim_id } = jsonIn(yield* read(sight, { name: "open_carrier_claim", input: { order_id } }));
  if (!claim_id) return "A colleague has to approve the claim first. I will write when they decide.";
  yield* followUp(sight, order_id);
  return `I have opened claim ${claim_id} with the carrier, and will write back when they have decided.`;
}

/** The order whose claim a follow-up has woken the agent for. */
export function claimDueIn(notices: string): string | undefined {
  return DUE.exec(notices)?.[1];
}

export function* checkClaim(sight: Sight, order_id: string): Plan {
  const { claim_id, status } = jsonIn(yield* read(sight, { name: "get_carrier_claim", input: { order_id } }));
  if (status === "accepted") return `The carrier has accepted claim ${claim_id} on order ${order_id}.`;
  yield* followUp(sight, order_id);
  return yield* stop({
    calls: [{ name: "no_reply", input: { reason: "The carrier has not decided yet." } }],
  });
}
