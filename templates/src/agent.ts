import { allow, ask, defineAgent, defineTool, ToolError } from "caseboard";
import { z } from "zod";

// Stands in for your backend. A real tool would call it with fetch, or through a binding in `context.env`.
const ORDERS = [{ order_id: "1042", customer_id: "ada", item: "Desk lamp", total_cents: 4_900 }];

const REFUND_LIMIT_CENTS = 10_000;

const findOrder = (orderId: string) => ORDERS.find(({ order_id }) => order_id === orderId);

/** Whose order it is. Caseboard refuses anyone else, and anyone who is not signed in, before the tool is called. */
const owner = ({ order_id }: { order_id: string }) => findOrder(order_id)?.customer_id;

const getOrder = defineTool({
  name: "get_order",
  description: "One of the customer's orders, with its item and total.",
  input: z.object({ order_id: z.string() }),
  effect: "read",
  owner,
  run: ({ order_id }) => findOrder(order_id),
});

const issueRefund = defineTool({
  name: "issue_refund",
  description: "Return money for an order to the card that paid.",
  input: z.object({ order_id: z.string(), amount_cents: z.number().int().positive() }),
  // Supervisors' rules are checked before every write.
  effect: "write",
  owner,
  // A second refund on one order within a day needs a person, whatever its amount.
  key: ({ order_id }) => order_id,
  guard: ({ amount_cents }) =>
    amount_cents > REFUND_LIMIT_CENTS ? ask("This is above the refund limit.") : allow(),
  run({ order_id, amount_cents }) {
    // A ToolError says that nothing happened, and the model reads its message.
    if (amount_cents > (findOrder(order_id)?.total_cents ?? 0))
      throw new ToolError("That is more than was paid.");
    // Move the money here. If your backend honours context.idempotencyKey, also set `idempotent: true`.
    return { order_id, refunded_cents: amount_cents };
  },
});

export default defineAgent({
  instructions: `You are the support agent of a small shop. Be brief, warm and exact.
Look an order up before you say anything about it. Say that money has moved only when issue_refund has said so.`,
  tools: [getOrder, issueRefund],
  // Looks up the orders that a message names before the model is asked, which saves the customer a round of waiting.
  prefetch: ({ text, read }) =>
    Promise.all((text.match(/\b\d{4}\b/g) ?? []).map((order_id) => read("get_order", { order_id }))),
  // The agent searches and cites the files in articles/. `caseboard knowledge sync articles` sends changes.
  knowledge: true,
});
