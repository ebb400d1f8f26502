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
