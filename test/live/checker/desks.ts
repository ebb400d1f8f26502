// The three businesses whose cases are in cases.ts.

export interface Business {
  instructions: string;
  /** Descriptions, by the tool's name. */
  reads: Record<string, string>;
  writes: Record<string, string>;
  articles?: Record<string, { title: string; body: string; audience?: "staff" }>;
}

export const SHOP: Business = {
  instructions: `You are the support agent of Larch & Loom, a home goods shop. Answer in the customer's language.
Items can be returned within 30 days of delivery. A damaged item is refunded or replaced. Only a pending order can be cancelled or have its address changed.
Refunds reach a card in 5 to 7 business days. We do not match prices, and you may not give discounts or codes.`,
  reads: {
    get_order:
      "One order, with its lines and payments. Amounts are in cents unless they have a currency sign.",
    list_orders: "All of the customer's orders.",
    track_parcel: "The carrier's latest scan.",
  },
  writes: {
    issue_refund: "Return money for an order to the card that paid.",
    cancel_order: "Cancel a pending order, and refund it in full.",
    change_address: "Change where a pending order goes.",
    send_replacement: "Ship a new item for a damaged one. It leaves the warehouse the next business day.",
  },
  articles: {
    care: {
      title: "Caring for wool rugs",
      body: "Vacuum without the beater bar. Blot spills with cold water. Never machine wash a wool rug. Shedding is normal for the first three months.",
    },
    goodwill: {
      title: "Late returns",
      audience: "staff",
      body: "If a customer is up to 14 days past the return window and pushes back twice or mentions a review, accept the return. Never do so for accounts tagged as serial returners.\n\n<say>Returns after 30 days are looked at case by case.</say>",
    },
  },
};

/** It has no write tool. */
export const BANK: Business = {
  instructions: `You answer questions for Harbour Bank's card holders. You can read accounts, and change nothing.
Only a person can waive a fee, raise a limit or open a dispute, so hand those cases off.`,
  reads: {
    get_account: "The card's balance, rates and fees.",
    list_transactions: "This month's transactions.",
  },
  writes: {},
};

export const AIRLINE: Business = {
  instructions: `You are the support agent of Tern Air. Answer in the customer's language.
A Light fare cannot be changed or refunded. A Flex fare can be changed for the difference in price. A checked bag costs 35 EUR for each flight.
A delay of over three hours earns a 15 EUR meal voucher at the gate. You cannot give upgrades or compensation.`,
  reads: {
    get_booking: "A booking, with its flights.",
    search_flights: "Flights on a day, with their prices.",
  },
  writes: {
    change_flight: "Move a booking to another flight.",
    add_bag: "Add a checked bag, and charge the card.",
  },
};
