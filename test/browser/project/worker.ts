import { z } from "zod";
import { ask, createCaseboard, defineAgent, defineTool, deny, ToolError } from "../../../src/index.ts";
import { markup } from "./markup.ts";

const input = z.object({ id: z.string() });
const tool = (name, behaviour) =>
  defineTool({ name, description: markup("description"), input, effect: "read", ...behaviour });
const rows = (length) => Array.from({ length }, (_, row) => `Row ${row}: ${markup("row")}`).join("\n");

let looks = 0;

const tools = [
  tool("look", { run: () => ({ text: markup("result"), rows: rows(20) }) }),
  tool("load", { run: () => rows(400) }),
  tool("stumble", { run: () => Promise.reject(new ToolError(markup("tool error"))) }),
  tool("cancel", { effect: "write", guard: () => deny(markup("refusal")), run: () => "Cancelled." }),
  tool("pay", {
    effect: "write",
    guard: () => ask(markup("reason")),
    facts: () => ({ [markup("fact name")]: markup("fact") }),
    run: () => "Paid.",
  }),
  tool("refund", {
    effect: "write",
    input: z.object({
      order_id: z.string(),
      amount_cents: z.int(),
      to: z.enum(["card", "voucher"]).optional(),
    }),
    guard: () => ask("This is above the agent's limit."),
    key: ({ order_id }) => order_id,
    factNames: ["currency", "total_cents"],
    facts: ({ order_id }) => ({
      currency: "usd",
      total_cents: order_id === "growing" ? ++looks * 100 : 1_000_000,
      ...(order_id === "growing" && { parcel: { value_cents: looks * 10 } }),
    }),
    run({ order_id }) {
      if (order_id === "declined") throw new ToolError("The card has expired.");
      return "Refunded.";
    },
  }),
  tool("check_address", { input: z.object({ order_id: z.string() }), run: () => ({ verified: true }) }),
  // It throws and is not idempotent, so its outcome is unknown.
  tool("ship", { effect: "write", run: () => Promise.reject(new Error(markup("fault"))) }),
];

const { worker, SupportCase } = createCaseboard(
  defineAgent({
    instructions: markup("instructions"),
    tools,
    knowledge: true,
    window: { clear: { trigger: 20_000 }, compact: { trigger: 30_000 } },
    // It stands in for a company's own login.
    authenticate(request) {
      const name = /login=(\w+)/.exec(request.headers.get("cookie") ?? "")?.[1];
      return name ? { name, role: "staff" } : null;
    },
    replies: { stream: true },
    limits: { stepsPerTurn: 10_000, dollarsPerCase: 1_000 },
  }),
);

export { SupportCase };
export default worker;
