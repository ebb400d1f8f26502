import { describe, expect, it } from "vitest";
import { ask, read } from "./asking.ts";

const ORDERS = [
  { amount: 10, currency: "USD", points: 1, billed_amount: 10, billed_amount_currency: "USD" },
  { amount: 1000, currency: "JPY", points: 2, billed_amount: 7, billed_amount_currency: "USD" },
];

describe("dollars and yen", () => {
  it.each([
    "sum([].amount)",
    "[0].amount + [1].amount",
    "sum(zip([].amount, [].points)[*][0])",
    "zip([].amount, [].points) | [0][0] + [1][0]",
    "sum(values(from_items(zip([].currency, [].amount))))",
    "[1].amount - [1].billed_amount",
    "{points: one_unit(sum([].points)), total: sum([].amount)}",
  ])("are not added by %s", async (query) => {
    await expect(ask(ORDERS, query)).rejects.toThrow(/USD.*JPY|JPY.*USD/);
  });

  it.each([
    ["sum([].billed_amount)", 17],
    ["[0].billed_amount + [1].billed_amount", 17],
    ["one_unit([0].points + [1].points)", 3],
    ["sum([].(billed_amount * 2))", 34],
  ])("do not stand in the way of %s", async (query, figure) => {
    expect(await ask(ORDERS, query)).toBe(figure);
  });

  it.each([
    [{ usd: 10, jpy: 1000 }, "sum(balances.*)"],
    [{ USD: { free: 10 }, JPY: { free: 1000 } }, "sum(balances.*.free)"],
  ])("are not added where they are the keys of %j", async (balances, query) => {
    await expect(ask({ balances }, query)).rejects.toThrow("USD = 10 (1 row); JPY = 1000 (1 row)");
  });
});

it.each([
  [
    "the row of a discount",
    [
      { qty_discount: 1, in: "USD" },
      { qty_discount: 90, in: "JPY" },
    ],
    "sum([].qty_discount)",
  ],
  ["a list beside them", { amounts: [10, 1000], currencies: ["USD", "JPY"] }, "sum(amounts)"],
  ...[
    ["currency", 840, 392],
    ["currency_id", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10],
    ["cur", "BTC", "ETH"],
    ["paid in", "US Dollar", "Yen"],
    ["w", "zł", "Kč"],
  ].map(([name, ...codes]) => [name, codes.map((code) => ({ amount: 5, [name]: code })), "sum([].amount)"]),
])("adds no amounts whose currencies are given in %s", async (_, document, query) => {
  await expect(ask(document, query)).rejects.toThrow("several currencies");
});

it("names no one field for a sum of several, and takes no ordinary key for a currency", async () => {
  const { content, note } = await read(
    { seats: { top: 1, all: 2, aisle: 3, window: 4 } },
    { query: "sum(seats.*)" },
  );
  expect(content).toBe("10");
  expect(note).toContain("The sum covers 4 rows.");
});

it("refuses two decimal marks in one query, since only one would be followed", async () => {
  const both = "[decimal_point(sum([].amount)), decimal_comma(sum([].amount))]";
  await expect(ask([{ amount: "1.200" }], both)).rejects.toThrow("Ask once for each reading");
});
