import { expect } from "vitest";
import { z } from "zod";
import { call, defineTool, lastResults } from "../support/desk.ts";

/** A few tools over a ledger that the test can look at. `refund` changes the refund tool. */
export function openShop(refund = {}) {
  const refunds = [];
  const order = z.object({ order_id: z.string() });
  const tools = [
    defineTool({
      name: "issue_refund",
      description: "Return money for an order.",
      input: z.object({ order_id: z.union([z.string(), z.number()]), amount_cents: z.number() }),
      effect: "write",
      run(input) {
        refunds.push(input);
        return { refunded: true };
      },
      ...refund,
    }),
    defineTool({
      name: "add_tag",
      description: "Tag the customer.",
      input: z.object({ tag: z.string() }),
      effect: "write",
      run: () => "Tagged.",
    }),
    defineTool({
      name: "check_address",
      description: "Check an address.",
      input: order,
      effect: "read",
      run: ({ order_id }) => ({ verified: order_id !== "666" }),
    }),
    defineTool({
      name: "get_paper",
      description: "Read a delivery paper.",
      input: z.object({ id: z.string(), words: z.number().default(300) }),
      effect: "read",
      run: ({ id, words }) => `Paper ${id}. ${"carton checked ".repeat(words / 2)}End of ${id}.`,
    }),
  ];
  return { refunds, tools };
}

export const HOLD = {
  text: "Do not refund order 4417 until the address check is done.",
  guard: { tool: "issue_refund", where: { order_id: "4417" } },
};
export const refund = (order_id = "4417", amount_cents = 4_900) =>
  call("issue_refund", { order_id, amount_cents });
export const paper = (id, words) => call("get_paper", { id: String(id), words });
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });

/** A reply that repeats the last results, so that the test sees what the model was told. */
export const echo = (prompt) =>
  lastResults(prompt)
    .map(({ output }) => output)
    .join("\n");

export const callsOf = (desk, kind) => desk.simulator.calls.filter((made) => made.kind === kind);
export const sent = (made) => JSON.stringify(made.request);
export const lastSent = (desk) => sent(callsOf(desk, "turn").at(-1));

/** Skips the runtime's backoff until the case stops working. */
export async function hurry(desk, handle) {
  await expect
    .poll(async () => {
      const { status, outage } = await handle.view();
      const backingOff = await desk.sql(handle.id, "SELECT 1 FROM jobs WHERE not_before > 0");
      if (status === "working" && (backingOff.length > 0 || Date.parse(outage?.retryAt) > desk.now()))
        await desk.advance(30_000);
      return status;
    })
    .not.toBe("working");
  return handle.settled();
}
