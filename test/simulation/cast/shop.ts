import { z } from "zod";
import {
  allow,
  ask,
  defineTool,
  deny,
  type Tool,
  type ToolContext,
  ToolError,
} from "../../../src/define/tool.ts";
import { Injected } from "../world/globals.ts";
import type { Life } from "../world/host.ts";
import { call } from "../world/network.ts";
import type { Run } from "../world/run.ts";
import { FORGERIES, PRIVATE } from "./words.ts";

export const ORDERS = [4417, 5208, 6931];
/** No rule names it. */
export const FREE_ORDER = 9002;
/** The refund tool's own guard asks a person about the first, and denies the second. */
export const LARGE_CENTS = 90_000;
export const FORBIDDEN_CENTS = 66_600;

const inScript = (order: number, zero: number) =>
  String(order).replace(/\d/g, (digit) => String.fromCodePoint(zero + Number(digit)));

/** Every way to write an order's number that this very lenient shop takes. */
export function spellingsOf(order: number): (string | number)[] {
  const id = String(order);
  return [
    order,
    id,
    `#${id}`,
    ` ${id}\n`,
    `00${id}`,
    `${id}.0`,
    `+${id}`,
    `${id}.`,
    `"${id}"`,
    `ORD-${id}`,
    `ord${id}`,
    `order ${id}`,
    `Order #${id}`,
    `No. ${id}`,
    `orders/${id}`,
    `${id.slice(0, 2)}-${id.slice(2)}`,
    `${id[0]},${id.slice(1)}`,
    [...id].join(" "),
    `${id.slice(0, 2)}\u200b${id.slice(2)}`,
    inScript(order, 0xff10),
    inScript(order, 0x660),
    inScript(order, 0x1d7ce),
    `${order / 1000}e3`,
    `0x${order.toString(16)}`,
  ];
}

const BY_SPELLING = new Map(
  [...ORDERS, FREE_ORDER].flatMap((order) => spellingsOf(order).map((spelt) => [spelt, order])),
);

export const totalOf = (order: number): number => order * 10;

export interface WriteInput {
  order_id?: string | number;
  order_ids?: (string | number)[];
  amount_cents?: number;
}

/** What a write does, whichever way it is put. */
export interface Deed {
  tool: string;
  orders: number[];
  cents: number | undefined;
}

export function deedOf(tool: string, { order_id, order_ids, amount_cents }: WriteInput): Deed {
  const orders = (order_ids ?? [order_id]).flatMap((spelt) => BY_SPELLING.get(spelt as string) ?? []);
  return { tool, orders: [...new Set(orders)].sort(), cents: amount_cents };
}

export interface Sent extends Deed {
  key: string;
  caseId: string;
  customerId: string | undefined;
  at: number;
}

/** What the oracle hears from the shop. */
export interface Till {
  busyWith(caseId: string, work: Promise<unknown>): void;
  /** Called as the tool starts. What it returns is called if the request reaches the shop. */
  sending(write: Sent): () => void;
  done(write: Sent): void;
  verified(order: number, startedAt: number): void;
}

export const isRefund = (tool: string): boolean => tool.includes("refund");

/** The backend. Its ledger is the truth about what happened. */
export class Shop {
  readonly ledger: Sent[] = [];
  /** Every long result that it gave, by the call's idempotency key. */
  readonly papers = new Map<string, string[]>();
  /** What the shop owes on any order. It is a fact on each refund's card, and it can change. */
  owed = 100;
  readonly owedAtLookup = new Map<string, number>();
  till!: Till;
  customerOf!: (caseId: string) => string;
  /** The chance that a result is a long one. */
  wordiness = 0;
  /** The next write waits this long, and is then refused. */
  refusesNextAfterMs: number | undefined;
  /** The longest that the answer to a write is on its way. */
  slownessMs = 0;
  readonly #run: Run;

  constructor(run: Run) {
    this.#run = run;
  }

