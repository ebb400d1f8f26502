import { DurableObject } from "cloudflare:workers";
import type { HistoryEntry } from "./papers.ts";

export interface RefundRequest {
  order_id: string;
  amount_cents: number;
  reason?: string;
  idempotency_key: string;
}

export type Refund = { refund_id: string; order_id: string; amount_cents: number; at: string };
export type RefundAnswer = { refund?: Refund; declined?: string };
export type Claim = { claim_id: string; status: "under review" | "accepted" };

const REFUND = "'RF-' || (1000 + id) AS refund_id, order_id, amount_cents, at";

/** One customer's stored state: the refund ledger, and what has happened to each order since it was sent. */
export class Account extends DurableObject {
  readonly #sql = this.ctx.storage.sql;

  constructor(state: DurableObjectState, env: Cloudflare.Env) {
    super(state, env);
    this.#sql.exec(`
      CREATE TABLE IF NOT EXISTS refunds (
        id INTEGER PRIMARY KEY, idempotency_key TEXT NOT NULL UNIQUE,
        order_id TEXT NOT NULL, amount_cents INTEGER NOT NULL, at TEXT NOT NULL);
      CREATE TABLE IF NOT EXISTS history (
        id INTEGER PRIMARY KEY, order_id TEXT NOT NULL,
        at TEXT NOT NULL, by TEXT NOT NULL, event TEXT NOT NULL, detail TEXT NOT NULL)`);
  }

  refunds(): Refund[] {
    return this.#sql.exec<Refund>(`SELECT ${REFUND} FROM refunds ORDER BY id`).toArray();
  }

  refundedCents(orderId: string): number {
    const sum = "SELECT total(amount_cents) AS cents FROM refunds WHERE order_id = ?";
    return this.#sql.exec<{ cents: number }>(sum, orderId).one().cents;
  }

  /** Nothing here awaits, so two refunds cannot both pass the check on the balance. */
  refund(
    { order_id, amount_cents, reason, idempotency_key }: RefundRequest,
    paidCents: number,
  ): RefundAnswer {
    const [earlier] = this.#sql.exec<Refund>(
      `SELECT ${REFUND} FROM refunds WHERE idempotency_key = ?`,
      idempotency_key,
    );
    if (earlier) {
      const isSame = earlier.order_id === order_id && earlier.amount_cents === amount_cents;
      return isSame ? { refund: earlier } : { declined: "That idempotency key belongs to another refund." };
    }
    if (!Number.isInteger(amount_cents) || amount_cents <= 0) {
      return { declined: "A refund is a whole number of cents above zero." };
    }
    const leftCents = paidCents - this.refundedCents(order_id);
    if (amount_cents > leftCents) {
      return {
        declined: `That is more than was paid. Order ${order_id} has ${leftCents} cents left to refund.`,
      };
    }
    const insert = `INSERT INTO refunds (idempotency_key, order_id, amount_cents, at) VALUES (?, ?, ?, ?) RETURNING ${REFUND}`;
    const refund = this.#sql
      .exec<Refund>(insert, idempotency_key, order_id, amount_cents, new Date().toISOString())
      .one();
    this.record(
      order_id,
      "billing",
      "refunded",
      `${refund.refund_id}, ${amount_cents} cents. ${reason ?? ""}`.trim(),
    );
    return { refund };
  }

  /** An order has one claim, so opening it again changes nothing. */
  openClaim(orderId: string): Claim {
    if (this.#entries(orderId, "claim_opened") === 0)
      this.record(orderId, "support", "claim_opened", `Claim CC-${orderId} was sent to the carrier`);
    return { claim_id: `CC-${orderId}`, status: "under review" };
  }

  /** The made-up carrier accepts a claim when it is chased for the second time. */
  chaseClaim(orderId: string): Claim | undefined {
    if (this.#entries(orderId, "claim_opened") === 0) return undefined;
    const status = this.#entries(orderId, "claim_chased") === 0 ? "under review" : "accepted";
    this.record(orderId, "carrier", "claim_chased", `Claim CC-${orderId} is ${status}`);
    return { claim_id: `CC-${orderId}`, status };
  }

  #entries(orderId: string, event: string): number {
    return this.history(orderId).filter((entry) => entry.event === event).length;
  }

  record(orderId: string, by: string, event: string, detail: string): void {
    const insert = "INSERT INTO history (order_id, at, by, event, detail) VALUES (?, ?, ?, ?, ?)";
    this.#sql.exec(insert, orderId, new Date().toISOString(), by, event, detail);
  }

  history(orderId: string): HistoryEntry[] {
    const select = "SELECT at, by, event, detail FROM history WHERE order_id = ? ORDER BY id";
    return this.#sql.exec<Pick<HistoryEntry, keyof HistoryEntry>>(select, orderId).toArray();
  }
}
