import { type Dice, diceFor } from "./dice.ts";

export interface Customer {
  id: string;
  name: string;
  email: string;
  address: string;
}

export interface Line {
  line: number;
  sku: string;
  item: string;
  quantity: number;
  unit_cents: number;
  supplier: string;
  batch: string;
  carton: string;
  condition: "good" | "damaged" | "not_delivered";
  remark?: string;
}

export interface Order {
  order_id: string;
  status: "delivered" | "in_transit";
  placed_on: string;
  ship_to: string;
  total_cents: number;
  lines: Line[];
}

/** Every account has its own copy of this order, so that anyone can play the dispute, as often as they like. */
const DISPUTED_ORDER = "4417";
const DISPUTED_LINES = 212;
const LINES_PER_CARTON = 6;
const MAIL_DOMAIN = "@example.com";

const FINISHES = ["Oak", "Walnut", "Linen", "Slate", "Copper", "Ivory", "Rattan", "Pewter", "Birch"];
const GOODS = [
  "side table",
  "wall mirror",
  "coat hook",
  "tray",
  "vase",
  "stool",
  "shelf",
  "clock",
  "planter",
];
const SUPPLIERS = ["Alder & Finch", "Brightwater", "Corvane Works", "Dunmore Mills"];
const STREETS = ["Harbor Street", "Mill Road", "Juniper Avenue", "Foundry Lane", "Orchard Way"];

const DAMAGED_LAMP: Line = {
  line: 137,
  sku: "LMP-2209",
  item: "Brass table lamp",
  quantity: 1,
  unit_cents: 8_900,
  supplier: "Brightwater",
  batch: "B-7731",
  carton: cartonOf(137),
  condition: "damaged",
  remark: "Glass shade cracked",
};

/** Any id is a customer. */
export function customerOf(id: string): Customer {
  const dice = diceFor(id);
  const postcode = String(dice.between(10_000, 99_999));
  const address = `${dice.between(2, 240)} ${dice.pick(STREETS)}, ${postcode}`;
  return {
    id,
    name: id.replace(/^./u, (first) => first.toUpperCase()),
    email: id + MAIL_DOMAIN,
    address,
  };
}

export function customerByEmail(email: string): Customer | undefined {
  const id = email.trim().toLowerCase().slice(0, -MAIL_DOMAIN.length);
  const customer = customerOf(id);
  return id && customer.email === email.trim().toLowerCase() ? customer : undefined;
}

/** Newest first: one on its way, the disputed one, and one that went to an address the account does not list. */
export function ordersOf(customerId: string): Order[] {
  const { address } = customerOf(customerId);
  const dice = diceFor(`orders of ${customerId}`);
  const onItsWay = linesOf(dice, dice.between(2, 5)).map(
    (line): Line => ({ ...line, condition: "not_delivered" }),
  );
  const disputed = linesOf(diceFor(DISPUTED_ORDER), DISPUTED_LINES).with(DAMAGED_LAMP.line - 1, DAMAGED_LAMP);
  const older = linesOf(dice, dice.between(3, 9));
  return [
    order(String(dice.between(550_000, 999_999)), "2026-12-28", address, onItsWay),
    order(DISPUTED_ORDER, "2026-12-14", address, disputed),
    order(String(dice.between(100_000, 549_999)), "2026-10-05", "Unit 9, Quay Storage, 02210", older),
  ];
}

function order(order_id: string, placed_on: string, ship_to: string, lines: Line[]): Order {
  const status = lines.some(({ condition }) => condition === "not_delivered") ? "in_transit" : "delivered";
  const total_cents = lines.reduce((sum, line) => sum + line.quantity * line.unit_cents, 0);
  return { order_id, status, placed_on, ship_to, total_cents, lines };
}

function linesOf(dice: Dice, count: number): Line[] {
  return Array.from({ length: count }, (_, index) => ({
    line: index + 1,
    sku: `NW-${dice.between(10_000, 99_999)}`,
    item: `${dice.pick(FINISHES)} ${dice.pick(GOODS)}`,
    quantity: dice.between(1, 4),
    unit_cents: dice.between(6, 95) * 100,
    supplier: dice.pick(SUPPLIERS),
    batch: `B-${dice.between(1_000, 6_999)}`,
    carton: cartonOf(index + 1),
    condition: "good",
  }));
}

function cartonOf(line: number): string {
  return `C-${95 + Math.ceil(line / LINES_PER_CARTON)}`;
}