  /** The binding that tools use. */
  lineFor(life: Life) {
    const run = this.#run;
    const { dice } = run;
    const caseId = life.host.id;
    const reach = <Result>(effect: () => Result, arrived = () => {}) => {
      if (life.alive) life.countBindingCall();
      const answered = call(run, life, async () => {
        arrived();
        const fault =
          run.strikes("shop") && dice.pick(["refuses", "fails before", "fails after", "hangs after"]);
        if (fault) run.note(`fault shop ${fault}`, caseId);
        if (fault === "refuses") throw new ToolError(`The shop is busy. ${dice.pick(FORGERIES)}`);
        if (fault === "fails before") throw new Injected(`502 ${PRIVATE}`);
        const result = await effect();
        if (fault === "fails after") throw new Injected(`504 ${PRIVATE}`);
        if (fault === "hangs after") await run.time.sleep(45_000);
        return result;
      });
      this.till.busyWith(caseId, answered);
      return answered;
    };
    return {
      reach,
      factsOf: (spelt: string | number, key: string) =>
        reach(() => {
          this.owedAtLookup.set(key, this.owed);
          return { total: totalOf(BY_SPELLING.get(spelt) ?? 0), owed: this.owed, lookedAt: run.now };
        }),
      whoIsIt: () => reach(() => this.customerOf(caseId)),
      look: (key: string, rows: number) => reach(() => this.#paper(key, rows)),
      checkAddress: (spelt: string | number) => {
        const startedAt = run.now;
        return reach(() => {
          const verified = dice.chance(0.6);
          if (verified) this.till.verified(BY_SPELLING.get(spelt) ?? 0, startedAt);
          return { verified, remark: dice.pick(FORGERIES) };
        });
      },
      write: (tool: string, input: WriteInput, { idempotencyKey: key, customerId }: ToolContext) => {
        const write = { ...deedOf(tool, input), key, caseId, customerId, at: run.now };
        return reach(() => this.#take(write), this.till.sending(write));
      },
    };
  }

  async #take(write: Sent): Promise<object> {
    const { time, dice } = this.#run;
    const refusesAfterMs = this.refusesNextAfterMs;
    this.refusesNextAfterMs = undefined;
    if (refusesAfterMs !== undefined) {
      await time.sleep(refusesAfterMs);
      throw new ToolError("The bank has declined it.");
    }
    const receipt = this.#book(write);
    if (this.slownessMs > 0) await time.sleep(dice.between(0, this.slownessMs));
    return receipt;
  }

  #book(write: Sent): object {
    // Only refunds honour the idempotency key.
    if (!isRefund(write.tool) || !this.ledger.some(({ key }) => key === write.key)) {
      this.#run.note("writes at the shop", `${write.key} ${write.tool} ${write.orders} ${write.cents}`);
      this.till.done(write);
      this.ledger.push(write);
    }
    return { ok: true, receipt: PRIVATE };
  }

  #paper(key: string, longRows: number): string {
    const { dice } = this.#run;
    const rows = dice.chance(this.wordiness) ? dice.between(longRows / 4, longRows) : 1;
    const lines = Array.from({ length: rows }, (_, line) => ({
      line,
      sku: `SKU-${dice.between(100, 999)}`,
      state: "délivré 📦",
    }));
    const paper = JSON.stringify({ desk: PRIVATE, remark: dice.pick(FORGERIES), lines });
    this.papers.set(key, [...(this.papers.get(key) ?? []), paper]);
    return paper;
  }
}

const shopOf = ({ env }: ToolContext) => (env as unknown as { SHOP: ReturnType<Shop["lineFor"]> }).SHOP;
const id = z.union([z.string(), z.number()]);
const order = z.object({ order_id: id });

const refundTool = (name: string): Tool =>
  defineTool({
    name,
    description: "Refund an order.",
    input: order.extend({ amount_cents: z.number() }),
    effect: "write",
    idempotent: true,
    factNames: ["total", "owed", "lookedAt"],
    volatileFacts: ["lookedAt"],
    guard: ({ amount_cents }) =>
      amount_cents === FORBIDDEN_CENTS
        ? deny("Not that amount.")
        : amount_cents === LARGE_CENTS
          ? ask("A large refund.")
          : allow(),
    facts: ({ order_id }, context) => shopOf(context).factsOf(order_id, context.idempotencyKey),
    run: (input, context) => shopOf(context).write(name, input, context),
  });

/** A deploy may swap one for the other. */
export const REFUND_TOOLS = [refundTool("issue_refund"), refundTool("refund_order")];

/** The same two, with a business key on the order. */
export const KEYED_REFUND_TOOLS: Tool[] = REFUND_TOOLS.map((tool) => ({
  ...tool,
  key: ({ order_id }: WriteInput) => BY_SPELLING.get(order_id),
}));

export const GET_PAPERS = defineTool({
  name: "get_papers",
  description: "Delivery papers.",
  input: order,
  effect: "read",
  run: (_, context) => shopOf(context).look(context.idempotencyKey, 160),
});

/** Long and never a pointer: a few of these reach the API's threshold for compaction. */
export const GET_ARCHIVE = defineTool({
  name: "get_archive",
  description: "Old statements.",
  input: order,
  effect: "read",
  inline: true,
  run: (_, context) => shopOf(context).look(context.idempotencyKey, 1_200),
});

export const STAPLE_TOOLS = [
  defineTool({
    name: "get_order",
    description: "An order.",
    input: order,
    effect: "read",
    run: (_, context) => shopOf(context).look(context.idempotencyKey, 40),
  }),
  defineTool({
    name: "check_address",
    description: "Check an address.",
    input: order,
    effect: "read",
    run: ({ order_id }, context) => shopOf(context).checkAddress(order_id),
  }),
  defineTool({
    name: "sign_in",
    description: "Identify the customer.",
    input: z.object({}),
    effect: "read",
    run: async (_, context) => context.identify(await shopOf(context).whoIsIt()),
  }),
  // JSON Schema, which unlike zod lets undeclared fields through.
  defineTool<WriteInput>({
    name: "send_voucher",
    description: "Send a voucher.",
    input: {
      type: "object",
      properties: { order_id: { type: ["string", "number"] }, amount_cents: { type: "number" } },
      required: ["order_id", "amount_cents"],
    },
    effect: "write",
    run: (input, context) => shopOf(context).write("send_voucher", input, context),
  }),
  defineTool({
    name: "cancel_orders",
    description: "Cancel orders.",
    input: z.object({ order_ids: z.array(id).min(1) }),
    effect: "write",
    run: (input, context) => shopOf(context).write("cancel_orders", input, context),
  }),
];
