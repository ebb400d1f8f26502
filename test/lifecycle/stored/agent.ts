import { z } from "zod";
import { ask, defineTool } from "../../../src/define/tool.ts";
import type { PuppetAgent } from "../../support/puppet/desk.ts";

export const refunds: unknown[] = [];

const order = z.object({ order_id: z.string() });

export const agent: PuppetAgent = {
  instructions: "You are Northwind's support agent.",
  window: { inlineTokens: 300 },
  tools: [
    defineTool({
      name: "get_order",
      description: "Read an order.",
      input: order,
      effect: "read",
      run: () =>
        Array.from({ length: 40 }, (_, line) => ({ line, item: line === 27 ? "cracked lamp" : "bulb" })),
    }),
    defineTool({
      name: "issue_refund",
      description: "Return the money for an order.",
      input: order,
      effect: "write",
      guard: () => ask("It is a large refund."),
      run: (input) => refunds.push(input) && "Refunded.",
    }),
  ],
};
