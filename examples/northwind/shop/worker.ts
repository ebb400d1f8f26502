import { WorkerEntrypoint } from "cloudflare:workers";
import { z } from "zod";
import type { Account, Claim, RefundAnswer, RefundRequest } from "./account.ts";
import { customerByEmail, customerOf, type Order, ordersOf } from "./orders.ts";
import { fulfilmentOf, type HistoryEntry, type Paper, paperOf } from "./papers.ts";

export { Account } from "./account.ts";

export type Balance = { total_cents: number; refunded_cents: number };
export type OrderSummary = Pick<Order, "order_id" | "status" | "placed_on"> & Balance;

const backOfficePath = /^\/shop\/customers\/([^/]+)\/(refunds|comments)$/;
const comment = z.object({ order_id: z.string(), by: z.string().max(100), text: z.string().max(2_000) });

function findOrder(customerId: string, orderId: string): Order | undefined {
  return ordersOf(customerId).find(({ order_id }) => order_id === orderId);
}

/** Northwind's backend. The agent's tools call these methods over a service binding. */
export default class Shop extends WorkerEntrypoint<{ ACCOUNTS: DurableObjectNamespace<Account> }> {
  customerAt(email: string): string | undefined {
    return customerByEmail(email)?.id;
  }

  emailOf(customerId: string): string {
    return customerOf(customerId).email;
  }

  nameOf(customerId: string): string {
    return customerOf(customerId).name;
  }

  owns(customerId: string, orderId: string): boolean {
    return findOrder(customerId, orderId) !== undefined;
  }

  orders(customerId: string): Promise<OrderSummary[]> {
    return Promise.all(
      ordersOf(customerId).map(async ({ order_id, status, placed_on, total_cents }) => {
        const refunded_cents = await this.#account(customerId).refundedCents(order_id);
        return { order_id, status, placed_on, total_cents, refunded_cents };
      }),
    );
  }

  order(customerId: string, orderId: string): Order {
    const order = findOrder(customerId, orderId);
    if (!order) throw new Error(`No order ${orderId} on this account.`);
    return order;
  }

  async balance(customerId: string, orderId: string): Promise<Balance> {
    const { total_cents } = this.order(customerId, orderId);
    return { total_cents, refunded_cents: await this.#account(customerId).refundedCents(orderId) };
  }

  async history(customerId: string, orderId: string): Promise<HistoryEntry[]> {
    const fulfilment = fulfilmentOf(this.order(customerId, orderId));
    return [...fulfilment, ...(await this.#account(customerId).history(orderId))];
  }

  paper(customerId: string, orderId: string, paper: Paper): string {
    return paperOf(this.order(customerId, orderId), paper);
  }

  async checkAddress(customerId: string, orderId: string): Promise<{ verified: boolean }> {
    const verified = this.order(customerId, orderId).ship_to === customerOf(customerId).address;
    const detail = verified ? "Address verified" : "Address does not match the account";
    await this.#account(customerId).record(orderId, "risk", "address_checked", detail);
    return { verified };
  }

  async refund(customerId: string, request: RefundRequest): Promise<RefundAnswer> {
    const order = findOrder(customerId, request.order_id);
    if (!order) return { declined: `No order ${request.order_id} on this account.` };
    return this.#account(customerId).refund(request, order.total_cents);
  }

  async openClaim(customerId: string, orderId: string): Promise<Claim> {
    return this.#account(customerId).openClaim(orderId);
  }

  async chaseClaim(customerId: string, orderId: string): Promise<Claim | undefined> {
    return this.#account(customerId).chaseClaim(orderId);
  }

  /** The back office: `GET /shop/customers/:id/refunds` is the ledger, and `POST …/comments` annotates an order. */
  override async fetch(request: Request): Promise<Response> {
    const [, encodedId = "", page] = backOfficePath.exec(new URL(request.url).pathname) ?? [];
    const customerId = decodeURIComponent(encodedId);
    if (request.method === "GET" && page === "refunds") {
      return Response.json({ items: await this.#account(customerId).refunds() });
    }
    if (request.method !== "POST" || page !== "comments") return new Response("Not found", { status: 404 });
    const { data } = comment.safeParse(await request.json().catch(() => null));
    if (!data || !this.owns(customerId, data.order_id)) {
      return new Response("Send order_id, by and text, for one of this customer's orders.", { status: 422 });
    }
    await this.#account(customerId).record(data.order_id, data.by, "staff_comment", data.text);
    return Response.json(data, { status: 201 });
  }

  #account(customerId: string): DurableObjectStub<Account> {
    return this.env.ACCOUNTS.getByName(customerId);
  }
}
