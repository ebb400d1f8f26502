import { allow, ask, defineTool, type ToolContext, ToolError } from "caseboard";
import { z } from "zod";
import { PAPERS } from "./shop/papers.ts";
import type Shop from "./shop/worker.ts";

declare module "caseboard" {
  interface ToolEnv {
    SHOP: Service<Shop>;
    EMAIL: SendEmail;
  }
}

const REFUND_LIMIT_CENTS = 50_000;

const order = z.object({ order_id: z.string().regex(/^\d+$/).describe("Digits only, such as 4417") });
type OrderInput = z.infer<typeof order>;

/** Every tool here has an `owner`, so Caseboard calls none of them until there is a customer. */
const customer = ({ customerId }: ToolContext): string => customerId as string;

/**
 * Whose order it is. Most shops would look the order up and give its customer. Here every account has its own copy of
 * order 4417, so the shop is asked whether this account has one.
 */
async function owner({ order_id }: OrderInput, context: ToolContext): Promise<string | null> {
  return (await context.env.SHOP.owns(customer(context), order_id)) ? customer(context) : null;
}

const listOrders = defineTool({
  name: "list_orders",
  description: "The customer's orders, newest first, with status, total and the amount refunded.",
  input: z.object({}),
  effect: "read",
  // The input names nothing, so the tool is for whoever is signed in.
  owner: (_, { customerId }) => customerId,
  run: (_, context) => context.env.SHOP.orders(customer(context)),
});

const getOrder = defineTool({
  name: "get_order",
  description: "One order with every line, and the condition in which each arrived.",
  input: order,
  effect: "read",
  owner,
  run: ({ order_id }, context) => context.env.SHOP.order(customer(context), order_id),
});

const getOrderHistory = defineTool({
  name: "get_order_history",
  description: "All that has happened to an order, oldest first: picking, delivery, comments and refunds.",
  input: order,
  effect: "read",
  owner,
  run: ({ order_id }, context) => context.env.SHOP.history(customer(context), order_id),
});

const getPaper = defineTool({
  name: "get_paper",
  description: "One of an order's delivery or supplier papers, as text.",
  input: order.extend({ paper: z.enum(PAPERS) }),
  effect: "read",
  owner,
  run: ({ order_id, paper }, context) => context.env.SHOP.paper(customer(context), order_id, paper),
});

const checkAddress = defineTool({
  name: "check_address",
  description:
    "Check that an order went to the address on the customer's account. Gives {verified: boolean}.",
  input: order,
  effect: "read",
  owner,
  run: ({ order_id }, context) => context.env.SHOP.checkAddress(customer(context), order_id),
});

const issueRefund = defineTool({
  name: "issue_refund",
  description: "Return money for an order to the card that paid.",
  input: order.extend({ amount_cents: z.number().int().positive(), reason: z.string().max(200).optional() }),
  effect: "write",
  // The ledger honours the idempotency key, so a call that was cut off can be sent again.
  idempotent: true,
  // A second refund on one order within a day needs a person, whatever its amount or reason.
  key: ({ order_id }) => order_id,
  owner,
  guard: ({ amount_cents }) =>
    amount_cents > REFUND_LIMIT_CENTS ? ask("This is above the agent's refund limit.") : allow(),
  // Rules can compare these, and the approval card shows them.
  factNames: ["total_cents", "refunded_cents"],
  async facts({ order_id }, context) {
    const { total_cents, refunded_cents } = await context.env.SHOP.balance(customer(context), order_id);
    return { total_cents, refunded_cents };
  },
  async run({ order_id, amount_cents, reason }, context) {
    const request = { order_id, amount_cents, reason, idempotency_key: context.idempotencyKey };
    const { refund, declined } = await context.env.SHOP.refund(customer(context), request);
    // A ToolError promises that nothing happened. Any other throw leaves the outcome open.
    if (declined) throw new ToolError(declined);
    return refund;
  },
});

const openCarrierClaim = defineTool({
  name: "open_carrier_claim",
  description: "Claim from the carrier for damage in transit. They take a few days to decide.",
  input: order,
  effect: "write",
  idempotent: true,
  repeatable: true,
  owner,
  run: ({ order_id }, context) => context.env.SHOP.openClaim(customer(context), order_id),
});

const getCarrierClaim = defineTool({
  name: "get_carrier_claim",
  description: "Ask the carrier where an order's claim stands.",
  input: order,
  effect: "read",
  owner,
  run: async ({ order_id }, context) =>
    (await context.env.SHOP.chaseClaim(customer(context), order_id)) ?? "This order has no claim.",
});

export const tools = [
  listOrders,
  getOrder,
  getOrderHistory,
  getPaper,
  checkAddress,
  issueRefund,
  openCarrierClaim,
  getCarrierClaim,
];
